import { Chain, ChainTier } from './chains';
import { matchRule } from './rule-match';
import { Packet, placeName, Trip } from './trip';
import { Endpoint } from '../cluster';
import { Direction, Stage, Tier } from '../policy';
import { NO_TRAFFIC, Traffic } from '../sets/traffic';

/** One chain of policies on a packet's way. */
export interface Checkpoint {
  readonly endpoint: Endpoint;
  /** What to call the endpoint. */
  readonly name: string;
  readonly direction: Direction;
  readonly stage: Stage;
  /** To walk in place of the endpoint's own. */
  readonly chain?: Chain;
}

/** What is in neither set was denied. */
export interface WalkResult {
  readonly allowed: Traffic;
  /** What came out of the last tier. */
  readonly undecided: Traffic;
  readonly hasPolicy: boolean;
}

const STAGE_WORDS: Readonly<Record<Stage, string>> = {
  normal: '',
  forward: 'forwarded ',
  preDnat: 'preDNAT ',
  doNotTrack: 'doNotTrack ',
};

export function placeOf({ stage, direction, name }: Checkpoint): string {
  return STAGE_WORDS[stage] + placeName(direction, name);
}

/** Takes the traffic through an endpoint's tiers. Allow and Deny are final, and Pass skips the rest of its tier. */
export function walkChain(trip: Trip, checkpoint: Checkpoint, packet: Packet, traffic: Traffic): WalkResult {
  const { endpoint, name, direction, stage } = checkpoint;
  const chain = checkpoint.chain ?? trip.scene.analyzer.chains.of(endpoint, direction, stage);
  const place = trip.scene.steps ? placeOf(checkpoint) + (packet.isReply ? ', for the reply' : '') : '';
  let allowed = NO_TRAFFIC;
  let undecided = traffic;
  let hasPolicy = false;

  for (const { tier, policies: applied } of inOrder(trip, chain)) {
    if (undecided.isEmpty) break;
    const policies = applied
      .filter(({ policy, isCertain }) => isCertain || trip.selects(policy.selector, endpoint, name))
      .map(({ policy }) => policy);
    if (policies.length === 0) continue;
    hasPolicy = true;

    let unmatched = undecided;
    let passed = NO_TRAFFIC;
    for (const policy of policies) {
      for (const rule of policy.rules[direction]!) {
        if (unmatched.isEmpty) break;
        const matched = rule.action === 'Log' ? NO_TRAFFIC : matchRule(trip, rule, packet, unmatched);
        if (matched.isEmpty) continue;
        trip.record(place, rule.action, matched, { kind: 'rule', direction, tier, policy, rule });
        unmatched = unmatched.minus(matched);
        if (rule.action === 'Allow') allowed = allowed.or(matched);
        if (rule.action === 'Pass') passed = passed.or(matched);
      }
    }
    const passesTheRest = unmatched.isEmpty || !dropsAtItsEnd(trip, tier, stage);
    trip.record(place, passesTheRest ? 'Pass' : 'Deny', unmatched, { kind: 'endOfTier', direction, tier, policies });
    undecided = passesTheRest ? passed.or(unmatched) : passed;
  }
  return { allowed, undecided, hasPolicy };
}

function dropsAtItsEnd(trip: Trip, tier: Tier, stage: Stage): boolean {
  if (stage === 'preDnat' || stage === 'doNotTrack') return false;
  if (!tier.isUnknown) return tier.defaultAction === 'Deny';
  const unknown = `the default action of tier ${tier.name}, which is not in the input`;
  return (
    trip.scene.world.choose(unknown, ['Deny', 'Pass'], (action) => `tier ${tier.name} ends in ${action}`) === 'Deny'
  );
}

/** A tier that is not in the input can run anywhere among the others. */
function inOrder(trip: Trip, chain: Chain): Chain {
  if (chain.length < 2 || !chain.at(-1)!.tier.isUnknown) return chain;
  const { analyzer, world } = trip.scene;
  const known = analyzer.cluster.tiers.filter(({ isUnknown }) => !isUnknown);
  const unknownOrder = (tier: Tier): string => `the order of tier ${tier.name}, which is not in the input`;
  const positionOf = (tier: Tier): number => {
    if (!tier.isUnknown) return known.indexOf(tier);
    const describe = (next: number): string =>
      `tier ${tier.name} runs ${next < known.length ? `just before tier ${known[next].name}` : 'last'}`;
    return world.choose(unknownOrder(tier), [...known.keys(), known.length], describe) - 0.5;
  };
  const compare = ({ tier: a }: ChainTier, { tier: b }: ChainTier): number => {
    const difference = positionOf(a) - positionOf(b);
    if (difference !== 0) return difference;
    const [first, second] = a.name < b.name ? [a, b] : [b, a];
    const inNameOrder = world.isTrue(`tier ${first.name} runs before tier ${second.name}`, unknownOrder(first));
    return inNameOrder === (first === a) ? -1 : 1;
  };
  return [...chain].sort(compare);
}
