import { Chart, GroupVersionKind } from 'cdk8s';
import { CalicoPolicyType, CalicoStagedAction } from './policy-props';
import { Direction, DIRECTIONS, renderRule, Rule } from './rule-model';
import { TierConfig } from './tier-config';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Manifest } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { dnsLabel } from '../../values/names';
import { distinct, memberOf, nonEmptyListOf, optional } from '../../values/parse';
import { Selector } from '../../values/selector';

/** A policy with its defaults resolved. It may be namespaced or global, and enforced or staged. */
export interface PolicyConfig {
  readonly name: string;
  /** Undefined for a global policy. */
  readonly namespace?: string;
  readonly tier: TierConfig;
  readonly order?: number;
  readonly selector: Selector;
  readonly namespaceSelector?: Selector;
  readonly serviceAccountSelector?: Selector;
  /** The rules after `splitRule`. A direction has an entry exactly if the policy applies to that direction. */
  readonly rules: Readonly<Partial<Record<Direction, readonly Rule[]>>>;
  readonly applyOnForward?: boolean;
  readonly preDnat?: boolean;
  readonly doNotTrack?: boolean;
  /** Undefined for a policy that is enforced. */
  readonly stagedAction?: CalicoStagedAction;
  readonly assumeNeededOnEveryNode?: boolean;
}

export const POLICY_TYPES: Readonly<Record<Direction, CalicoPolicyType>> = {
  ingress: CalicoPolicyType.INGRESS,
  egress: CalicoPolicyType.EGRESS,
};

/** Parses a `types` prop. */
export const policyTypes = optional(
  distinct(nonEmptyListOf(memberOf(CalicoPolicyType, 'CalicoPolicyType'), 'give a direction, or leave it out')),
);

/** The namespace of a namespaced object: the given one, or else the chart's. Calico's namespace would be a guess. */
export function namespaceOf(context: ConstructContext, given?: string): string {
  const namespace =
    given ??
    Chart.of(context.construct).namespace ??
    context.propPath.at('namespace').error('is required, as the chart has none; give it here or on the chart');
  return dnsLabel(namespace, context.propPath.at("namespace (by default the chart's)"));
}

export function policyManifest(config: PolicyConfig): Manifest {
  const { name, namespace } = config;
  return { ...policyKind(config), metadata: { name, namespace }, spec: policySpec(config) };
}

function policyKind({ namespace, stagedAction }: PolicyConfig): GroupVersionKind {
  if (namespace) return stagedAction ? crd.StagedNetworkPolicy.GVK : crd.NetworkPolicy.GVK;
  return stagedAction ? crd.StagedGlobalNetworkPolicy.GVK : crd.GlobalNetworkPolicy.GVK;
}

function policySpec(config: PolicyConfig): object {
  const { namespace, stagedAction, rules } = config;
  if (stagedAction === CalicoStagedAction.DELETE) return { tier: config.tier.name, stagedAction };

  // The global kind's spec has every field of the other three.
  const spec = crd.toJson_GlobalNetworkPolicySpec({
    tier: config.tier.name,
    order: config.order,
    // Always written: with a negated namespaceSelector, a policy without a selector would also select every host.
    selector: String(config.selector),
    namespaceSelector: config.namespaceSelector?.toString(),
    serviceAccountSelector: config.serviceAccountSelector?.toString(),
    applyOnForward: config.applyOnForward || undefined,
    preDnat: config.preDnat || undefined,
    doNotTrack: config.doNotTrack || undefined,
    performanceHints: config.assumeNeededOnEveryNode
      ? [crd.GlobalNetworkPolicySpecPerformanceHints.ASSUME_NEEDED_ON_EVERY_NODE]
      : undefined,
  });
  // Felix reads missing types as both directions.
  const types = DIRECTIONS.filter((direction) => rules[direction]).map((direction) => POLICY_TYPES[direction]);
  return {
    ...spec,
    stagedAction,
    types,
    ingress: renderRules(rules.ingress, namespace),
    egress: renderRules(rules.egress, namespace),
  };
}

function renderRules(rules: readonly Rule[] | undefined, namespace: string | undefined): object[] | undefined {
  return rules?.length ? rules.map((rule) => renderRule(rule, namespace)) : undefined;
}
