import { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { Claims, Entry } from './claims';
import { cniClashes, hostPortClashes, rangeClashes, repeats } from './clashes';
import { fileClashes } from './outputs';
import { formatWarning, WarningLog } from './warnings';

/** An emitted object, with the path of the construct that made it. */
export interface ObjectEntry {
  readonly owner: string;
  /** Its kind, namespace and name, in words. */
  readonly identity: string;
  readonly group: string;
  readonly object: ApiObject;
}

export interface LedgerOptions {
  /** Makes warnings errors. */
  readonly strict?: boolean;
  readonly pullSecrets?: readonly string[];
}

/** What the constructs of one cluster claim and need. They write to it through a `ConstructContext`. */
export class Ledger {
  public readonly warnings = new WarningLog();
  /** The charts that hold its objects. */
  public readonly charts = new Set<Chart>();
  public readonly pullSecrets: readonly string[];
  private readonly strict: boolean;
  private readonly lists = new Map<keyof Claims, { readonly owner: string }[]>();
  private readonly emitted: ObjectEntry[] = [];
  private readonly checks: (() => string[])[] = [];

  /** @param scope the construct whose validation reports every clash */
  constructor(scope: Construct, options: LedgerOptions = {}) {
    this.strict = options.strict ?? false;
    this.pullSecrets = options.pullSecrets ?? [];
    this.addCheck(() => fileClashes(scope, this.emitted));
    scope.node.addValidation({ validate: () => this.validate() });
  }

  public enter<K extends keyof Claims>(list: K, entry: Entry<K>): void {
    if (!this.lists.has(list)) this.lists.set(list, []);
    this.lists.get(list)!.push(entry);
  }

  /** The entries of one list by owner, so that the order in which constructs were made does not show. */
  public list<K extends keyof Claims>(list: K): Entry<K>[] {
    return byOwner((this.lists.get(list) ?? []) as Entry<K>[]);
  }

  public enterObject(entry: ObjectEntry): void {
    this.emitted.push(entry);
    this.charts.add(entry.object.chart);
  }

  public get objects(): ObjectEntry[] {
    return byOwner(this.emitted);
  }

  /** Adds a check across constructs, which returns whole error lines. It runs once for each chart, so keep it cheap. */
  public addCheck(check: () => string[]): void {
    this.checks.push(check);
  }

  private validate(): string[] {
    const problems = [
      ...cniClashes(this.list('cni')),
      ...rangeClashes(this.list('ranges'), this.list('overlapPermits')),
      ...hostPortClashes(this.list('hostPorts')),
      ...repeats(this.objects, ({ group, identity }) => `${group} ${identity}`).map(([second, first]) =>
        `${second.owner}: ${second.identity} is also emitted by ${first.owner}; give one of them another name, or remove it`),
      ...this.checks.flatMap((check) => check()).sort(),
    ];
    if (this.strict) return [...problems, ...this.warnings.list().map((warning) => `${formatWarning(warning)} (an error, as strict is set)`)];
    this.warnings.print();
    return problems;
  }
}

function byOwner<T extends { readonly owner: string }>(entries: readonly T[]): T[] {
  return [...entries].sort((a, b) => (a.owner < b.owner ? -1 : Number(a.owner > b.owner)));
}
