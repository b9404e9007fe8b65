import { Subjects } from './subjects';
import { labelsIn } from '../../values/selector-tree';
import { Endpoint } from '../cluster';
import { finding, Finding } from '../finding';
import { isInherited, NAMESPACE_LABEL, ORCHESTRATOR_LABEL } from '../labels';
import { Direction, DIRECTIONS, matchesEverything, mostTrafficOf, Policy } from '../policy';

/** A policy that ends in a Deny of some traffic, or only logs, reads as if it left the rest alone. It does not. */
export function tierEndFindings(subjects: Subjects): Finding[] {
  return subjects.analyzer.cluster.policies.flatMap((policy) =>
    DIRECTIONS.flatMap((direction) => {
      if (!seemsToLeaveTheRest(policy, direction)) return [];
      const losesTheRest = (endpoint: Endpoint): boolean => dropsTheRest(subjects, policy, direction, endpoint);
      const onNodes = subjects.hostsOf(policy).some(({ endpoint }) => losesTheRest(endpoint));
      if (!onNodes && !subjects.podsOf(policy).some(losesTheRest)) return [];
      const dropped = onNodes ? `${direction} of the nodes` : direction;
      const problem = `the end of tier ${policy.tier} drops all ${dropped} that no rule allows`;
      const fix = 'end the rules with an Allow or a Pass, or with a Deny of everything if that is meant';
      return [finding('tier-denies-the-rest', policy.origin, `${problem}; ${fix}`, onNodes)];
    }),
  );
}

function seemsToLeaveTheRest({ rules, stage }: Policy, direction: Direction): boolean {
  const last = rules[direction]?.at(-1);
  if (!last || stage === 'preDnat' || stage === 'doNotTrack') return false;
  return last.action === 'Deny' ? !matchesEverything(last) : rules[direction]!.every(({ action }) => action === 'Log');
}

function dropsTheRest({ analyzer }: Subjects, judged: Policy, direction: Direction, endpoint: Endpoint): boolean {
  const inTier = analyzer.chains.of(endpoint, direction).find(({ tier }) => tier.name === judged.tier);
  if (!inTier || inTier.tier.isUnknown || inTier.tier.defaultAction === 'Pass') return false;
  const policies = inTier.policies.map(({ policy }) => policy);
  if (policies.some((policy) => policy !== judged && isDefaultDeny(policy, direction))) return false;

  const last = judged.rules[direction]!.at(-1)!;
  const others = last.action === 'Log' ? policies : policies.slice(policies.indexOf(judged) + 1);
  return !others
    .flatMap(({ rules }) => rules[direction]!)
    .some((rule) => rule.action !== 'Log' && mostTrafficOf(rule).overlaps(mostTrafficOf(last)));
}

/** It has no rules, or it is for whole namespaces. Either way, somebody means the rest to be dropped. */
function isDefaultDeny({ rules, selector }: Policy, direction: Direction): boolean {
  const isAboutNamespace = (key: string): boolean =>
    isInherited(key) || [NAMESPACE_LABEL, ORCHESTRATOR_LABEL].includes(key);
  return rules[direction]!.length === 0 || labelsIn(selector).every(isAboutNamespace);
}
