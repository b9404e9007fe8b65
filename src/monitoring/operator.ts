import type * as operator from '../../imports/monitoring.coreos.com';
import { Manifest } from '../kube/manifest';

// Prometheus operator's objects. Only the generated types are imported, so that no app pays for loading their code.

/** A generated type as the YAML has it: with plain strings in place of enums and of the class of `expr`. */
type Written<T> = T extends string
  ? `${T}`
  : T extends operator.PrometheusRuleSpecGroupsRulesExpr
    ? string
    : { readonly [Key in keyof T]: Written<T[Key]> };

export type PodMonitorSpec = Written<operator.PodMonitorSpec>;
export type Relabeling = Written<operator.PodMonitorSpecPodMetricsEndpointsRelabelings>;
export type Rule = Written<operator.PrometheusRuleSpecGroupsRules>;

const API_VERSION = 'monitoring.coreos.com/v1';

export function podMonitor(metadata: Manifest['metadata'], spec: PodMonitorSpec): Manifest {
  return { apiVersion: API_VERSION, kind: 'PodMonitor', metadata, spec };
}

export function prometheusRule(metadata: Manifest['metadata'], spec: Written<operator.PrometheusRuleSpec>): Manifest {
  return { apiVersion: API_VERSION, kind: 'PrometheusRule', metadata, spec };
}
