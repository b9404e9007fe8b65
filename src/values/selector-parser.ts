import { joinTrees, SelectorTree } from './selector-tree';

export const MAX_SELECTOR_DEPTH = 32;

/** A syntax error in a selector. `column` counts from 1 through the whole text, line breaks included. */
export class SelectorSyntaxError extends Error {
  constructor(
    public readonly column: number,
    message: string,
  ) {
    super(message);
  }
}

// Calico rejects line breaks. They are safe to accept here, because a parsed selector is printed on one line.
const SPACE = /[ \t\r\n]*/y;
const LABEL = /[\w./-]+/y;
const STRING = /'[^'\r\n]*'|"[^"\r\n]*"/y;
const OPERATOR = /==|!=|(contains|starts\s*with|ends\s*with|not\s*in|in)(?![\w./-])/y;
const MAX_LABEL_LENGTH = 512;

type Operator = '==' | '!=' | 'contains' | 'starts with' | 'ends with' | 'in' | 'not in';

/** A recursive-descent parser of Calico's selector grammar. */
class SelectorParser {
  private position = 0;

  constructor(private readonly source: string) {}

  public parse(): SelectorTree {
    const tree = this.parseOr(0);
    if (this.position !== this.source.length) this.failExpecting('"&&", "||" or the end');
    return tree;
  }

  /** `depth` is the number of brackets that are open. */
  private parseOr(depth: number): SelectorTree {
    const operands = [this.parseAnd(depth)];
    while (this.accept('||')) operands.push(this.parseAnd(depth));
    return joinTrees('||', operands);
  }

  private parseAnd(depth: number): SelectorTree {
    const operands = [this.parseNot(depth)];
    while (this.accept('&&')) operands.push(this.parseNot(depth));
    return joinTrees('&&', operands);
  }

  private parseNot(depth: number): SelectorTree {
    let negated = false;
    while (this.accept('!')) negated = !negated;
    const operand = this.parseTerm(depth);
    return negated ? { op: '!', operand } : operand;
  }

  private parseTerm(depth: number): SelectorTree {
    const tree = this.parseUpToClosingBracket(depth);
    if (!tree) return this.parseComparison();
    this.expect(')');
    return tree;
  }

  /** A group in brackets or a function call, without its `)`. Returns undefined if neither starts here. */
  private parseUpToClosingBracket(depth: number): SelectorTree | undefined {
    if (this.accept('(')) {
      if (depth >= MAX_SELECTOR_DEPTH) {
        const problem = `brackets nest more than ${MAX_SELECTOR_DEPTH} deep; flatten them`;
        throw new SelectorSyntaxError(this.position, problem);
      }
      return this.parseOr(depth + 1);
    }
    if (this.accept('all(')) return { op: 'all' };
    if (this.accept('global(')) return { op: 'global' };
    if (this.accept('has(')) return { op: 'has', label: this.parseLabel() };
    return undefined;
  }

  private parseComparison(): SelectorTree {
    const label = this.parseLabel();
    const op = this.parseOperator();
    if (op === 'in' || op === 'not in') return { op, label, values: this.parseSet() };
    return { op, label, value: this.parseString() };
  }

  private parseOperator(): Operator {
    const written = this.acceptPattern(OPERATOR);
    if (written === undefined) {
      this.failExpecting('an operator: ==, !=, in, not in, contains, starts with or ends with');
    }
    // The two words of an operator may have any number of spaces between them, or none.
    return written.replace(/^(starts|ends|not)\s*/, '$1 ') as Operator;
  }

  private parseSet(): string[] {
    if (!this.accept('{')) this.failExpecting("a set in braces, like {'a', 'b'}");
    const values: string[] = [];
    while (!this.accept('}')) {
      values.push(this.parseString());
      if (!this.accept(',')) {
        this.expect('}');
        break;
      }
    }
    return values;
  }

  private parseLabel(): string {
    const label = this.acceptPattern(LABEL) ?? this.failExpecting('a label');
    if (label.length > MAX_LABEL_LENGTH) {
      const column = this.position - label.length + 1;
      throw new SelectorSyntaxError(column, `a label is longer than ${MAX_LABEL_LENGTH} characters; shorten it`);
    }
    return label;
  }

  private parseString(): string {
    const quoted = this.acceptPattern(STRING) ?? this.failExpecting('a value in quotes, on one line');
    return quoted.slice(1, -1);
  }

  private expect(token: string): void {
    if (!this.accept(token)) this.failExpecting(`"${token}"`);
  }

  private skipSpace(): void {
    SPACE.lastIndex = this.position;
    SPACE.test(this.source);
    this.position = SPACE.lastIndex;
  }

  /** Moves past `token` if it comes next. */
  private accept(token: string): boolean {
    this.skipSpace();
    const found = this.source.startsWith(token, this.position);
    if (found) this.position += token.length;
    return found;
  }

  /** Moves past a match of the sticky `pattern` if one comes next, and returns the match. */
  private acceptPattern(pattern: RegExp): string | undefined {
    this.skipSpace();
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.source)?.[0];
    this.position += found?.length ?? 0;
    return found;
  }

  private failExpecting(wanted: string): never {
    throw new SelectorSyntaxError(this.position + 1, `expected ${wanted}`);
  }
}

/** Throws a `SelectorSyntaxError` for what Calico would not parse. */
export function parseSelector(source: string): SelectorTree {
  return new SelectorParser(source).parse();
}
