import { joinTrees, SelectorTree, selects } from '../values/selector-tree';

export const NAMESPACE_LABEL = 'projectcalico.org/namespace';
export const ACCOUNT_LABEL = 'projectcalico.org/serviceaccount';
export const ORCHESTRATOR_LABEL = 'projectcalico.org/orchestrator';
export const NAME_LABEL = 'projectcalico.org/name';
export const NAMESPACE_NAME_LABELS: readonly string[] = [NAME_LABEL, 'kubernetes.io/metadata.name'];
/** The label, and its value, of the host endpoints that kube-controllers creates. */
export const AUTOMATIC_LABEL = ['projectcalico.org/created-by', 'calico-kube-controllers'] as const;

/** An endpoint inherits the labels of its namespace and its ServiceAccount under these prefixes. */
export const NAMESPACE_PREFIX = 'pcns.';
export const ACCOUNT_PREFIX = 'pcsa.';

/** What the input says about the labels of one object. */
export interface LabelSource {
  /** Such as `Namespace shop`. */
  readonly owner: string;
  readonly values: ReadonlyMap<string, string>;
  /** Labels that the object will have, with a value that is not in the input. */
  readonly generated?: readonly string[];
  /** For an object that is not in the input: whether it could have this label besides. */
  readonly mayHave?: (key: string) => boolean;
}

/** Something that a selector can match. */
export interface Labelled {
  readonly labels: LabelSource;
  readonly namespaceLabels?: LabelSource;
  readonly accountLabels?: LabelSource;
}

export interface UnknownLabel {
  readonly source: LabelSource;
  readonly key: string;
  readonly mayBeAbsent: boolean;
}

/** A test of one label. */
export type LabelTest = Extract<SelectorTree, { readonly label: string }>;

/** True, false, or undefined if it turns on an unknown. */
export type Maybe = boolean | undefined;

export function hasUnknownLabels({ generated, mayHave }: LabelSource): boolean {
  return generated !== undefined || mayHave !== undefined;
}

export function isInherited(key: string): boolean {
  return key.startsWith(NAMESPACE_PREFIX) || key.startsWith(ACCOUNT_PREFIX);
}

/** The value of a label, or undefined if the subject does not have the label. */
export function labelOf(subject: Labelled, key: string): string | UnknownLabel | undefined {
  const ownValue = subject.labels.values.get(key);
  if (ownValue !== undefined) return ownValue;
  if (key.startsWith(NAMESPACE_PREFIX)) return lookUp(subject.namespaceLabels, key.slice(NAMESPACE_PREFIX.length));
  if (key.startsWith(ACCOUNT_PREFIX)) return lookUp(subject.accountLabels, key.slice(ACCOUNT_PREFIX.length));
  return lookUp(subject.labels, key);
}

function lookUp(source: LabelSource | undefined, key: string): string | UnknownLabel | undefined {
  if (!source) return undefined;
  const value = source.values.get(key);
  if (value !== undefined) return value;
  if (source.generated?.includes(key)) return { source, key, mayBeAbsent: false };
  return source.mayHave?.(key) ? { source, key, mayBeAbsent: true } : undefined;
}

/** Every label whose value is known, inherited ones with their prefix. */
export function knownLabels({ labels, namespaceLabels, accountLabels }: Labelled): [string, string][] {
  const prefixed = (prefix: string, source?: LabelSource): [string, string][] =>
    [...(source?.values ?? [])].map(([key, value]) => [prefix + key, value]);
  return [...prefixed(NAMESPACE_PREFIX, namespaceLabels), ...prefixed(ACCOUNT_PREFIX, accountLabels), ...labels.values];
}

export function passesTest(test: LabelTest, value: string | undefined): boolean {
  if (test.op === '==') return value === test.value;
  return selects(test, value === undefined ? {} : { [test.label]: value });
}

/** Evaluates a selector. A test of an unknown label is put to `decide`, and without that stays undecided. */
export function matches(
  selector: SelectorTree,
  subject: Labelled,
  decide?: (test: LabelTest, label: UnknownLabel) => Maybe,
): Maybe {
  if ('label' in selector) {
    const value = labelOf(subject, selector.label);
    if (typeof value !== 'object') return passesTest(selector, value);
    return selector.op === 'has' && !value.mayBeAbsent ? true : decide?.(selector, value);
  }
  if ('operand' in selector) {
    const result = matches(selector.operand, subject, decide);
    return result === undefined ? undefined : !result;
  }
  // Outside a namespaceSelector, Felix takes `global()` for `all()`.
  if (!('operands' in selector)) return true;

  const decisive = selector.op === '||';
  let result: Maybe = !decisive;
  for (const operand of selector.operands) {
    const operandResult = matches(operand, subject, decide);
    if (operandResult === decisive) return decisive;
    if (operandResult === undefined) result = undefined;
  }
  return result;
}

export function labelEquals(label: string, value: string): SelectorTree {
  return { op: '==', label, value };
}

/** The selectors that must all match for this one to match. */
export function termsOf(selector: SelectorTree): SelectorTree[] {
  return addTerms([], selector);
}

/** Every selector comes through here several times, so it avoids `flatMap`, which is slow. */
function addTerms(terms: SelectorTree[], selector: SelectorTree): SelectorTree[] {
  if (selector.op === '&&') selector.operands.forEach((operand) => addTerms(terms, operand));
  else if (selector.op !== 'all') terms.push(selector);
  return terms;
}

export function allOf(selectors: readonly (SelectorTree | undefined)[]): SelectorTree {
  const terms: SelectorTree[] = [];
  for (const selector of selectors) if (selector) addTerms(terms, selector);
  return terms.length === 0 ? { op: 'all' } : joinTrees('&&', terms);
}

/** A copy of the selector with each test and function replaced. */
export function mapLeaves(selector: SelectorTree, replace: (leaf: SelectorTree) => SelectorTree): SelectorTree {
  if ('operand' in selector) return { op: '!', operand: mapLeaves(selector.operand, replace) };
  if (!('operands' in selector)) return replace(selector);
  return { op: selector.op, operands: selector.operands.map((operand) => mapLeaves(operand, replace)) };
}

export function withPrefix(prefix: string, selector: SelectorTree): SelectorTree {
  return mapLeaves(selector, (leaf) => ('label' in leaf ? { ...leaf, label: prefix + leaf.label } : leaf));
}

/** A label that must have one of some values. */
export interface Requirement {
  readonly label: string;
  readonly values: readonly string[];
}

/** What a selector demands through `==` and `in`. An index can find the subjects that meet any one of these. */
export function requirementsOf(selector: SelectorTree): Requirement[] {
  return termsOf(selector).flatMap((term): Requirement[] => {
    if (term.op === '==') return [{ label: term.label, values: [term.value] }];
    if (term.op === 'in') return [{ label: term.label, values: term.values }];
    if (term.op !== '||') return [];
    const [first, ...others] = term.operands.map(requirementsOf);
    return first.flatMap(({ label, values }) => {
      const alternatives = others.map((each) => each.find((requirement) => requirement.label === label)?.values);
      return alternatives.includes(undefined)
        ? []
        : [{ label, values: values.concat(...(alternatives as string[][])) }];
    });
  });
}

/** The namespaces to which a selector is limited by name, if it is. */
export function namespacesOf(selector: SelectorTree): readonly string[] | undefined {
  const nameLabels = [NAMESPACE_LABEL, ...NAMESPACE_NAME_LABELS.map((label) => NAMESPACE_PREFIX + label)];
  return requirementsOf(selector).find(({ label }) => nameLabels.includes(label))?.values;
}
