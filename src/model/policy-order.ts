// How each Calico line orders and names policies.

/** A tier's place among the others, and what becomes of traffic that none of its policies decides. */
export interface TierOrder {
  readonly name: string;
  /** Infinity for a tier without an order. */
  readonly order: number;
  readonly defaultAction: 'Deny' | 'Pass';
}

export interface PolicyOrdering {
  /** Such as `3.32`. */
  readonly line: string;
  /** The tiers that Calico creates, by the policies that it puts in them. */
  readonly tiers: { readonly default: TierOrder; readonly admin: TierOrder; readonly baseline?: TierOrder };
  /** Those of Kubernetes' cluster-wide policies that this line enforces. */
  readonly adminKinds: readonly string[];
  /** Whether Felix takes a policy's tier from the part of its name before the dot, and not from `spec.tier`. */
  readonly hasTierInName: boolean;
  readonly namedPortNeedsProtocol: boolean;
}

export const DEFAULT_TIER: TierOrder = { name: 'default', order: 1_000_000, defaultAction: 'Deny' };

const adminTier = (name: string): TierOrder => ({ name, order: 1_000, defaultAction: 'Pass' });
const baselineTier = (name: string): TierOrder => ({ name, order: 10_000_000, defaultAction: 'Pass' });

const LINE_3_29: PolicyOrdering = {
  line: '3.29',
  tiers: { default: DEFAULT_TIER, admin: adminTier('adminnetworkpolicy') },
  adminKinds: ['AdminNetworkPolicy'],
  hasTierInName: true,
  namedPortNeedsProtocol: true,
};

const LINE_3_30: PolicyOrdering = {
  ...LINE_3_29,
  line: '3.30',
  tiers: { ...LINE_3_29.tiers, baseline: baselineTier('baselineadminnetworkpolicy') },
  adminKinds: ['AdminNetworkPolicy', 'BaselineAdminNetworkPolicy'],
};

const LINE_3_32: PolicyOrdering = {
  line: '3.32',
  tiers: { default: DEFAULT_TIER, admin: adminTier('kube-admin'), baseline: baselineTier('kube-baseline') },
  adminKinds: ['ClusterNetworkPolicy'],
  hasTierInName: false,
  namedPortNeedsProtocol: false,
};

/** Oldest first. */
export const POLICY_ORDERINGS: readonly PolicyOrdering[] = [
  LINE_3_29,
  LINE_3_30,
  { ...LINE_3_30, line: '3.31' },
  LINE_3_32,
];

/** The row for a version such as `3.30`, `3.30.7` or `v3.30.7`, if its line is known. */
export function policyOrderingOf(version: string): PolicyOrdering | undefined {
  const line = /^v?(\d+\.\d+)(?:$|[.-])/.exec(version)?.[1];
  return POLICY_ORDERINGS.find((ordering) => ordering.line === line);
}

/** A policy as its manifest names it. */
export interface PolicyName {
  readonly apiGroup: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** Up to 3.31, Calico's copy of a Kubernetes policy has this before its name. */
export const COPY_PREFIXES: Readonly<Record<string, string>> = {
  NetworkPolicy: 'knp.default.',
  AdminNetworkPolicy: 'kanp.adminnetworkpolicy.',
  BaselineAdminNetworkPolicy: 'kbanp.baselineadminnetworkpolicy.',
};

/** The tier in which Felix puts one of Calico's own policies. */
export function tierOfPolicy(ordering: PolicyOrdering, name: string, specTier: string | undefined): string {
  if (!ordering.hasTierInName) return specTier || DEFAULT_TIER.name;
  return name.includes('.') ? name.split('.')[0] : DEFAULT_TIER.name;
}

/** Felix sorts the policies of one tier and order by this string, byte by byte. */
export function tieBreakerOf(ordering: PolicyOrdering, { apiGroup, kind, namespace, name }: PolicyName): string {
  const isKubernetes = apiGroup.endsWith('k8s.io');
  if (!ordering.hasTierInName) return `${name}/${namespace ?? ''}/${isKubernetes ? 'Kubernetes' : ''}${kind}`;

  const scope = namespace === undefined ? '' : `${namespace}/`;
  if (isKubernetes) return `${scope}${COPY_PREFIXES[kind]}${name}`;
  const gainsPrefix = apiGroup === 'projectcalico.org' && !name.includes('.');
  return `${scope}${gainsPrefix ? 'default.' : ''}${name}`;
}
