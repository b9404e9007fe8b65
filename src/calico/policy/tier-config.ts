import { POLICY_ORDERINGS } from '../../model/policy-order';

/** What happens to a packet if policies of the tier select its endpoint, but none of their rules decides on it. */
export enum CalicoTierAction {
  /** The packet is dropped. */
  DENY = 'Deny',
  /** The packet goes on to the next tier. */
  PASS = 'Pass',
}

/** A tier. Only the name is known of a tier that another app creates. */
export interface TierConfig {
  readonly name: string;
  readonly order?: number;
  readonly defaultAction?: CalicoTierAction;
}

export const DEFAULT_TIER: TierConfig = { name: 'default', order: 1_000_000, defaultAction: CalicoTierAction.DENY };

/** The built-in tiers of every Calico line. */
export const BUILT_IN_TIERS: readonly TierConfig[] = POLICY_ORDERINGS.flatMap(
  ({ tiers }) => Object.values(tiers) as TierConfig[],
);
