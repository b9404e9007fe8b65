import { Packet, Party, placeName, record, Scene, Trip } from './trip';
import { walkChain } from './walk';
import { UnreadObject } from '../cluster';
import { describeOrigin, Direction } from '../policy';
import { NO_TRAFFIC, Traffic } from '../sets/traffic';

export function leavePod(trip: Trip, packet: Packet): void {
  const pod = packet.client;
  trip.pass((traffic) => {
    const tunnels = traffic.and(trip.felixOn(`the node of ${pod.name}`).droppedFromPods);
    trip.record(placeName('egress', pod.name), 'Deny', tunnels, 'Felix, which takes no tunnel packets from a pod');
    return checkPod(trip, pod, 'egress', packet, traffic.minus(tunnels));
  });
}

export function enterPod(trip: Trip, packet: Packet): void {
  trip.pass((traffic) => checkPod(trip, packet.server, 'ingress', packet, traffic));
}

function checkPod(trip: Trip, pod: Party, direction: Direction, packet: Packet, traffic: Traffic): Traffic {
  const place = placeName(direction, pod.name);
  const overruled = overruleByUnread(trip.scene, pod.workload!.namespace, place, traffic);
  if (overruled) return overruled;

  const checkpoint = { endpoint: pod.endpoint!, name: pod.name, direction, stage: 'normal' } as const;
  const { allowed, undecided, hasPolicy } = walkChain(trip, checkpoint, packet, traffic);
  const cause = hasPolicy ? "the namespace's profile, after the last tier" : 'default, as no policy selects it';
  trip.record(place, 'Allow', undecided, cause);
  return allowed.or(undecided);
}

/**
 * In the worlds where a policy that cannot be read decides, what it allows.
 *
 * @param namespace undefined for the objects that can govern the whole cluster
 */
export function overruleByUnread(
  scene: Scene,
  namespace: string | undefined,
  place: string,
  traffic: Traffic,
): Traffic | undefined {
  const { analyzer, world, options } = scene;
  const isInScope = (object: UnreadObject): boolean => object.namespace === namespace;
  const unread = analyzer.cluster.datapath.enforcer === 'none' ? undefined : analyzer.cluster.unread.find(isInScope);
  if (!unread) return undefined;
  const name = describeOrigin(unread.origin);
  const unknown = `what ${name} holds, which cannot be read`;
  if (!world.isTrue(`${name} decides the ${place}`, unknown)) return undefined;
  const allows = !options.unreadOnlyDenies && world.isTrue(`${name} allows the ${place}`, unknown);
  record(scene, place, allows ? 'Allow' : 'Deny', traffic, name);
  return allows ? traffic : NO_TRAFFIC;
}
