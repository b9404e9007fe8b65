import { UNREAD_KINDS } from './input/objects';
import { POLICY_ORDERINGS, PolicyOrdering, policyOrderingOf } from '../model/policy-order';
import { oneOf, Parser, text, refine } from '../values/parse';

// Parsers for the options that the API and the command share.

export const calicoVersion: Parser<PolicyOrdering> = refine(text, (version, path) => {
  const lines = POLICY_ORDERINGS.map(({ line }) => line).join(', ');
  return policyOrderingOf(version) ?? path.invalid(version, `is of no Calico line that is known; use one of ${lines}`);
});

/** A ConfigMap is unread if it holds a VPN gateway's clients. */
export const unreadKind: Parser<string> = oneOf([...UNREAD_KINDS, 'ConfigMap']);
