import { netsWithin } from './addresses';
import { examplePod, HostSubject } from '../examples';
import { Subjects } from './subjects';
import { decidedBy } from './trace';
import { FAILSAFE_FIELD } from '../../model/failsafes';
import { Analyzer } from '../engine/analyzer';
import { outsideParty } from '../engine/ends';
import { evaluate } from '../engine/evaluate';
import { partyOf } from '../engine/placement';
import { finding, Finding } from '../finding';
import { namespacesOf } from '../labels';
import { Direction, mostTrafficOf, Policy, Rule, rulesOf } from '../policy';
import { RangeSet } from '../sets/range-set';
import { portTraffic, PROTOCOL_NUMBERS, trafficText } from '../sets/traffic';

/** Nobody who closes a node's other ports means to stop it from renewing its address. */
const DHCP = portTraffic(PROTOCOL_NUMBERS.UDP, 67, 68);

/** A Deny, and a host endpoint to which its policy applies. */
interface HostDeny {
  readonly policy: Policy;
  readonly rule: Rule;
  readonly direction: Direction;
  readonly host: HostSubject;
}

/** Policies of the nodes that protect less than they seem to. */
export function hostFindings(subjects: Subjects): Finding[] {
  return subjects.analyzer.cluster.policies.flatMap((policy) => {
    const untracked = policy.stage === 'doNotTrack' ? untrackedFindings(subjects, policy) : [];
    const [host] = subjects.hostsOf(policy);
    if (!host || untracked.length > 0) return untracked;
    const denies = rulesOf(policy).filter(({ rule }) => rule.action === 'Deny');
    return denies.flatMap(({ rule, direction }) => {
      const deny = { policy, rule, direction, host };
      return [...failsafeFindings(subjects, deny), ...localPodFindings(subjects.analyzer, deny)];
    });
  });
}

function untrackedFindings(subjects: Subjects, policy: Policy): Finding[] {
  const rules = rulesOf(policy).map(({ rule }) => rule);
  const hosts = subjects.hostsOf(policy);
  const isIgnored =
    subjects.analyzer.hasHostEndpoints && hosts.length > 0 && hosts.every(({ endpoint }) => endpoint.isWildcard);
  if (isIgnored) {
    const problem =
      'has no effect, as Felix ignores doNotTrack on host endpoints for all interfaces, like automatic ones';
    const message = `${problem}; use preDNAT, or a host endpoint for one interface`;
    const hasDeny = rules.some(({ action }) => action === 'Deny');
    return [finding('do-not-track-ineffective', policy.origin, message, hasDeny)];
  }
  const { pods } = subjects.analyzer.cluster.plan;
  return rules
    .filter(({ action, destination }) => action === 'Allow' && netsWithin(destination.nets, pods).length > 0)
    .map(({ path }) => {
      const problem = `${path} allows untracked traffic to pods, which their own chains then drop as invalid`;
      return finding('do-not-track-ineffective', policy.origin, `${problem}; leave out doNotTrack`);
    });
}

function failsafeFindings(subjects: Subjects, { policy, rule, direction, host }: HostDeny): Finding[] {
  const { analyzer } = subjects;
  const namesPorts = rule.destination.ports !== undefined;
  // Policies for pods often end with a Deny of all ports.
  if (!namesPorts && !subjects.isMeantForHosts(policy)) return [];
  const denied = namesPorts ? mostTrafficOf(rule) : mostTrafficOf(rule).minus(DHCP);

  // Only an earlier rule of the same policy shows that its author means the traffic to get through.
  const tier = analyzer.cluster.tiers.find(({ name }) => name === policy.tier)!;
  const chain = [{ tier, policies: [{ policy, isCertain: true }] }];
  const checkpoint = { endpoint: host.endpoint, name: 'the node', direction, stage: policy.stage, chain };
  const own = partyOf({ name: checkpoint.name, node: host.node });
  const failsafes = analyzer.cluster.datapath.felix[0].failsafes[direction];
  const parts = failsafes
    .filter(({ traffic }) => traffic.overlaps(denied))
    .map(({ traffic, peers }) => {
      const peer = outsideParty('the peer', peers);
      const packet = direction === 'ingress' ? { client: peer, server: own } : { client: own, server: peer };
      return decidedBy(analyzer, rule, { checkpoint, packet, traffic: traffic.and(denied) });
    });
  const overridden = RangeSet.union(parts);
  if (overridden.isEmpty) return [];
  const problem = `${rule.path} denies ${trafficText(overridden)}, which on a node a failsafe accepts first`;
  const fix = `use HostFirewall, or set Felix's ${FAILSAFE_FIELD[direction]}`;
  return [finding('failsafe-overrides-deny', policy.origin, `${problem}; ${fix}`, true)];
}

function localPodFindings(analyzer: Analyzer, { policy, rule, direction, host: { node } }: HostDeny): Finding[] {
  if (direction !== 'ingress' || policy.stage === 'preDnat') return [];
  const { selector, nets } = rule.source;
  const isFromPods = netsWithin(nets, analyzer.cluster.plan.pods).length > 0 || (selector && namespacesOf(selector));
  const pod = isFromPods ? examplePod(analyzer.cluster, selector ?? { op: 'all' }) : undefined;
  if (!pod) return [];

  const name = node.name ?? 'its node';
  const question = {
    source: { ...pod, nodeName: name },
    destination: { type: 'nodes', name, nodes: [{ ...node, name }] },
    traffic: mostTrafficOf(rule),
  } as const;
  if (evaluate(analyzer, question).allowed.isEmpty) return [];
  const problem = `${rule.path} denies pods, but a node's ingress policy never sees that node's own pods`;
  const fix = 'add an egress rule for the pods that denies this traffic to the nodes';
  return [finding('deny-misses-local-pods', policy.origin, `${problem}; ${fix}`, true)];
}
