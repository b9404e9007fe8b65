import { Construct, IConstruct } from 'constructs';
import { HAZARDS, NetworkWarning, WARNING_IDS, WarningId } from '../model/warnings';
import { grouped, sortedBy } from '../values/lists';
import { expected, oneOf } from '../values/parse';
import { PropPath, shorten } from '../values/prop-path';

/** A warning or hazard that holds, whether or not it is acknowledged. */
export interface RaisedWarning {
  readonly id: WarningId;
  readonly construct: IConstruct;
  /** What is risky and, after a semicolon, the fix. */
  readonly message: string;
  /** Whether the user has asked for this construct's warnings to be errors. */
  readonly strict: boolean;
}

/** Each warning once, sorted by path. */
export interface SortedWarnings {
  readonly open: readonly RaisedWarning[];
  readonly acknowledged: readonly RaisedWarning[];
}

/** Keeps what the user has acknowledged, and decides what becomes of the rest. */
export class WarningLog {
  private readonly acknowledgedScopes = new Map<WarningId, Set<IConstruct>>();
  private readonly printed = new Set<string>();

  /** @param acknowledger what a hazard's message calls the object that has `acknowledge` */
  constructor(private readonly acknowledger: string) {}

  public acknowledge(givenId: string, construct: IConstruct, propPath: PropPath): void {
    const id = oneOf(WARNING_IDS)(givenId, propPath.at('id'));
    if (!Construct.isConstruct(construct)) {
      expected('the construct that the warning is about', construct, propPath.at('construct'));
    }
    const scopes = this.acknowledgedScopes.get(id) ?? new Set();
    this.acknowledgedScopes.set(id, scopes.add(construct));
  }

  public sort(raised: readonly RaisedWarning[]): SortedWarnings {
    const distinct = grouped(sortedBy(raised, lineOf), lineOf).map(([first]) => first);
    return {
      open: distinct.filter((warning) => !this.isAcknowledged(warning)),
      acknowledged: distinct.filter((warning) => this.isAcknowledged(warning)),
    };
  }

  /** Returns the error lines of those that stop the synth, and prints the others. */
  public enforce(open: readonly RaisedWarning[]): string[] {
    const errors: string[] = [];
    for (const warning of open) {
      const line = lineOf(warning);
      if (warning.id in HAZARDS) errors.push(`${line} ${this.howToAccept(warning)}`);
      else if (warning.strict) errors.push(`${line} (an error, as strict is set)`);
      else this.printOnce(line);
    }
    return errors;
  }

  /** For a warning that arises after validation: prints it, or throws if it stops the synth. */
  public enforceNow(warning: RaisedWarning): void {
    const [error] = this.enforce(this.sort([warning]).open);
    if (error) throw new Error(error);
  }

  private isAcknowledged({ id, construct }: RaisedWarning): boolean {
    const scopes = this.acknowledgedScopes.get(id);
    return scopes !== undefined && construct.node.scopes.some((scope) => scopes.has(scope));
  }

  private howToAccept({ id, construct }: RaisedWarning): string {
    const call = `${this.acknowledger}.acknowledge('${id}', construct)`;
    return `(a hazard; to accept it, call ${call} with the construct ${construct.node.path})`;
  }

  /** cdk8s has no warnings of its own, and validates several times in one synth. */
  private printOnce(line: string): void {
    if (!this.printed.has(line)) console.warn(`warning: ${line}`);
    this.printed.add(line);
  }
}

export function toNetworkWarning({ id, construct, message }: RaisedWarning): NetworkWarning {
  return { id, path: construct.node.path, message, hazard: id in HAZARDS };
}

function lineOf({ id, construct, message }: RaisedWarning): string {
  return `${construct.node.path}: ${shorten(message)} [${id}]`;
}
