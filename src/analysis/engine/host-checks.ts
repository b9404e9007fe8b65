import { Host, partyOf } from './placement';
import { Packet, Party, placeName, Trip } from './trip';
import { Checkpoint, placeOf, walkChain, WalkResult } from './walk';
import { HostEndpoint } from '../cluster';
import { Direction, Stage } from '../policy';
import { RangeSet } from '../sets/range-set';
import { NO_TRAFFIC, PROTOCOL_NUMBERS, protocolTraffic, Traffic, trafficText } from '../sets/traffic';

/** What a packet crosses: a pod's interface, the way to another node's pods, the nodes' network, or `lo`. */
export type Link = 'pod' | 'betweenPods' | 'wire' | 'loopback';

/** What a client dialled, before a Service's address was translated. */
export interface Front {
  readonly server: Party;
  /** One port, or the range in which an unknown node port lies. */
  readonly traffic: Traffic;
}

/** A packet at one of a node's interfaces. */
export interface Crossing {
  readonly host: Host;
  readonly link: Link;
  readonly packet: Packet;
  readonly front?: Front;
}

const ALL_TCP = protocolTraffic(PROTOCOL_NUMBERS.TCP);

export function usesTunnel({ scene }: Trip): boolean {
  const { hasTunnel } = scene.analyzer.cluster.datapath;
  return hasTunnel ?? scene.world.isTrue('traffic to a pod on another node goes through a tunnel');
}

/** Traffic that the node forwards, as it comes in. */
export function forwardIn(trip: Trip, crossing: Crossing): void {
  const endpoint = trip.scene.analyzer.filtersForwardedTraffic && endpointAt(trip, crossing);
  if (!endpoint) return;
  trip.pass((traffic) => {
    const early = beforeRouting(trip, crossing, endpoint, traffic);
    const later = walk(trip, crossing, endpoint, 'ingress', 'forward', early.undecided);
    return early.allowed.or(later.allowed).or(later.undecided);
  });
}

/** Traffic that the node forwards, as it goes out. */
export function forwardOut(trip: Trip, crossing: Crossing): void {
  const endpoint = trip.scene.analyzer.filtersForwardedTraffic && endpointAt(trip, crossing);
  if (!endpoint) return;
  trip.pass((traffic) => survivors(walk(trip, crossing, endpoint, 'egress', 'forward', traffic)));
}

/** A pod's traffic to its own node meets no host policy but that before DNAT. */
export function fromOwnPod(trip: Trip, crossing: Crossing): void {
  const endpoint = endpointAt(trip, crossing);
  if (endpoint) trip.pass((traffic) => survivors(beforeRouting(trip, crossing, endpoint, traffic)));
}

/**
 * Calico's own tunnel packets need no rule, but doNotTrack and preDNAT policies see them first. Those of VXLAN are not
 * tracked, so the replies must get through too.
 */
export function crossTunnel(trip: Trip, from: Host, to: Host): void {
  if (!trip.scene.analyzer.filtersForwardedTraffic) return;
  const { wireguard, nodeTunnels } = trip.felixOn(to.name);
  const outer = wireguard.isEmpty ? nodeTunnels : wireguard;
  if (outer.isEmpty || !usesTunnel(trip)) return;

  const isVxlan = wireguard.isEmpty && protocolTraffic(PROTOCOL_NUMBERS.UDP).contains(outer);
  trip.pass((traffic) => {
    const arrives = takesTunnel(trip, from, to, outer) && (!isVxlan || takesTunnel(trip, to, from, outer));
    return arrives ? traffic : NO_TRAFFIC;
  });
}

function takesTunnel(trip: Trip, sender: Host, host: Host, outer: Traffic): boolean {
  const crossing: Crossing = { host, link: 'wire', packet: { client: partyOf(sender), server: partyOf(host) } };
  const endpoint = endpointAt(trip, crossing);
  const taken = endpoint ? survivors(beforeRouting(trip, crossing, endpoint, outer)) : outer;
  return trip.scene.world.isIn('the tunnel between the nodes', outer, taken, trafficText);
}

/** Traffic for the node itself. */
export function enterHost(trip: Trip, crossing: Crossing): void {
  const { host, packet } = crossing;
  const place = placeName('ingress', host.name);
  const endpoint = endpointAt(trip, crossing);
  trip.pass((traffic) => {
    const early = endpoint ? beforeRouting(trip, crossing, endpoint, traffic) : undecided(traffic);
    const { nodeTunnels, wireguard } = trip.felixOn(host.name);
    const isFromNode = packet.client.kind === 'node';
    const accepted = survivors(early).and(isFromNode ? nodeTunnels.or(wireguard) : wireguard);
    const dropped = isFromNode ? NO_TRAFFIC : survivors(early).and(nodeTunnels);
    trip.record(place, 'Allow', accepted, "Felix's rules for its own tunnels");
    trip.record(place, 'Deny', dropped, 'Felix, which takes tunnel packets only from nodes');
    const normal = checkNormal(trip, crossing, endpoint, 'ingress', early.undecided.minus(accepted).minus(dropped));
    return early.allowed.minus(dropped).or(accepted).or(normal);
  });
}

/** Traffic from the node itself. */
export function leaveHost(trip: Trip, crossing: Crossing): void {
  const { host, packet } = crossing;
  const endpoint = endpointAt(trip, crossing);
  trip.pass((traffic) => {
    const early = endpoint ? checkUntracked(trip, crossing, endpoint, 'egress', traffic) : undecided(traffic);
    const { nodeTunnels, wireguard } = trip.felixOn(host.name);
    const accepted = early.undecided.and(packet.server.kind === 'node' ? nodeTunnels.or(wireguard) : wireguard);
    trip.record(placeName('egress', host.name), 'Allow', accepted, "Felix's rules for its own tunnels");
    const normal = checkNormal(trip, crossing, endpoint, 'egress', early.undecided.minus(accepted));
    return early.allowed.or(accepted).or(normal);
  });
}

/** An endpoint for a named interface goes before the one for all, but covers no pod's interface and no tunnel. */
function endpointAt(trip: Trip, { host, link }: Crossing): HostEndpoint | undefined {
  const { hostEndpoints } = host.node;
  const named = hostEndpoints.filter(({ isWildcard }) => !isWildcard);
  const isOnWire = named.length > 0 && (link === 'wire' || (link === 'betweenPods' && !usesTunnel(trip)));
  if (!isOnWire) return hostEndpoints.find(({ isWildcard }) => isWildcard);
  const describe = ({ labels }: HostEndpoint): string => `the traffic crosses ${labels.owner}`;
  return trip.scene.world.choose(`which interface of ${host.name} the traffic crosses`, named, describe);
}

type Result = Pick<WalkResult, 'allowed' | 'undecided'>;

function undecided(traffic: Traffic): Result {
  return { allowed: NO_TRAFFIC, undecided: traffic };
}

function survivors(result: Result): Traffic {
  return result.allowed.or(result.undecided);
}

function checkpointOf({ host }: Crossing, endpoint: HostEndpoint, direction: Direction, stage: Stage): Checkpoint {
  return { endpoint, name: host.name, direction, stage };
}

function walk(
  trip: Trip,
  crossing: Crossing,
  endpoint: HostEndpoint,
  direction: Direction,
  stage: Stage,
  traffic: Traffic,
): WalkResult {
  return walkChain(trip, checkpointOf(crossing, endpoint, direction, stage), crossing.packet, traffic);
}

/** The doNotTrack and preDNAT policies. What they allow skips the node's later ingress policies. */
function beforeRouting(trip: Trip, crossing: Crossing, endpoint: HostEndpoint, traffic: Traffic): Result {
  const { front, packet } = crossing;
  if (!front) {
    const untracked = checkUntracked(trip, crossing, endpoint, 'ingress', traffic);
    const failsafe = failsafeTraffic(trip, crossing, 'ingress', untracked.undecided);
    const preDnat = walk(trip, crossing, endpoint, 'ingress', 'preDnat', untracked.undecided.minus(failsafe));
    return { allowed: untracked.allowed.or(preDnat.allowed), undecided: preDnat.undecided.or(failsafe) };
  }
  const dialled = { ...crossing, packet: { ...packet, server: front.server }, front: undefined };
  const result = beforeRouting(trip, dialled, endpoint, front.traffic);
  const isIn = (part: Traffic): boolean => trip.scene.world.isIn('the node port', front.traffic, part, trafficText);
  if (isIn(result.allowed)) return { allowed: traffic, undecided: NO_TRAFFIC };
  return undecided(isIn(result.undecided) ? traffic : NO_TRAFFIC);
}

/** Without connection tracking a reply needs a rule of its own. Felix ignores these policies on a `*` endpoint. */
function checkUntracked(
  trip: Trip,
  crossing: Crossing,
  endpoint: HostEndpoint,
  direction: Direction,
  traffic: Traffic,
): Result {
  if (endpoint.isWildcard) return undecided(traffic);
  const failsafe = failsafeTraffic(trip, crossing, direction, traffic);
  const request = walk(trip, crossing, endpoint, direction, 'doNotTrack', traffic.minus(failsafe));

  const back = direction === 'ingress' ? 'egress' : 'ingress';
  const replying = { ...crossing, packet: { ...crossing.packet, isReply: true } };
  const reply = walk(trip, replying, endpoint, back, 'doNotTrack', survivors(request));
  const halfTracked = request.allowed.and(reply.undecided);
  const invalid = halfTracked.and(ALL_TCP).or(request.undecided.and(reply.allowed).and(ALL_TCP));
  const cause = 'connection tracking, which sees only one direction of the connection';
  trip.record(placeOf(checkpointOf(crossing, endpoint, direction, 'doNotTrack')), 'Deny', invalid, cause);
  const asNewFlows = checkNormal(trip, replying, endpoint, back, halfTracked.minus(invalid));
  return {
    allowed: request.allowed.and(reply.allowed).or(asNewFlows),
    undecided: request.undecided.and(survivors(reply)).minus(invalid).or(failsafe),
  };
}

function checkNormal(
  trip: Trip,
  crossing: Crossing,
  endpoint: HostEndpoint | undefined,
  direction: Direction,
  traffic: Traffic,
): Traffic {
  const place = placeName(direction, crossing.host.name);
  if (!endpoint || traffic.isEmpty) {
    trip.record(place, 'Allow', traffic, 'default, as it has no host endpoint');
    return traffic;
  }
  const failsafe = crossing.packet.isReply ? NO_TRAFFIC : failsafeTraffic(trip, crossing, direction, traffic);
  trip.record(place, 'Allow', failsafe, 'a failsafe port');
  const result = walk(trip, crossing, endpoint, direction, 'normal', traffic.minus(failsafe));
  if (result.undecided.isEmpty) return failsafe.or(result.allowed);

  const allows = endpoint.allowsByProfile ?? trip.scene.world.isTrue(`a profile of ${endpoint.labels.owner} allows it`);
  const cause = allows
    ? "the host endpoint's profile"
    : 'default, as no policy or profile of the host endpoint allows it';
  trip.record(place, allows ? 'Allow' : 'Deny', result.undecided, cause);
  return failsafe.or(allows ? survivors(result) : result.allowed);
}

function failsafeTraffic(trip: Trip, { host, packet }: Crossing, direction: Direction, traffic: Traffic): Traffic {
  const peer = direction === 'ingress' ? packet.client : packet.server;
  const matching = trip
    .felixOn(host.name)
    .failsafes[direction].filter((each) => each.traffic.overlaps(traffic) && trip.hasAddressIn(peer, each.peers));
  return traffic.and(RangeSet.union(matching.map((each) => each.traffic)));
}
