import { Lockdown } from './lockdown';
import { HostFlowClaim, HostPortClaim } from '../../model/claims';
import { ClusterFacts } from '../../model/facts';
import { cidrsOfPeer } from '../../model/flow-peers';
import { Cidr, outermostCidrs } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { Port } from '../../values/port';
import { NAMESPACE_LABEL, Selector } from '../../values/selector';
import { HostPortRule, hostPortRules } from '../../views/host-flows';
import { DEFAULT_FAILSAFES, DHCP_CLIENT, Failsafe } from '../policy/failsafes';
import { covers } from '../policy/probe';
import { OTHER_PROTOCOLS, PROTOCOLS } from '../policy/protocols';
import { AUTOMATIC_HOST_LABELS } from '../policy/risks';
import { Action, Entity, Rule } from '../policy/rule-model';
import { splitRule } from '../policy/split';

/** `HostFirewallProps`, resolved against the cluster's claims. */
export interface FirewallConfig {
  readonly facts: ClusterFacts;
  /** The cluster's claimed flows, and those that only the firewall's own rules need. */
  readonly flows: readonly HostFlowClaim[];
  readonly hostPorts: readonly HostPortClaim[];
  readonly lockdown?: Lockdown;
  /** The flows that get a failsafe, so that no policy can cut them. */
  readonly failsafeFlows: readonly HostFlowClaim[];
  /** The user's rules, split. */
  readonly ingress: readonly Rule[];
  readonly logOnly: boolean;
}

/** The nodes. A pod can give itself the label, but cannot shed its namespace. */
export const NODES = Selector.of(`${Selector.ofLabels(AUTOMATIC_HOST_LABELS)} && !has(${NAMESPACE_LABEL})`);

const LOOPBACK = ['127.0.0.0/8', '::1/128'].map(Cidr.of);

/** Multicast listeners and neighbour discovery, which connection tracking does not follow and IPv6 cannot do without. */
const NEIGHBOUR_MESSAGES = [130, 131, 132, 133, 134, 135, 136, 143];

type Target = Pick<HostFlowClaim, 'protocol' | 'port'>;

function portOf({ protocol, port }: Target): Port {
  return protocol === 'UDP' ? Port.udp(port!) : Port.tcp(port!);
}

/** The rules that take `action` on packets for any of the targets. */
function on(targets: readonly Target[], action: Action, rest: Omit<Rule, 'action'> = {}): Rule[] {
  const ports = [
    ...new Map(
      targets
        .filter(({ port }) => port)
        .map(portOf)
        .map((port) => [String(port), port]),
    ).values(),
  ];
  return [
    ...(ports.length > 0 ? [{ ...rest, action, destination: { ...rest.destination, ports } }] : []),
    ...(targets.some(({ protocol }) => protocol === 'IPIP')
      ? [{ ...rest, action, protocol: OTHER_PROTOCOLS.IPIP }]
      : []),
  ];
}

function admit(portRule: HostPortRule, action: Action): Rule[] {
  // A node that is joining has no host endpoint yet, and one that has may speak from a tunnel address.
  const sources: Entity[] = [{ nets: portRule.sources }, ...(portRule.fromNodes ? [{ selector: NODES }] : [])];
  return sources.flatMap((source) => on([portRule], action, { source, annotations: { purpose: portRule.purpose } }));
}

function refusal({ logOnly }: FirewallConfig): Action {
  return logOnly ? 'Log' : 'Deny';
}

/** The user's rules for a policy that only filters: an Allow there would skip the tiers that follow. */
function exceptions({ ingress }: FirewallConfig): Rule[] {
  return ingress.filter(({ action }) => action === 'Allow').map((rule) => ({ ...rule, action: 'Pass' }));
}

function delivered({ flows, facts }: FirewallConfig): HostPortRule[] {
  return hostPortRules(flows, facts).filter(({ nodePort }) => !nodePort);
}

/** The ingress rules of the nodes. They end with a Deny or a Pass, and so mean the same before their tier exists. */
export function nodeRules(config: FirewallConfig): Rule[] {
  const { lockdown, logOnly } = config;
  const portRules = delivered(config).filter(({ unlimited }) => lockdown || !unlimited);
  const loopback = { source: { nets: LOOPBACK } };
  const rules: Rule[] = [
    ...(lockdown
      ? [{ action: 'Allow' as const, ...loopback }, ...hostNeeds(config, portRules)]
      : on(portRules, 'Allow', loopback)),
    ...portRules.flatMap((portRule) => admit(portRule, 'Allow')),
    ...config.ingress,
    ...(lockdown ? [{ action: refusal(config) }] : on(portRules, refusal(config))),
    // These have lost their failsafes so that they can be logged, and no later policy may drop them for that.
    ...(logOnly ? on(lostFailsafes(config), 'Allow') : []),
    ...(logOnly || !lockdown ? [{ action: 'Pass' as const }] : []),
  ];
  return rules.flatMap(splitRule);
}

/** What a node needs that no construct asks for. */
function hostNeeds({ hostPorts, facts }: FirewallConfig, portRules: readonly HostPortRule[]): Rule[] {
  const probed = hostPorts.filter(
    (claim) =>
      claim.protocol === 'TCP' && !portRules.some(({ protocol, port }) => protocol === 'TCP' && port === claim.port),
  );
  const ipv6: Rule[] = [
    ...NEIGHBOUR_MESSAGES.map((type): Rule => ({
      action: 'Allow',
      ipVersion: 6,
      protocol: PROTOCOLS.ICMPv6,
      icmp: { type },
    })),
    {
      action: 'Allow',
      source: { nets: [Cidr.of('fe80::/10')] },
      destination: { ports: [Port.udp(546)] },
      annotations: { purpose: 'DHCPv6' },
    },
  ];
  // The kubelet probes a host-network pod at the node's own address, which a rule cannot tell from another node's.
  return [
    ...ipv6,
    ...on(probed, 'Allow', { source: { nets: facts.nodeCidrs }, annotations: { purpose: 'health probes' } }),
  ];
}

/**
 * The egress rules of all pods. The nodes' own policy cannot stop a pod: it does not see a node's own pods, and the
 * others arrive masqueraded as their node.
 */
export function podRules(config: FirewallConfig): Rule[] {
  const { podCidrs } = config.facts;
  const closed = delivered(config).filter(({ unlimited }) => !unlimited);
  const destination = { selector: NODES };
  const welcome = (portRule: HostPortRule): Cidr[] =>
    portRule.otherSources.filter((range) => podCidrs.some((pods) => pods.overlaps(range)));
  const limited = closed.filter(
    (portRule) => !podCidrs.every((pods) => welcome(portRule).some((range) => range.contains(pods))),
  );
  const rules: Rule[] = [
    ...limited
      .filter((portRule) => welcome(portRule).length > 0)
      .flatMap((portRule) => on([portRule], 'Pass', { source: { nets: welcome(portRule) }, destination })),
    // A Service cannot be the source of an egress rule.
    ...exceptions(config).filter(({ source }) => !source?.services),
    ...on(limited, refusal(config), { destination }),
    { action: 'Pass' },
  ];
  return rules.flatMap(splitRule);
}

/** The rules that run before a node port is translated: after that it is forwarded traffic, which the nodes' policy never sees. */
export function nodePortRules(config: FirewallConfig, { nodePorts }: Lockdown): Rule[] {
  const { facts, flows } = config;
  const inside = [...facts.podCidrs, ...facts.serviceCidrs].filter(
    (range) => !facts.nodeCidrs!.some((nodes) => nodes.overlaps(range)),
  );
  const rules: Rule[] = [
    { action: 'Pass', source: { nets: outermostCidrs([...LOOPBACK, ...facts.nodeCidrs!, ...facts.podCidrs]) } },
    // A construct's own port may lie in the range too.
    ...hostPortRules(flows, facts)
      .filter((portRule) => portRule.nodePort || nodePorts.some((range) => inRange(range, portRule)))
      .flatMap((portRule) => admit(portRule, 'Pass')),
    ...exceptions(config),
    { action: refusal(config), destination: { ports: nodePorts, notNets: unlessEmpty(inside) } },
    { action: 'Pass' },
  ];
  return rules.flatMap(splitRule);
}

function inRange(range: Port, { protocol, port }: Target): boolean {
  return range.protocol === protocol && covers(range, port!);
}

/** The inbound failsafes: none for a limited port but from those whom the cluster cannot do without. */
export function inboundFailsafes(config: FirewallConfig): Failsafe[] {
  const lost = lostFailsafes(config);
  const entries = config.failsafeFlows.flatMap(({ port, from }) =>
    outermostCidrs(from.flatMap((peer) => cidrsOfPeer(peer, config.facts))).map((range): Failsafe => ({
      protocol: 'TCP',
      port: port!,
      net: String(range),
    })),
  );
  return [...DEFAULT_FAILSAFES.ingress.filter((failsafe) => !lost.includes(failsafe)), ...entries];
}

function lostFailsafes(config: FirewallConfig): Failsafe[] {
  const limited = delivered(config).filter(({ unlimited }) => !unlimited);
  return DEFAULT_FAILSAFES.ingress.filter((failsafe) =>
    config.lockdown
      ? failsafe !== DHCP_CLIENT
      : limited.some(({ protocol, port }) => protocol === failsafe.protocol && port === failsafe.port),
  );
}
