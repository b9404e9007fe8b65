// Annotations that the library writes and the command reads. They are a stored format: see docs/plan-and-apply.md.

/** Holds `StatedFacts` as JSON, on one object of each cluster. */
export const FACTS_ANNOTATION = 'cdk8s-netfabric/facts';

/** With the value `true`, lets a protected CRD or pool be deleted. */
export const ALLOW_DELETE_ANNOTATION = 'cdk8s-netfabric/allow-delete';

/** What an app states about its cluster, and what `plan` compares with that cluster. */
export interface StatedFacts {
  /** Such as `1.34`. */
  readonly kubernetesVersion?: string;
  /** A line, such as `3.32`. */
  readonly calicoVersion?: string;
  readonly podCidrs?: readonly string[];
  readonly serviceCidrs?: readonly string[];
  readonly nodeCidrs?: readonly string[];
}
