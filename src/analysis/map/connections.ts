import { candidatePairs, MapPeer, Pair } from './pairs';
import { Reach } from './reach';
import { insideAddresses, mapPeers, surveyPair } from './survey';
import { sortedBy } from '../../values/lists';
import { VerdictName } from '../check';
import { Analyzer } from '../engine/analyzer';
import { Addresses, describeAddresses } from '../sets/addresses';
import { Traffic } from '../sets/traffic';

export interface Connection {
  /** An outside peer has only the addresses that the connection is about. */
  readonly source: MapPeer;
  readonly destination: MapPeer;
  readonly traffic: Traffic;
  readonly verdict: Exclude<VerdictName, 'denied'>;
  readonly unknowns: readonly string[];
}

/** What passes between the two peers of a pair. */
export interface PairSurvey {
  readonly pair: Pair;
  readonly reaches: readonly Reach[];
}

export function surveyPairs(
  analyzer: Analyzer,
  peers: readonly MapPeer[],
  isInFocus: (peer: MapPeer) => boolean,
  maxPairs?: number,
): PairSurvey[] {
  const surveys: PairSurvey[] = [];
  for (const pair of candidatePairs(analyzer, peers, isInFocus, maxPairs)) {
    const reaches = surveyPair(analyzer, pair, { isSurvey: true, unreadOnlyDenies: true });
    if (reaches.length > 0) surveys.push({ pair, reaches });
  }
  return surveys;
}

export function isInNamespace(peer: MapPeer, namespace: string | undefined): boolean {
  return namespace === undefined || (peer.type === 'workload' && peer.namespace === namespace);
}

/** Who can open a connection to whom, sorted by source and destination. */
export function connectionsOf(analyzer: Analyzer, namespace?: string): Connection[] {
  return connectionsBetween(analyzer, mapPeers(analyzer), (peer) => isInNamespace(peer, namespace));
}

/** The connections between some peers that have at least one end in focus. */
export function connectionsBetween(
  analyzer: Analyzer,
  peers: readonly MapPeer[],
  isInFocus: (peer: MapPeer) => boolean,
): Connection[] {
  const ranks = new Map(peers.map((peer, index) => [peer, index]));
  const rankOf = ({ pair }: PairSurvey): number => ranks.get(pair[0])! * peers.length + ranks.get(pair[1])!;
  const surveys = surveyPairs(analyzer, peers, isInFocus);
  const narrow = outsideNarrower(insideAddresses(analyzer));

  return surveys
    .sort((a, b) => rankOf(a) - rankOf(b))
    .flatMap(({ pair, reaches }) =>
      inAddressOrder(reaches).flatMap(({ addresses, allowed, depends, unknowns }) => {
        const ends = { source: narrow(pair[0], addresses), destination: narrow(pair[1], addresses) };
        const connections: Connection[] = [];
        if (!allowed.isEmpty) connections.push({ ...ends, traffic: allowed, verdict: 'allowed', unknowns: [] });
        if (!depends.isEmpty) connections.push({ ...ends, traffic: depends, verdict: 'depends', unknowns });
        return connections;
      }),
    );
}

function inAddressOrder(reaches: readonly Reach[]): readonly Reach[] {
  if (reaches.length === 1) return reaches;
  return sortedBy(reaches, ({ addresses }) => addresses!.ranges[0][0].toString(16).padStart(33, '0'));
}

/** Returns a function that narrows the outside peer to some addresses, and names it after them. */
export function outsideNarrower(inside: Addresses): (peer: MapPeer, addresses?: Addresses) => MapPeer {
  const byAddresses = new Map<string, MapPeer>();
  return (peer, addresses) => {
    if (peer.type !== 'outside' || !addresses) return peer;
    if (!byAddresses.has(addresses.key)) {
      byAddresses.set(addresses.key, { type: 'outside', name: describeAddresses(addresses, inside), addresses });
    }
    return byAddresses.get(addresses.key)!;
  };
}
