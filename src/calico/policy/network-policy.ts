import { Construct } from 'constructs';
import { namespaceOf, PolicyConfig, policyManifest, policyTypes, TYPE_OF } from './policy-config';
import { CalicoGlobalNetworkPolicyProps, CalicoNetworkPolicyProps, CalicoStagedAction } from './policy-props';
import { effectsOf } from './risks';
import { calicoRules, resolveRules } from './rule';
import { DIRECTIONS } from './rule-model';
import { CalicoTier, tier } from './tier';
import { DEFAULT_TIER } from './tier-config';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { ConstructContext } from '../../network/construct-context';
import { dnsLabel, dnsSubdomain } from '../../values/names';
import { bool, finiteNumber, memberOf, optional, Parsed, refine, struct } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { namespaceSelector, Selector, selector } from '../../values/selector';
import { calicoCapabilities } from '../calico-base';
import { addMainResource, addOnContext } from '../resources';

export const policyName = refine(dnsSubdomain, (name, propPath) =>
  name.split('.').length > 2 ? propPath.invalid(name, 'has more than one dot, which Calico refuses; use "-"') : name,
);

const SHARED_FIELDS = {
  calico: calicoCapabilities,
  name: optional(policyName),
  selector: optional(selector),
  serviceAccountSelector: optional(selector),
  ingress: calicoRules,
  egress: calicoRules,
  types: policyTypes,
  tier: optional(tier),
  order: optional(finiteNumber),
  staged: optional(bool),
  stagedAction: optional(memberOf(CalicoStagedAction, 'CalicoStagedAction')),
  assumeNeededOnEveryNode: optional(bool),
};

const parseNamespaced = struct<CalicoNetworkPolicyProps>()({ ...SHARED_FIELDS, namespace: optional(dnsLabel) });

const parseGlobal = struct<CalicoGlobalNetworkPolicyProps>()({
  ...SHARED_FIELDS,
  namespaceSelector: optional(namespaceSelector),
  applyOnForward: optional(bool),
  preDnat: optional(bool),
  doNotTrack: optional(bool),
});

type Props = Parsed<typeof SHARED_FIELDS> &
  Pick<PolicyConfig, 'namespace' | 'namespaceSelector' | 'applyOnForward' | 'preDnat' | 'doNotTrack'>;

/** Rules for the pods of one namespace. */
export class CalicoNetworkPolicy extends Component {
  /** The object's name. */
  public readonly name: string;
  /** The object's namespace. */
  public readonly namespace: string;

  constructor(scope: Construct, id: string, props: CalicoNetworkPolicyProps) {
    super(scope, id);
    const parsed = parseNamespaced(props, propPathOf(this));
    const context = addOnContext(parsed.calico, this);
    this.namespace = namespaceOf(context, parsed.namespace);
    this.name = addPolicy(context, { ...parsed, namespace: this.namespace }).name;
  }
}

/** Rules for pods of any namespace, and for host endpoints. */
export class CalicoGlobalNetworkPolicy extends Component {
  /** The object's name. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoGlobalNetworkPolicyProps) {
    super(scope, id);
    const parsed = parseGlobal(props, propPathOf(this));
    const context = addOnContext(parsed.calico, this);
    checkHostFields(parsed, context.propPath);
    this.name = addPolicy(context, {
      ...parsed,
      applyOnForward: parsed.applyOnForward || parsed.preDnat || parsed.doNotTrack,
    }).name;
  }
}

function checkHostFields(props: Props, propPath: PropPath): void {
  const { applyOnForward, preDnat, doNotTrack } = props;
  if (preDnat && doNotTrack) propPath.at('preDnat').invalid(true, 'cannot go with doNotTrack; keep one of them');
  if (preDnat && (props.egress || props.types?.includes(TYPE_OF.egress))) {
    propPath.at('preDnat').invalid(true, 'applies to ingress only; move the egress part to another policy');
  }
  if (applyOnForward === false && (preDnat || doNotTrack)) {
    propPath.at('applyOnForward').invalid(false, `cannot go with ${preDnat ? 'preDnat' : 'doNotTrack'}; leave it out`);
  }
  const forHosts = (['preDnat', 'doNotTrack'] as const).find((field) => props[field]);
  if (forHosts && (props.namespaceSelector || props.serviceAccountSelector)) {
    propPath
      .at(forHosts)
      .invalid(
        true,
        'works on host endpoints only, and this policy selects pods; remove it, or select hosts by their labels',
      );
  }
}

function addPolicy(context: ConstructContext, props: Props): PolicyConfig {
  const { propPath } = context;
  const { calico, staged, stagedAction } = props;
  if (!props.selector && !props.namespaceSelector && !props.serviceAccountSelector) {
    propPath.at('selector').error('is required; choose the endpoints, like "app == \'db\'", or write "all()"');
  }
  if (staged === false && stagedAction) {
    propPath
      .at('stagedAction')
      .invalid(stagedAction, 'is for a staged policy, and staged is false; remove one of them');
  }
  if (props.tier instanceof CalicoTier) {
    if (props.tier._calico.addOns !== calico.addOns) {
      propPath
        .at('tier')
        .invalid(props.tier.name, 'belongs to another Calico; make a tier for this one, or use CalicoTier.fromName');
    }
    context.requires(propPath.at('tier'), props.tier);
  }
  const config: PolicyConfig = {
    ...props,
    name: nameOf(context.construct, props.name, policyName),
    tier: props.tier?._config ?? DEFAULT_TIER,
    selector: props.selector ?? Selector.ALL,
    rules: rulesByDirection(context, props),
    stagedAction: stagedAction ?? (staged ? CalicoStagedAction.SET : undefined),
  };
  addMainResource(calico, context, policyManifest(config));
  if (!config.stagedAction) calico.addOns.policies.add(context.construct, effectsOf(calico, context, config));
  return config;
}

function rulesByDirection(context: ConstructContext, props: Props): PolicyConfig['rules'] {
  const { types, namespace, calico } = props;
  const governed = DIRECTIONS.filter((direction) => (types ? types.includes(TYPE_OF[direction]) : props[direction]));
  const idle = DIRECTIONS.find((direction) => props[direction] && !governed.includes(direction));
  if (idle) {
    context.propPath
      .at('types')
      .invalid(types, `lacks ${TYPE_OF[idle]}, so the ${idle} rules would be ignored; add it, or leave types out`);
  }
  if (governed.length === 0 && props.stagedAction !== CalicoStagedAction.DELETE) {
    context.propPath.error(
      'hold no rules; give ingress or egress, or the types in which to deny what no other policy allows',
    );
  }
  const families = calico.facts?.families;
  return Object.fromEntries(
    governed.map((direction) => [
      direction,
      resolveRules(context, props[direction] ?? [], { direction, namespace, families }),
    ]),
  );
}
