import { k8s } from './k8s';
import { unlessEmpty } from '../values/lists';
import { labelKey, labelValue } from '../values/names';
import { listOf, nonEmptyListOf, oneOf, Parser, refine, struct, withDefault } from '../values/parse';

/** A condition on a node's labels, as an item of `matchExpressions` in a pod's YAML. */
export interface NodeRequirement {
  /** The label's key. */
  readonly key: string;
  /** `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`. */
  readonly operator: string;
  /**
   * One or more values for `In` and `NotIn`, and one whole number for `Gt` and `Lt`.
   *
   * @default - none, which suits `Exists` and `DoesNotExist` only
   */
  readonly values?: string[];
}

const requirementFields = struct<NodeRequirement>()({
  key: labelKey,
  operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
  values: withDefault(listOf(labelValue), []),
});

const requirement = refine(requirementFields, ({ key, operator, values }, propPath): NodeRequirement => {
  const refuse = (fix: string): never => propPath.at('values').invalid(values, `does not suit ${operator}; ${fix}`);
  if (operator.endsWith('In') && values.length === 0) refuse('give at least one value');
  if (operator.includes('Exist') && values.length > 0) refuse('leave them out');
  const isOneNumber = values.length === 1 && /^\d{1,18}$/.test(values[0]);
  if ((operator === 'Gt' || operator === 'Lt') && !isOneNumber) refuse("give one whole number, like ['4']");
  return { key, operator, values: unlessEmpty(values) };
});

export const nodeRequirements: Parser<NodeRequirement[]> = nonEmptyListOf(
  requirement,
  'give a condition, or leave it out',
);

/** The user's conditions, parsed. */
export interface NodeAffinity {
  readonly nodeAffinity?: readonly NodeRequirement[];
  readonly preferredNodeAffinity?: readonly NodeRequirement[];
}

/** Adds the user's conditions to a component's own affinity. */
export function withNodeAffinity(own: k8s.Affinity | undefined, given: NodeAffinity): k8s.Affinity | undefined {
  const { nodeAffinity: required, preferredNodeAffinity: preferred } = given;
  if (!required && !preferred) return own;
  const ownRequired = own?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  // A node has to match only one of the terms, so the conditions go into each.
  const nodeSelectorTerms = (ownRequired?.nodeSelectorTerms ?? [{}]).map((term) => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []), ...(required ?? [])],
  }));
  const preferences = (preferred ?? []).map((each) => ({ weight: 100, preference: { matchExpressions: [each] } }));
  return {
    ...own,
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: required ? { nodeSelectorTerms } : ownRequired,
      preferredDuringSchedulingIgnoredDuringExecution: unlessEmpty(preferences),
    },
  };
}
