import { interfacePattern } from './options';
import { asNumber, community } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { ADDRESS_BITS, cidr, IpFamily } from '../../values/address';
import { instanceOf } from '../../values/instance';
import { unlessEmpty } from '../../values/lists';
import { bool, integer, memberOf, nonEmptyListOf, optional, Parser, struct } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

/** How a route is compared with a rule's `cidr`. */
export enum BgpMatchOperator {
  /** The route lies within the range. */
  IN = 'In',
  /** The route does not lie within the range. */
  NOT_IN = 'NotIn',
  /** The route is exactly the range. */
  EQUAL = 'Equal',
  /** The route is anything but the range. */
  NOT_EQUAL = 'NotEqual',
}

/** A kind of BGP session. */
export enum BgpPeerType {
  /** With another AS. */
  EXTERNAL = 'eBGP',
  /** Within the node's own AS. */
  INTERNAL = 'iBGP',
}

/** The routes that a rule is for: those that meet every condition given. */
export interface BgpRouteMatch {
  /**
   * A range, which also confines the rule to its family.
   *
   * @default - every route of both families
   */
  readonly cidr?: string;
  /**
   * How a route is compared with `cidr`.
   *
   * @default BgpMatchOperator.IN
   */
  readonly matchOperator?: BgpMatchOperator;
  /**
   * The shortest prefix that matches; needs `cidr`.
   *
   * @default - that of `cidr`
   */
  readonly minPrefixLength?: number;
  /**
   * The longest prefix that matches; needs `cidr`.
   *
   * @default - a single address
   */
  readonly maxPrefixLength?: number;
  /**
   * Only routes that were learnt from other peers.
   *
   * @default false
   */
  readonly fromRemotePeers?: boolean;
  /**
   * Only routes through this interface; `*` is a wildcard.
   *
   * @default - any
   */
  readonly interfaceName?: string;
  /**
   * Only on this kind of session.
   *
   * @default - both
   */
  readonly peerType?: BgpPeerType;
  /**
   * Only routes with this community.
   *
   * @default - any
   */
  readonly community?: string;
  /**
   * Only routes whose AS path starts like this.
   *
   * @default - any
   */
  readonly asPathPrefix?: number[];
}

/** Options of `BgpFilterRule.accept`: which routes, and how to change them. */
export interface BgpAcceptOptions extends BgpRouteMatch {
  /**
   * Communities to add.
   *
   * @default - none
   */
  readonly addCommunities?: string[];
  /**
   * AS numbers to put in front of the path.
   *
   * @default - none
   */
  readonly prependAsPath?: number[];
  /**
   * The priority to give; lower wins.
   *
   * @default - unchanged
   */
  readonly setPriority?: number;
}

const MOST_OPERATIONS = 10;

const MATCH_FIELDS = {
  cidr: optional(cidr),
  matchOperator: optional(memberOf(BgpMatchOperator, 'BgpMatchOperator')),
  minPrefixLength: optional(integer(0, 128)),
  maxPrefixLength: optional(integer(0, 128)),
  fromRemotePeers: optional(bool),
  interfaceName: optional(interfacePattern),
  peerType: optional(memberOf(BgpPeerType, 'BgpPeerType')),
  community: optional(community),
  asPathPrefix: optional(nonEmptyListOf(asNumber)),
};

const parseMatch = struct<BgpRouteMatch>()(MATCH_FIELDS);
const parseAccept = struct<BgpAcceptOptions>()({
  ...MATCH_FIELDS,
  addCommunities: optional(nonEmptyListOf(community)),
  prependAsPath: optional(nonEmptyListOf(asNumber)),
  setPriority: optional(integer(1, 2 ** 31 - 2)),
});

type Match = ReturnType<typeof parseMatch>;

/** One rule of a `CalicoBgpFilter`. The first that matches a route decides. */
export class BgpFilterRule {
  /** Lets the matching routes through, and can change them. */
  public static accept(options: BgpAcceptOptions): BgpFilterRule {
    const propPath = new PropPath('BgpFilterRule.accept');
    const parsed = parseAccept(options, propPath);
    const operations = [
      ...(parsed.addCommunities ?? []).map((value) => ({ addCommunity: { value } })),
      ...(parsed.prependAsPath ? [{ prependAsPath: { prefix: parsed.prependAsPath } }] : []),
      ...(parsed.setPriority ? [{ setPriority: { value: parsed.setPriority } }] : []),
    ];
    if (operations.length > MOST_OPERATIONS) {
      propPath
        .at('addCommunities')
        .invalid(parsed.addCommunities, `makes more than ${MOST_OPERATIONS} changes; add fewer`);
    }
    if (!Object.values(parsed).some(Boolean)) {
      propPath.invalid({}, 'is empty; give a condition, or say BgpFilterRule.acceptAll()');
    }
    return BgpFilterRule.of(crd.BgpFilterSpecExportV4Action.ACCEPT, parsed, propPath, operations);
  }

  /** Drops the matching routes. */
  public static reject(match: BgpRouteMatch): BgpFilterRule {
    const propPath = new PropPath('BgpFilterRule.reject');
    const parsed = parseMatch(match, propPath);
    if (!Object.values(parsed).some(Boolean)) {
      propPath.invalid({}, 'is empty; give a condition, or say BgpFilterRule.rejectAll()');
    }
    return BgpFilterRule.of(crd.BgpFilterSpecExportV4Action.REJECT, parsed, propPath);
  }

  /** Lets every remaining route through. */
  public static acceptAll(): BgpFilterRule {
    return new BgpFilterRule({ action: crd.BgpFilterSpecExportV4Action.ACCEPT }, true);
  }

  /** Drops every remaining route. An allow-list ends with this. */
  public static rejectAll(): BgpFilterRule {
    return new BgpFilterRule({ action: crd.BgpFilterSpecExportV4Action.REJECT }, true);
  }

  private static of(
    action: crd.BgpFilterSpecExportV4Action,
    match: Match,
    propPath: PropPath,
    operations: object[] = [],
  ): BgpFilterRule {
    checkPrefixLengths(match, propPath);
    const { minPrefixLength: min, maxPrefixLength: max } = match;
    return new BgpFilterRule(
      {
        action,
        cidr: match.cidr?.toString(),
        matchOperator:
          match.cidr &&
          ((match.matchOperator ?? BgpMatchOperator.IN) as string as crd.BgpFilterSpecExportV4MatchOperator),
        prefixLength: min === undefined && max === undefined ? undefined : { min, max },
        source: match.fromRemotePeers ? crd.BgpFilterSpecExportV4Source.REMOTE_PEERS : undefined,
        interface: match.interfaceName,
        peerType: match.peerType as string as crd.BgpFilterSpecExportV4PeerType,
        communities: match.community ? { values: [match.community] } : undefined,
        asPathPrefix: match.asPathPrefix,
        operations: unlessEmpty(operations),
      },
      false,
      match.cidr?.family,
    );
  }

  /**
   * Its entry in any of the four lists, whose generated types are alike.
   *
   * @internal
   */
  public readonly _spec: crd.BgpFilterSpecExportV4;
  /** @internal */
  public readonly _matchesAll: boolean;
  /** @internal */
  public readonly _family?: IpFamily;

  private constructor(spec: crd.BgpFilterSpecExportV4, matchesAll: boolean, family?: IpFamily) {
    this._spec = spec;
    this._matchesAll = matchesAll;
    this._family = family;
  }
}

function checkPrefixLengths(match: Match, propPath: PropPath): void {
  const { cidr: range, minPrefixLength: min, maxPrefixLength: max } = match;
  if (!range) {
    const stray = (['matchOperator', 'minPrefixLength', 'maxPrefixLength'] as const).find(
      (prop) => match[prop] !== undefined,
    );
    if (stray) propPath.at(stray).invalid(match[stray], 'applies to a range; give cidr too');
    return;
  }
  const length = optional(integer(range.prefix, ADDRESS_BITS[range.family]));
  length(min, propPath.at('minPrefixLength'));
  length(max, propPath.at('maxPrefixLength'));
  if (min !== undefined && max !== undefined && max < min) {
    propPath.at('maxPrefixLength').invalid(max, `is below minPrefixLength ${min}; swap the two`);
  }
}

export const bgpFilterRule: Parser<BgpFilterRule> = instanceOf(
  () => BgpFilterRule,
  'a BgpFilterRule, such as BgpFilterRule.accept({ cidr })',
);
