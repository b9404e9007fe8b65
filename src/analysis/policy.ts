import { Addresses } from './sets/addresses';
import { ALL_TRAFFIC, Traffic } from './sets/traffic';
import { describeObject, ObjectRef } from '../model/cluster-model';
import { TierOrder } from '../model/policy-order';
import { Cidr, IpFamily } from '../values/address';
import { SelectorTree } from '../values/selector-tree';

// Every kind of policy is compiled to this one form, which is Felix's.

export type Direction = 'ingress' | 'egress';
export const DIRECTIONS: readonly Direction[] = ['ingress', 'egress'];

export type Action = 'Allow' | 'Deny' | 'Pass' | 'Log';

/** An object of the input. */
export interface Origin extends ObjectRef {
  /** `file:line`, or a construct's path. */
  readonly location: string;
}

export interface PortList {
  readonly numbers: Traffic;
  readonly names: readonly string[];
}

/** What a rule asks of the source or the destination. Every field that is there must match. */
export interface RuleEnd {
  /** Matches the addresses of the pods, host endpoints and network sets that it selects. */
  readonly selector?: SelectorTree;
  /** Matches every other address. Beside a `selector` it has been folded into that. */
  readonly notSelector?: SelectorTree;
  /** What `nets` and `notNets` leave. */
  readonly addresses?: Addresses;
  /** `nets` as written. */
  readonly nets?: readonly Cidr[];
  /** `namespace/name` of a Service. */
  readonly service?: string;
  /** Calico Enterprise's DNS names, whose addresses no manifest tells. */
  readonly domains?: readonly string[];
  readonly ports?: PortList;
  readonly notPorts?: PortList;
}

export interface Rule {
  /** The rule as written, such as `ingress[2]`. One rule of a Kubernetes policy can become several of these. */
  readonly path: string;
  readonly action: Action;
  readonly family?: IpFamily;
  /** What the protocol and ICMP fields leave. */
  readonly traffic: Traffic;
  readonly source: RuleEnd;
  readonly destination: RuleEnd;
  /** Whether the rule has annotations, in which its author says what it is for. */
  readonly isAnnotated?: boolean;
}

export interface Tier extends TierOrder {
  /** A policy names the tier, but its order and default action are not in the input. */
  readonly isUnknown?: boolean;
}

/** Where on a node a policy is enforced. Pods have only `normal`; a `forward` policy is a normal one too. */
export type Stage = 'normal' | 'forward' | 'preDnat' | 'doNotTrack';

export interface Policy {
  readonly origin: Origin;
  readonly tier: string;
  /** Infinity for a policy without an order. */
  readonly order: number;
  readonly stage: Stage;
  readonly selector: SelectorTree;
  /** Only the directions that the policy governs. */
  readonly rules: Readonly<Partial<Record<Direction, readonly Rule[]>>>;
}

/** The end of a rule that describes the other party. */
export function peerEndOf(rule: Rule, direction: Direction): RuleEnd {
  return direction === 'ingress' ? rule.source : rule.destination;
}

/** The end of a rule that describes the endpoint to which the policy applies. */
export function ownEndOf(rule: Rule, direction: Direction): RuleEnd {
  return direction === 'ingress' ? rule.destination : rule.source;
}

/** The most that a rule can match, whoever is at its ends. */
export function mostTrafficOf({ traffic, destination: { ports, notPorts } }: Rule): Traffic {
  const listed = ports && ports.names.length === 0 ? traffic.and(ports.numbers) : traffic;
  return notPorts ? listed.minus(notPorts.numbers) : listed;
}

export function matchesEverything({ traffic, family, source, destination }: Rule): boolean {
  const asksNothing = [source, destination].every((end) => Object.values(end).every((field) => field === undefined));
  return asksNothing && family === undefined && traffic.equals(ALL_TRAFFIC);
}

/** Such as `NetworkPolicy shop/db (shop.yaml:12)`. */
export function describeOrigin(origin: Origin): string {
  return `${describeObject(origin)} (${origin.location})`;
}

/** Every rule of a policy, with its direction. */
export function rulesOf(policy: Policy): { readonly rule: Rule; readonly direction: Direction }[] {
  return DIRECTIONS.flatMap((direction) => (policy.rules[direction] ?? []).map((rule) => ({ rule, direction })));
}
