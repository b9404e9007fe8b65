import { unique } from '../../values/lists';
import { Analyzer } from '../engine/analyzer';
import { Packet, Step, Trip } from '../engine/trip';
import { Checkpoint, walkChain } from '../engine/walk';
import { explore } from '../engine/worlds';
import { Policy, Rule } from '../policy';
import { sharedFamilies } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { NO_TRAFFIC, Traffic } from '../sets/traffic';

/** Some traffic at one chain of policies. */
export interface Trial {
  readonly checkpoint: Checkpoint;
  readonly packet: Packet;
  readonly traffic: Traffic;
}

/** What the chain does in all worlds together. */
function run(analyzer: Analyzer, { checkpoint, packet, traffic }: Trial): { steps: Step[]; mayPass: boolean } {
  const families = sharedFamilies(packet.client.addresses, packet.server.addresses);
  const steps: Step[] = [];
  if (families.length === 0) return { steps, mayPass: false };
  const outcome = explore(traffic, (world) => {
    const trip = new Trip({ analyzer, world, options: {}, steps }, traffic, families);
    const { allowed, undecided } = walkChain(trip, checkpoint, packet, traffic);
    return { allowed: allowed.or(undecided), denied: NO_TRAFFIC };
  });
  return { steps, mayPass: !outcome.allowed.isEmpty };
}

/** What one rule of the chain decides, in any world. */
export function decidedBy(analyzer: Analyzer, rule: Rule, trial: Trial): Traffic {
  const steps = run(analyzer, trial).steps.filter(({ cause }) => cause.kind === 'rule' && cause.rule === rule);
  return RangeSet.union(steps.map(({ traffic }) => traffic));
}

/** The policies that drop the traffic, if none of it gets through in any world. */
export function droppedBy(analyzer: Analyzer, trial: Trial): Policy[] {
  const { steps, mayPass } = run(analyzer, trial);
  return mayPass ? [] : unique(steps.filter(({ action }) => action === 'Deny').flatMap(policiesOfStep));
}

/** The policy of the rule that decided, or all those that led to the end of their tier. */
export function policiesOfStep({ cause }: Step): readonly Policy[] {
  if (cause.kind === 'other') return [];
  return cause.kind === 'rule' ? [cause.policy] : cause.policies;
}
