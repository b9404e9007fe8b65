import { requireField } from '../line-checks';
import { CalicoVersion } from '../version';
import { interfacePattern } from './options';
import { asNumber, community } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { ADDRESS_BITS, cidr, IpFamily } from '../../values/address';
import { instanceOf } from '../../values/instance';
import { unlessEmpty } from '../../values/lists';
import { absentMeans, bool, integer, memberOf, nonEmptyListOf, optional, Parser, struct } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

/** How a route is compared with a rule's `cidr`. */
export enum BgpMatchOperator {
  /** The route lies within the CIDR. */
  IN = 'In',
  /** The route does not lie within the CIDR. */
  NOT_IN = 'NotIn',
  /** The route is exactly the CIDR. */
  EQUAL = 'Equal',
  /** The route is anything but the CIDR. */
  NOT_EQUAL = 'NotEqual',
}

/** A kind of BGP session. */
export enum BgpPeerType {
  /** A session with another AS. */
  EXTERNAL = 'eBGP',
  /** A session within the node's own AS. */
  INTERNAL = 'iBGP',
}

/** The routes that a rule matches. A route must meet every condition given. */
export interface BgpRouteMatch {
  /**
   * The CIDR that routes are compared with. Also limits the rule to the CIDR's IP family.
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
   * The minimum prefix length that matches; needs `cidr`.
   *
   * @default - the prefix length of `cidr`
   */
  readonly minPrefixLength?: number;
  /**
   * The maximum prefix length that matches; needs `cidr`.
   *
   * @default - 32, or 128 for IPv6
   */
  readonly maxPrefixLength?: number;
  /**
   * Matches only routes that were learnt from other peers.
   *
   * @default false
   */
  readonly fromRemotePeers?: boolean;
  /**
   * Matches only routes through this interface; `*` is a wildcard.
   *
   * @default - any
   */
  readonly interfaceName?: string;
  /**
   * Matches only on this kind of session.
   *
   * @default - both
   */
  readonly peerType?: BgpPeerType;
  /**
   * Matches only routes with this community.
   *
   * @default - any
   */
  readonly community?: string;
  /**
   * Matches only routes whose AS path starts with these AS numbers.
   *
   * @default - any
   */
  readonly asPathPrefix?: number[];
}

/** Options of `BgpFilterRule.accept`: which routes to accept, and how to change them. */
export interface BgpAcceptOptions extends BgpRouteMatch {
  /**
   * Communities to add to the accepted routes.
   *
   * @default - none
   */
  readonly addCommunities?: string[];
  /**
   * Up to ten AS numbers to prepend to the AS path of the accepted routes.
   *
   * @default - none
   */
  readonly prependAsPath?: number[];
  /**
   * The priority to give the accepted routes; lower wins.
   *
   * @default - unchanged
   */
  readonly setPriority?: number;
}

const MAX_OPERATIONS = 10;
const MAX_PREPENDS = 10;

const MATCH_FIELDS = {
  cidr: absentMeans('every route', optional(cidr)),
  matchOperator: optional(memberOf(BgpMatchOperator, 'BgpMatchOperator')),
  minPrefixLength: absentMeans('no minimum', optional(integer(0, 128))),
  maxPrefixLength: absentMeans('no maximum', optional(integer(0, 128))),
  fromRemotePeers: absentMeans('routes from anywhere', optional(bool)),
  interfaceName: absentMeans('every interface', optional(interfacePattern)),
  peerType: absentMeans('every session', optional(memberOf(BgpPeerType, 'BgpPeerType'))),
  community: absentMeans('any community', optional(community)),
  asPathPrefix: absentMeans('any AS path', optional(nonEmptyListOf(asNumber))),
};

const parseMatch = struct<BgpRouteMatch>()(MATCH_FIELDS);
const parseAccept = struct<BgpAcceptOptions>()({
  ...MATCH_FIELDS,
  addCommunities: optional(nonEmptyListOf(community)),
  prependAsPath: optional(nonEmptyListOf(asNumber)),
  setPriority: optional(integer(1, 2 ** 31 - 2)),
});

type Match = ReturnType<typeof parseMatch>;
type AcceptOptions = ReturnType<typeof parseAccept>;

/** One rule of a `CalicoBgpFilter`. The first rule that matches a route decides. */
export class BgpFilterRule {
  /** Lets the matching routes through, and can change them. */
  public static accept(options: BgpAcceptOptions): BgpFilterRule {
    const propPath = new PropPath('BgpFilterRule.accept');
    const parsed = parseAccept(options, propPath);
    const operations = resolveOperations(parsed, propPath);
    if (isEmpty(parsed)) {
      propPath.invalid({}, 'is empty; give a condition, or say BgpFilterRule.acceptAll()');
    }
    return BgpFilterRule.of(crd.BgpFilterSpecExportV4Action.ACCEPT, parsed, propPath, operations);
  }

  /** Drops the matching routes. */
  public static reject(match: BgpRouteMatch): BgpFilterRule {
    const propPath = new PropPath('BgpFilterRule.reject');
    const parsed = parseMatch(match, propPath);
    if (isEmpty(parsed)) {
      propPath.invalid({}, 'is empty; give a condition, or say BgpFilterRule.rejectAll()');
    }
    return BgpFilterRule.of(crd.BgpFilterSpecExportV4Action.REJECT, parsed, propPath);
  }

  /** Lets every remaining route through. */
  public static acceptAll(): BgpFilterRule {
    return new BgpFilterRule({ action: crd.BgpFilterSpecExportV4Action.ACCEPT });
  }

  /** Drops every remaining route. An allow-list ends with this. */
  public static rejectAll(): BgpFilterRule {
    return new BgpFilterRule({ action: crd.BgpFilterSpecExportV4Action.REJECT });
  }

  private static of(
    action: crd.BgpFilterSpecExportV4Action,
    match: Match,
    propPath: PropPath,
    operations: object[] = [],
  ): BgpFilterRule {
    checkPrefixLengths(match, propPath);
    return new BgpFilterRule(ruleSpec(action, match, operations), match);
  }

  /**
   * The rule's entry in any of a BGPFilter's four lists, whose generated types are alike.
   *
   * @internal
   */
  public readonly _spec: crd.BgpFilterSpecExportV4;
  /** @internal */
  public readonly _matchesAll: boolean;
  /** @internal */
  public readonly _family?: IpFamily;
  /** @internal */
  public readonly _options: Partial<AcceptOptions>;

  private constructor(spec: crd.BgpFilterSpecExportV4, options?: Partial<AcceptOptions>) {
    this._spec = spec;
    this._matchesAll = options === undefined;
    this._family = options?.cidr?.family;
    this._options = options ?? {};
  }
}

/** The options that not every Calico line has, each with the field that it becomes. */
const LATER_FIELDS = {
  peerType: 'peerType',
  community: 'communities',
  asPathPrefix: 'asPathPrefix',
  addCommunities: 'operations',
  prependAsPath: 'operations',
  setPriority: 'operations',
} as const;

/** Refuses an option that the line in use would drop, which would widen the rule. */
export function checkRuleOnLine({ _options }: BgpFilterRule, version: CalicoVersion, propPath: PropPath): void {
  for (const [option, field] of Object.entries(LATER_FIELDS)) {
    const value = _options[option as keyof typeof LATER_FIELDS];
    if (value === undefined) continue;
    requireField(version, { kind: 'BGPFilter', field: `exportV4[].${field}` }, propPath.at(option), value);
  }
}

function isEmpty(options: Match): boolean {
  return !Object.values(options).some(Boolean);
}

/** The changes that an accepting rule makes to a route. */
function resolveOperations(
  { addCommunities, prependAsPath, setPriority }: AcceptOptions,
  propPath: PropPath,
): object[] {
  const operations: object[] = (addCommunities ?? []).map((value) => ({ addCommunity: { value } }));
  if (prependAsPath && prependAsPath.length > MAX_PREPENDS) {
    propPath.at('prependAsPath').invalid(prependAsPath, `is too long for Calico; give at most ${MAX_PREPENDS} numbers`);
  }
  if (prependAsPath) operations.push({ prependAsPath: { prefix: prependAsPath } });
  if (setPriority) operations.push({ setPriority: { value: setPriority } });
  if (operations.length > MAX_OPERATIONS) {
    propPath.at('addCommunities').invalid(addCommunities, `makes more than ${MAX_OPERATIONS} changes; add fewer`);
  }
  return operations;
}

function ruleSpec(
  action: crd.BgpFilterSpecExportV4Action,
  match: Match,
  operations: object[],
): crd.BgpFilterSpecExportV4 {
  const { minPrefixLength: min, maxPrefixLength: max } = match;
  const operator: string = match.matchOperator ?? BgpMatchOperator.IN;
  return {
    action,
    cidr: match.cidr?.toString(),
    matchOperator: match.cidr && (operator as crd.BgpFilterSpecExportV4MatchOperator),
    prefixLength: min === undefined && max === undefined ? undefined : { min, max },
    source: match.fromRemotePeers ? crd.BgpFilterSpecExportV4Source.REMOTE_PEERS : undefined,
    interface: match.interfaceName,
    peerType: match.peerType as string as crd.BgpFilterSpecExportV4PeerType,
    communities: match.community ? { values: [match.community] } : undefined,
    asPathPrefix: match.asPathPrefix,
    operations: unlessEmpty(operations),
  };
}

function checkPrefixLengths(match: Match, propPath: PropPath): void {
  const { cidr: range, minPrefixLength: min, maxPrefixLength: max } = match;
  if (!range) {
    for (const prop of ['matchOperator', 'minPrefixLength', 'maxPrefixLength'] as const) {
      if (match[prop] !== undefined) propPath.at(prop).invalid(match[prop], 'applies to a range; give cidr too');
    }
    return;
  }
  const checkFitsCidr = optional(integer(range.prefix, ADDRESS_BITS[range.family]));
  checkFitsCidr(min, propPath.at('minPrefixLength'));
  checkFitsCidr(max, propPath.at('maxPrefixLength'));
  if (min !== undefined && max !== undefined && max < min) {
    propPath.at('maxPrefixLength').invalid(max, `is below minPrefixLength ${min}; swap the two`);
  }
}

export const bgpFilterRule: Parser<BgpFilterRule> = instanceOf(
  () => BgpFilterRule,
  'a BgpFilterRule, such as BgpFilterRule.accept({ cidr })',
);
