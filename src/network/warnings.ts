import { Construct, IConstruct } from 'constructs';
import { instanceOf, oneOf } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Something legal but risky. */
export interface NetworkWarning {
  /** The stable id, which `acknowledge` takes. */
  readonly id: string;
  /** The path of the construct that it is about. */
  readonly path: string;
  /** What is risky, and what to do. */
  readonly message: string;
}

export interface WarningKind {
  readonly id: string;
  /** One sentence for the docs' list of warnings. */
  readonly summary: string;
}

/** The message, or a function that gives one if the warning still holds when it is read. */
export type WarningMessage = string | (() => string | undefined);

const KINDS = new Map<string, WarningKind>();

/** Declares a kind of warning, at the top of the module that raises it. Its id never changes. */
export function defineWarning(id: string, summary: string): WarningKind {
  const kind = { id, summary };
  KINDS.set(id, kind);
  return kind;
}

export function warningKinds(): WarningKind[] {
  return [...KINDS.keys()].sort().map((id) => KINDS.get(id)!);
}

/** The warnings of one ledger. */
export class WarningLog {
  private readonly raised: { kind: WarningKind; owner: IConstruct; message: WarningMessage }[] = [];
  private readonly acknowledged = new Map<string, Set<IConstruct>>();
  private readonly printed = new Set<string>();
  private readings = 0;

  public raise(kind: WarningKind, owner: IConstruct, message: WarningMessage): void {
    this.raised.push({ kind, owner, message });
  }

  public acknowledge(id: string, construct: IConstruct, propPath: PropPath): void {
    const known = oneOf([...KINDS.keys()])(id, propPath.at('id'));
    if (!Construct.isConstruct(construct)) instanceOf(() => Construct, 'the construct that the warning is about')(construct, propPath.at('construct'));
    this.acknowledged.set(known, (this.acknowledged.get(known) ?? new Set<IConstruct>()).add(construct));
  }

  /** A value that many lazy messages need, worked out once each time that the list is read. */
  public shared<T>(compute: () => T): () => T {
    let last: { reading: number; value: T } | undefined;
    return () => {
      if (last?.reading !== this.readings) last = { reading: this.readings, value: compute() };
      return last.value;
    };
  }

  /** Those that hold and are not acknowledged, each once. */
  public list(): NetworkWarning[] {
    this.readings++;
    const open = new Map<string, NetworkWarning>();
    for (const { kind: { id }, owner, message: given } of this.raised) {
      const message = typeof given === 'string' ? given : given();
      if (message === undefined || owner.node.scopes.some((scope) => this.acknowledged.get(id)?.has(scope))) continue;
      const warning = { id, path: owner.node.path, message };
      open.set(formatWarning(warning), warning);
    }
    return [...open.keys()].sort().map((line) => open.get(line)!);
  }

  /** Writes the new ones to standard error: cdk8s validates once for each chart, and has no warnings of its own. */
  public print(): void {
    for (const line of this.list().map(formatWarning)) {
      if (!this.printed.has(line)) console.warn(`warning: ${line}`);
      this.printed.add(line);
    }
  }
}

export function formatWarning({ id, path, message }: NetworkWarning): string {
  return `${path}: ${message} [${id}]`;
}
