import { Chart } from 'cdk8s';
import { CalicoPolicyType, CalicoStagedAction } from './policy-props';
import { Direction, DIRECTIONS, renderRule, Rule } from './rule-model';
import { TierConfig } from './tier-config';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Manifest } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { dnsLabel } from '../../values/names';
import { distinct, memberOf, nonEmptyListOf, optional } from '../../values/parse';
import { Selector } from '../../values/selector';

/** A policy of any of the four kinds, settled. */
export interface PolicyConfig {
  readonly name: string;
  /** Undefined for a global policy. */
  readonly namespace?: string;
  readonly tier: TierConfig;
  readonly order?: number;
  readonly selector: Selector;
  readonly namespaceSelector?: Selector;
  readonly serviceAccountSelector?: Selector;
  /** Split rules, for exactly the directions that it governs. */
  readonly rules: Readonly<Partial<Record<Direction, readonly Rule[]>>>;
  readonly applyOnForward?: boolean;
  readonly preDnat?: boolean;
  readonly doNotTrack?: boolean;
  /** Undefined for a policy that is enforced. */
  readonly stagedAction?: CalicoStagedAction;
  readonly assumeNeededOnEveryNode?: boolean;
}

export const TYPE_OF: Readonly<Record<Direction, CalicoPolicyType>> = {
  ingress: CalicoPolicyType.INGRESS,
  egress: CalicoPolicyType.EGRESS,
};

/** A `types` prop. */
export const policyTypes = optional(
  distinct(nonEmptyListOf(memberOf(CalicoPolicyType, 'CalicoPolicyType'), 'give a direction, or leave it out')),
);

/** The namespace of an object that belongs to one. Calico's own would be a guess. */
export function namespaceOf(context: ConstructContext, given?: string): string {
  const name =
    given ??
    Chart.of(context.construct).namespace ??
    context.propPath.at('namespace').error('is required, as the chart has none; give it here or on the chart');
  return dnsLabel(name, context.propPath.at("namespace (by default the chart's)"));
}

export function policyManifest(config: PolicyConfig): Manifest {
  const { name, namespace, stagedAction, rules } = config;
  const [enforced, staged] = namespace
    ? [crd.NetworkPolicy, crd.StagedNetworkPolicy]
    : [crd.GlobalNetworkPolicy, crd.StagedGlobalNetworkPolicy];
  const head = { ...(stagedAction ? staged : enforced).GVK, metadata: { name, namespace } };
  if (stagedAction === CalicoStagedAction.DELETE) return { ...head, spec: { tier: config.tier.name, stagedAction } };

  // The global kind's spec has every field of the other three.
  const spec = crd.toJson_GlobalNetworkPolicySpec({
    tier: config.tier.name,
    order: config.order,
    // Always written: beside a negated namespaceSelector, a missing one would also select every host.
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
  const render = (list?: readonly Rule[]): object[] | undefined =>
    list?.length ? list.map((rule) => renderRule(rule, namespace)) : undefined;
  // Felix reads missing types as both directions.
  const types = DIRECTIONS.filter((direction) => rules[direction]).map((direction) => TYPE_OF[direction]);
  return {
    ...head,
    spec: { ...spec, stagedAction, types, ingress: render(rules.ingress), egress: render(rules.egress) },
  };
}
