import { joinTrees, SelectorTree } from './selector-tree';

export const MAX_SELECTOR_DEPTH = 32;

/** What is wrong in a selector, and the fix. */
export class SelectorSyntaxError extends Error {
  constructor(
    public readonly column: number,
    message: string,
  ) {
    super(message);
  }
}

// Calico takes no line break, but people write them, and the selector is printed anew.
const SPACE = /[ \t\r\n]*/y;
const LABEL = /[\w./-]+/y;
const STRING = /'[^'\r\n]*'|"[^"\r\n]*"/y;
const OPERATOR = /==|!=|(contains|starts\s*with|ends\s*with|not\s*in|in)(?![\w./-])/y;
const LONGEST_LABEL = 512;

/** A recursive-descent parser of Calico's selector grammar. */
class SelectorParser {
  private position = 0;

  constructor(private readonly source: string) {}

  public whole(): SelectorTree {
    const tree = this.either(0);
    return this.position === this.source.length ? tree : this.fail('"&&", "||" or the end');
  }

  private either(depth: number): SelectorTree {
    return this.joined('||', () => this.joined('&&', () => this.unary(depth)));
  }

  private joined(op: '&&' | '||', operand: () => SelectorTree): SelectorTree {
    const operands = [operand()];
    while (this.skip(op)) operands.push(operand());
    return joinTrees(op, operands);
  }

  private unary(depth: number): SelectorTree {
    let negated = false;
    while (this.skip('!')) negated = !negated;
    const operand = this.atom(depth);
    return negated ? { op: '!', operand } : operand;
  }

  private atom(depth: number): SelectorTree {
    if (this.skip('(')) {
      if (depth >= MAX_SELECTOR_DEPTH) {
        throw new SelectorSyntaxError(
          this.position,
          `brackets nest more than ${MAX_SELECTOR_DEPTH} deep; flatten them`,
        );
      }
      return this.closed(this.either(depth + 1), ')');
    }
    if (this.skip('all(')) return this.closed({ op: 'all' }, ')');
    if (this.skip('global(')) return this.closed({ op: 'global' }, ')');
    if (this.skip('has(')) return this.closed({ op: 'has', label: this.label() }, ')');
    const label = this.label();
    const written =
      this.take(OPERATOR) ?? this.fail('an operator: ==, !=, in, not in, contains, starts with or ends with');
    const op = written.replace(/^(starts|ends|not)\s*/, '$1 ') as '==' | 'in' | 'not in';
    return op === 'in' || op === 'not in' ? { op, label, values: this.set() } : { op, label, value: this.quoted() };
  }

  private set(): string[] {
    if (!this.skip('{')) this.fail("a set in braces, like {'a', 'b'}");
    const values: string[] = [];
    while (!this.skip('}')) {
      values.push(this.quoted());
      if (!this.skip(',')) return this.closed(values, '}');
    }
    return values;
  }

  private label(): string {
    const label = this.take(LABEL) ?? this.fail('a label');
    if (label.length <= LONGEST_LABEL) return label;
    throw new SelectorSyntaxError(
      this.position - label.length + 1,
      `a label is longer than ${LONGEST_LABEL} characters; shorten it`,
    );
  }

  private quoted(): string {
    return (this.take(STRING) ?? this.fail('a value in quotes, on one line')).slice(1, -1);
  }

  private closed<T>(result: T, bracket: string): T {
    return this.skip(bracket) ? result : this.fail(`"${bracket}"`);
  }

  private skipSpace(): void {
    SPACE.lastIndex = this.position;
    SPACE.test(this.source);
    this.position = SPACE.lastIndex;
  }

  private skip(token: string): boolean {
    this.skipSpace();
    const found = this.source.startsWith(token, this.position);
    if (found) this.position += token.length;
    return found;
  }

  private take(pattern: RegExp): string | undefined {
    this.skipSpace();
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.source)?.[0];
    this.position += found?.length ?? 0;
    return found;
  }

  private fail(wanted: string): never {
    throw new SelectorSyntaxError(this.position + 1, `expected ${wanted}`);
  }
}

/** Throws a `SelectorSyntaxError` for what Calico would not parse. */
export function parseSelector(source: string): SelectorTree {
  return new SelectorParser(source).whole();
}
