import { isDeepStrictEqual } from 'util';
import { ParsedFlanneldProps } from './flanneld-props';
import { toPosixRegex } from './posix-regex';
import { Transport } from './transports';
import { Workload } from '../kube/workload-options';
import { ClusterNetwork } from '../network/cluster-network';
import { ConstructContext } from '../network/construct-context';
import { Cidr, IpAddress } from '../values/address';
import { MeshLink } from '../wireguard/mesh/link';

const WIREGUARD_NAME = /^(wg|wireguard)/;
const TUNNEL_NAME = /^(wg|wireguard|tailscale|wt\d|netmaker|nebula|zt|tun\d|tap\d|ipsec|vti)/;
/** The props that select the interface. Only one may be set. */
const INTERFACE_PROPS = ['mesh', 'iface', 'ifaceRegex', 'ifaceCanReach'] as const;
/** The environment variables that would make flanneld use another interface or address. */
const INTERFACE_OVERRIDE_ENV = /^FLANNELD_(IFACE|PUBLIC_IP)/;
const PRIVATE_CIDRS = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'].map(Cidr.of);

/** The interface between nodes. */
export interface Underlay {
  /** The flanneld flag that selects the interface. Undefined for the interface of the default route. */
  readonly flag?: string;
  /** The interface's name, if it is known at synth time. */
  readonly interfaceName?: string;
  /** `ifaceRegex`, for the scripts. */
  readonly posixRegex?: string;
  /** `ifaceCanReach`. */
  readonly reachedAddress?: string;
  /** The mesh's interface, or a name or pattern that suggests a tunnel. Any other may be a tunnel too. */
  readonly tunnelName?: string;
  readonly mesh?: MeshLink;
}

/** What the underlay is checked against. */
export interface UnderlayInputs {
  readonly network: ClusterNetwork;
  readonly transport: Transport;
  readonly nodes: Pick<Workload, 'nodeSelector' | 'nodeAffinity'>;
  /** The user's environment variables for flanneld's container. */
  readonly env: Readonly<Record<string, string>>;
}

export function resolveUnderlay(
  context: ConstructContext,
  props: ParsedFlanneldProps,
  inputs: UnderlayInputs,
): Underlay {
  const { mesh, iface, ifaceRegex, ifaceCanReach } = props;
  checkInterfaceProps(context, props);
  checkEnv(context, inputs);

  const interfaceName = mesh?.interfaceName ?? iface;
  // The literal start of a regular expression is enough to recognise a tunnel.
  const nameHint = interfaceName ?? ifaceRegex?.replace(/^[\^(]+/, '') ?? '';
  const tunnelName = mesh || TUNNEL_NAME.test(nameHint) ? nameHint : undefined;
  if (tunnelName) checkTunnel(context, props, inputs, tunnelName);
  if (mesh) {
    checkMesh(context, mesh, inputs);
    warnOfUnencapsulatedPackets(context, mesh, props, inputs.transport);
  }

  if (interfaceName) return { flag: `--iface=${interfaceName}`, interfaceName, tunnelName, mesh };
  if (ifaceRegex) {
    const posixRegex = toPosixRegex(ifaceRegex, context.propPath.at('ifaceRegex'));
    return { flag: `--iface-regex=${ifaceRegex}`, posixRegex, tunnelName };
  }
  if (!ifaceCanReach) return {};
  warnOfDefaultRoute(context, ifaceCanReach, inputs);
  return { flag: `--iface-can-reach=${ifaceCanReach}`, reachedAddress: String(ifaceCanReach) };
}

function checkEnv({ propPath }: ConstructContext, { env }: UnderlayInputs): void {
  const override = Object.keys(env).find((variable) => INTERFACE_OVERRIDE_ENV.test(variable));
  if (!override) return;
  const problem = 'could lead pod traffic round the guards; remove it, and use iface, ifaceRegex or ifaceCanReach';
  propPath.at('env').at(override).invalid(env[override], problem);
}

/**
 * A node that has never seen its tunnel reaches the tunnel's addresses by the default route, and cannot tell that from
 * a plain network. A public address is no tunnel's, and a node does not join the cluster without the nodes' own CIDR.
 */
function warnOfDefaultRoute(context: ConstructContext, address: IpAddress, inputs: UnderlayInputs): void {
  const isWithin = (cidrs: readonly Cidr[] = []): boolean => cidrs.some((cidr) => cidr.contains(address));
  if (inputs.transport.encrypts || !isWithin(PRIVATE_CIDRS) || isWithin(inputs.network._facts.nodeCidrs)) return;
  context.warn(
    'flannel-unguarded-tunnel',
    `if ${address} is behind a tunnel, a new node sends pod traffic in clear until that tunnel first comes up; ` +
      'pick the interface with iface or ifaceRegex, or acknowledge this if there is no tunnel',
  );
}

function checkInterfaceProps({ propPath }: ConstructContext, props: ParsedFlanneldProps): void {
  const { mesh, ifaceMtu } = props;
  const [firstProp, secondProp] = INTERFACE_PROPS.filter((prop) => props[prop] !== undefined);
  if (secondProp) {
    const risk = mesh ? ', and would be a way round the mesh in clear' : '';
    const problem = `picks the interface a second time beside ${firstProp}${risk}; keep one of them`;
    propPath.at(secondProp).invalid(String(props[secondProp]), problem);
  }
  if (ifaceMtu !== undefined && (mesh || !firstProp)) {
    const mtuOwner = mesh ? 'mesh' : 'network';
    const problem = `goes with iface, ifaceRegex or ifaceCanReach; set mtu on the ${mtuOwner} instead`;
    propPath.at('ifaceMtu').invalid(ifaceMtu, problem);
  }
}

/** The checks for an interface that is a mesh, or whose name suggests a tunnel. */
function checkTunnel(
  context: ConstructContext,
  { mesh, backend }: ParsedFlanneldProps,
  { transport }: UnderlayInputs,
  tunnelName: string,
): void {
  const { propPath } = context;
  if (transport.encrypts && (mesh || WIREGUARD_NAME.test(tunnelName))) {
    const problem = `would encrypt a second time on ${tunnelName}; use FlannelBackend.vxlan() or .hostGw() on it`;
    propPath.at('backend').invalid(backend, problem);
  }
  if (transport.directRouting && backend.type === 'vxlan') {
    context.warn(
      'flannel-direct-routing',
      `directRouting's routes are lost whenever ${tunnelName} goes down, and never come back; ` +
        'use FlannelBackend.hostGw(), which repairs its routes',
    );
  }
}

/** Refuses a mesh that cannot carry all of this pod network's traffic. */
function checkMesh(context: ConstructContext, mesh: MeshLink, { network, nodes }: UnderlayInputs): void {
  const meshProp = context.propPath.at('mesh');
  const refuse = (problem: string): never => meshProp.invalid(mesh.construct.node.path, problem);

  if (mesh.network !== network) {
    refuse(
      `belongs to the network ${mesh.network.node.path}, not ${network.node.path}; pass one ClusterNetwork to both`,
    );
  }
  context.requires(meshProp, mesh.construct);
  if (mesh.agent?.uninstall) {
    refuse('is being uninstalled, which would stop all pod traffic; take the pod network off it first');
  }
  for (const family of network._facts.families) {
    if (mesh.cidrs.some((cidr) => cidr.family === family)) continue;
    const missingProp = family === 6 ? 'a cidrV6' : 'an IPv4 cidr';
    refuse(`has no IPv${family} range, so it cannot carry the IPv${family} pods; give it ${missingProp}`);
  }
  const flanneldSelector: Record<string, string> = { 'kubernetes.io/os': 'linux', ...nodes.nodeSelector };
  for (const [key, value] of Object.entries(mesh.agent?.nodeSelector ?? {})) {
    if (flanneldSelector[key] === value) continue;
    refuse(
      `runs only on nodes with ${key}=${value}, and flanneld would wait for ever on the others; ` +
        'give both the same nodeSelector',
    );
  }
  for (const requirement of mesh.agent?.nodeAffinity ?? []) {
    if (nodes.nodeAffinity?.some((own) => isDeepStrictEqual(own, requirement))) continue;
    refuse(
      `has a nodeAffinity on ${requirement.key}, and flanneld would wait for ever on the nodes that it leaves out; ` +
        'give both the same nodeAffinity',
    );
  }
}

/** With host-gw or directRouting, WireGuard sees the pods' own addresses, and filters them by its AllowedIPs. */
function warnOfUnencapsulatedPackets(
  context: ConstructContext,
  mesh: MeshLink,
  { ipMasq }: ParsedFlanneldProps,
  transport: Transport,
): void {
  const alwaysEncapsulates = transport.overhead > 0 && !transport.directRouting;
  if (alwaysEncapsulates) return;
  if (!mesh.agent) {
    context.warn(
      'mesh-allowed-ips',
      `pod packets enter ${mesh.interfaceName} unwrapped; ` +
        "add each peer's podCIDR to its AllowedIPs on the hosts, or use plain vxlan",
    );
  }
  if (!ipMasq) {
    context.warn(
      'mesh-needs-masquerade',
      `${mesh.interfaceName} drops packets to pods from a node's physical address; keep ipMasq on, or use plain vxlan`,
    );
  }
}
