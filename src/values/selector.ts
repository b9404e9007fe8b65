import { expected, Parser, refine } from './parse';
import { PropPath } from './prop-path';
import { suggestSelector } from './selector-hints';
import { parseSelector, SelectorSyntaxError } from './selector-parser';
import { joinTrees, labelsIn, printSelector, SelectorTree } from './selector-tree';

export const MAX_SELECTOR_LENGTH = 8192;

/** How many characters of the selector a syntax error quotes. */
const EXCERPT_LENGTH = 16;

/** The label in which Calico puts the namespace of a pod or network set. Host endpoints do not have this label. */
export const NAMESPACE_LABEL = 'projectcalico.org/namespace';
/** The labels that hold a namespace's name: Calico's, then Kubernetes'. */
export const NAME_LABELS = ['projectcalico.org/name', 'kubernetes.io/metadata.name'];

/** A selector that Calico will parse. `String(selector)` is its text. */
export class Selector {
  public static readonly ALL = new Selector({ op: 'all' });

  /** A selector written in the library's own source. */
  public static of(text: string): Selector {
    return new Selector(parseSelector(text));
  }

  /** Selects whatever has all of these labels. The terms are sorted by label key. */
  public static ofLabels(labels: Readonly<Record<string, string>>): Selector {
    const terms = Object.keys(labels)
      .sort()
      .map((label): SelectorTree => ({ op: '==', label, value: labels[label] }));
    return terms.length > 0 ? new Selector(joinTrees('&&', terms)) : Selector.ALL;
  }

  /** The namespace selector for these names. */
  public static ofNamespaces(names: readonly string[]): Selector {
    const [label] = NAME_LABELS;
    if (names.length === 1) return new Selector({ op: '==', label, value: names[0] });
    return new Selector({ op: 'in', label, values: names });
  }

  private readonly text: string;

  constructor(public readonly tree: SelectorTree) {
    this.text = printSelector(tree);
  }

  public toString(): string {
    return this.text;
  }
}

/** A selector that may use `global()`. */
export const anySelector: Parser<Selector> = (value, propPath) => {
  if (typeof value !== 'string') {
    const wanted = `a selector as a string, like "app == 'web'"; CalicoSelector.labels makes one from labels`;
    return expected(wanted, value, propPath);
  }
  const source = value.trim();
  if (source === '') {
    return propPath.invalid(value, 'is empty, which Calico reads as everything; write "all()" if you mean that');
  }
  const fix = 'give its targets a common label';
  if (source.length > MAX_SELECTOR_LENGTH) {
    return propPath.invalid(value, `is longer than ${MAX_SELECTOR_LENGTH} characters; ${fix}`);
  }
  const parsed = parseOrRefuse(source, propPath);
  const { length } = String(parsed);
  if (length > MAX_SELECTOR_LENGTH) {
    propPath.invalid(value, `is longer than ${MAX_SELECTOR_LENGTH} characters as it is written, at ${length}; ${fix}`);
  }
  return parsed;
};

function parseOrRefuse(source: string, propPath: PropPath): Selector {
  try {
    return Selector.of(source);
  } catch (error) {
    if (!(error instanceof SelectorSyntaxError)) throw error;
    return refuseSyntax(source, error, propPath);
  }
}

function refuseSyntax(source: string, { column, message }: SelectorSyntaxError, propPath: PropPath): never {
  const problem = `is not a Calico selector: at ${describePosition(source, column)}, ${message}`;
  // A message with a semicolon already ends with a fix.
  if (message.includes(';')) return propPath.invalid(source, problem);
  const suggestion = suggestSelector(source);
  const fix = suggestion ? `did you mean "${suggestion}"?` : `write it like "zone == 'a' && has(b)"`;
  return propPath.invalid(source, `${problem}; ${fix}`);
}

/** Such as `column 5 ("= web")` or `line 2, column 9 (the end)`. */
function describePosition(source: string, column: number): string {
  const offset = column - 1;
  const linesBefore = source.slice(0, offset).split('\n');
  const line = linesBefore.length > 1 ? `line ${linesBefore.length}, ` : '';
  const columnInLine = linesBefore.at(-1)!.length + 1;
  const excerpt = source.slice(offset, offset + EXCERPT_LENGTH);
  return `${line}column ${columnInLine} (${excerpt ? JSON.stringify(excerpt) : 'the end'})`;
}

/** A selector that may not use `global()`. */
export const selector: Parser<Selector> = refine(anySelector, (parsed, propPath) => {
  const text = String(parsed);
  // Calico searches the selector's text, so it also refuses a "global(" inside a quoted value.
  if (text.includes('global(')) {
    propPath.invalid(text, "uses global(), which stands only alone in a rule's namespaceSelector; use all()");
  }
  return parsed;
});

/** A selector of namespaces. */
export const namespaceSelector: Parser<Selector> = refine(selector, (parsed, propPath) => {
  if (labelsIn(parsed.tree).includes(NAMESPACE_LABEL)) {
    const problem = `uses ${NAMESPACE_LABEL}, which pods have and namespaces lack; use ${NAME_LABELS[0]}`;
    propPath.invalid(String(parsed), problem);
  }
  return parsed;
});
