import { RaisedWarning } from '../../network/warning-log';
import { Spec } from '../spec';

/** A position in Calico's evaluation order: first by the tier's order, then by the policy's. */
export interface Rank {
  readonly tier: number;
  readonly order: number;
}

/** Records that a policy allows some traffic that the cluster needs. */
export interface Allowance {
  /** Identifies the traffic. Keys are only compared, never parsed. */
  readonly key: string;
  readonly rank: Rank;
}

/** Returns a warning about a policy, unless the other policies and settings make it harmless. */
export type Risk = (index: PolicyIndex) => RaisedWarning | undefined;

/** What one policy means for the traffic that the cluster needs. */
export interface PolicyEffects {
  readonly allowances: readonly Allowance[];
  readonly risks: readonly Risk[];
}

/** What the policies of one Calico need to know about each other, indexed so that no policy scans all the others. */
export class PolicyIndex {
  /** Whether the app has host endpoints, declared or automatic. */
  public readonly hasHostEndpoints: boolean;
  /** The label keys of the declared host endpoints. */
  public readonly hostLabels: ReadonlySet<string>;
  private readonly earliestAllowance = new Map<string, Rank>();

  /**
   * @param hostEndpoints the label keys of each host endpoint
   * @param felix the spec of the `default` FelixConfiguration
   */
  constructor(
    policies: readonly PolicyEffects[],
    hostEndpoints: readonly (readonly string[])[],
    public readonly felix: Spec,
  ) {
    this.hasHostEndpoints = hostEndpoints.length > 0;
    this.hostLabels = new Set(hostEndpoints.flat());
    for (const { key, rank } of policies.flatMap(({ allowances }) => allowances)) {
      if (!this.isAllowedBefore(key, rank)) this.earliestAllowance.set(key, rank);
    }
  }

  /** Whether some policy allows the traffic before Calico's evaluation reaches `rank`. */
  public isAllowedBefore(key: string, rank: Rank): boolean {
    const earliest = this.earliestAllowance.get(key);
    if (!earliest) return false;
    return earliest.tier === rank.tier ? earliest.order < rank.order : earliest.tier < rank.tier;
  }
}
