import { dnsSubdomain } from '../../values/names';
import { distinct, nonEmptyListOf, Parser } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector } from '../../values/selector';
import { SelectorTree } from '../../values/selector-tree';

/** A label value that can be written into a kubectl selector as it is. */
const PLAIN_VALUE = /^[-\w.]+$/;

export const nodeNames: Parser<string[]> = distinct(nonEmptyListOf(dnsSubdomain, 'name at least one node'));

export function labelEquals(label: string, value: string): Selector {
  return new Selector({ op: '==', label, value });
}

export function matchingBoth(a: Selector, b: Selector): Selector {
  return new Selector({ op: '&&', operands: [a.tree, b.tree] });
}

/** The nodes that `nodeCommands` acts on. */
interface NodeTarget {
  /** The nodes to label first. Undefined if the nodes match `selector` already. */
  readonly names?: string[];
  /** As `key=value`. */
  readonly label: string;
  readonly selector: Selector;
}

/** The commands that label the named nodes, if any, and then annotate every node that the selector matches. */
export function nodeCommands({ names, label, selector }: NodeTarget, annotation: string, propPath: PropPath): string[] {
  const terms = kubectlTerms(selector.tree);
  if (!terms) {
    propPath.invalid(
      String(selector),
      'cannot be said to kubectl, which must annotate these nodes; use only ==, !=, in, not in and has(), joined by &&',
    );
  }
  const annotateCommand = `kubectl annotate nodes --selector '${terms.join(',')}' --overwrite ${annotation}`;
  if (!names) return [annotateCommand];
  return [`kubectl label nodes ${names.join(' ')} --overwrite ${label}`, annotateCommand];
}

/** Translates a Calico selector into the terms of a Kubernetes label selector. Undefined if there is no equivalent. */
function kubectlTerms(tree: SelectorTree): string[] | undefined {
  switch (tree.op) {
    case '&&': {
      const parts = tree.operands.map(kubectlTerms);
      return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
    }
    case 'has':
      return [tree.label];
    case '!':
      return tree.operand.op === 'has' ? [`!${tree.operand.label}`] : undefined;
    case '==':
    case '!=': {
      if (tree.value !== '' && !PLAIN_VALUE.test(tree.value)) return undefined;
      const operator = tree.op === '==' ? '=' : '!=';
      return [`${tree.label}${operator}${tree.value}`];
    }
    case 'in':
    case 'not in': {
      if (tree.values.length === 0 || !tree.values.every((value) => PLAIN_VALUE.test(value))) return undefined;
      const operator = tree.op === 'in' ? 'in' : 'notin';
      return [`${tree.label} ${operator} (${tree.values.join(',')})`];
    }
    default:
      return undefined;
  }
}
