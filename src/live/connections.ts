import { keyOf, KubeObject, ObjectSet, titleOf } from './objects';
import { Snapshot } from './snapshot';
import { Analyzer } from '../analysis/engine/analyzer';
import { roleOf } from '../analysis/input/objects';
import { readCluster } from '../analysis/input/read-cluster';
import { Change, diffConnections, opensTraffic } from '../analysis/map/diff';
import { MapPeer, TooManyPairs } from '../analysis/map/pairs';
import { policyOrderingOf } from '../model/policy-order';
import { grouped, unlessEmpty } from '../values/lists';

export function bearsOnConnections({ apiVersion, kind }: KubeObject): boolean {
  return roleOf(apiVersion, kind) !== undefined;
}

/** Analyses any state of the snapshot's cluster. */
export function analyzerOf(state: ObjectSet, { app }: Snapshot): Analyzer {
  const { podCidrs, serviceCidrs, nodeCidrs } = app.facts;
  const input = state.all
    .filter((object) => bearsOnConnections(object) && !isInstaller(object))
    .map((manifest) => ({ manifest, location: app.locations.get(keyOf(manifest)) ?? `live ${titleOf(manifest)}` }));
  const recordedVersion = state.ofCalicoKind('ClusterInformation')[0]?.spec?.calicoVersion;
  const hasCalicoNode = state.ofKind('DaemonSet').some(({ metadata }) => /^(calico-node|canal)/.test(metadata.name));
  return new Analyzer(
    readCluster(input, {
      podCidrs: unlessEmpty(podCidrs),
      serviceCidrs: unlessEmpty(serviceCidrs),
      nodeCidrs: unlessEmpty(nodeCidrs),
      // The analysis reads the line from calico-node's image, which an upgrade changes before the record.
      ordering: hasCalicoNode ? undefined : policyOrderingOf(recordedVersion ?? ''),
    }),
  );
}

/** A HelmRelease, say. The analysis cannot read one, but here it sees what that has installed. */
function isInstaller({ apiVersion, kind }: KubeObject): boolean {
  return roleOf(apiVersion, kind) === 'unread' && !kind.endsWith('NetworkPolicy');
}

/** Undefined if more than `maxPairs` pairs of peers would have to be compared. */
export function changesBetween(before: Analyzer, after: Analyzer, maxPairs?: number): Change[] | undefined {
  try {
    return diffConnections(before, after, undefined, maxPairs);
  } catch (error) {
    if (error instanceof TooManyPairs) return undefined;
    throw error;
  }
}

/** Whether `state` lets something through that neither `before` nor `after` does. True also if it cannot be told. */
export function isMoreOpenThanBoth(state: Analyzer, before: Analyzer, after: Analyzer, maxPairs?: number): boolean {
  const beyondBefore = changesBetween(before, state, maxPairs)?.filter(opensTraffic);
  if (beyondBefore?.length === 0) return false;
  const beyondAfter = changesBetween(after, state, maxPairs)?.filter(opensTraffic);
  if (!beyondBefore || !beyondAfter) return true;
  const byEnds = new Map(grouped(beyondAfter, endsOf).map((changes) => [endsOf(changes[0]), changes]));
  return beyondBefore.some((change) => byEnds.get(endsOf(change))?.some((other) => overlap(change, other)));
}

function endsOf({ source, destination }: Change): string {
  return [source, destination].map((peer) => (peer.type === 'outside' ? peer.type : peer.name)).join('\n');
}

function overlap(a: Change, b: Change): boolean {
  const meet = (one: MapPeer, other: MapPeer): boolean =>
    one.type !== 'outside' || other.type !== 'outside' || one.addresses.overlaps(other.addresses);
  return a.traffic.overlaps(b.traffic) && meet(a.source, b.source) && meet(a.destination, b.destination);
}
