import { Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { checkTierReference, policyObjectName } from './line-rules';
import { requireKind } from '../line-checks';
import { namespaceOf, PolicyConfig, policyManifest, policyTypes, POLICY_TYPES } from './policy-config';
import { CalicoGlobalNetworkPolicyProps, CalicoNetworkPolicyProps, CalicoStagedAction } from './policy-props';
import { CalicoRule, calicoRules } from './rule';
import { PRE_DNAT_IS_FOR_INGRESS, RuleLists } from './rule-lists';
import { DIRECTIONS } from './rule-model';
import { CalicoTier, tier } from './tier';
import { DEFAULT_TIER } from './tier-config';
import { refuseBesideWorkload, withWorkloadSelectors, workloadPods } from './workload';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { ConstructContext } from '../../network/construct-context';
import { dnsLabel, dnsSubdomain } from '../../values/names';
import { absentMeans, bool, finiteNumber, memberOf, optional, Parsed, refine, struct } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { namespaceSelector, Selector, selector } from '../../values/selector';
import { calicoCapabilities } from '../calico-base';
import { addMainResource, addOnContext } from '../resources';

export const policyName = refine(dnsSubdomain, (name, propPath) =>
  name.split('.').length > 2 ? propPath.invalid(name, 'has more than one dot, which Calico refuses; use "-"') : name,
);

const NO_RULES =
  'props hold no rules, and none were added; give ingress or egress, or the types in which to deny what no other ' +
  'policy allows';

const SHARED_FIELDS = {
  calico: calicoCapabilities,
  name: optional(policyName),
  workload: absentMeans('every endpoint that the selectors match', optional(workloadPods)),
  selector: absentMeans('every endpoint', optional(selector)),
  serviceAccountSelector: absentMeans('any ServiceAccount', optional(selector)),
  ingress: absentMeans('no ingress rules', calicoRules),
  egress: absentMeans('no egress rules', calicoRules),
  types: absentMeans('only the directions that have rules', policyTypes),
  tier: absentMeans('the default tier', optional(tier)),
  order: absentMeans('after every policy that has an order', optional(finiteNumber)),
  staged: optional(bool),
  stagedAction: optional(memberOf(CalicoStagedAction, 'CalicoStagedAction')),
  assumeNeededOnEveryNode: optional(bool),
};

const parseNamespaced = struct<CalicoNetworkPolicyProps>()({ ...SHARED_FIELDS, namespace: optional(dnsLabel) });

const parseGlobal = struct<CalicoGlobalNetworkPolicyProps>()({
  ...SHARED_FIELDS,
  namespaceSelector: absentMeans('every namespace, and the hosts', optional(namespaceSelector)),
  applyOnForward: absentMeans('that forwarded traffic is not filtered', optional(bool)),
  preDnat: absentMeans('that node ports are translated first', optional(bool)),
  doNotTrack: absentMeans('that established connections are not filtered', optional(bool)),
});

type ParsedProps = Parsed<typeof SHARED_FIELDS> &
  Pick<PolicyConfig, 'namespace' | 'namespaceSelector' | 'applyOnForward' | 'preDnat' | 'doNotTrack'>;

/** A Calico NetworkPolicy: rules for the pods of one namespace. */
export class CalicoNetworkPolicy extends Component {
  /** The object's name, which with `tierPrefixedNames` starts with its tier. */
  public readonly name: string;
  /** The object's namespace. */
  public readonly namespace: string;

  private readonly rules: RuleLists;

  constructor(scope: Construct, id: string, props: CalicoNetworkPolicyProps) {
    super(scope, id);
    const parsed = parseNamespaced(props, propPathOf(this));
    const context = addOnContext(parsed.calico, this);
    const { workload, namespace = workload?.namespace } = parsed;
    refuseBesideWorkload(parsed, ['selector'], context.propPath);
    if (workload && namespace !== workload.namespace) {
      context.propPath.at('namespace').invalid(namespace, `is not the workload's, ${workload.namespace}; leave it out`);
    }
    this.namespace = namespaceOf(context, namespace);
    const policy = addPolicy(context, {
      ...parsed,
      namespace: this.namespace,
      selector: workload?.selector ?? parsed.selector,
    });
    this.name = policy.name;
    this.rules = policy.rules;
  }

  /** Adds a rule for connections to the endpoints, after those that the policy has. */
  public addIngressRule(rule: CalicoRule): void {
    this.rules.add('ingress', rule);
  }

  /** Adds a rule for connections from the endpoints, after those that the policy has. */
  public addEgressRule(rule: CalicoRule): void {
    this.rules.add('egress', rule);
  }
}

/** A Calico GlobalNetworkPolicy: rules for pods of any namespace, and for host endpoints. */
export class CalicoGlobalNetworkPolicy extends Component {
  /** The object's name, which with `tierPrefixedNames` starts with its tier. */
  public readonly name: string;

  private readonly rules: RuleLists;

  constructor(scope: Construct, id: string, props: CalicoGlobalNetworkPolicyProps) {
    super(scope, id);
    const parsed = withWorkloadSelectors(parseGlobal(props, propPathOf(this)), propPathOf(this));
    const context = addOnContext(parsed.calico, this);
    checkHostFields(parsed, context.propPath);
    const applyOnForward = parsed.applyOnForward || parsed.preDnat || parsed.doNotTrack;
    const policy = addPolicy(context, { ...parsed, applyOnForward });
    this.name = policy.name;
    this.rules = policy.rules;
  }

  /** Adds a rule for connections to the endpoints, after those that the policy has. */
  public addIngressRule(rule: CalicoRule): void {
    this.rules.add('ingress', rule);
  }

  /** Adds a rule for connections from the endpoints, after those that the policy has. */
  public addEgressRule(rule: CalicoRule): void {
    this.rules.add('egress', rule);
  }
}

/** Checks the fields that only work on host endpoints. */
function checkHostFields(props: ParsedProps, propPath: PropPath): void {
  const { applyOnForward, preDnat, doNotTrack } = props;
  if (!preDnat && !doNotTrack) return;
  if (preDnat && doNotTrack) propPath.at('preDnat').invalid(true, 'cannot go with doNotTrack; keep one of them');
  if (preDnat && props.types?.includes(POLICY_TYPES.egress)) {
    propPath.at('preDnat').invalid(true, PRE_DNAT_IS_FOR_INGRESS);
  }

  const hostField = preDnat ? 'preDnat' : 'doNotTrack';
  if (applyOnForward === false) {
    propPath.at('applyOnForward').invalid(false, `cannot go with ${hostField}; leave it out`);
  }
  if (props.namespaceSelector || props.serviceAccountSelector) {
    const problem =
      'works on host endpoints only, and this policy selects pods; remove it, or select hosts by their labels';
    propPath.at(hostField).invalid(true, problem);
  }
}

/** Emits the policy, which is rendered at synth so that rules can still be added. */
function addPolicy(context: ConstructContext, props: ParsedProps): { name: string; rules: RuleLists } {
  const { calico, namespace, types, preDnat } = props;
  const config = resolveConfig(context, props);
  const rules = new RuleLists(context, { namespace, types, preDnat, version: calico.version, facts: calico.facts });
  for (const direction of DIRECTIONS) props[direction]?.forEach((rule) => rules.add(direction, rule));

  const spec = Lazy.any({ produce: () => rules.renderSpec(config) });
  addMainResource(calico, context, { ...policyManifest(config), spec });
  if (config.stagedAction !== CalicoStagedAction.DELETE && !types && !props.ingress && !props.egress) {
    context.check(() => (Object.keys(rules.byDirection).length > 0 ? [] : [NO_RULES]));
  }
  return { name: config.name, rules };
}

/** The policy without its rules. */
function resolveConfig(context: ConstructContext, props: ParsedProps): PolicyConfig {
  if (!props.selector && !props.namespaceSelector && !props.serviceAccountSelector) {
    const fix = `give a workload, choose the endpoints, like "app == 'db'", or write "all()"`;
    context.propPath.at('selector').error(`is required; ${fix}`);
  }
  const stagedAction = resolveStagedAction(props, context.propPath);
  checkTier(context, props);
  const tierConfig = props.tier?._config ?? DEFAULT_TIER;
  const name = nameOf(context.construct, props.name, policyName);
  return {
    ...props,
    name: policyObjectName(props.calico, name, tierConfig.name, context.propPath),
    tier: tierConfig,
    selector: props.selector ?? Selector.ALL,
    rules: {},
    stagedAction,
  };
}

function resolveStagedAction(props: ParsedProps, propPath: PropPath): CalicoStagedAction | undefined {
  const { staged, stagedAction } = props;
  if (staged === false && stagedAction) {
    const problem = 'is for a staged policy, and staged is false; remove one of them';
    propPath.at('stagedAction').invalid(stagedAction, problem);
  }
  if (staged || stagedAction) {
    const prop = staged ? 'staged' : 'stagedAction';
    requireKind(props.calico.version, 'StagedNetworkPolicy', propPath.at(prop), props[prop]);
  }
  return stagedAction ?? (staged ? CalicoStagedAction.SET : undefined);
}

/** A tier that the app creates must belong to the policy's Calico, and stay in the tree. */
function checkTier(context: ConstructContext, props: ParsedProps): void {
  if (!props.tier) return;
  if (!(props.tier instanceof CalicoTier)) {
    checkTierReference(props.calico, props.tier.name, context.propPath);
    props.calico.addOns.tierReferences.add(context.construct, { context, name: props.tier.name });
    return;
  }
  const propPath = context.propPath.at('tier');
  if (props.tier._calico.addOns !== props.calico.addOns) {
    const problem = 'belongs to another Calico; make a tier for this one, or use CalicoTier.fromName';
    propPath.invalid(props.tier.name, problem);
  }
  context.requires(propPath, props.tier);
}
