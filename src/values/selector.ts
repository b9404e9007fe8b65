import { Parser, rawText, refine } from './parse';
import { parseSelector, SelectorSyntaxError } from './selector-parser';
import { printSelector, SelectorTree, usesGlobal } from './selector-tree';

export const MAX_SELECTOR_LENGTH = 8192;

/** A selector that Calico will parse. `String(selector)` is its text. */
export class Selector {
  public static readonly ALL = new Selector({ op: 'all' });

  private readonly text: string;

  constructor(public readonly tree: SelectorTree) {
    this.text = printSelector(tree);
  }

  public toString(): string {
    return this.text;
  }
}

/** A selector in which `global()` may stand. */
export const anySelector: Parser<Selector> = (value, where) => {
  const source = rawText(value, where);
  if (source.length > MAX_SELECTOR_LENGTH) return where.fail(value, `is longer than ${MAX_SELECTOR_LENGTH} characters; give its targets a common label`);
  try {
    return new Selector(parseSelector(source));
  } catch (error) {
    if (!(error instanceof SelectorSyntaxError)) throw error;
    return where.fail(source, `is not a Calico selector: at column ${error.column}, ${error.message}; write it like "zone == 'a' && has(b)"`);
  }
};

export const selector: Parser<Selector> = refine(anySelector, (parsed, where) =>
  (usesGlobal(parsed.tree) ? where.fail(String(parsed), "uses global(), which stands only alone in a rule's namespaceSelector; use all()") : parsed));
