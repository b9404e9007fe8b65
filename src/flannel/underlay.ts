import { ParsedFlanneldProps } from './flanneld-props';
import { Transport } from './transports';
import { ClusterNetwork } from '../network/cluster-network';
import { ConstructContext } from '../network/construct-context';
import { MeshLink } from '../wireguard/mesh/link';

const WIREGUARD_NAME = /^(wg|wireguard)/;
const TUNNEL_NAME = /^(wg|wireguard|tailscale|wt\d|netmaker|nebula|zt|tun\d|tap\d|ipsec|vti)/;
const CHOICES = ['mesh', 'iface', 'ifaceRegex', 'ifaceCanReach'] as const;
/** The variables by which flanneld would take another interface or address. */
const DETOURS = /^FLANNELD_(IFACE|PUBLIC_IP)/;

/** The interface between nodes. */
export interface Underlay {
  /** The flag that picks it; none for the default route's. */
  readonly flag?: string;
  /** Its name, where that is known. */
  readonly interfaceName?: string;
  readonly mesh?: MeshLink;
}

/** What the underlay is checked against. */
export interface UnderlaySurroundings {
  readonly network: ClusterNetwork;
  readonly transport: Transport;
  readonly nodeSelector: Readonly<Record<string, string>>;
  /** The user's variables for flanneld's container. */
  readonly env: Readonly<Record<string, string>>;
}

export function resolveUnderlay(
  context: ConstructContext,
  props: ParsedFlanneldProps,
  surroundings: UnderlaySurroundings,
): Underlay {
  const { mesh, iface, ifaceRegex, ifaceCanReach, ifaceMtu } = props;
  const [choice, second] = CHOICES.filter((prop) => props[prop] !== undefined);
  if (second) {
    const risk = mesh ? ', and would be a way round the mesh in clear' : '';
    context.propPath
      .at(second)
      .invalid(String(props[second]), `picks the interface a second time beside ${choice}${risk}; keep one of them`);
  }
  if (ifaceMtu !== undefined && (mesh || !choice)) {
    context.propPath
      .at('ifaceMtu')
      .invalid(
        ifaceMtu,
        `goes with iface, ifaceRegex or ifaceCanReach; set mtu on the ${mesh ? 'mesh' : 'network'} instead`,
      );
  }
  // A regular expression's plain start tells as much as a name does.
  const name = mesh?.interfaceName ?? iface ?? ifaceRegex?.replace(/^[\^(]+/, '') ?? '';
  if (mesh || TUNNEL_NAME.test(name)) checkTunnel(context, props, surroundings, name);
  if (mesh) checkMesh(context, mesh, props, surroundings);

  const interfaceName = mesh?.interfaceName ?? iface;
  if (interfaceName) return { flag: `--iface=${interfaceName}`, interfaceName, mesh };
  return { flag: ifaceRegex ? `--iface-regex=${ifaceRegex}` : ifaceCanReach && `--iface-can-reach=${ifaceCanReach}` };
}

function checkTunnel(
  context: ConstructContext,
  { mesh, backend }: ParsedFlanneldProps,
  { transport, env }: UnderlaySurroundings,
  name: string,
): void {
  if (transport.encrypts && (mesh || WIREGUARD_NAME.test(name))) {
    context.propPath
      .at('backend')
      .invalid(backend, `would encrypt a second time on ${name}; use FlannelBackend.vxlan() or .hostGw() on it`);
  }
  for (const variable of Object.keys(env).filter((each) => DETOURS.test(each))) {
    context.propPath
      .at('env')
      .at(variable)
      .invalid(env[variable], `would lead pod traffic round ${name} in clear; remove it`);
  }
  if (transport.directRouting && backend.type === 'vxlan') {
    context.warn(
      'flannel-direct-routing',
      `directRouting's routes are lost whenever ${name} goes down, and never come back; use FlannelBackend.hostGw(), which repairs its routes`,
    );
  }
  if (!mesh && !transport.encrypts) {
    context.warn(
      'flannel-unguarded-tunnel',
      `nothing guards ${name}, so pod traffic leaves in clear whenever it fails; pass WireGuardMesh.fromExisting(...) as mesh in its place`,
    );
  }
}

function checkMesh(
  context: ConstructContext,
  mesh: MeshLink,
  { ipMasq }: ParsedFlanneldProps,
  { network, transport, nodeSelector }: UnderlaySurroundings,
): void {
  const at = context.propPath.at('mesh');
  const meshPath = mesh.construct.node.path;
  if (mesh.network !== network) {
    at.invalid(
      meshPath,
      `belongs to the network ${mesh.network.node.path}, not ${network.node.path}; pass one ClusterNetwork to both`,
    );
  }
  context.requires(at, mesh.construct);
  if (mesh.agent?.uninstall) {
    at.invalid(meshPath, 'is being uninstalled, which would stop all pod traffic; take the pod network off it first');
  }
  for (const family of network._facts.families.filter((each) => !mesh.cidrs.some((range) => range.family === each))) {
    at.invalid(
      meshPath,
      `has no IPv${family} range, so it cannot carry the IPv${family} pods; give it ${family === 6 ? 'a cidrV6' : 'an IPv4 cidr'}`,
    );
  }
  const selected: Record<string, string> = { 'kubernetes.io/os': 'linux', ...nodeSelector };
  for (const [key, value] of Object.entries(mesh.agent?.nodeSelector ?? {}).filter(
    (entry) => selected[entry[0]] !== entry[1],
  )) {
    at.invalid(
      meshPath,
      `runs only on nodes with ${key}=${value}, and flanneld would wait for ever on the others; give both the same nodeSelector`,
    );
  }
  if (transport.overhead > 0 && !transport.directRouting) return;
  if (!mesh.agent) {
    context.warn(
      'mesh-allowed-ips',
      `pod packets enter ${mesh.interfaceName} unwrapped; add each peer's podCIDR to its AllowedIPs on the hosts, or use plain vxlan`,
    );
  }
  if (!ipMasq) {
    context.warn(
      'mesh-needs-masquerade',
      `${mesh.interfaceName} drops packets to pods from a node's physical address; keep ipMasq on, or use plain vxlan`,
    );
  }
}
