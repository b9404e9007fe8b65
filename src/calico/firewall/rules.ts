import { FirewallConfig } from './config';
import { Lockdown } from './lockdown';
import { AUTOMATIC_LABEL } from '../../analysis/labels';
import { HostFlowClaim } from '../../model/claims';
import { ClusterFacts } from '../../model/facts';
import { DEFAULT_FAILSAFES, DHCP_CLIENT, Failsafe } from '../../model/failsafes';
import { cidrsOfPeer } from '../../model/flow-peers';
import { Cidr, outermostCidrs } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { Port } from '../../values/port';
import { NAMESPACE_LABEL, Selector } from '../../values/selector';
import { HostPortRule, hostPortRules } from '../../views/host-flows';
import { podSetEntity } from '../policy/pod-flows';
import { NUMBERED_PROTOCOLS, PROTOCOLS } from '../policy/protocols';
import { Action, Entity, Rule } from '../policy/rule-model';
import { splitRule } from '../policy/split';

/** Selects the nodes. A pod can give itself the host endpoints' label, but cannot remove its namespace label. */
export const NODES = Selector.of(
  `${Selector.ofLabels(Object.fromEntries([AUTOMATIC_LABEL]))} && !has(${NAMESPACE_LABEL})`,
);

const LOOPBACK_CIDRS = ['127.0.0.0/8', '::1/128'].map(Cidr.of);

/** Multicast listener and neighbour discovery. IPv6 needs both, and connection tracking follows neither. */
const ICMPV6_DISCOVERY_TYPES = [130, 131, 132, 133, 134, 135, 136, 143];

/** A TCP or UDP port of the nodes, or IPIP, which has no port. */
type Target = Pick<HostFlowClaim, 'protocol' | 'port'>;

/** The nodes' ingress rules. They end with a Deny or a Pass, so they mean the same before their tier exists. */
export function nodeIngressRules(config: FirewallConfig): Rule[] {
  const rules = config.lockdown ? denyAllOtherTraffic(config) : denyRestrictedPorts(config);
  // These ports have lost their failsafes so that they can be logged. No later policy may drop them because of that.
  if (config.logOnly) rules.push(...rulesForTargets(removedFailsafes(config), 'Allow'));
  if (config.logOnly || !config.lockdown) rules.push({ action: 'Pass' });
  return rules.flatMap(splitRule);
}

function denyRestrictedPorts(config: FirewallConfig): Rule[] {
  const ports = restrictedPorts(config);
  return [
    ...rulesForTargets(ports, 'Allow', { source: { nets: LOOPBACK_CIDRS } }),
    ...ports.flatMap((port) => rulesForSources(port, 'Allow')),
    ...config.ingress,
    ...rulesForTargets(ports, denyAction(config)),
  ];
}

function denyAllOtherTraffic(config: FirewallConfig): Rule[] {
  const ports = localPorts(config);
  return [
    { action: 'Allow', source: { nets: LOOPBACK_CIDRS } },
    ...ipv6AutoconfigurationRules(),
    ...healthProbeRules(config, ports),
    ...ports.flatMap((port) => rulesForSources(port, 'Allow')),
    ...config.ingress,
    { action: denyAction(config) },
  ];
}

function ipv6AutoconfigurationRules(): Rule[] {
  const discovery = ICMPV6_DISCOVERY_TYPES.map((type): Rule => ({
    action: 'Allow',
    ipVersion: 6,
    protocol: PROTOCOLS.ICMPv6,
    icmp: { type },
  }));
  const dhcp: Rule = {
    action: 'Allow',
    source: { nets: [Cidr.of('fe80::/10')] },
    destination: { ports: [Port.udp(546)] },
    annotations: { purpose: 'DHCPv6' },
  };
  return [...discovery, dhcp];
}

/**
 * Opens to the nodes every claimed TCP port that has no rule yet. The kubelet probes a host-network pod from the node's
 * own address, which a rule cannot tell from another node's.
 */
function healthProbeRules({ hostPorts, facts }: FirewallConfig, openPorts: readonly HostPortRule[]): Rule[] {
  const probedPorts = hostPorts.filter((claim) => claim.protocol === 'TCP' && !includesTarget(openPorts, claim));
  return rulesForTargets(probedPorts, 'Allow', {
    source: { nets: facts.nodeCidrs },
    annotations: { purpose: 'health probes' },
  });
}

/**
 * The egress rules of all pods. The nodes' ingress policy cannot stop a pod: it does not see a node's own pods, and the
 * others arrive masqueraded as their node.
 */
export function podEgressRules(config: FirewallConfig): Rule[] {
  const { podCidrs } = config.facts;
  const destinations: Entity[] = [{ selector: NODES }, ...config.otherNodeAddresses];
  const closedPorts = restrictedPorts(config).filter((port) => !isOpenToAllPods(port, podCidrs));
  const passAllowedPods = closedPorts.flatMap((port) => {
    const nets = sourcesAmongPods(port, podCidrs);
    const sources: Entity[] = port.namedPods.map((pods) => podSetEntity(pods));
    if (nets.length > 0) sources.push({ nets });
    return sources.flatMap((source) =>
      destinations.flatMap((destination) => rulesForTargets([port], 'Pass', { source, destination })),
    );
  });
  const rules: Rule[] = [
    ...passAllowedPods,
    // A Service cannot be the source of an egress rule.
    ...userRulesAsPass(config).filter(({ source }) => !source?.services),
    ...destinations.flatMap((destination) => rulesForTargets(closedPorts, denyAction(config), { destination })),
    { action: 'Pass' },
  ];
  return rules.flatMap(splitRule);
}

function sourcesAmongPods(port: HostPortRule, podCidrs: readonly Cidr[]): Cidr[] {
  return port.otherSources.filter((source) => podCidrs.some((podCidr) => podCidr.overlaps(source)));
}

function isOpenToAllPods(port: HostPortRule, podCidrs: readonly Cidr[]): boolean {
  const sources = sourcesAmongPods(port, podCidrs);
  return podCidrs.every((podCidr) => sources.some((source) => source.contains(podCidr)));
}

/** The pre-DNAT rules for node ports. After DNAT the traffic is forwarded, and the nodes' policy never sees it. */
export function nodePortRules(config: FirewallConfig, { nodePorts }: Lockdown): Rule[] {
  const { facts, flows } = config;
  const clusterSources = outermostCidrs([...LOOPBACK_CIDRS, ...facts.nodeCidrs!, ...facts.podCidrs]);
  // A construct's host port may lie in the node port range too.
  const openPorts = hostPortRules(flows, facts).filter((port) => port.nodePort || isInPortRanges(port, nodePorts));
  const rules: Rule[] = [
    { action: 'Pass', source: { nets: clusterSources } },
    ...openPorts.flatMap((port) => rulesForSources(port, 'Pass')),
    ...userRulesAsPass(config),
    { action: denyAction(config), destination: { ports: nodePorts, notNets: unlessEmpty(cidrsWithoutNodes(facts)) } },
    { action: 'Pass' },
  ];
  return rules.flatMap(splitRule);
}

/** The pod and Service CIDRs that hold no node address, and so no node port. */
function cidrsWithoutNodes({ podCidrs, serviceCidrs, nodeCidrs }: ClusterFacts): Cidr[] {
  return [...podCidrs, ...serviceCidrs].filter((cidr) => !nodeCidrs!.some((nodeCidr) => nodeCidr.overlaps(cidr)));
}

function isInPortRanges({ protocol, port }: Target, ranges: readonly Port[]): boolean {
  const includesPort = ({ first, last }: Port): boolean => first === undefined || (first <= port! && port! <= last!);
  return ranges.some((range) => range.protocol === protocol && includesPort(range));
}

/** Felix's inbound failsafes. A restricted port keeps one only for the sources that the cluster cannot do without. */
export function inboundFailsafes(config: FirewallConfig): Failsafe[] {
  const removed = removedFailsafes(config);
  const kept = DEFAULT_FAILSAFES.ingress.filter((failsafe) => !removed.includes(failsafe));
  const added = config.failsafeFlows.flatMap((flow) => failsafesForFlow(flow, config.facts));
  return [...kept, ...added];
}

function failsafesForFlow({ port, from }: HostFlowClaim, facts: ClusterFacts): Failsafe[] {
  const sources = outermostCidrs(from.flatMap((peer) => cidrsOfPeer(peer, facts)));
  return sources.map((source) => ({ protocol: 'TCP', port: port!, net: String(source) }));
}

/** Felix's default failsafes that would keep a restricted port open to everyone. */
function removedFailsafes(config: FirewallConfig): Failsafe[] {
  if (config.lockdown) return DEFAULT_FAILSAFES.ingress.filter((failsafe) => failsafe !== DHCP_CLIENT);
  const ports = restrictedPorts(config);
  return DEFAULT_FAILSAFES.ingress.filter((failsafe) => includesTarget(ports, failsafe));
}

/** The ports on which a node itself receives traffic, unlike node ports, which it forwards. */
function localPorts({ flows, facts }: FirewallConfig): HostPortRule[] {
  return hostPortRules(flows, facts).filter(({ nodePort }) => !nodePort);
}

/** The local ports that are not meant for everyone. */
function restrictedPorts(config: FirewallConfig): HostPortRule[] {
  return localPorts(config).filter(({ unlimited }) => !unlimited);
}

function includesTarget(targets: readonly Target[], { protocol, port }: Target): boolean {
  return targets.some((target) => target.protocol === protocol && target.port === port);
}

function denyAction({ logOnly }: FirewallConfig): Action {
  return logOnly ? 'Log' : 'Deny';
}

/** The user's Allow rules, for a policy that only filters. An Allow there would skip the tiers that follow. */
function userRulesAsPass({ ingress }: FirewallConfig): Rule[] {
  return ingress.filter(({ action }) => action === 'Allow').map((rule) => ({ ...rule, action: 'Pass' }));
}

/** The rules that take `action` on a port's traffic from the sources that need the port. */
function rulesForSources(port: HostPortRule, action: Action): Rule[] {
  // Nodes are matched both by CIDR and by selector. A node that is joining has no host endpoint yet, and one that has
  // joined may connect from a tunnel address.
  const sources: Entity[] = [{ nets: port.sources }];
  if (port.fromNodes) sources.push({ selector: NODES });
  const annotations = { purpose: port.purpose };
  return sources.flatMap((source) => rulesForTargets([port], action, { source, annotations }));
}

/** The rules that take `action` on packets for any of the targets: one for all ports, and one for IPIP. */
function rulesForTargets(targets: readonly Target[], action: Action, fields: Omit<Rule, 'action'> = {}): Rule[] {
  const rules: Rule[] = [];
  const ports = distinctPorts(targets);
  if (ports.length > 0) rules.push({ ...fields, action, destination: { ...fields.destination, ports } });
  if (targets.some(({ protocol }) => protocol === 'IPIP')) {
    rules.push({ ...fields, action, protocol: NUMBERED_PROTOCOLS.IPIP });
  }
  return rules;
}

function distinctPorts(targets: readonly Target[]): Port[] {
  const portsByText = new Map<string, Port>();
  for (const target of targets) {
    if (!target.port) continue;
    const port = target.protocol === 'UDP' ? Port.udp(target.port) : Port.tcp(target.port);
    portsByText.set(String(port), port);
  }
  return [...portsByText.values()];
}
