import { coveredTraffic, implies } from './covering';
import { Subjects } from './subjects';
import { describeObject } from '../../model/cluster-model';
import { grouped } from '../../values/lists';
import { Endpoint } from '../cluster';
import { AppliedPolicy } from '../engine/chains';
import { finding, Finding } from '../finding';
import { Direction, DIRECTIONS, mostTrafficOf, Policy, Rule, Tier } from '../policy';

/** A rule at its place in one endpoint's chain. */
interface Entry {
  readonly tier: Tier;
  readonly policy: Policy;
  readonly rule: Rule;
  /** Whether the policy applies wherever the one being judged does. */
  readonly isCertain: boolean;
}

/** Gives the rules of an endpoint's chain, in order. */
type EntryLists = (endpoint: Endpoint) => readonly Entry[];

/** Why a rule decides nothing. */
interface Death {
  readonly isShadowed: boolean;
  readonly cause: string;
}

/** The rules that change nothing for any endpoint of their policy. */
export function deadRuleFindings(subjects: Subjects): Finding[] {
  return subjects.analyzer.cluster.policies.flatMap((policy) =>
    DIRECTIONS.flatMap((direction) => {
      const written = grouped(policy.rules[direction] ?? [], ({ path }) => path);
      if (written.length === 0) return [];
      const endpoints = [...subjects.podsOf(policy), ...subjects.hostsOf(policy).map(({ endpoint }) => endpoint)];
      const entriesOf = entryLists(subjects, policy, direction);
      return written.flatMap((rules) => {
        const death = deathOfAll(rules, endpoints, entriesOf);
        // A rule that records a need is worth keeping, even while a wider one meets that need.
        const isWorthReporting = death && (death.isShadowed || !rules[0].isAnnotated);
        return isWorthReporting ? [deadRuleFinding(policy, rules[0], death)] : [];
      });
    }),
  );
}

function deadRuleFinding({ origin }: Policy, { path, action }: Rule, { isShadowed, cause }: Death): Finding {
  if (!isShadowed) return finding('rule-redundant', origin, `${path} changes nothing beside ${cause}; remove it`);
  const message = `${path} never takes effect, as ${cause} comes first; move it before that, or remove it`;
  return finding('rule-shadowed', origin, message, action === 'Deny');
}

/** Stops at the first endpoint for which one of the rules is alive. */
function deathOfAll(rules: readonly Rule[], endpoints: readonly Endpoint[], entriesOf: EntryLists): Death | undefined {
  let worst: Death | undefined;
  for (const endpoint of endpoints) {
    const entries = entriesOf(endpoint);
    for (const rule of rules) {
      const index = entries.findIndex((entry) => entry.rule === rule);
      const death = index < 0 ? undefined : deathOf(entries, index);
      if (!death) return undefined;
      if (!worst?.isShadowed) worst = death;
    }
  }
  return worst;
}

function entryLists(subjects: Subjects, judged: Policy, direction: Direction): EntryLists {
  const stage = judged.stage === 'forward' ? 'normal' : judged.stage;
  const byEndpoint = new Map<Endpoint, Entry[]>();
  return (endpoint) => {
    const appliesWithJudged = ({ policy, isCertain }: AppliedPolicy): boolean => {
      if (policy === judged) return true;
      if (!isCertain || (judged.stage === 'forward' && policy.stage !== 'forward')) return false;
      return !subjects.isExample(endpoint) || implies(judged.selector, policy.selector);
    };
    if (!byEndpoint.has(endpoint)) {
      const entries = subjects.analyzer.chains.of(endpoint, direction, stage).flatMap(({ tier, policies }) =>
        policies.flatMap((applied) => {
          const { policy } = applied;
          const isCertain = appliesWithJudged(applied);
          return policy.rules[direction]!.map((rule): Entry => ({ tier, policy, rule, isCertain }));
        }),
      );
      byEndpoint.set(endpoint, entries);
    }
    return byEndpoint.get(endpoint)!;
  };
}

function deathOf(entries: readonly Entry[], index: number): Death | undefined {
  const judged = entries[index];
  if (judged.rule.action === 'Log' || mostTrafficOf(judged.rule).isEmpty) return undefined;
  const hasUnknownOrder = entries.some(({ tier }) => tier.isUnknown);
  const earlier = entries.slice(0, index).filter(({ tier }) => !hasUnknownOrder || tier === judged.tier);
  return byEarlierRules(judged, earlier) ?? byLaterRule(judged, entries.slice(index + 1));
}

function byEarlierRules(judged: Entry, earlier: readonly Entry[]): Death | undefined {
  let left = mostTrafficOf(judged.rule);
  let differing: Entry | undefined;
  for (const ofTier of grouped(earlier, ({ tier }) => tier.name)) {
    const { tier } = ofTier[0];
    let mayBePassed = false;
    for (const entry of ofTier) {
      const { action } = entry.rule;
      if (action === 'Pass' && tier !== judged.tier) mayBePassed ||= mostTrafficOf(entry.rule).overlaps(left);
      if (action === 'Log' || mayBePassed || !entry.isCertain || (action === 'Pass' && tier !== judged.tier)) continue;
      const covered = coveredTraffic(entry.rule, judged.rule);
      if (!covered.overlaps(left)) continue;
      left = left.minus(covered);
      if (action !== judged.rule.action) differing ??= entry;
      if (left.isEmpty) return { isShadowed: differing !== undefined, cause: nameOf(differing ?? entry, judged) };
    }
    const hasEndDrop = tier.defaultAction === 'Deny' && ['normal', 'forward'].includes(judged.policy.stage);
    const dropsIt = tier !== judged.tier && hasEndDrop && !mayBePassed && ofTier.some(({ isCertain }) => isCertain);
    if (dropsIt) {
      return { isShadowed: true, cause: `tier ${tier.name}, which passes nothing on to tier ${judged.tier.name},` };
    }
  }
  return undefined;
}

/** A later and wider rule of the tier does the same, and none between them does otherwise. */
function byLaterRule(judged: Entry, later: readonly Entry[]): Death | undefined {
  const traffic = mostTrafficOf(judged.rule);
  for (const entry of later) {
    if (entry.tier !== judged.tier) break;
    if (!mostTrafficOf(entry.rule).overlaps(traffic)) continue;
    if (entry.rule.action !== judged.rule.action) break;
    const isCovered = entry.isCertain && coveredTraffic(entry.rule, judged.rule).contains(traffic);
    // Of two equal rules, the later one is reported.
    if (isCovered && !coveredTraffic(judged.rule, entry.rule).contains(mostTrafficOf(entry.rule))) {
      return { isShadowed: false, cause: nameOf(entry, judged) };
    }
  }
  return undefined;
}

function nameOf({ policy, rule }: Entry, judged: Entry): string {
  return policy === judged.policy ? rule.path : `${rule.path} of ${describeObject(policy.origin)}`;
}
