import { Origin } from './policy';

/** Every finding, by its id. An id never changes. */
export const FINDINGS = {
  'policy-invalid': 'Calico or the API server rejects the policy, or skips a part of it.',
  'policy-not-enforced': 'Nothing in this cluster enforces this kind of policy.',
  'rule-unsupported': 'Calico cannot convert the rule, and enforces something else in its place.',
  'input-not-read': 'An object may hold policy that cannot be read here, so the answers it could change are "depends".',
  'selector-matches-nothing': 'A selector matches nothing in the input. The message names the near miss.',
  'selector-for-host-network': "A selector is for pods on the host's network, which no selector matches.",
  'rule-shadowed': 'Earlier rules or tiers decide all of its traffic, and differently.',
  'rule-redundant': 'Other rules decide all of its traffic the same way.',
  'allow-at-one-end': 'One end allows a connection that the other end denies.',
  'rule-names-service-port': "A rule has a Service's port, but policy sees the pod's.",
  'rule-names-cluster-ip': "A rule has a Service's cluster IP, but policy sees the pod's address.",
  'rule-misses-tunnel-address': 'A rule admits the nodes by CIDR, but other nodes arrive from their tunnel addresses.',
  'deny-misses-local-pods': "A node's ingress rule denies pods, but the node's own pods bypass it.",
  'failsafe-overrides-deny': 'A failsafe port accepts what a rule of a node denies.',
  'do-not-track-ineffective': 'A doNotTrack policy is ignored, or breaks the traffic that it allows.',
  'tier-denies-the-rest': 'A policy only denies or logs some traffic, and the end of its tier drops all the rest.',
  'dns-cut': "Pods cannot reach the cluster's DNS.",
  'system-pods-cut': "A policy cuts the DNS pods or Calico's controllers off from their clients or the API server.",
  'nodes-cut': 'A global policy for pods also selects the nodes, and cuts off the kubelet or image pulls.',
  'workload-unprotected': 'No policy limits who reaches a workload.',
} as const;

export type FindingId = keyof typeof FINDINGS;

export interface Finding {
  readonly id: FindingId;
  /** The object to change. */
  readonly origin: Origin;
  /** What is wrong, and after a semicolon the fix. */
  readonly message: string;
  /** Whether the cluster would protect less than it seems to, or lock people out of the nodes. */
  readonly isHazard: boolean;
}

export function finding(id: FindingId, origin: Origin, message: string, isHazard: boolean = false): Finding {
  return { id, origin, message, isHazard };
}
