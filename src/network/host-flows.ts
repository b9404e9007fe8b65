import { Entry, FlowPeer, HostFlowClaim } from './claims';
import { ClusterFacts } from './facts';
import { Ledger } from './ledger';
import { Cidr, cidr, compareCidrs, ipAddress, IpFamily } from '../values/address';
import { distinct, nonEmptyListOf, optional, Parsed } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A port of the nodes, with all who need to reach it. */
export interface HostFlow {
  /** `TCP`, `UDP`, or `IPIP`, which is IP protocol 4. */
  readonly protocol: string;
  /** The destination port; undefined for IPIP. */
  readonly port?: number;
  /** What it is for, such as `BGP`. */
  readonly purpose: string;
  /** The ranges to admit. It is never empty: "anywhere" is `0.0.0.0/0` and `::/0`. */
  readonly sourceCidrs: string[];
  /** The one interface on which it arrives, such as a mesh's, inside which no firewall between the nodes sees it. */
  readonly interfaceName?: string;
  /** Whether it is a Service's node port, which a node forwards and does not take in. */
  readonly nodePort: boolean;
}

/** The ledger's flows to one port, merged. */
export interface HostPortRule extends Pick<HostFlowClaim, 'protocol' | 'port' | 'purpose' | 'interfaceName'> {
  readonly sources: readonly Cidr[];
  /** Those of `sources` that are not there for being the nodes' ranges. */
  readonly otherSources: readonly Cidr[];
  readonly fromNodes: boolean;
  /** Whether it is meant for anyone. */
  readonly unlimited: boolean;
  readonly nodePort: boolean;
}

/** The props that name BGP routers beside the declared peers. */
export const ROUTER_FIELDS = {
  infrastructureCidrs: optional(distinct(nonEmptyListOf(cidr, 'give at least one range, or leave it out'))),
  gatewayIps: optional(distinct(nonEmptyListOf(ipAddress, 'give at least one address, or leave it out'))),
};

export function routersOf({ infrastructureCidrs = [], gatewayIps = [] }: Parsed<typeof ROUTER_FIELDS>): Cidr[] {
  return [...infrastructureCidrs, ...gatewayIps.map((address) => address.toCidr())];
}

export const ANYWHERE: readonly Cidr[] = ['0.0.0.0/0', '::/0'].map(Cidr.of);

export function rangesOf(peer: FlowPeer, facts: ClusterFacts): readonly Cidr[] {
  return peer instanceof Cidr ? [peer] : { nodes: facts.nodeCidrs ?? [], pods: facts.podCidrs, anywhere: ANYWHERE }[peer];
}

/** The same addresses in order, without the ranges that lie inside others. */
export function widest(ranges: readonly Cidr[]): Cidr[] {
  const kept: Cidr[] = [];
  for (const range of [...ranges].sort(compareCidrs)) if (!kept.at(-1)?.contains(range)) kept.push(range);
  return kept;
}

/** One opening for each port on the ledger, by protocol and port. `routers` may also speak BGP. */
export function hostPortRules(ledger: Ledger, facts: ClusterFacts, routers: readonly Cidr[] = []): HostPortRule[] {
  const groups = new Map<string, HostFlowClaim[]>();
  for (const flow of ledger.list('hostFlows')) {
    const key = `${flow.protocol} ${String(flow.port).padStart(5)} ${flow.interfaceName ?? ''}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(flow);
  }
  return [...groups.keys()].sort().map((key) => {
    const flows = groups.get(key)!;
    const bgp = flows.find(({ tag }) => tag === 'bgp');
    // Of an install made elsewhere only the routers are on the ledger, but its nodes peer with each other too.
    return merge(bgp ? [...flows, { ...bgp, from: ['nodes', ...routers], family: undefined }] : flows, facts);
  }).filter(({ sources }) => sources.length > 0);
}

function merge(flows: readonly HostFlowClaim[], facts: ClusterFacts): HostPortRule {
  const [{ protocol, port, interfaceName }] = flows;
  const ranges = (wanted: (peer: FlowPeer) => boolean): Cidr[] => widest(flows.flatMap(({ from, family }) =>
    from.filter(wanted).flatMap((peer) => rangesOf(peer, facts)).filter((range) => (family ?? range.family) === range.family)));
  return {
    protocol,
    port,
    interfaceName,
    purpose: [...new Set(flows.map(({ purpose }) => purpose))].join(', '),
    sources: ranges(() => true),
    otherSources: ranges((peer) => peer !== 'nodes'),
    fromNodes: flows.some(({ from }) => from.includes('nodes')),
    unlimited: flows.some(({ from }) => from.includes('anywhere')),
    nodePort: flows.some(({ tag }) => tag === 'nodePort'),
  };
}

type Named = Pick<Entry<'hostFlows'>, 'purpose' | 'owner'>;

/** Says what is wrong if `nodeCidrs` is missing, or lacks one of `families`, for a flow that comes from the nodes. */
export function missingNodeRange({ nodeCidrs }: ClusterFacts, families: readonly IpFamily[], flow: Named): string | undefined {
  const missing = families.find((family) => !nodeCidrs?.some((range) => range.family === family));
  if (nodeCidrs && !missing) return undefined;
  const [range, fix] = nodeCidrs ? [`IPv${missing} addresses`, 'add their range to'] : ['addresses', 'set'];
  return `needs the nodes' ${range}, to admit ${flow.purpose} of ${flow.owner}; ${fix} the network's nodeCidrs`;
}

/** The first flow from the nodes that would be cut off because their range is not known, if there is one. */
export function missingNodeRanges(ledger: Ledger, facts: ClusterFacts): string[] {
  // A mesh carries both families of pod traffic over whichever the nodes have.
  const podFamilies = ledger.list('ranges').some(({ role }) => role === 'mesh') ? [] : facts.families;
  const fromNodes = ({ from, tag }: Entry<'hostFlows'>): boolean => from.includes('nodes') || tag === 'bgp';
  return ledger.list('hostFlows').filter(fromNodes).flatMap((flow) => missingNodeRange(facts, flow.family ? [flow.family] : podFamilies, flow) ?? []).slice(0, 1);
}

/** The openings for a firewall that is managed elsewhere. `propPath` is the member that asks for them. */
export function completeHostPortRules(ledger: Ledger, facts: ClusterFacts, propPath: PropPath, routers?: readonly Cidr[]): HostPortRule[] {
  const [problem] = missingNodeRanges(ledger, facts);
  return problem ? propPath.error(problem) : hostPortRules(ledger, facts, routers);
}

export function toHostFlow({ protocol, port, purpose, sources, interfaceName, nodePort }: HostPortRule): HostFlow {
  return { protocol, port, purpose, sourceCidrs: sources.map(String), interfaceName, nodePort };
}
