import { dnsLabel } from '../../values/names';
import { expected, mapOf, matching, nonEmptyListOf, Parser } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector, selector } from '../../values/selector';
import { joinTrees, SelectorTree } from '../../values/selector-tree';

const labelKey = matching(/^[\w./-]{1,512}$/, 'is not a label; use letters, digits, "-", "_", "." and "/"');

/** A value that can be written between quotes in a selector. */
const quotable: Parser<string> = (value, propPath) => {
  if (typeof value !== 'string') return expected('a string', value, propPath);
  if (/[\r\n]/.test(value)) return propPath.invalid(value, 'has a line break, which no label holds; remove it');
  return value.includes("'") && value.includes('"')
    ? propPath.invalid(value, 'has both kinds of quote, and Calico has no escapes; remove one kind')
    : value;
};

function argumentPath(method: string, argument: string): PropPath {
  return new PropPath(`CalicoSelector.${method}`, argument);
}

function print(tree: SelectorTree): string {
  return String(new Selector(tree));
}

function substringSelector(
  method: string,
  op: 'contains' | 'starts with' | 'ends with',
  label: string,
  value: string,
): string {
  const valuePath = argumentPath(method, 'value');
  if (value === '') valuePath.invalid(value, 'is empty, and so part of every value; use CalicoSelector.has');
  return print({ op, label: labelKey(label, argumentPath(method, 'label')), value: quotable(value, valuePath) });
}

function setSelector(method: string, op: 'in' | 'not in', label: string, values: string[]): string {
  return print({
    op,
    label: labelKey(label, argumentPath(method, 'label')),
    values: nonEmptyListOf(quotable)(values, argumentPath(method, 'values')),
  });
}

function joinSelectors(method: string, op: '&&' | '||', selectors: string[]): string {
  const parsed = nonEmptyListOf(selector)(selectors, argumentPath(method, 'selectors'));
  const operands = parsed.map(({ tree }) => tree);
  return print(joinTrees(op, operands));
}

/**
 * Builds selectors from values, so that no value can change a selector's meaning.
 *
 * Each method returns a string that any selector prop accepts.
 */
export class CalicoSelector {
  /** Matches everything. */
  public static all(): string {
    return String(Selector.ALL);
  }

  /** Matches resources that have all of these labels, like Kubernetes' `matchLabels`. */
  public static labels(labels: { [key: string]: string }): string {
    const propPath = argumentPath('labels', 'labels');
    const parsed = mapOf(labelKey, quotable)(labels, propPath);
    if (Object.keys(parsed).length === 0) {
      propPath.invalid(labels, 'is empty, and would select everything; use CalicoSelector.all() if you mean that');
    }
    return String(Selector.ofLabels(parsed));
  }

  /** Matches the namespaces with these names, for a `namespaceSelector`. */
  public static namespaces(names: string[]): string {
    const parsed = nonEmptyListOf(dnsLabel)(names, argumentPath('namespaces', 'names'));
    return String(Selector.ofNamespaces(parsed));
  }

  /** Matches resources that have the label, with any value. */
  public static has(label: string): string {
    return print({ op: 'has', label: labelKey(label, argumentPath('has', 'label')) });
  }

  /** Matches resources that have the label with one of the values. */
  public static isIn(label: string, values: string[]): string {
    return setSelector('isIn', 'in', label, values);
  }

  /** Matches resources that have the label with none of the values, and resources without the label. */
  public static notIn(label: string, values: string[]): string {
    return setSelector('notIn', 'not in', label, values);
  }

  /** Matches resources that have the label with a value that contains `value`. */
  public static contains(label: string, value: string): string {
    return substringSelector('contains', 'contains', label, value);
  }

  /** Matches resources that have the label with a value that starts with `value`. */
  public static startsWith(label: string, value: string): string {
    return substringSelector('startsWith', 'starts with', label, value);
  }

  /** Matches resources that have the label with a value that ends with `value`. */
  public static endsWith(label: string, value: string): string {
    return substringSelector('endsWith', 'ends with', label, value);
  }

  /** Matches resources that all of the selectors match. */
  public static allOf(selectors: string[]): string {
    return joinSelectors('allOf', '&&', selectors);
  }

  /** Matches resources that at least one of the selectors matches. */
  public static anyOf(selectors: string[]): string {
    return joinSelectors('anyOf', '||', selectors);
  }

  /** Matches resources that none of the selectors matches. */
  public static noneOf(selectors: string[]): string {
    const anyOf = Selector.of(joinSelectors('noneOf', '||', selectors));
    return print({ op: '!', operand: anyOf.tree });
  }

  private constructor() {}
}
