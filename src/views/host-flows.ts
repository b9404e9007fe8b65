import { HostFlowClaim, PodSet } from '../model/claims';
import { ClusterModel, Owned, podMeshOf } from '../model/cluster-model';
import { ClusterFacts } from '../model/facts';
import { cidrsOfPeer } from '../model/flow-peers';
import { Cidr, cidr, ipAddress, IpFamily, outermostCidrs } from '../values/address';
import { grouped, sortedBy, unique } from '../values/lists';
import { distinct, nonEmptyListOf, optional, Parsed } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A port that the nodes must accept traffic on, with every source that needs to reach it. */
export interface HostFlow {
  /** `TCP`, `UDP`, or `IPIP`, which is IP protocol 4. */
  readonly protocol: string;
  /**
   * The destination port.
   *
   * @default - none, for IPIP
   */
  readonly port?: number;
  /** What the port is for, such as `BGP`. */
  readonly purpose: string;
  /** The source CIDRs to allow. The list is never empty: "anywhere" is `0.0.0.0/0` and `::/0`. */
  readonly sourceCidrs: string[];
  /**
   * The only interface that the traffic arrives on, such as a WireGuard mesh's.
   *
   * A firewall between the nodes does not see traffic inside a mesh.
   *
   * @default - any interface
   */
  readonly interfaceName?: string;
  /** Whether the port is a Service's node port, which a node forwards and does not deliver to itself. */
  readonly nodePort: boolean;
}

/** All claimed flows to one port of the nodes, merged. */
export interface HostPortRule extends Pick<HostFlowClaim, 'protocol' | 'port' | 'purpose' | 'interfaceName'> {
  readonly sources: readonly Cidr[];
  /** The sources that remain when the nodes and `namedPods` are left out. */
  readonly otherSources: readonly Cidr[];
  /** The pods for whose sake `sources` has the pod CIDRs, if not every pod needs the port. */
  readonly namedPods: readonly PodSet[];
  readonly fromNodes: boolean;
  /** Whether the port is open to any source. */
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

/** One rule for each port of the flows, sorted by protocol and port. `routers` may also speak BGP. */
export function hostPortRules(
  flows: readonly HostFlowClaim[],
  facts: ClusterFacts,
  routers: readonly Cidr[] = [],
): HostPortRule[] {
  const keyOf = ({ protocol, port, interfaceName = '' }: HostFlowClaim): string =>
    `${protocol} ${String(port).padStart(5)} ${interfaceName}`;
  const flowsByPort = grouped(sortedBy(flows, keyOf), keyOf);
  const rules = flowsByPort.map((samePort) => mergeFlows(withImpliedBgp(samePort, routers), facts));
  return rules.filter(({ sources }) => sources.length > 0);
}

/** An install made elsewhere claims BGP only from its routers, but its nodes peer with each other too. */
function withImpliedBgp(flows: readonly HostFlowClaim[], routers: readonly Cidr[]): readonly HostFlowClaim[] {
  const bgpFlow = flows.find((flow) => flow.bgp);
  if (!bgpFlow) return flows;
  return [...flows, { ...bgpFlow, from: ['nodes', ...routers], family: undefined }];
}

function mergeFlows(flows: readonly HostFlowClaim[], facts: ClusterFacts): HostPortRule {
  const { protocol, port, interfaceName } = flows[0];
  const otherFlows = flows.map((flow) => ({
    ...flow,
    from: flow.from.filter((peer) => peer !== 'nodes' && !(peer === 'pods' && flow.onlyPods)),
  }));
  return {
    protocol,
    port,
    interfaceName,
    purpose: unique(flows.map(({ purpose }) => purpose)).join(', '),
    sources: outermostCidrs(flows.flatMap((flow) => sourcesOf(flow, facts))),
    otherSources: outermostCidrs(otherFlows.flatMap((flow) => sourcesOf(flow, facts))),
    namedPods: flows.flatMap(({ onlyPods = [] }) => onlyPods),
    fromNodes: flows.some(({ from }) => from.includes('nodes')),
    unlimited: flows.some(({ from }) => from.includes('anywhere')),
    nodePort: flows.some(({ nodePort }) => nodePort),
  };
}

function sourcesOf({ from, family }: HostFlowClaim, facts: ClusterFacts): Cidr[] {
  const cidrs = from.flatMap((peer) => cidrsOfPeer(peer, facts));
  return typeof family === 'number' ? cidrs.filter((range) => range.family === family) : cidrs;
}

/** Says what is wrong if `nodeCidrs` is missing, or lacks one of `families`, for a flow that comes from the nodes. */
export function missingNodeCidr(
  { nodeCidrs }: ClusterFacts,
  families: readonly IpFamily[],
  flow: Owned<{ purpose: string }>,
): string | undefined {
  const reason = `to admit ${flow.purpose} of ${flow.owner}`;
  if (!nodeCidrs) return `needs the nodes' addresses, ${reason}; set the network's nodeCidrs`;
  const missing = families.find((family) => !nodeCidrs.some((range) => range.family === family));
  return missing && `needs the nodes' IPv${missing} addresses, ${reason}; add their range to the network's nodeCidrs`;
}

/** Says what is wrong if a firewall would cut off one of the flows, because the nodes' CIDRs are not known. */
export function firstMissingNodeCidr(
  flows: readonly Owned<HostFlowClaim>[],
  model: ClusterModel,
  facts: ClusterFacts,
): string | undefined {
  // A mesh carries both families of pod traffic over whichever family the nodes have.
  const podFamilies = podMeshOf(model) ? [] : facts.families;
  const familiesOf = ({ family }: HostFlowClaim): readonly IpFamily[] => {
    if (family === 'either') return [];
    return family ? [family] : podFamilies;
  };
  return flows
    .filter(({ from, bgp }) => from.includes('nodes') || bgp)
    .map((flow) => missingNodeCidr(facts, familiesOf(flow), flow))
    .find(Boolean);
}

/**
 * The rules for a firewall that is managed elsewhere. Throws if they would be incomplete.
 *
 * @param member the getter or method that the user called, for the error to name
 */
export function completeHostPortRules(
  model: ClusterModel,
  facts: ClusterFacts,
  member: PropPath,
  routers?: readonly Cidr[],
): HostPortRule[] {
  const problem = firstMissingNodeCidr(model.hostFlows, model, facts);
  return problem ? member.error(problem) : hostPortRules(model.hostFlows, facts, routers);
}

export function toHostFlow({ protocol, port, purpose, sources, interfaceName, nodePort }: HostPortRule): HostFlow {
  return { protocol, port, purpose, sourceCidrs: sources.map(String), interfaceName, nodePort };
}
