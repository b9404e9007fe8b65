import { addTo } from './label-index';
import { Endpoint } from '../cluster';
import { CONTROLLER_LABELS } from '../controller-labels';
import { hasUnknownLabels, isInherited, matches, Requirement, requirementsOf } from '../labels';
import { Direction, Policy, Stage, Tier } from '../policy';

export interface AppliedPolicy {
  readonly policy: Policy;
  /** False if an unknown label decides whether the policy applies. */
  readonly isCertain: boolean;
}

export interface ChainTier {
  readonly tier: Tier;
  readonly policies: readonly AppliedPolicy[];
}

/** The policies that one endpoint has for one direction, in order. A tier without any is left out. */
export type Chain = readonly ChainTier[];

interface EndpointChains {
  readonly applied: readonly AppliedPolicy[];
  readonly chains: Record<Direction, Partial<Record<Stage, Chain>>>;
}

/** Finds the policies of an endpoint without testing every policy on it. */
export class Chains {
  /** Each policy's position, filed under the rarest label that its selector requires. */
  private readonly byLabel = new Map<string, number[]>();
  private readonly unfiled: number[] = [];
  private readonly byEndpoint = new Map<Endpoint, EndpointChains>();

  constructor(
    private readonly tiers: readonly Tier[],
    private readonly policies: readonly Policy[],
  ) {
    const alwaysKnown = ({ label }: Requirement): boolean => !isInherited(label) && !CONTROLLER_LABELS.has(label);
    const choices = policies.map(({ selector }) => requirementsOf(selector).filter(alwaysKnown).map(keysOf));
    const counts = new Map<string, number>();
    for (const key of choices.flat(2)) counts.set(key, (counts.get(key) ?? 0) + 1);

    const popularity = (keys: readonly string[]): number => keys.reduce((sum, key) => sum + counts.get(key)!, 0);
    choices.forEach((alternatives, position) => {
      const [rarest] = alternatives.sort((a, b) => popularity(a) - popularity(b));
      if (rarest) rarest.forEach((key) => addTo(this.byLabel, key, position));
      else this.unfiled.push(position);
    });
  }

  public of(endpoint: Endpoint, direction: Direction, stage: Stage = 'normal'): Chain {
    const { applied, chains } = this.entryOf(endpoint);
    return (chains[direction][stage] ??= this.build(applied, direction, stage));
  }

  /** Of every direction and stage. */
  public policiesOf(endpoint: Endpoint): readonly AppliedPolicy[] {
    return this.entryOf(endpoint).applied;
  }

  private entryOf(endpoint: Endpoint): EndpointChains {
    let entry = this.byEndpoint.get(endpoint);
    if (!entry) {
      entry = { applied: this.search(endpoint), chains: { ingress: {}, egress: {} } };
      this.byEndpoint.set(endpoint, entry);
    }
    return entry;
  }

  private search(endpoint: Endpoint): AppliedPolicy[] {
    // Any label of a node may be unknown, but of a pod only those under which no policy is filed.
    const canUseIndex = endpoint.namespaceLabels !== undefined || !hasUnknownLabels(endpoint.labels);
    const filed = [...endpoint.labels.values].flatMap(([key, value]) => this.byLabel.get(`${key}=${value}`) ?? []);
    const positions = canUseIndex
      ? [...new Set([...this.unfiled, ...filed])].sort((a, b) => a - b)
      : this.policies.keys();
    const applied: AppliedPolicy[] = [];
    for (const position of positions) {
      const policy = this.policies[position];
      const isSelected = matches(policy.selector, endpoint);
      if (isSelected !== false) applied.push({ policy, isCertain: isSelected === true });
    }
    return applied;
  }

  private build(applied: readonly AppliedPolicy[], direction: Direction, stage: Stage): Chain {
    const isInStage = (policy: Policy): boolean =>
      policy.stage === stage || (stage === 'normal' && policy.stage === 'forward');
    const relevant = applied.filter(({ policy }) => policy.rules[direction] && isInStage(policy));
    return this.tiers
      .map((tier) => ({ tier, policies: relevant.filter(({ policy }) => policy.tier === tier.name) }))
      .filter(({ policies }) => policies.length > 0);
  }
}

function keysOf({ label, values }: Requirement): string[] {
  return values.map((value) => `${label}=${value}`);
}
