import { crossTunnel, enterHost, forwardIn, forwardOut, fromOwnPod, Front, leaveHost, usesTunnel } from './host-checks';
import { Host, partyOf, place, Placeable, placeApart, placeBoth } from './placement';
import { enterPod, leavePod } from './pod-checks';
import { Packet, Party, placeName, Trip } from './trip';
import { NO_TRAFFIC } from '../sets/traffic';

// The places that a packet passes between a pod, a node and an outside address, in the order of Felix's chains.

/** One end of a trip. A node's party is known only once the node has been chosen. */
export type End =
  | (Placeable & { readonly kind: 'pod'; readonly party: Party })
  | (Placeable & { readonly kind: 'node'; readonly backendOf?: string })
  | { readonly kind: 'outside'; readonly party: Party };

type PodEnd = Extract<End, { kind: 'pod' }>;
type NodeEnd = Extract<End, { kind: 'node' }>;

/** How a client gets to a Service's backend. */
export interface Entry {
  /** What the client dialled, given the first node on its way. */
  readonly front: (host: Host) => Front;
  /** Whether any node takes the traffic, and gives it its own address if the backend is elsewhere. */
  readonly masquerades: boolean;
}

/** Takes the trip from one end to the other. Returns false if a survey leaves this world out. */
export function travel(trip: Trip, source: End, destination: End, entry?: Entry): boolean {
  if (source.kind === 'node') return fromNode(trip, source, destination);
  if (source.kind === 'pod') {
    if (destination.kind === 'pod') podToPod(trip, source, destination, entry);
    else if (destination.kind === 'node') podToNode(trip, source, destination, entry);
    else podToOutside(trip, source, destination.party, entry);
  } else if (destination.kind === 'pod') {
    outsideToPod(trip, source.party, destination, entry);
  } else if (destination.kind === 'node') {
    const host = place(trip.scene, destination);
    const packet = { client: source.party, server: nodeParty(host, destination) };
    enterHost(trip, { host, link: 'wire', packet, front: entry?.front(host) });
  } else {
    trip.record('outside the cluster', 'Allow', trip.open, 'default, as no policy of the cluster is on the way');
  }
  return true;
}

function nodeParty(host: Host, { workload, backendOf }: NodeEnd): Party {
  return { ...partyOf(host, workload), backendOf };
}

function podToPod(trip: Trip, source: PodEnd, destination: PodEnd, entry?: Entry): void {
  const packet = { client: source.party, server: destination.party };
  if (!trip.scene.analyzer.filtersForwardedTraffic) {
    leavePod(trip, packet);
    enterPod(trip, packet);
    return;
  }
  const [from, to] = placeBoth(trip.scene, source, destination);
  forwardIn(trip, { host: from, link: 'pod', packet, front: entry?.front(from) });
  leavePod(trip, packet);
  if (from !== to) {
    forwardOut(trip, { host: from, link: 'betweenPods', packet });
    crossTunnel(trip, from, to);
    forwardIn(trip, { host: to, link: 'betweenPods', packet });
  }
  deliverToPod(trip, to, packet);
}

function deliverToPod(trip: Trip, host: Host, packet: Packet): void {
  enterPod(trip, packet);
  forwardOut(trip, { host, link: 'pod', packet });
}

function podToOutside(trip: Trip, source: PodEnd, server: Party, entry?: Entry): void {
  const packet = { client: source.party, server };
  if (trip.scene.analyzer.filtersForwardedTraffic) sendFromPod(trip, place(trip.scene, source), packet, entry);
  else leavePod(trip, packet);
}

function sendFromPod(trip: Trip, host: Host, packet: Packet, entry?: Entry): void {
  forwardIn(trip, { host, link: 'pod', packet, front: entry?.front(host) });
  leavePod(trip, packet);
  forwardOut(trip, { host, link: 'wire', packet });
}

function podToNode(trip: Trip, source: PodEnd, destination: NodeEnd, entry?: Entry): void {
  const [from, to] = placeBoth(trip.scene, source, destination);
  const packet = { client: source.party, server: nodeParty(to, destination) };
  if (from === to) {
    fromOwnPod(trip, { host: to, link: 'pod', packet, front: entry?.front(to) });
    leavePod(trip, packet);
    const { acceptsPodsOnTheirNode } = trip.felixOn(to.name);
    const action = acceptsPodsOnTheirNode ? 'Allow' : 'Deny';
    trip.record(placeName('ingress', to.name), action, trip.open, 'defaultEndpointToHostAction, for its own pod');
    if (!acceptsPodsOnTheirNode) trip.open = NO_TRAFFIC;
    return;
  }
  sendFromPod(trip, from, packet, entry);
  const { natOutgoing } = trip.scene.analyzer.cluster.datapath;
  const isMasqueraded =
    trip.felixOn(from.name).masqueradesToNodes &&
    (natOutgoing ?? trip.scene.world.isTrue("natOutgoing gives the pod its node's address"));
  enterHost(trip, { host: to, link: 'wire', packet: isMasqueraded ? { ...packet, client: partyOf(from) } : packet });
}

function fromNode(trip: Trip, source: NodeEnd, destination: End): boolean {
  const { scene } = trip;
  if (destination.kind === 'outside') {
    const host = place(scene, source);
    leaveHost(trip, { host, link: 'wire', packet: { client: nodeParty(host, source), server: destination.party } });
    return true;
  }
  if (destination.kind === 'node') {
    nodeToNode(trip, source, destination);
    return true;
  }
  const [from, to] = placeBoth(scene, source, destination);
  if (from === to) {
    const cause = 'default, as a node always reaches its own pods';
    trip.record(placeName('ingress', destination.party.name), 'Allow', trip.open, cause);
    return !scene.options.isSurvey;
  }
  const packet = { client: asSeenByPods(trip, from, nodeParty(from, source)), server: destination.party };
  leaveHost(trip, { host: from, link: 'betweenPods', packet });
  crossTunnel(trip, from, to);
  forwardIn(trip, { host: to, link: 'betweenPods', packet });
  deliverToPod(trip, to, packet);
  return true;
}

/** A question about two nodes means two different ones. A pod on the host's network may be on the other end's node. */
function nodeToNode(trip: Trip, source: NodeEnd, destination: NodeEnd): void {
  const placeEnds = (source.workload ?? destination.workload) ? placeBoth : placeApart;
  const [from, to] = placeEnds(trip.scene, source, destination);
  const isOneNode = from === to || (from.node.name !== undefined && from.node.name === to.node.name);
  const link = isOneNode ? 'loopback' : 'wire';
  const packet = { client: nodeParty(from, source), server: nodeParty(to, destination) };
  leaveHost(trip, { host: from, link, packet });
  enterHost(trip, { host: to, link, packet });
}

/** Through a tunnel, a node sends from the tunnel device's address, which is in the pod range or a mesh's. */
function asSeenByPods(trip: Trip, { name, node }: Host, party: Party): Party {
  if (!usesTunnel(trip)) return party;
  const endpoint = trip.scene.analyzer.cluster.datapath.ownsTunnelAddresses ? party.endpoint : undefined;
  return { name: `the tunnel of ${name}`, kind: 'node', addresses: node.tunnelAddresses, endpoint, portOwners: [] };
}

function outsideToPod(trip: Trip, client: Party, destination: PodEnd, entry?: Entry): void {
  const { scene } = trip;
  const packet = { client, server: destination.party };
  if (!entry?.masquerades && !scene.analyzer.filtersForwardedTraffic) {
    enterPod(trip, packet);
    return;
  }
  const anyNode = { hostName: 'the node that the client dials', nodes: scene.analyzer.cluster.nodes };
  const [first, last] = entry?.masquerades ? placeBoth(scene, anyNode, destination) : twice(place(scene, destination));
  forwardIn(trip, { host: first, link: 'wire', packet, front: entry?.front(first) });
  if (first === last) {
    deliverToPod(trip, last, packet);
    return;
  }
  forwardOut(trip, { host: first, link: 'betweenPods', packet });
  crossTunnel(trip, first, last);
  const masqueraded = { ...packet, client: asSeenByPods(trip, first, partyOf(first)) };
  forwardIn(trip, { host: last, link: 'betweenPods', packet: masqueraded });
  deliverToPod(trip, last, masqueraded);
}

function twice(host: Host): readonly [Host, Host] {
  return [host, host];
}
