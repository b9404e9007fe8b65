import { calicoRule, calicoRuleFields, RuleContext } from './calico-rule';
import { calicoSelector, withAllAs } from './calico-selectors';
import { allFields, anything, list, optionalString, word } from './fields';
import { HAS_NAMESPACE } from './kubernetes-selectors';
import { CALICO_CRD_GROUP, KnownObject, specOf } from './objects';
import { PolicyContext, RejectedPolicy } from './policy-context';
import { COPY_PREFIXES, DEFAULT_TIER, tierOfPolicy } from '../../model/policy-order';
import { bool, finiteNumber, optional } from '../../values/parse';
import { SelectorTree } from '../../values/selector-tree';
import {
  ACCOUNT_LABEL,
  ACCOUNT_PREFIX,
  allOf,
  labelEquals,
  NAMESPACE_LABEL,
  NAMESPACE_PREFIX,
  withPrefix,
} from '../labels';
import { Direction, Origin, Policy, Rule, Stage } from '../policy';

const sharedFields = {
  tier: optionalString,
  order: optional(finiteNumber),
  selector: optionalString,
  serviceAccountSelector: optionalString,
  types: list(word(['Ingress', 'Egress'])),
  ingress: list(calicoRuleFields),
  egress: list(calicoRuleFields),
  performanceHints: anything,
};
const namespacedSpec = allFields(sharedFields);
const globalSpec = allFields({
  ...sharedFields,
  namespaceSelector: optionalString,
  doNotTrack: optional(bool),
  preDNAT: optional(bool),
  applyOnForward: optional(bool),
});

type Spec = ReturnType<typeof namespacedSpec> & Partial<ReturnType<typeof globalSpec>>;

/** Compiles Calico's NetworkPolicy or GlobalNetworkPolicy. */
export function calicoPolicy(object: KnownObject, policyContext: PolicyContext): Policy {
  const { origin } = object;
  const { namespace } = origin;
  const spec: Spec = specOf(object, namespace === undefined ? globalSpec : namespacedSpec);
  const context: RuleContext = { ...policyContext, namespace, isValidated: origin.apiGroup !== CALICO_CRD_GROUP };

  // Felix validates the rules of a direction that the policy does not govern, too.
  const rulesOf = (direction: Direction): Rule[] =>
    spec[direction].map((rule, index) => calicoRule(rule, `${direction}[${index}]`, context));
  const ingress = rulesOf('ingress');
  const egress = rulesOf('egress');
  const types = typesOf(spec, context);
  const stage = stageOf(spec);
  return {
    origin,
    tier: tierOf(origin, spec, context),
    order: spec.order ?? Infinity,
    stage,
    selector: selectorOf(spec, context),
    rules: {
      ingress: types.includes('Ingress') ? ingress : undefined,
      egress: types.includes('Egress') && stage !== 'preDnat' ? egress : undefined,
    },
  };
}

function typesOf({ types, ingress, egress }: Spec, { isValidated }: RuleContext): readonly string[] {
  if (types.length > 0) return types;
  // Only Calico's own API fills in the types. To Felix, none means both.
  if (isValidated && egress.length === 0) return ['Ingress'];
  return isValidated && ingress.length === 0 ? ['Egress'] : ['Ingress', 'Egress'];
}

function stageOf({ doNotTrack, preDNAT, applyOnForward }: Spec): Stage {
  if (doNotTrack) return 'doNotTrack';
  if (preDNAT) return 'preDnat';
  return applyOnForward ? 'forward' : 'normal';
}

function tierOf({ name }: Origin, spec: Spec, context: RuleContext): string {
  const { ordering, isVersionKnown, isValidated, report } = context;
  const written = spec.tier ?? DEFAULT_TIER.name;
  const isCopy = Object.values(COPY_PREFIXES).some((prefix) => name.startsWith(prefix));
  const tier = isCopy || !isVersionKnown ? written : tierOfPolicy(ordering, name, spec.tier);
  if (tier === written) return tier;

  const problem = `its name puts it in tier ${tier} and not ${written} under Calico ${ordering.line}`;
  const fix = `name it ${written}.${name.replaceAll('.', '-')}`;
  if (isValidated) throw new RejectedPolicy(`${problem}; ${fix}`);
  report('policy-invalid', `${problem}; ${fix}`, true);
  return tier;
}

function selectorOf(spec: Spec, context: RuleContext): SelectorTree {
  const own = calicoSelector(spec.selector, 'selector');
  const accounts = inheritedSelector(spec.serviceAccountSelector, 'serviceAccountSelector', ACCOUNT_PREFIX, context);
  if (context.namespace !== undefined) return allOf([labelEquals(NAMESPACE_LABEL, context.namespace), own, accounts]);

  // Calico replaces `all()` in the whole selector so far, the policy's own part included.
  const narrow = (
    selector: SelectorTree | undefined,
    by: SelectorTree | undefined,
    all: SelectorTree,
  ): SelectorTree | undefined =>
    by ? withAllAs(all, selector ? { op: '&&', operands: [selector, by] } : by) : selector;
  const namespaces = inheritedSelector(spec.namespaceSelector, 'namespaceSelector', NAMESPACE_PREFIX, context);
  const inNamespaces = narrow(own, namespaces, HAS_NAMESPACE);
  return allOf([narrow(inNamespaces, accounts, { op: 'has', label: ACCOUNT_LABEL })]);
}

/** A policy's selector of namespaces or ServiceAccounts. Felix drops one that it cannot parse, and keeps the policy. */
function inheritedSelector(
  text: string | undefined,
  field: string,
  prefix: string,
  { isValidated, report }: RuleContext,
): SelectorTree | undefined {
  try {
    const selector = calicoSelector(text, field);
    return selector && withPrefix(prefix, selector);
  } catch (error) {
    if (isValidated || !(error instanceof RejectedPolicy)) throw error;
    report('policy-invalid', `Felix applies it without its ${field}, because ${error.message}`, true);
    return undefined;
  }
}
