/** What becomes of a packet whose endpoint a tier's policies select, when none of their rules decides. */
export enum CalicoTierAction {
  /** It is dropped. */
  DENY = 'Deny',
  /** It goes on to the next tier. */
  PASS = 'Pass',
}

/** What is known of a tier. */
export interface TierConfig {
  readonly name: string;
  readonly order?: number;
  readonly defaultAction?: CalicoTierAction;
}

export const DEFAULT_TIER: TierConfig = { name: 'default', order: 1_000_000, defaultAction: CalicoTierAction.DENY };

export const BUILT_IN_TIERS: readonly TierConfig[] = [
  { name: 'kube-admin', order: 1000, defaultAction: CalicoTierAction.PASS },
  DEFAULT_TIER,
  { name: 'kube-baseline', order: 10_000_000, defaultAction: CalicoTierAction.PASS },
];
