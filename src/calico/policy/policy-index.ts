import { RaisedWarning } from '../../network/warning-log';
import { Spec } from '../spec';

/** A place in the order in which Calico runs policies. */
export interface Rank {
  readonly tier: number;
  readonly order: number;
}

/** Some traffic that the cluster needs, and where a policy allows it. */
export interface Allowance {
  /** Stands for the traffic. It is only ever compared. */
  readonly key: string;
  readonly rank: Rank;
}

/** What one policy means for the traffic that the cluster needs. */
export interface PolicyEffects {
  readonly allowances: readonly Allowance[];
  /** Each gives a warning, unless another policy keeps the traffic flowing. */
  readonly risks: readonly ((index: PolicyIndex) => RaisedWarning | undefined)[];
}

/** What the policies of one Calico need to know of each other, so that no policy looks through the rest. */
export class PolicyIndex {
  /** Whether the app has host endpoints, declared or automatic. */
  public readonly hasHostEndpoints: boolean;
  /** The label keys of the declared host endpoints. */
  public readonly hostLabels: ReadonlySet<string>;
  private readonly firstAllowed = new Map<string, Rank>();

  /** @param felix the spec of the `default` FelixConfiguration */
  constructor(
    policies: readonly PolicyEffects[],
    hostEndpoints: readonly (readonly string[])[],
    public readonly felix: Spec,
  ) {
    this.hasHostEndpoints = hostEndpoints.length > 0;
    this.hostLabels = new Set(hostEndpoints.flat());
    for (const { key, rank } of policies.flatMap(({ allowances }) => allowances)) {
      if (!this.isAllowedBefore(key, rank)) this.firstAllowed.set(key, rank);
    }
  }

  public isAllowedBefore(key: string, rank: Rank): boolean {
    const first = this.firstAllowed.get(key);
    return first !== undefined && (first.tier < rank.tier || (first.tier === rank.tier && first.order < rank.order));
  }
}
