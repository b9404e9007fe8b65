import { dnsLabel } from '../../values/names';
import { expected, mapOf, matching, nonEmptyListOf, Parser } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector, selector } from '../../values/selector';
import { joinTrees, SelectorTree } from '../../values/selector-tree';

const key = matching(/^[\w./-]{1,512}$/, 'is not a label; use letters, digits, "-", "_", "." and "/"');

const quotable: Parser<string> = (value, propPath) => {
  if (typeof value !== 'string') return expected('a string', value, propPath);
  if (/[\r\n]/.test(value)) return propPath.invalid(value, 'has a line break, which no label holds; remove it');
  return value.includes("'") && value.includes('"')
    ? propPath.invalid(value, 'has both kinds of quote, and Calico has no escapes; remove one kind')
    : value;
};

function at(factory: string, prop: string): PropPath {
  return new PropPath(`CalicoSelector.${factory}`, prop);
}

function print(tree: SelectorTree): string {
  return String(new Selector(tree));
}

function compare(factory: string, op: 'contains' | 'starts with' | 'ends with', label: string, value: string): string {
  if (value === '') at(factory, 'value').invalid(value, 'is empty, and so part of every value; use CalicoSelector.has');
  return print({ op, label: key(label, at(factory, 'label')), value: quotable(value, at(factory, 'value')) });
}

function member(factory: string, op: 'in' | 'not in', label: string, values: string[]): string {
  return print({
    op,
    label: key(label, at(factory, 'label')),
    values: nonEmptyListOf(quotable)(values, at(factory, 'values')),
  });
}

function join(factory: string, op: '&&' | '||', selectors: string[]): string {
  return print(
    joinTrees(
      op,
      nonEmptyListOf(selector)(selectors, at(factory, 'selectors')).map(({ tree }) => tree),
    ),
  );
}

/** Writes selectors from values, so that no value can change a selector's meaning. Each method gives a string for any selector prop. */
export class CalicoSelector {
  /** Everything. */
  public static all(): string {
    return String(Selector.ALL);
  }

  /** What has every one of these labels, as Kubernetes' `matchLabels`. */
  public static labels(labels: { [key: string]: string }): string {
    const propPath = at('labels', 'labels');
    const parsed = mapOf(key, quotable)(labels, propPath);
    if (Object.keys(parsed).length === 0) {
      propPath.invalid(labels, 'is empty, and would select everything; use CalicoSelector.all() if you mean that');
    }
    return String(Selector.ofLabels(parsed));
  }

  /** The namespaces with these names, for a `namespaceSelector`. */
  public static namespaces(names: string[]): string {
    return String(Selector.ofNamespaces(nonEmptyListOf(dnsLabel)(names, at('namespaces', 'names'))));
  }

  /** What has the label, with any value. */
  public static has(label: string): string {
    return print({ op: 'has', label: key(label, at('has', 'label')) });
  }

  /** What has the label with one of the values. */
  public static isIn(label: string, values: string[]): string {
    return member('isIn', 'in', label, values);
  }

  /** What has the label with none of the values, and what lacks the label. */
  public static notIn(label: string, values: string[]): string {
    return member('notIn', 'not in', label, values);
  }

  /** What has the label with a value that contains `value`. */
  public static contains(label: string, value: string): string {
    return compare('contains', 'contains', label, value);
  }

  /** What has the label with a value that starts with `value`. */
  public static startsWith(label: string, value: string): string {
    return compare('startsWith', 'starts with', label, value);
  }

  /** What has the label with a value that ends with `value`. */
  public static endsWith(label: string, value: string): string {
    return compare('endsWith', 'ends with', label, value);
  }

  /** What every one of the selectors selects. */
  public static allOf(selectors: string[]): string {
    return join('allOf', '&&', selectors);
  }

  /** What at least one of the selectors selects. */
  public static anyOf(selectors: string[]): string {
    return join('anyOf', '||', selectors);
  }

  /** What none of the selectors selects. */
  public static noneOf(selectors: string[]): string {
    return print({ op: '!', operand: Selector.of(join('noneOf', '||', selectors)).tree });
  }

  private constructor() {}
}
