/** A Calico selector, parsed. */
export type SelectorTree =
  | { readonly op: 'all' | 'global' }
  | { readonly op: 'has'; readonly label: string }
  | { readonly op: '==' | '!=' | 'contains' | 'starts with' | 'ends with'; readonly label: string; readonly value: string }
  | { readonly op: 'in' | 'not in'; readonly label: string; readonly values: readonly string[] }
  | { readonly op: '!'; readonly operand: SelectorTree }
  | { readonly op: '&&' | '||'; readonly operands: readonly SelectorTree[] };

// Calico's strings have no escapes, and so never hold both kinds of quote.
function quote(value: string): string {
  return value.includes("'") ? `"${value}"` : `'${value}'`;
}

function printWithin(tree: SelectorTree, bracketed: readonly string[]): string {
  return bracketed.includes(tree.op) ? `(${printSelector(tree)})` : printSelector(tree);
}

/** The one spelling that the library writes. */
export function printSelector(tree: SelectorTree): string {
  switch (tree.op) {
    case 'all':
    case 'global':
      return `${tree.op}()`;
    case 'has':
      return `has(${tree.label})`;
    case 'in':
    case 'not in':
      return `${tree.label} ${tree.op} {${tree.values.map(quote).join(', ')}}`;
    case '!':
      return 'value' in tree.operand || 'values' in tree.operand ? `!(${printSelector(tree.operand)})` : `!${printWithin(tree.operand, ['&&', '||'])}`;
    case '&&':
    case '||':
      return tree.operands.map((operand) => printWithin(operand, tree.op === '&&' ? ['||'] : [])).join(` ${tree.op} `);
    default:
      return `${tree.label} ${tree.op} ${quote(tree.value)}`;
  }
}

export function usesGlobal(tree: SelectorTree): boolean {
  return tree.op === 'global' || ('operand' in tree && usesGlobal(tree.operand)) || ('operands' in tree && tree.operands.some(usesGlobal));
}
