import { Construct } from 'constructs';
import { namespaceOf, PolicyConfig, policyManifest, policyTypes, TYPE_OF } from './policy-config';
import { CalicoGlobalNetworkPolicyProps, CalicoNetworkPolicyProps, CalicoStagedAction } from './policy-props';
import { warnOfRisks } from './risks';
import { calicoRules, settleRules } from './rule';
import { DIRECTIONS } from './rule-model';
import { DEFAULT_TIER, tier } from './tier';
import { Component, nameOf, propsOf } from '../../kube/component';
import { LedgerPage } from '../../network/page';
import { dnsLabel, dnsSubdomain } from '../../values/names';
import { bool, finiteNumber, memberOf, optional, Parsed, refine, struct } from '../../values/parse';
import { namespaceSelector, Selector, selector } from '../../values/selector';
import { Where } from '../../values/where';
import { calicoContext } from '../calico-base';

export const policyName = refine(dnsSubdomain, (name, where) =>
  (name.split('.').length > 2 ? where.fail(name, 'has more than one dot, which Calico refuses; use "-"') : name));

const SHARED_FIELDS = {
  calico: calicoContext,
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

type Props = Parsed<typeof SHARED_FIELDS> & Pick<PolicyConfig, 'namespace' | 'namespaceSelector' | 'applyOnForward' | 'preDnat' | 'doNotTrack'>;

/** Rules for the pods of one namespace. */
export class CalicoNetworkPolicy extends Component {
  /** The object's name. */
  public readonly name: string;
  /** The object's namespace. */
  public readonly namespace: string;

  constructor(scope: Construct, id: string, props: CalicoNetworkPolicyProps) {
    super(scope, id);
    const parsed = parseNamespaced(props, propsOf(this));
    const page = parsed.calico.page(this);
    this.namespace = namespaceOf(page, parsed.namespace);
    this.name = addPolicy(page, { ...parsed, namespace: this.namespace }).name;
  }
}

/** Rules for pods of any namespace, and for host endpoints. */
export class CalicoGlobalNetworkPolicy extends Component {
  /** The object's name. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoGlobalNetworkPolicyProps) {
    super(scope, id);
    const parsed = parseGlobal(props, propsOf(this));
    const page = parsed.calico.page(this);
    checkHostFields(parsed, page.where);
    this.name = addPolicy(page, { ...parsed, applyOnForward: parsed.applyOnForward || parsed.preDnat || parsed.doNotTrack }).name;
  }
}

function checkHostFields(props: Props, where: Where): void {
  const { applyOnForward, preDnat, doNotTrack } = props;
  if (preDnat && doNotTrack) where.at('preDnat').fail(true, 'cannot go with doNotTrack; keep one of them');
  if (preDnat && (props.egress || props.types?.includes(TYPE_OF.egress))) where.at('preDnat').fail(true, 'applies to ingress only; move the egress part to another policy');
  if (applyOnForward === false && (preDnat || doNotTrack)) where.at('applyOnForward').fail(false, `cannot go with ${preDnat ? 'preDnat' : 'doNotTrack'}; leave it out`);
  const forHosts = (['preDnat', 'doNotTrack'] as const).find((field) => props[field]);
  if (forHosts && (props.namespaceSelector || props.serviceAccountSelector)) {
    where.at(forHosts).fail(true, 'works on host endpoints only, and this policy selects pods; remove it, or select hosts by their labels');
  }
}

function addPolicy(page: LedgerPage, props: Props): PolicyConfig {
  const { where } = page;
  const { calico, staged, stagedAction } = props;
  if (!props.selector && !props.namespaceSelector && !props.serviceAccountSelector) {
    where.at('selector').refuse('is required; choose the endpoints, like "app == \'db\'", or write "all()"');
  }
  if (staged === false && stagedAction) where.at('stagedAction').fail(stagedAction, 'is for a staged policy, and staged is false; remove one of them');
  if (props.tier?.ledger && props.tier.ledger !== calico.ledger) {
    where.at('tier').fail(props.tier.name, 'belongs to another Calico; make a tier for this one, or use CalicoTier.fromName');
  }
  const config: PolicyConfig = {
    ...props,
    name: nameOf(page.owner, props.name, policyName),
    tier: props.tier ?? DEFAULT_TIER,
    selector: props.selector ?? Selector.ALL,
    rules: resolveRules(page, props),
    stagedAction: stagedAction ?? (staged ? CalicoStagedAction.SET : undefined),
  };
  calico.addResource(page, policyManifest(config));
  if (!config.stagedAction) warnOfRisks(calico, page, config);
  return config;
}

function resolveRules(page: LedgerPage, props: Props): PolicyConfig['rules'] {
  const { types, namespace, calico } = props;
  const governed = DIRECTIONS.filter((direction) => (types ? types.includes(TYPE_OF[direction]) : props[direction]));
  const idle = DIRECTIONS.find((direction) => props[direction] && !governed.includes(direction));
  if (idle) page.where.at('types').fail(types, `lacks ${TYPE_OF[idle]}, so the ${idle} rules would be ignored; add it, or leave types out`);
  if (governed.length === 0 && props.stagedAction !== CalicoStagedAction.DELETE) {
    page.where.refuse('hold no rules; give ingress or egress, or the types in which to deny what no other policy allows');
  }
  const families = calico.site.facts?.families;
  return Object.fromEntries(governed.map((direction) => [direction, settleRules(page, props[direction] ?? [], { direction, namespace, families })]));
}
