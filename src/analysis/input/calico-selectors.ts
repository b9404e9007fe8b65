import { HAS_NAMESPACE } from './kubernetes-selectors';
import { RejectedPolicy } from './policy-context';
import { show } from '../../values/prop-path';
import { suggestSelector } from '../../values/selector-hints';
import { parseSelector, SelectorSyntaxError } from '../../values/selector-parser';
import { SelectorTree } from '../../values/selector-tree';
import { mapLeaves, NAMESPACE_PREFIX, withPrefix } from '../labels';

/** Parses the selector in `field`, and rejects the policy if Calico would not. */
export function calicoSelector(text: string | undefined, field: string): SelectorTree | undefined {
  if (text === undefined) return undefined;
  if (text.trim() === '') return { op: 'all' };
  const reject = (fix: string): never => {
    throw new RejectedPolicy(`${field} ${show(text)} is not a selector; ${fix}`);
  };
  if (/[\r\n]/.test(text)) reject('Calico takes no line break in one, so write it on one line, or after ">-"');
  try {
    return parseSelector(text);
  } catch (error) {
    if (!(error instanceof SelectorSyntaxError)) throw error;
    const suggestion = suggestSelector(text);
    return reject(suggestion ? `did you mean ${show(suggestion)}?` : `at column ${error.column}, ${error.message}`);
  }
}

/** Calico rewrites `all()` in this way wherever a selector is about namespaces or ServiceAccounts. */
export function withAllAs(replacement: SelectorTree, selector: SelectorTree): SelectorTree {
  return mapLeaves(selector, (leaf) => (leaf.op === 'all' ? replacement : leaf));
}

/** A rule's `namespaceSelector`, as a selector of endpoints. */
export function ruleNamespaces(selector: SelectorTree): SelectorTree {
  const prefixed = withAllAs(HAS_NAMESPACE, withPrefix(NAMESPACE_PREFIX, selector));
  return mapLeaves(prefixed, (leaf) => (leaf.op === 'global' ? { op: '!', operand: HAS_NAMESPACE } : leaf));
}
