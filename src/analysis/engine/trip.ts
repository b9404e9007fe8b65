import { Analyzer } from './analyzer';
import { World } from './worlds';
import { IpFamily } from '../../values/address';
import { printSelector, SelectorTree } from '../../values/selector-tree';
import { Endpoint, FelixSettings, Workload } from '../cluster';
import { Labelled, LabelTest, matches, passesTest, UnknownLabel } from '../labels';
import { Action, Direction, Policy, Rule, Tier } from '../policy';
import { Addresses, describeAddresses, FAMILY_ADDRESSES } from '../sets/addresses';
import { Traffic } from '../sets/traffic';

export const FAMILY_UNKNOWN = 'the IP family';

/** What an address in a packet belongs to. */
export interface Party {
  /** No two parties of a connection have the same name. */
  readonly name: string;
  /** Those that it can have. */
  readonly addresses: Addresses;
  readonly kind: 'pod' | 'node' | 'outside';
  /** The endpoint that selectors find at this address. */
  readonly endpoint?: Endpoint;
  /** The endpoints whose named ports are at this address. */
  readonly portOwners: readonly Endpoint[];
  readonly workload?: Workload;
  /** The Service through which it was called. */
  readonly backendOf?: string;
}

export interface Packet {
  readonly client: Party;
  readonly server: Party;
  /** Goes from the server to the client. Only traffic without connection tracking has its replies checked. */
  readonly isReply?: boolean;
}

/** What became of some of the traffic at one place on its way. */
export interface Step {
  /** Such as `egress of shop/api`. */
  readonly place: string;
  readonly action: Action;
  readonly traffic: Traffic;
  readonly cause: Cause;
}

export type Cause =
  | {
      readonly kind: 'rule';
      readonly direction: Direction;
      readonly tier: Tier;
      readonly policy: Policy;
      readonly rule: Rule;
    }
  | {
      readonly kind: 'endOfTier';
      readonly direction: Direction;
      readonly tier: Tier;
      readonly policies: readonly Policy[];
    }
  | { readonly kind: 'other'; readonly text: string };

export interface TripOptions {
  /** Leaves out a node's traffic to its own pods, which nothing can stop, and takes addresses for no node's. */
  readonly isSurvey?: boolean;
  /** Lets a policy that cannot be read deny, but not allow. Otherwise every pair of peers would be listed. */
  readonly unreadOnlyDenies?: boolean;
  /** Services whose addresses are unknown, and that a peer is taken not to be behind. */
  readonly notBehind?: ReadonlySet<string>;
  /** Services that a VPN client is permitted to call, so that what it reaches through them is left out. */
  readonly notThrough?: ReadonlySet<string>;
  /** The backend that a Service is taken to pick. */
  readonly backend?: Workload;
}

/** What all the trips of one question have in common in one world. */
export interface Scene {
  readonly analyzer: Analyzer;
  readonly world: World;
  readonly options: TripOptions;
  /** Collects the explanation, if one is wanted. */
  readonly steps?: Step[];
}

/** Some traffic on its way from a client to a server, in one world. */
export class Trip {
  /** What nothing has stopped so far. */
  public open: Traffic;

  constructor(
    public readonly scene: Scene,
    private readonly asked: Traffic,
    private readonly families: readonly IpFamily[],
  ) {
    this.open = asked;
  }

  public get family(): IpFamily {
    return this.scene.world.choose(FAMILY_UNKNOWN, this.families, (family) => `the connection is over IPv${family}`);
  }

  /** Takes the traffic through one place. An explanation also says what a later place would have done. */
  public pass(filter: (traffic: Traffic) => Traffic): void {
    const traffic = this.scene.steps ? this.asked : this.open;
    if (!traffic.isEmpty) this.open = this.open.and(filter(traffic));
  }

  public record(place: string, action: Action, traffic: Traffic, cause: Cause | string): void {
    record(this.scene, place, action, traffic, cause);
  }

  public hasAddressIn(party: Party, addresses: Addresses): boolean {
    if (!addresses.overlaps(party.addresses)) return false;
    if (addresses.contains(party.addresses)) return true;
    const domain = party.addresses.and(FAMILY_ADDRESSES[this.family]);
    return this.scene.world.isIn(addressUnknown(party.name), domain, addresses, describeAddresses);
  }

  /** @param name what to call the subject if one of its own labels is unknown */
  public selects(selector: SelectorTree, subject: Labelled, name: string): boolean {
    const decide = (test: LabelTest, label: UnknownLabel): boolean =>
      this.testLabel(test, label, label.source === subject.labels ? name : label.source.owner);
    return matches(selector, subject) ?? matches(selector, subject, decide)!;
  }

  /** @param nodeName such as `the node of shop/api` */
  public felixOn(nodeName: string): FelixSettings {
    const { felix } = this.scene.analyzer.cluster.datapath;
    if (felix.length === 1) return felix[0];
    const describe = (settings: FelixSettings): string =>
      `${nodeName} has ${settings === felix[0] ? 'the default FelixConfiguration' : 'a FelixConfiguration of its own'}`;
    return this.scene.world.choose(`the FelixConfiguration of ${nodeName}`, felix, describe);
  }

  private testLabel(test: LabelTest, { key, mayBeAbsent }: UnknownLabel, owner: string): boolean {
    const { world } = this.scene;
    const unknown = `the label ${key} of ${owner}`;
    if (mayBeAbsent && !world.isTrue(`${owner} has the label ${key}`, unknown)) return passesTest(test, undefined);
    if (test.op === 'has') return true;
    const settled = world.valueOf<string>(unknown);
    if (settled !== undefined) return passesTest(test, settled);

    const isComparison = 'values' in test || test.op === '==' || test.op === '!=';
    if (!isComparison) return world.isTrue(`${owner} has ${printSelector({ ...test, label: key })}`, unknown);
    const values = 'values' in test ? test.values : [test.value];
    const value = values.find((each) => world.isTrue(`${unknown} is "${each}"`, unknown));
    if (value !== undefined) world.settle(unknown, value);
    return passesTest(test, value);
  }
}

export function addressUnknown(partyName: string): string {
  return `the address of ${partyName}`;
}

export function placeName(direction: Direction, name: string): string {
  return `${direction} of ${name}`;
}

/** Adds a step to the explanation, if one is wanted. A text follows the word "by". */
export function record({ steps }: Scene, place: string, action: Action, traffic: Traffic, cause: Cause | string): void {
  if (!steps || traffic.isEmpty) return;
  steps.push({ place, action, traffic, cause: typeof cause === 'string' ? { kind: 'other', text: cause } : cause });
}
