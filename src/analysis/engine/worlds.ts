import { RangeSet } from '../sets/range-set';
import { NO_TRAFFIC, Traffic } from '../sets/traffic';

// An answer may turn on what the input does not say. Judging each rule as "maybe" would be inexact: `nets: X` and then
// `notNets: X` are both maybe, yet one of them always matches. So the whole path is evaluated in each possible world,
// and a world splits only when the evaluation asks something that it has not yet settled.

export const MAX_WORLDS = 5000;

/** One thing that a world has settled. */
export interface Decision {
  /** Such as `the address of shop/api`. */
  readonly unknown: string;
  readonly choice: number;
  readonly choices: number;
  /** The choice as a clause, such as `the IP family is IPv6`. */
  readonly describe: () => string;
}

const YES_LAST = [false, true];

export class World {
  public readonly decisions: Decision[] = [];
  private readonly settled = new Map<string, unknown>();

  /** @param script the first choices to make; any later one is the first option */
  constructor(private readonly script: readonly number[]) {}

  /** The same unknown gets the same answer throughout a world. */
  public choose<T>(unknown: string, options: readonly T[], describe: (option: T) => string): T {
    if (options.length === 1) return options[0];
    if (!this.settled.has(unknown)) this.settled.set(unknown, this.split(unknown, options, describe));
    return this.settled.get(unknown) as T;
  }

  /** @param statement such as `both run on one node` */
  public isTrue(statement: string, unknown: string = `whether ${statement}`): boolean {
    if (!this.settled.has(statement)) {
      const describe = (isTrue: boolean): string => (isTrue ? statement : `it is not so that ${statement}`);
      this.settled.set(statement, this.split(unknown, YES_LAST, describe));
    }
    return this.settled.get(statement) as boolean;
  }

  /** Whether an unknown member of `domain` lies in `set`. Each answer narrows what is left of the domain. */
  public isIn<T extends number | bigint>(
    unknown: string,
    domain: RangeSet<T>,
    set: RangeSet<T>,
    describe: (values: RangeSet<T>) => string,
  ): boolean {
    const left = this.valueOf<RangeSet<T>>(unknown) ?? domain;
    if (!set.overlaps(left)) return false;
    if (set.contains(left)) return true;
    const inside = left.and(set);
    const describeAnswer = (answer: boolean): string => `${unknown} is ${answer ? '' : 'not '}in ${describe(inside)}`;
    const isInside = this.split(unknown, YES_LAST, describeAnswer);
    this.settled.set(unknown, isInside ? inside : left.minus(set));
    return isInside;
  }

  /** What has been settled about an unknown so far. */
  public valueOf<T>(unknown: string): T | undefined {
    return this.settled.get(unknown) as T | undefined;
  }

  /** Records what follows from an answer. */
  public settle(unknown: string, value: unknown): void {
    this.settled.set(unknown, value);
  }

  private split<T>(unknown: string, options: readonly T[], describe: (option: T) => string): T {
    const choice = this.script[this.decisions.length] ?? 0;
    this.decisions.push({ unknown, choice, choices: options.length, describe: () => describe(options[choice]) });
    return options[choice];
  }
}

/** What some world allows, and what some world denies. Traffic in both turns on an unknown. */
export interface Outcome {
  readonly allowed: Traffic;
  readonly denied: Traffic;
}

export const NO_OUTCOME: Outcome = { allowed: NO_TRAFFIC, denied: NO_TRAFFIC };

export function mergeOutcomes(a: Outcome, b: Outcome): Outcome {
  return { allowed: a.allowed.or(b.allowed), denied: a.denied.or(b.denied) };
}

export interface Exploration extends Outcome {
  /** The unknowns that change the outcome. */
  readonly unknowns: readonly string[];
  /** False if there were too many worlds. All the traffic is then both allowed and denied. */
  readonly isComplete: boolean;
}

/** Runs `evaluate` once in every world that it can tell apart. */
export function explore(traffic: Traffic, evaluate: (world: World) => Outcome): Exploration {
  const unknowns = new Set<string>();
  let worlds = 0;

  const visit = (script: readonly number[]): Outcome => {
    worlds++;
    const world = new World(script);
    let outcome = evaluate(world);
    const { decisions } = world;
    for (let depth = decisions.length - 1; depth >= script.length; depth--) {
      const first = outcome;
      for (let choice = 1; choice < decisions[depth].choices && worlds <= MAX_WORLDS; choice++) {
        const other = visit([...decisions.slice(0, depth).map((decision) => decision.choice), choice]);
        if (differ(first, other)) unknowns.add(decisions[depth].unknown);
        outcome = mergeOutcomes(outcome, other);
      }
    }
    return outcome;
  };

  const { allowed, denied } = visit([]);
  if (worlds <= MAX_WORLDS) return { allowed, denied, unknowns: [...unknowns].reverse(), isComplete: true };
  const tooMany = `more than ${MAX_WORLDS} combinations of unknowns`;
  return { allowed: traffic, denied: traffic, unknowns: [tooMany, ...unknowns], isComplete: false };
}

/** Traffic that cannot occur in one of the two, as ICMPv6 cannot over IPv4, makes no difference. */
function differ(a: Outcome, b: Outcome): boolean {
  if (a.allowed.equals(b.allowed) && a.denied.equals(b.denied)) return false;
  const inBoth = a.allowed.or(a.denied).and(b.allowed.or(b.denied));
  return !a.allowed.and(inBoth).equals(b.allowed.and(inBoth)) || !a.denied.and(inBoth).equals(b.denied.and(inBoth));
}
