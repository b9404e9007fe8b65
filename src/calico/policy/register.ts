import { PolicyConfig } from './policy-config';
import { CalicoContext } from '../context';
import { Spec } from '../default-objects';

/** A place in the order in which Calico runs policies. */
export interface Rank {
  readonly tier: number;
  readonly order: number;
}

/** A tier that is only known by name is taken to run before `default`, as nearly all do. */
export function rankOf({ tier, order }: PolicyConfig): Rank {
  return { tier: tier.order ?? 0, order: order ?? Number.MAX_VALUE };
}

export function runsBefore(a: Rank, b: Rank): boolean {
  return a.tier < b.tier || (a.tier === b.tier && a.order < b.order);
}

/** What the policies of one Calico need to know of each other. It is an index, so that no policy looks through the rest. */
export class PolicyRegister {
  /** The `default` FelixConfiguration, for lazy warnings. */
  public readonly felix: () => Spec;
  /** The keys of the labels of declared host endpoints; undefined while the app has none, declared or automatic. */
  public hostLabels?: Set<string>;
  /** The path of the HostFirewall. */
  public firewall?: string;
  private readonly allowed = new Map<string, Rank>();

  constructor(calico: CalicoContext) {
    this.felix = calico.ledger.warnings.shared(() => calico.defaults.spec('FelixConfiguration'));
  }

  public enterHosts(labels: readonly string[]): void {
    const known = this.hostLabels ??= new Set();
    labels.forEach((label) => known.add(label));
  }

  /** Notes that a policy allows the traffic that `key` stands for. */
  public enterAllowed(key: string, rank: Rank): void {
    const earlier = this.allowed.get(key);
    if (!earlier || runsBefore(rank, earlier)) this.allowed.set(key, rank);
  }

  public isAllowedBefore(key: string, rank: Rank): boolean {
    const first = this.allowed.get(key);
    return first !== undefined && runsBefore(first, rank);
  }
}

const REGISTERS = new WeakMap<CalicoContext, PolicyRegister>();

export function registerOf(calico: CalicoContext): PolicyRegister {
  if (!REGISTERS.has(calico)) REGISTERS.set(calico, new PolicyRegister(calico));
  return REGISTERS.get(calico)!;
}
