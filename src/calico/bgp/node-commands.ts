import { dnsSubdomain } from '../../values/names';
import { distinct, nonEmptyListOf, Parser } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector } from '../../values/selector';
import { SelectorTree } from '../../values/selector-tree';

export const nodeNames: Parser<string[]> = distinct(nonEmptyListOf(dnsSubdomain, 'name at least one node'));

/** The nodes that have a label. */
export function labelled(label: string, value: string): Selector {
  return new Selector({ op: '==', label, value });
}

export function both(a: Selector, b: Selector): Selector {
  return new Selector({ op: '&&', operands: [a.tree, b.tree] });
}

/** The commands that give nodes a label, if they are named, and then annotate every node that `selector` matches. */
export function nodeCommands(
  nodes: { names?: string[]; label: string; selector: Selector },
  annotation: string,
  propPath: PropPath,
): string[] {
  const terms = kubectlTerms(nodes.selector.tree);
  if (!terms) {
    propPath.invalid(
      String(nodes.selector),
      'cannot be said to kubectl, which must annotate these nodes; use only ==, !=, in, not in and has(), joined by &&',
    );
  }
  const label = nodes.names ? [`kubectl label nodes ${nodes.names.join(' ')} --overwrite ${nodes.label}`] : [];
  return [...label, `kubectl annotate nodes --selector '${terms!.join(',')}' --overwrite ${annotation}`];
}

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
    case '!=':
      return /^[-\w.]*$/.test(tree.value) ? [`${tree.label}${tree.op === '==' ? '=' : '!='}${tree.value}`] : undefined;
    case 'in':
    case 'not in':
      return tree.values.length > 0 && tree.values.every((value) => /^[-\w.]+$/.test(value))
        ? [`${tree.label} ${tree.op.replace(' ', '')} (${tree.values.join(',')})`]
        : undefined;
    default:
      return undefined;
  }
}
