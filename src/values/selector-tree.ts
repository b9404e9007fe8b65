/** A Calico selector, parsed. */
export type SelectorTree =
  | { readonly op: 'all' | 'global' }
  | { readonly op: 'has'; readonly label: string }
  | {
      readonly op: '==' | '!=' | 'contains' | 'starts with' | 'ends with';
      readonly label: string;
      readonly value: string;
    }
  | { readonly op: 'in' | 'not in'; readonly label: string; readonly values: readonly string[] }
  | { readonly op: '!'; readonly operand: SelectorTree }
  | { readonly op: '&&' | '||'; readonly operands: readonly SelectorTree[] };

// Calico's strings have no escapes, and so never hold both kinds of quote.
function quote(value: string): string {
  return value.includes("'") ? `"${value}"` : `'${value}'`;
}

function printNegated(operand: SelectorTree): string {
  const needsBrackets = 'value' in operand || 'values' in operand || 'operands' in operand;
  return needsBrackets ? `!(${printSelector(operand)})` : `!${printSelector(operand)}`;
}

// `&&` binds more tightly than `||`.
function printAndOperand(operand: SelectorTree): string {
  return operand.op === '||' ? `(${printSelector(operand)})` : printSelector(operand);
}

/** The canonical text of a selector, which is the only spelling that reaches the YAML. */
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
      return printNegated(tree.operand);
    case '&&':
      return tree.operands.map(printAndOperand).join(' && ');
    case '||':
      return tree.operands.map(printSelector).join(' || ');
    default:
      return `${tree.label} ${tree.op} ${quote(tree.value)}`;
  }
}

/** Whether an endpoint with exactly these labels is selected. `global()` is for the caller to handle. */
export function selects(tree: SelectorTree, labels: Readonly<Record<string, string>>): boolean {
  const actual = 'label' in tree && Object.hasOwn(labels, tree.label) ? labels[tree.label] : undefined;
  switch (tree.op) {
    case 'all':
      return true;
    case 'global':
      return false;
    case 'has':
      return actual !== undefined;
    case '==':
      return actual === tree.value;
    case '!=':
      return actual !== tree.value;
    case 'contains':
      return actual?.includes(tree.value) ?? false;
    case 'starts with':
      return actual?.startsWith(tree.value) ?? false;
    case 'ends with':
      return actual?.endsWith(tree.value) ?? false;
    case 'in':
      return actual !== undefined && tree.values.includes(actual);
    case 'not in':
      return actual === undefined || !tree.values.includes(actual);
    case '!':
      return !selects(tree.operand, labels);
    case '&&':
      return tree.operands.every((operand) => selects(operand, labels));
    case '||':
      return tree.operands.some((operand) => selects(operand, labels));
  }
}

/** The labels that a selector looks at. */
export function labelsIn(tree: SelectorTree): string[] {
  if ('operands' in tree) return tree.operands.flatMap(labelsIn);
  if ('operand' in tree) return labelsIn(tree.operand);
  return 'label' in tree ? [tree.label] : [];
}

export function joinTrees(op: '&&' | '||', operands: readonly SelectorTree[]): SelectorTree {
  return operands.length === 1 ? operands[0] : { op, operands };
}
