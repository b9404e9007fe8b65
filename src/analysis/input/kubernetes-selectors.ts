import { allFields, labelMap, list, string, strings, word } from './fields';
import { optional, Parser, refine } from '../../values/parse';
import { SelectorTree } from '../../values/selector-tree';
import { allOf, labelEquals, NAMESPACE_LABEL, NAMESPACE_PREFIX, ORCHESTRATOR_LABEL, withPrefix } from '../labels';

export const IS_POD: SelectorTree = labelEquals(ORCHESTRATOR_LABEL, 'k8s');
export const HAS_NAMESPACE: SelectorTree = { op: 'has', label: NAMESPACE_LABEL };

const expression: Parser<SelectorTree> = refine(
  allFields({ key: string, operator: word(['In', 'NotIn', 'Exists', 'DoesNotExist']), values: strings }),
  ({ key: label, operator, values }, path): SelectorTree => {
    if (operator === 'Exists') return { op: 'has', label };
    if (operator === 'DoesNotExist') return { op: '!', operand: { op: 'has', label } };
    if (values.length === 0) path.at('values').error(`is empty; give at least one for ${operator}`);
    return { op: operator === 'In' ? 'in' : 'not in', label, values };
  },
);

const labelSelector: Parser<SelectorTree> = refine(
  allFields({ matchLabels: labelMap, matchExpressions: list(expression) }),
  ({ matchLabels, matchExpressions }) => {
    const equalities = [...matchLabels.keys()].sort().map((key) => labelEquals(key, matchLabels.get(key)!));
    return allOf([...equalities, ...matchExpressions]);
  },
);

/** A missing one selects every pod. */
export const podSelector: Parser<SelectorTree> = refine(labelSelector, (selector) => allOf([IS_POD, selector]));

/** A missing one selects every namespace. */
export const namespaceSelector: Parser<SelectorTree> = refine(labelSelector, (selector) =>
  selector.op === 'all' ? HAS_NAMESPACE : withPrefix(NAMESPACE_PREFIX, selector),
);

export const optionalNamespaceSelector: Parser<SelectorTree | undefined> = optional(namespaceSelector);
