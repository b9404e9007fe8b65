import { adminPolicy } from './admin-policy';
import { calicoPolicy } from './calico-policy';
import { allFields, word } from './fields';
import { kubernetesPolicy } from './kubernetes-policy';
import { KnownObject, KnownObjects, POLICY_ROLES, refuseConflict, specOf } from './objects';
import { PolicyContext, RejectedPolicy } from './policy-context';
import { COPY_PREFIXES, PolicyOrdering, tieBreakerOf } from '../../model/policy-order';
import { Cidr } from '../../values/address';
import { sortedBy, unique } from '../../values/lists';
import { finiteNumber, optional, withDefault } from '../../values/parse';
import { Datapath } from '../cluster';
import { finding, Finding } from '../finding';
import { Origin, Policy, Tier } from '../policy';

/** What enforces the policies. */
export interface Enforcement extends Pick<PolicyContext, 'ordering' | 'isVersionKnown'> {
  readonly enforcer: Datapath['enforcer'];
}

/** Compiles the enforced policies, and sorts them as Felix does within a tier. Staged ones decide nothing. */
export function readPolicies(
  objects: KnownObjects,
  enforcement: Enforcement,
): { policies: Policy[]; findings: Finding[] } {
  const findings: Finding[] = [];
  const byName = new Map<string, Policy>();
  for (const object of withoutCopies(POLICY_ROLES.flatMap((role) => objects.of(role)))) {
    const report: PolicyContext['report'] = (id, message, isHazard) => {
      findings.push(finding(id, object.origin, message, isHazard));
    };
    const policy = compile(object, enforcement, report);
    if (!policy) continue;
    const name = tieBreakerOf(enforcement.ordering, policy.origin);
    const first = byName.get(name);
    if (!first) byName.set(name, policy);
    else if (contentOf(first) !== contentOf(policy)) refuseConflict(policy.origin, first.origin);
  }
  const inNameOrder = sortedBy([...byName], ([name]) => name).map(([, policy]) => policy);
  return { policies: inNameOrder.sort(byOrder), findings };
}

/** Equal for policies that act alike, wherever they were written. */
export function contentOf({ origin: _origin, ...policy }: Policy): string {
  return JSON.stringify(policy, (_key, value) => (value instanceof Cidr ? String(value) : value));
}

function byOrder(a: { readonly order: number }, b: { readonly order: number }): number {
  return Number(a.order > b.order) - Number(a.order < b.order);
}

/** Calico lists Kubernetes' policies among its own, so a dump can have both. */
function withoutCopies(objects: readonly KnownObject[]): KnownObject[] {
  const nameOfCopy = ({ namespace, kind, name }: Origin): string => `${namespace}/${COPY_PREFIXES[kind]}${name}`;
  const copies = new Set(objects.flatMap(({ role, origin }) => (role === 'calicoPolicy' ? [] : nameOfCopy(origin))));
  return objects.filter(({ origin }) => !copies.has(`${origin.namespace}/${origin.name}`));
}

function compile(object: KnownObject, enforcement: Enforcement, report: PolicyContext['report']): Policy | undefined {
  const reason = whyNotEnforced(object, enforcement);
  if (reason) {
    report('policy-not-enforced', `has no effect: ${reason}`, true);
    return undefined;
  }
  try {
    if (object.role === 'kubernetesPolicy') return kubernetesPolicy(object);
    const context = { ...enforcement, report };
    return object.role === 'adminPolicy' ? adminPolicy(object, context) : calicoPolicy(object, context);
  } catch (error) {
    if (!(error instanceof RejectedPolicy)) throw error;
    report('policy-invalid', `has no effect, because ${error.message}`, true);
    return undefined;
  }
}

function whyNotEnforced({ role, origin }: KnownObject, { enforcer, ordering }: Enforcement): string | undefined {
  if (enforcer === 'none') return "the pod network enforces no policy; use Canal, or Flannel's policy controller";
  if (role === 'kubernetesPolicy') return undefined;
  if (enforcer === 'kubernetes') {
    return "the policy controller knows only Kubernetes' NetworkPolicy; use that, or Canal";
  }
  if (role === 'calicoPolicy' || ordering.adminKinds.includes(origin.kind)) return undefined;
  return `Calico ${ordering.line} does not enforce this kind; use ${ordering.adminKinds.join(' or ')}`;
}

const tierSpec = allFields({
  order: optional(finiteNumber),
  defaultAction: withDefault(word(['Deny', 'Pass']), 'Deny'),
});

/** The tiers in the order in which they run, and then those that policies name and the input lacks. */
export function readTiers(objects: KnownObjects, policies: readonly Policy[], ordering: PolicyOrdering): Tier[] {
  const builtIn: Tier[] = Object.values(ordering.tiers);
  const declared = objects.of('tier').map((object): Tier => {
    const { name } = object.origin;
    const { order, defaultAction } = specOf(object, tierSpec);
    return { name, order: order ?? builtIn.find((tier) => tier.name === name)?.order ?? Infinity, defaultAction };
  });
  const known = new Map([...builtIn, ...declared].map((tier) => [tier.name, tier]));

  // Only a dump has the built-in tiers. What that lacks does not exist, and Felix then runs it last.
  const listsAllTiers = declared.some(({ name }) => name === ordering.tiers.admin.name);
  const missing = unique(policies.map(({ tier }) => tier))
    .filter((name) => !known.has(name))
    .sort()
    .map((name): Tier => ({ name, order: Infinity, defaultAction: 'Deny', isUnknown: !listsAllTiers }));
  return [...sortedBy([...known.values()], ({ name }) => name).sort(byOrder), ...missing];
}
