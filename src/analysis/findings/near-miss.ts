import { distance } from 'fastest-levenshtein';
import { labelsIn, printSelector, SelectorTree } from '../../values/selector-tree';
import { Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import {
  ACCOUNT_PREFIX,
  allOf,
  isInherited,
  knownLabels,
  labelEquals,
  mapLeaves,
  NAMESPACE_LABEL,
  NAMESPACE_PREFIX,
  ORCHESTRATOR_LABEL,
  requirementsOf,
  termsOf,
} from '../labels';

/** Only so many pods are searched for a near miss, so that many wrong selectors in a large cluster stay cheap. */
const MAX_SEARCHED_PODS = 500;

/** Whether the term is about the pod itself, and not about its namespace or about being a pod. */
export function isAboutPod(term: SelectorTree): boolean {
  const isScope = (key: string): boolean =>
    key.startsWith(NAMESPACE_PREFIX) || [NAMESPACE_LABEL, ORCHESTRATOR_LABEL].includes(key);
  return !labelsIn(term).every(isScope);
}

/** Such as `app == 'db' in namespaces with team == 'shop'`, without what Calico adds. */
export function describeSelector(selector: SelectorTree): string {
  const terms = termsOf(selector);
  const print = (parts: readonly SelectorTree[]): string => printSelector(mapLeaves(allOf(parts), withoutPrefix));
  const own = print(terms.filter(isAboutPod));
  const namespace = requirementsOf(selector)
    .find(({ label }) => label === NAMESPACE_LABEL)
    ?.values.join(', ');
  const ofNamespace = terms.filter((term) => !isAboutPod(term) && labelsIn(term).some(isInherited));
  if (ofNamespace.length > 0) return `${own} in namespaces with ${print(ofNamespace)}`;
  return namespace === undefined ? own : `${own} in namespace ${namespace}`;
}

function withoutPrefix(leaf: SelectorTree): SelectorTree {
  if (!('label' in leaf) || !leaf.label.startsWith(NAMESPACE_PREFIX)) return leaf;
  return { ...leaf, label: leaf.label.slice(NAMESPACE_PREFIX.length) };
}

/** The fix for a selector that would match if one label were spelt otherwise, or if it looked in another namespace. */
export function nearMiss(analyzer: Analyzer, selector: SelectorTree): string | undefined {
  const terms = termsOf(selector);
  const misses = terms.flatMap((term) => {
    const [requirement] = requirementsOf(term);
    if (!requirement) return [];
    const pods = analyzer.podsOf(allOf(terms.filter((other) => other !== term))).slice(0, MAX_SEARCHED_PODS);
    return requirement.values.flatMap((value) => pods.flatMap((pod) => missesOn(pod, requirement.label, value)));
  });
  const [nearest] = misses.sort((a, b) => a.edits - b.edits);
  if (nearest) return `did you mean ${printSelector(withoutPrefix(nearest.term))}, as for ${nearest.pod.name}?`;

  const own = terms.filter(isAboutPod);
  const elsewhere = own.length > 0 && requirementsOf(allOf(own)).length > 0 ? analyzer.podsOf(allOf(own)) : [];
  return elsewhere.length === 1 ? `did you mean the namespace of ${elsewhere[0].name}?` : undefined;
}

function missesOn(pod: Workload, label: string, value: string): { pod: Workload; term: SelectorTree; edits: number }[] {
  const scopeOf = (key: string): string =>
    [NAMESPACE_PREFIX, ACCOUNT_PREFIX].find((prefix) => key.startsWith(prefix)) ?? '';
  const editsTo = (key: string, actual: string): number | undefined => {
    if (key === label) return typoEdits(value, actual);
    const isCalicos = key.startsWith('projectcalico.org/');
    if (actual !== value || isCalicos || scopeOf(key) !== scopeOf(label)) return undefined;
    // `app` for `app.kubernetes.io/name` is no typo, but as common. Any real typo goes before it.
    return typoEdits(label, key) ?? key.length;
  };
  return knownLabels(pod).flatMap(([key, actual]) => {
    const edits = editsTo(key, actual);
    return edits === undefined ? [] : [{ pod, term: labelEquals(key, actual), edits }];
  });
}

/** Undefined if the two are too far apart for one to be a typo of the other. */
function typoEdits(written: string, actual: string): number | undefined {
  const letters = (text: string): string => [...text.toLowerCase()].sort().join('');
  const edits = distance(written.toLowerCase(), actual.toLowerCase());
  if (edits === 2 && letters(written) === letters(actual)) return 1;
  return edits <= Math.max(1, Math.floor(written.length / 4)) ? edits : undefined;
}
