import { Opening, openingOf } from './openings';
import { grouped } from '../../values/lists';
import { NodeGroup, Outside, VpnClient, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { Direction } from '../policy';

export const MAX_PAIRS = 2_000_000;

export class TooManyPairs extends Error {}

/** A peer of the map. `Outside` stands for all outside addresses, which the map then cuts into pieces. */
export type MapPeer = Workload | NodeGroup | Outside | VpnClient;
export type Pair = readonly [source: MapPeer, destination: Exclude<MapPeer, VpnClient>];

interface Pod {
  readonly workload: Workload;
  readonly isInFocus: boolean;
  readonly ingress: Opening;
  readonly egress: Opening;
}

/** The pairs between which something may pass, and of which at least one end is in focus. Each comes once. */
export function candidatePairs(
  analyzer: Analyzer,
  peers: readonly MapPeer[],
  isInFocus: (peer: MapPeer) => boolean,
  maxPairs: number = MAX_PAIRS,
): Pair[] {
  const pairs: Pair[] = [];
  const add = (source: MapPeer, destination: MapPeer): void => {
    if (source === destination || destination.type === 'vpnClient') return;
    if (pairs.push([source, destination]) <= maxPairs) return;
    const problem = `More than ${maxPairs} pairs of peers may be connected, which is too many to list`;
    throw new TooManyPairs(`${problem}; look at one namespace at a time, or add a default-deny`);
  };

  const isPod = (peer: MapPeer): peer is Workload => peer.type === 'workload' && !peer.hostNetwork;
  const pods = peers.filter(isPod).map((workload): Pod => ({
    workload,
    isInFocus: isInFocus(workload),
    ingress: openingOf(analyzer, workload, 'ingress'),
    egress: openingOf(analyzer, workload, 'egress'),
  }));
  addListedPairs(pods, add);
  addOpenPairs(pods, add);

  const others = peers.filter((peer) => !isPod(peer));
  for (const other of others) {
    const isOtherInFocus = isInFocus(other);
    for (const pod of pods) {
      if (!isOtherInFocus && !pod.isInFocus) continue;
      if (pod.egress.withOthers) add(pod.workload, other);
      if (other.type === 'vpnClient' ? admits(pod.ingress, other.gateway) : pod.ingress.withOthers) {
        add(other, pod.workload);
      }
    }
    for (const another of others) if (isOtherInFocus || isInFocus(another)) add(other, another);
  }
  return pairs;
}

function admits({ withAnyPod, pods }: Opening, pod: Workload): boolean {
  return !withAnyPod.isEmpty || pods.has(pod);
}

/** The pairs in which one end lists the other. */
function addListedPairs(pods: readonly Pod[], add: (source: Workload, destination: Workload) => void): void {
  const byWorkload = new Map(pods.map((pod) => [pod.workload, pod]));
  const listedBy = (pod: Pod, direction: Direction): Pod[] =>
    [...pod[direction].pods]
      .flatMap((workload) => byWorkload.get(workload) ?? [])
      .filter((other) => pod.isInFocus || other.isInFocus);

  for (const pod of pods) {
    for (const server of listedBy(pod, 'egress')) {
      if (admits(server.ingress, pod.workload)) add(pod.workload, server.workload);
    }
    for (const client of listedBy(pod, 'ingress')) {
      const isNew = !client.egress.pods.has(pod.workload);
      if (isNew && !client.egress.withAnyPod.isEmpty) add(client.workload, pod.workload);
    }
  }
}

/** The other pairs: both ends are open to any pod, for some of the same traffic. */
function addOpenPairs(pods: readonly Pod[], add: (source: Workload, destination: Workload) => void): void {
  const groupsOf = (direction: Direction): Pod[][] =>
    grouped(
      pods.filter((pod) => !pod[direction].withAnyPod.isEmpty),
      (pod) => `${pod.isInFocus} ${pod[direction].withAnyPod.key}`,
    );
  const serverGroups = groupsOf('ingress');
  for (const clients of groupsOf('egress')) {
    for (const servers of serverGroups) {
      if (!clients[0].isInFocus && !servers[0].isInFocus) continue;
      if (!clients[0].egress.withAnyPod.overlaps(servers[0].ingress.withAnyPod)) continue;
      for (const client of clients) {
        for (const server of servers) {
          const isListed = client.egress.pods.has(server.workload) || server.ingress.pods.has(client.workload);
          if (!isListed) add(client.workload, server.workload);
        }
      }
    }
  }
}
