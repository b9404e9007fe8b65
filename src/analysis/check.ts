import { Analyzer } from './engine/analyzer';
import { evaluateIn, Question } from './engine/evaluate';
import { Cause, Step, TripOptions } from './engine/trip';
import { Decision, explore, Outcome } from './engine/worlds';
import { describeOrigin } from './policy';
import { Traffic, trafficText } from './sets/traffic';
import { someOf, unique } from '../values/lists';

export type VerdictName = 'allowed' | 'denied' | 'depends';

/** The way of the traffic in one world. */
export interface Trace {
  /** What must be so for the traffic to take this way. Empty if no unknown matters. */
  readonly conditions: readonly string[];
  readonly steps: readonly Step[];
}

export interface Answer {
  readonly question: Question;
  /** `allowed` and `denied` hold for all the traffic of the question, in every world. */
  readonly verdict: VerdictName;
  readonly unknowns: readonly string[];
  /** One, or for `depends` one that allows and one that denies. */
  readonly traces: readonly Trace[];
}

interface Sample extends Outcome {
  readonly decisions: readonly Decision[];
  readonly steps: readonly Step[];
}

export function check(analyzer: Analyzer, question: Question, options: TripOptions = {}): Answer {
  const samples: Sample[] = [];
  const exploration = explore(question.traffic, (world) => {
    const steps: Step[] = [];
    const outcome = evaluateIn({ analyzer, world, options, steps }, question);
    samples.push({ ...outcome, decisions: world.decisions, steps });
    return outcome;
  });
  const { allowed, denied } = exploration;
  const uncertain = allowed.and(denied);
  const verdict = verdictOf(exploration);
  const unknowns = uncertain.isEmpty ? [] : exploration.unknowns;

  const firstWith = (part: keyof Outcome, traffic: Traffic): Sample[] =>
    samples.filter((sample) => sample[part].overlaps(traffic)).slice(0, 1);
  const shown = uncertain.isEmpty
    ? firstWith(verdict === 'denied' ? 'denied' : 'allowed', question.traffic)
    : unique([...firstWith('allowed', uncertain), ...firstWith('denied', uncertain)]);
  const traces = shown.map(({ decisions, steps }) => ({ conditions: conditionsOf(decisions, unknowns), steps }));

  const variesByPort = verdict === 'depends' && !(allowed.equals(uncertain) && denied.equals(uncertain));
  return { question, verdict, unknowns: variesByPort ? [...unknowns, 'the port or ICMP type'] : unknowns, traces };
}

function verdictOf({ allowed, denied }: Outcome): VerdictName {
  if (allowed.isEmpty) return 'denied';
  return denied.isEmpty ? 'allowed' : 'depends';
}

const MAX_CONDITIONS = 5;

function conditionsOf(decisions: readonly Decision[], unknowns: readonly string[]): string[] {
  const relevant = decisions.filter(({ unknown }) => unknowns.includes(unknown));
  const conditions = relevant.slice(-MAX_CONDITIONS).map(({ describe }) => describe());
  return relevant.length > MAX_CONDITIONS ? ['among other things', ...conditions] : conditions;
}

/** The answer as lines of plain text: the verdict, and then what decided at each place. */
export function explain({ question, verdict, unknowns, traces }: Answer): string[] {
  const { source, destination, traffic } = question;
  const target = destination.type === 'service' ? `Service ${destination.name}` : destination.name;
  const outcome = verdict === 'depends' ? `depends on ${unknowns.join(', and on ')}` : verdict;
  const lines = [`${source.name} to ${target} on ${trafficText(traffic)}: ${outcome}`];
  for (const { conditions, steps } of traces) {
    const indent = conditions.length > 0 ? '    ' : '  ';
    if (conditions.length > 0) lines.push(`  If ${conditions.join(', and ')}:`);
    lines.push(...steps.map((step) => indent + describeStep(step, traffic)));
  }
  return lines;
}

const PARTICIPLES = { Allow: 'allowed', Deny: 'denied', Pass: 'passed on', Log: 'logged' } as const;

function describeStep({ place, action, traffic, cause }: Step, asked: Traffic): string {
  const part = traffic.equals(asked) ? '' : `${trafficText(traffic)} `;
  return `${place}: ${part}${PARTICIPLES[action]} by ${describeCause(cause)}`;
}

const MAX_LISTED_POLICIES = 4;

export function describeCause(cause: Cause): string {
  if (cause.kind === 'other') return cause.text;
  if (cause.kind === 'rule') {
    return `${cause.rule.path} of ${describeOrigin(cause.policy.origin)} in tier ${cause.tier.name}`;
  }
  const names = cause.policies.map(({ origin }) => describeOrigin(origin));
  return `the end of tier ${cause.tier.name}, as no rule matches in ${someOf(names, MAX_LISTED_POLICIES)}`;
}
