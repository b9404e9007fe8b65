import { IWireGuardMesh } from './mesh-props';
import { ClusterNetwork, clusterNetwork } from '../../network/cluster-network';
import { refuseUnusableRange } from '../../network/facts';
import { ConstructContext } from '../../network/construct-context';
import { defineWarning } from '../../network/warnings';
import { Cidr, cidr } from '../../values/address';
import { MIN_MTU, mtu } from '../../values/mtu';
import { interfaceName } from '../../values/names';
import { expected, optional, Parsed, Parser, withDefault } from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';

const UNUSED = defineWarning('mesh-unused', 'A WireGuard mesh stands beside a pod network that was not given it, so pod traffic is not encrypted by it.');

/** What WireGuard adds to a packet over IPv6, and so the figure that is safe for both families. */
export const WIREGUARD_OVERHEAD = 80;
const OVERHEAD_OVER_IPV4 = 60;
export const WIREGUARD_PORT = 51820;

/** The parsers of what every mesh takes. */
export const LINK_FIELDS = {
  network: clusterNetwork,
  cidr,
  cidrV6: optional(cidr),
  interfaceName: withDefault(interfaceName, 'wg0'),
  port: withDefault(portNumber, WIREGUARD_PORT),
  mtu: optional(mtu),
};

/** What the library's own agent adds to a mesh. */
export interface MeshAgent {
  readonly nodeSelector: Readonly<Record<string, string>>;
  /** The Node annotations that it trusts. */
  readonly annotations: { readonly key: string; readonly endpoint: string };
  readonly admissionPolicy: boolean;
  readonly uninstall: boolean;
}

/** A mesh, settled: what a pod network needs to know to run on it. */
export interface MeshLink {
  readonly path: string;
  readonly network: ClusterNetwork;
  /** One for each family, IPv4 first. */
  readonly cidrs: readonly Cidr[];
  readonly interfaceName: string;
  readonly port: number;
  readonly mtu?: number;
  /** Undefined for a mesh that the hosts already have. */
  readonly agent?: MeshAgent;
}

const LINKS = new WeakMap<object, MeshLink>();
const LINKS_OF_NETWORK = new WeakMap<ClusterNetwork, MeshLink[]>();

/** A `mesh` prop. */
export const meshLink: Parser<MeshLink> = (value, propPath) =>
  LINKS.get(value as IWireGuardMesh) ?? expected('a WireGuardMesh, or what WireGuardMesh.fromExisting returns', value, propPath);

/** The prop that gave each of a mesh's ranges. */
export const RANGE_PROPS = ['cidr', 'cidrV6'] as const;

/** Checks what every mesh has, and enters it on the ledger. */
export function resolveLink(context: ConstructContext, props: Parsed<typeof LINK_FIELDS>, agent?: MeshAgent): MeshLink {
  const { network, interfaceName: name, port } = props;
  const cidrs = resolveRanges(props, context.propPath);
  const link = { path: context.path, network, cidrs, interfaceName: name, port, mtu: resolveMtu(props, cidrs, context.propPath), agent };
  LINKS.set(context.construct, link);
  const siblings = LINKS_OF_NETWORK.get(network) ?? [];
  LINKS_OF_NETWORK.set(network, siblings);
  siblings.push(link);

  cidrs.forEach((range, index) => context.enter('ranges', { prop: RANGE_PROPS[index], cidr: range, role: 'mesh', mayOverlap: agent ? [] : ['nodes'] }));
  context.check(() => siblings.filter((other) => other.interfaceName === name && other.path < link.path)
    .map((other) => `interfaceName "${name}" is also that of ${other.path}; give each mesh its own`));
  context.warn(UNUSED, () => {
    const [cni] = context.ledger.list('cni');
    if (!cni || agent?.uninstall || context.ledger.list('encryption').length > 0) return undefined;
    return `${cni.name} of ${cni.owner} is not bound to ${name}, so pod traffic can cross the network in clear; pass this mesh to Flannel or Canal as mesh`;
  });
  return link;
}

function resolveRanges({ cidr: first, cidrV6 }: Parsed<typeof LINK_FIELDS>, propPath: PropPath): Cidr[] {
  if (cidrV6?.family === 4) propPath.at('cidrV6').invalid(String(cidrV6), 'is IPv4; give an IPv6 range, like "fd00:10:250::/64"');
  if (cidrV6 && first.family === 6) propPath.at('cidrV6').invalid(String(cidrV6), 'is a second IPv6 range; make cidr the IPv4 one, or remove this one');
  const cidrs = cidrV6 ? [first, cidrV6] : [first];
  cidrs.forEach((range, index) => refuseUnusableRange(range, propPath.at(RANGE_PROPS[index])));
  return cidrs;
}

function resolveMtu({ mtu: given, network }: Parsed<typeof LINK_FIELDS>, cidrs: Cidr[], propPath: PropPath): number | undefined {
  const physical = network._facts.mtu;
  if (given !== undefined && physical !== undefined && given > physical - OVERHEAD_OVER_IPV4) {
    propPath.at('mtu').invalid(given, `does not fit in links of ${physical} with WireGuard's headers; use ${physical - WIREGUARD_OVERHEAD}, or leave it out`);
  }
  const settled = given ?? (physical === undefined ? undefined : physical - WIREGUARD_OVERHEAD);
  const { family } = cidrs[cidrs.length - 1];
  if (settled !== undefined && settled < MIN_MTU[family]) {
    propPath.at(given ? 'mtu' : "mtu (by default the network's less 80)").invalid(settled, `is too small for IPv${family}; it needs at least ${MIN_MTU[family]}`);
  }
  return settled;
}
