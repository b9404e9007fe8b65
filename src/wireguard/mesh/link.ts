import { Construct } from 'constructs';
import { ClusterModel, podNetworkOf } from '../../model/cluster-model';
import { ClusterNetwork, clusterNetwork } from '../../network/cluster-network';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, cidr } from '../../values/address';
import { MIN_MTU, mtu } from '../../values/mtu';
import { interfaceName } from '../../values/names';
import { optional, Parsed, withDefault } from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { refuseUnusableRange } from '../../values/unusable-ranges';
import { OVERHEAD_OVER_IPV4, WIREGUARD_OVERHEAD, WIREGUARD_PORT } from '../protocol';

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
  readonly construct: Construct;
  readonly network: ClusterNetwork;
  /** One for each family, IPv4 first. */
  readonly cidrs: readonly Cidr[];
  readonly interfaceName: string;
  readonly port: number;
  readonly mtu?: number;
  /** Undefined for a mesh that the hosts already have. */
  readonly agent?: MeshAgent;
}

/** The prop that gave each of a mesh's ranges. */
export const RANGE_PROPS = ['cidr', 'cidrV6'] as const;

/** Checks what every mesh has, and claims its CIDRs and interface. */
export function resolveLink(context: ConstructContext, props: Parsed<typeof LINK_FIELDS>, agent?: MeshAgent): MeshLink {
  const { network, interfaceName: name, port } = props;
  const cidrs = resolveRanges(props, context.propPath);
  cidrs.forEach((range, index) =>
    context.claim('ranges', {
      prop: RANGE_PROPS[index],
      cidr: range,
      role: 'mesh',
      mayOverlap: agent ? [] : ['nodes'],
    }),
  );
  context.claim('meshes', { interfaceName: name, cidrs });
  if (!agent?.uninstall) context.warn('mesh-unused', (model) => unusedMeshWarning(model, context.path, name));
  return {
    construct: context.construct,
    network,
    cidrs,
    interfaceName: name,
    port,
    mtu: resolveMtu(props, cidrs, context.propPath),
    agent,
  };
}

function unusedMeshWarning(model: ClusterModel, meshPath: string, name: string): string | undefined {
  const podNetwork = podNetworkOf(model);
  const usedPath = podNetwork?.datapath?.meshPath;
  if (!podNetwork || usedPath === meshPath) return undefined;
  const user = `${podNetwork.name} of ${podNetwork.owner}`;
  if (usedPath) {
    return `${user} runs on the mesh ${usedPath}, so ${name} carries no pod traffic; remove this mesh, unless the hosts use it`;
  }
  // Beside a pod network that encrypts by itself, a mesh is plainly for the hosts.
  if (model.encryption.length > 0) return undefined;
  return `${user} is not bound to ${name}, so pod traffic can cross the network in clear; pass this mesh to Flannel or Canal as mesh`;
}

function resolveRanges({ cidr: first, cidrV6 }: Parsed<typeof LINK_FIELDS>, propPath: PropPath): Cidr[] {
  if (cidrV6?.family === 4) {
    propPath.at('cidrV6').invalid(String(cidrV6), 'is IPv4; give an IPv6 range, like "fd00:10:250::/64"');
  }
  if (cidrV6 && first.family === 6) {
    propPath.at('cidrV6').invalid(String(cidrV6), 'is a second IPv6 range; make cidr the IPv4 one, or remove this one');
  }
  const cidrs = cidrV6 ? [first, cidrV6] : [first];
  cidrs.forEach((range, index) => refuseUnusableRange(range, propPath.at(RANGE_PROPS[index])));
  return cidrs;
}

function resolveMtu(
  { mtu: given, network }: Parsed<typeof LINK_FIELDS>,
  cidrs: Cidr[],
  propPath: PropPath,
): number | undefined {
  const physical = network._facts.mtu;
  if (given !== undefined && physical !== undefined && given > physical - OVERHEAD_OVER_IPV4) {
    propPath
      .at('mtu')
      .invalid(
        given,
        `does not fit in links of ${physical} with WireGuard's headers; use ${physical - WIREGUARD_OVERHEAD}, or leave it out`,
      );
  }
  const settled = given ?? (physical === undefined ? undefined : physical - WIREGUARD_OVERHEAD);
  const { family } = cidrs[cidrs.length - 1];
  if (settled !== undefined && settled < MIN_MTU[family]) {
    propPath
      .at(given ? 'mtu' : "mtu (by default the network's less 80)")
      .invalid(settled, `is too small for IPv${family}; it needs at least ${MIN_MTU[family]}`);
  }
  return settled;
}
