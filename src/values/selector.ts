import { expected, Parser, refine } from './parse';
import { PropPath } from './prop-path';
import { mendSelector } from './selector-hints';
import { parseSelector, SelectorSyntaxError } from './selector-parser';
import { joinTrees, labelsIn, printSelector, SelectorTree } from './selector-tree';

export const MAX_SELECTOR_LENGTH = 8192;

/** The label that Calico gives a pod or network set, with its namespace. Host endpoints lack it. */
export const NAMESPACE_LABEL = 'projectcalico.org/namespace';
/** The labels in which a namespace has its own name: Calico's and Kubernetes'. */
export const NAME_LABELS = ['projectcalico.org/name', 'kubernetes.io/metadata.name'];

/** A selector that Calico will parse. `String(selector)` is its text. */
export class Selector {
  public static readonly ALL = new Selector({ op: 'all' });

  /** A selector written in the library's own source. */
  public static of(text: string): Selector {
    return new Selector(parseSelector(text));
  }

  /** What has all of these labels, in the order of their keys. */
  public static ofLabels(labels: Readonly<Record<string, string>>): Selector {
    const terms = Object.keys(labels)
      .sort()
      .map((label): SelectorTree => ({ op: '==', label, value: labels[label] }));
    return terms.length > 0 ? new Selector(joinTrees('&&', terms)) : Selector.ALL;
  }

  /** The namespace selector for these names. */
  public static ofNamespaces(names: readonly string[]): Selector {
    const [label] = NAME_LABELS;
    return new Selector(names.length === 1 ? { op: '==', label, value: names[0] } : { op: 'in', label, values: names });
  }

  private readonly text: string;

  constructor(public readonly tree: SelectorTree) {
    this.text = printSelector(tree);
  }

  public toString(): string {
    return this.text;
  }
}

/** A selector in which `global()` may stand. */
export const anySelector: Parser<Selector> = (value, propPath) => {
  if (typeof value !== 'string') {
    return expected(
      'a selector as a string, like "app == \'web\'"; CalicoSelector.labels makes one from labels',
      value,
      propPath,
    );
  }
  const source = value.trim();
  if (source === '') {
    return propPath.invalid(value, 'is empty, which Calico reads as everything; write "all()" if you mean that');
  }
  if (source.length > MAX_SELECTOR_LENGTH) {
    return propPath.invalid(value, `is longer than ${MAX_SELECTOR_LENGTH} characters; give its targets a common label`);
  }
  try {
    return Selector.of(source);
  } catch (error) {
    if (!(error instanceof SelectorSyntaxError)) throw error;
    return refuseSyntax(source, error, propPath);
  }
};

function refuseSyntax(source: string, { column, message }: SelectorSyntaxError, propPath: PropPath): never {
  const lines = source.slice(0, column - 1).split('\n');
  const place = `${lines.length > 1 ? `line ${lines.length}, ` : ''}column ${lines.at(-1)!.length + 1}`;
  const rest = source.slice(column - 1, column + 15);
  const problem = `is not a Calico selector: at ${place} (${rest ? JSON.stringify(rest) : 'the end'}), ${message}`;
  // A message with a semicolon brings its own fix.
  if (message.includes(';')) return propPath.invalid(source, problem);
  const mended = mendSelector(source);
  return propPath.invalid(
    source,
    `${problem}; ${mended ? `did you mean "${mended}"?` : 'write it like "zone == \'a\' && has(b)"'}`,
  );
}

// Calico looks for the text, so it also finds one between quotes.
export const selector: Parser<Selector> = refine(anySelector, (parsed, propPath) =>
  String(parsed).includes('global(')
    ? propPath.invalid(
        String(parsed),
        "uses global(), which stands only alone in a rule's namespaceSelector; use all()",
      )
    : parsed,
);

/** A selector of namespaces. */
export const namespaceSelector: Parser<Selector> = refine(selector, (parsed, propPath) => {
  if (!labelsIn(parsed.tree).includes(NAMESPACE_LABEL)) return parsed;
  return propPath.invalid(
    String(parsed),
    `uses ${NAMESPACE_LABEL}, which pods have and namespaces lack; use ${NAME_LABELS[0]}`,
  );
});
