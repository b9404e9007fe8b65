import { Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { Direction, matchesEverything, mostTrafficOf, peerEndOf, Rule } from '../policy';
import { ALL_TRAFFIC, NO_TRAFFIC, Traffic } from '../sets/traffic';

/** An upper bound on what a pod's policies let through in one direction. It spares the map most pairs of peers. */
export interface Opening {
  /** What may pass with any pod. */
  readonly withAnyPod: Traffic;
  /** The pods with which more than that may pass. */
  readonly pods: ReadonlySet<Workload>;
  /** Whether anything may pass with a node or an outside address. */
  readonly withOthers: boolean;
}

/** A selector that matches more of the pods than this is treated as matching any. */
const BROAD_SHARE = 1 / 4;
const BROAD_COUNT = 64;

export function openingOf(analyzer: Analyzer, pod: Workload, direction: Direction): Opening {
  const { rules, reachesTheEnd } = rulesThatLetThrough(analyzer, pod, direction);
  const pods = new Set<Workload>();
  let withAnyPod = reachesTheEnd;
  let withOthers = !reachesTheEnd.isEmpty;
  const broad = Math.max(BROAD_COUNT, analyzer.cluster.workloads.length * BROAD_SHARE);

  for (const rule of rules) {
    const { selector, addresses, service } = peerEndOf(rule, direction);
    const sets = selector ? analyzer.addressSets.select(selector) : [];
    const mayHoldPods = (addresses ?? analyzer.cluster.podAddresses).overlaps(analyzer.cluster.podAddresses);
    const known = service === undefined ? undefined : analyzer.cluster.services.get(service);
    let members: readonly Workload[] | undefined;
    if (selector && !sets.some((set) => set.addresses.overlaps(analyzer.cluster.podAddresses))) {
      members = analyzer.workloads.select(selector);
    } else if (known && known.endpoints.length === 0) {
      members = analyzer.backendsOf(known);
    }
    withOthers ||= !selector || sets.length > 0 || analyzer.hasHostEndpoints;
    if (!mayHoldPods) continue;
    if (members && members.length <= broad) members.forEach((member) => pods.add(member));
    else withAnyPod = withAnyPod.or(mostTrafficOf(rule));
  }
  return { withAnyPod, pods, withOthers };
}

/** The rules of which one must match for traffic to get through, and the traffic that needs none of them. */
function rulesThatLetThrough(
  analyzer: Analyzer,
  pod: Workload,
  direction: Direction,
): { rules: Rule[]; reachesTheEnd: Traffic } {
  const chain = analyzer.chains.of(pod, direction);
  const hasUnknownOrder = chain.some(({ tier }) => tier.isUnknown);
  const allowRules: Rule[] = [];
  for (const { tier, policies } of chain) {
    const passRules: Rule[] = [];
    let dropsTheRest = !hasUnknownOrder && tier.defaultAction === 'Deny' && policies.some(({ isCertain }) => isCertain);
    const rules = policies.flatMap(({ policy, isCertain }) =>
      policy.rules[direction]!.map((rule) => ({ rule, isCertain })),
    );
    for (const { rule, isCertain } of rules) {
      if (rule.action === 'Allow') allowRules.push(rule);
      if (rule.action === 'Pass') passRules.push(rule);
      if (rule.action === 'Deny' && isCertain && !hasUnknownOrder && matchesEverything(rule)) {
        dropsTheRest = true;
        break;
      }
    }
    // Whatever later tiers allow must first be passed to them.
    if (dropsTheRest && !passRules.some(matchesEverything)) {
      return { rules: [...allowRules, ...passRules], reachesTheEnd: NO_TRAFFIC };
    }
  }
  return { rules: allowRules, reachesTheEnd: ALL_TRAFFIC };
}
