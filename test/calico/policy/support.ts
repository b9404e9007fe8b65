import {
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkPolicyProps,
  CalicoNetworkPolicy,
  CalicoNetworkPolicyProps,
  CalicoRule,
  ClusterNetworkProps,
} from '../../../src';
import { existingCalico } from '../support';

/** A Calico installed elsewhere, with a network only if its props are given, and short ways to add policies. */
export function policyApp(networkProps?: Partial<ClusterNetworkProps>) {
  const app = existingCalico({}, networkProps);
  const { chart, calico } = app;
  return {
    ...app,
    local: (props: Partial<CalicoNetworkPolicyProps>, id = 'db') =>
      new CalicoNetworkPolicy(chart, id, { calico, namespace: 'shop', selector: "app == 'db'", ...props }),
    global: (props: Partial<CalicoGlobalNetworkPolicyProps>, id = 'wide') =>
      new CalicoGlobalNetworkPolicy(chart, id, { calico, selector: 'all()', ...props }),
    warningIds: () => calico.warnings.map(({ id }) => id),
  };
}

/** A rule as the YAML of a namespaced policy has it. */
export function written(rule: CalicoRule, direction: 'ingress' | 'egress' = 'ingress'): any[] {
  return policyApp()
    .local({ [direction]: [rule] })
    .apiObjects[0].toJson().spec[direction];
}
