import { MapPeer, Pair } from './pairs';
import { Reach, toReach, widen } from './reach';
import { reachesThroughServices } from './vpn-services';
import { grouped, unique } from '../../values/lists';
import { Cluster, NodeGroup, Outside } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { evaluate, evaluateIn } from '../engine/evaluate';
import { addressUnknown, TripOptions } from '../engine/trip';
import { explore, mergeOutcomes, NO_OUTCOME, Outcome } from '../engine/worlds';
import { reservedAddresses } from '../peers';
import { Addresses, ALL_ADDRESSES, FAMILY_ADDRESSES, familiesOf } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { ALL_TRAFFIC, NO_TRAFFIC } from '../sets/traffic';

/** The addresses that are known to be the cluster's own. */
export function insideAddresses(analyzer: Analyzer): Addresses {
  return reservedAddresses(analyzer.cluster.plan).or(analyzer.knownNodeAddresses);
}

/** Without any of this, the outside addresses stand for the nodes too. */
export function knowsNodes({ cluster, hasHostEndpoints }: Analyzer): boolean {
  return hasHostEndpoints || cluster.plan.nodes !== undefined || cluster.nodes.some(({ name }) => name !== undefined);
}

export function mapPeers(analyzer: Analyzer, withNodes: boolean = knowsNodes(analyzer)): MapPeer[] {
  const { workloads, vpnClients } = analyzer.cluster;
  const outside: Outside = {
    type: 'outside',
    name: 'outside',
    addresses: ALL_ADDRESSES.minus(insideAddresses(analyzer)),
  };
  return [...workloads, ...(withNodes ? nodeGroups(analyzer.cluster) : []), ...vpnClients, outside];
}

function nodeGroups({ nodes }: Cluster): NodeGroup[] {
  const unlisted = nodes.length > 1 ? 'other nodes' : 'nodes';
  return nodes.map((node) => ({ type: 'nodes', name: node.name ? `node ${node.name}` : unlisted, nodes: [node] }));
}

/** Everything that passes from one peer to the other. Outside addresses that fare alike share an entry. */
export function surveyPair(analyzer: Analyzer, pair: Pair, options: TripOptions): Reach[] {
  const [source, destination] = pair;
  let reaches: Reach[];
  if (source.type === 'outside' || destination.type === 'outside') {
    reaches = surveyOutside(analyzer, pair, options);
  } else {
    const exploration = evaluate(analyzer, { source, destination, traffic: ALL_TRAFFIC }, options);
    reaches = [toReach(exploration, exploration.unknowns)];
  }
  if (source.type === 'vpnClient') {
    for (const other of reachesThroughServices(analyzer, source, destination, options)) {
      reaches = reaches.flatMap((reach) => widen(reach, other));
    }
  }
  return reaches.filter(({ allowed, depends }) => !allowed.isEmpty || !depends.isEmpty);
}

interface Piece extends Outcome {
  readonly addresses: Addresses;
}

/** The outside address is treated as an unknown, so the worlds cut it exactly where the pair's own rules do. */
function surveyOutside(analyzer: Analyzer, [source, destination]: Pair, options: TripOptions): Reach[] {
  const outside = (source.type === 'outside' ? source : destination) as Outside;
  const unknownAddress = addressUnknown(outside.name);
  const reaches = familiesOf(outside.addresses).flatMap((family) => {
    const part = { ...outside, addresses: outside.addresses.and(FAMILY_ADDRESSES[family]) };
    const ends = source === outside ? { source: part, destination } : { source, destination: part };
    const samples: Piece[] = [];
    const { unknowns, isComplete } = explore(ALL_TRAFFIC, (world) => {
      const outcome = evaluateIn({ analyzer, world, options }, { ...ends, traffic: ALL_TRAFFIC });
      samples.push({ ...outcome, addresses: world.valueOf<Addresses>(unknownAddress) ?? part.addresses });
      return outcome;
    });
    if (!isComplete) return [{ addresses: part.addresses, allowed: NO_TRAFFIC, depends: ALL_TRAFFIC, unknowns }];
    const others = unknowns.filter((unknown) => unknown !== unknownAddress);
    return overlay(part.addresses, samples).map((piece) => toReach(piece, others, piece.addresses));
  });
  return grouped(reaches, ({ allowed, depends }) => `${allowed.key} ${depends.key}`).map((alike) => ({
    ...alike[0],
    addresses: RangeSet.union(alike.map(({ addresses }) => addresses!)),
    unknowns: unique(alike.flatMap(({ unknowns }) => unknowns)),
  }));
}

/** Cuts the addresses into pieces on which the samples agree, each with the outcomes of all samples that cover it. */
function overlay(addresses: Addresses, samples: readonly Piece[]): Piece[] {
  let pieces: Piece[] = [{ ...NO_OUTCOME, addresses }];
  for (const alike of grouped(samples, ({ allowed, denied }) => `${allowed.key} ${denied.key}`)) {
    const covered = RangeSet.union(alike.map((sample) => sample.addresses));
    pieces = pieces
      .flatMap((piece) => [
        { ...mergeOutcomes(piece, alike[0]), addresses: piece.addresses.and(covered) },
        { ...piece, addresses: piece.addresses.minus(covered) },
      ])
      .filter((piece) => !piece.addresses.isEmpty);
  }
  return pieces;
}
