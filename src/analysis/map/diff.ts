import { isInNamespace, outsideNarrower, PairSurvey, surveyPairs } from './connections';
import { clusterFingerprint, podFingerprints } from './fingerprints';
import { MapPeer } from './pairs';
import { Reach } from './reach';
import { insideAddresses, knowsNodes, mapPeers } from './survey';
import { describeObject } from '../../model/cluster-model';
import { grouped, sortedBy, unique } from '../../values/lists';
import { VerdictName } from '../check';
import { UnreadObject } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { Addresses } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { ALL_TRAFFIC, NO_TRAFFIC, Traffic } from '../sets/traffic';

/** Traffic between two peers that has another verdict than before. A peer that does not exist is denied everything. */
export interface Change {
  readonly source: MapPeer;
  readonly destination: MapPeer;
  readonly traffic: Traffic;
  readonly before: VerdictName;
  readonly after: VerdictName;
  /** Those of the side that is `depends`. */
  readonly unknowns: readonly string[];
}

/** From the most closed to the most open. */
const VERDICTS: readonly VerdictName[] = ['denied', 'depends', 'allowed'];

export function opensTraffic({ before, after }: Change): boolean {
  return VERDICTS.indexOf(after) > VERDICTS.indexOf(before);
}

/** What opens comes first. */
export function diffConnections(before: Analyzer, after: Analyzer, namespace?: string, maxPairs?: number): Change[] {
  const isUnchanged = unchangedPods(before, after);
  const isInFocus = (peer: MapPeer): boolean =>
    namespace === undefined ? !isUnchanged(peer) : isInNamespace(peer, namespace);
  const withNodes = knowsNodes(before) || knowsNodes(after);
  const withVpnClients = knowVpnClients(before, after);
  const surveysOf = (analyzer: Analyzer): Map<string, PairSurvey> => {
    const peers = mapPeers(analyzer, withNodes).filter(({ type }) => withVpnClients || type !== 'vpnClient');
    const surveys = surveyPairs(analyzer, peers, isInFocus, maxPairs);
    return new Map(surveys.map((survey) => [survey.pair.map(idOf).join('\n'), survey]));
  };
  const older = surveysOf(before);
  const newer = surveysOf(after);
  const narrow = outsideNarrower(insideAddresses(before).or(insideAddresses(after)));

  const changes = unique([...older.keys(), ...newer.keys()]).flatMap((id) => {
    const [source, destination] = (newer.get(id) ?? older.get(id)!).pair;
    return compareReaches(older.get(id)?.reaches ?? [], newer.get(id)?.reaches ?? []).map(
      ({ addresses, ...change }) => ({
        ...change,
        source: narrow(source, addresses),
        destination: narrow(destination, addresses),
      }),
    );
  });
  return sortedBy(
    changes,
    (change) => `${opensTraffic(change) ? 0 : 1}${change.source.name}\n${change.destination.name}`,
  );
}

/** The objects that cannot be read, and that are new, gone or different. They may change any connection. */
export function changedUnread(before: Analyzer, after: Analyzer): UnreadObject[] {
  return changed(before.cluster.unread, after.cluster.unread);
}

/** The VPN gateways' access lists that are new, gone or different, unless both sides know the clients themselves. */
export function changedVpnAccess(before: Analyzer, after: Analyzer): UnreadObject[] {
  const [older, newer] = [before, after].map(({ cluster }) => cluster.vpnAccessLists);
  return older && newer && !knowVpnClients(before, after) ? changed(older, newer) : [];
}

function knowVpnClients(...analyzers: Analyzer[]): boolean {
  return analyzers.every(({ cluster }) => cluster.knowsVpnClients);
}

function changed(before: readonly UnreadObject[], after: readonly UnreadObject[]): UnreadObject[] {
  const versions = grouped([...after, ...before], ({ origin }) => describeObject(origin));
  return versions.filter(([newer, older]) => newer.content !== older?.content).map(([first]) => first);
}

function idOf(peer: MapPeer): string {
  if (peer.type === 'workload') return describeObject(peer.origin!);
  if (peer.type === 'vpnClient') return `${peer.clientName} of ${peer.gateway.name}`;
  return peer.type === 'nodes' ? `node ${peer.nodes[0].name ?? ''}` : peer.type;
}

function unchangedPods(before: Analyzer, after: Analyzer): (peer: MapPeer) => boolean {
  if (clusterFingerprint(before) !== clusterFingerprint(after)) return () => false;
  const policyIds = new Map<string, number>();
  const [older, newer] = [before, after].map((analyzer) => {
    const fingerprintOf = podFingerprints(analyzer, policyIds);
    const pods = analyzer.cluster.workloads.filter(({ hostNetwork }) => !hostNetwork);
    return new Map(pods.map((pod) => [idOf(pod), fingerprintOf(pod)]));
  });
  return (peer) => older.has(idOf(peer)) && older.get(idOf(peer)) === newer.get(idOf(peer));
}

type PartialChange = Omit<Change, 'source' | 'destination'> & { readonly addresses?: Addresses };

const NO_REACH: Reach = { allowed: NO_TRAFFIC, depends: NO_TRAFFIC, unknowns: [] };

function compareReaches(older: readonly Reach[], newer: readonly Reach[]): PartialChange[] {
  const isOutside = (older[0] ?? newer[0]).addresses !== undefined;
  if (!isOutside) return compare(older[0] ?? NO_REACH, newer[0] ?? NO_REACH);

  const all = RangeSet.union([...older, ...newer].map(({ addresses }) => addresses!));
  const withTheRest = (reaches: readonly Reach[]): Reach[] => {
    const rest = all.minus(RangeSet.union(reaches.map(({ addresses }) => addresses!)));
    return [...reaches, { ...NO_REACH, addresses: rest }];
  };
  const newPieces = withTheRest(newer);
  const changes = withTheRest(older).flatMap((was) =>
    newPieces
      .filter((is) => is.addresses!.overlaps(was.addresses!))
      .flatMap((is) => compare(was, is).map((change) => ({ ...change, addresses: was.addresses!.and(is.addresses!) }))),
  );
  return grouped(changes, ({ before, after, traffic }) => `${before} ${after} ${traffic.key}`).map((alike) => ({
    ...alike[0],
    addresses: RangeSet.union(alike.map(({ addresses }) => addresses)),
  }));
}

function compare(was: Reach, is: Reach): PartialChange[] {
  if (was.allowed.equals(is.allowed) && was.depends.equals(is.depends)) return [];
  return VERDICTS.flatMap((before) =>
    VERDICTS.flatMap((after) => {
      const traffic = before === after ? NO_TRAFFIC : trafficWith(was, before).and(trafficWith(is, after));
      const unknowns = [...(before === 'depends' ? was.unknowns : []), ...(after === 'depends' ? is.unknowns : [])];
      return traffic.isEmpty ? [] : [{ before, after, traffic, unknowns }];
    }),
  );
}

function trafficWith(reach: Reach, verdict: VerdictName): Traffic {
  return verdict === 'denied' ? ALL_TRAFFIC.minus(reach.allowed).minus(reach.depends) : reach[verdict];
}
