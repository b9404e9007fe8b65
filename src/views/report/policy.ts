import { code, list, prose } from './markdown';
import { Subject } from './subject';
import { Analyzer } from '../../analysis/engine/analyzer';
import { allFindings } from '../../analysis/findings';
import { isUnprotected } from '../../analysis/findings/workloads';
import { Connection, connectionsBetween } from '../../analysis/map/connections';
import { MapPeer } from '../../analysis/map/pairs';
import { mapPeers } from '../../analysis/map/survey';
import { connectionTable, findingTable, markdownTable, Table } from '../reachability/tables';

export function policy({ readCluster }: Subject): string[] {
  try {
    return describePolicy(new Analyzer(readCluster()));
  } catch (error) {
    // Input that cannot be read is a plain Error. Anything else is a fault of the library.
    if ((error as Error).name !== 'Error') throw error;
    return [`The policies could not be analysed. ${prose((error as Error).message)}`];
  }
}

function describePolicy(analyzer: Analyzer): string[] {
  const { workloads, assumptions } = analyzer.cluster;
  const pods = workloads.filter(({ hostNetwork }) => !hostNetwork);
  const unprotected = pods.filter((pod) => isUnprotected(analyzer, pod));
  const servers = new Set<MapPeer>(pods.filter((pod) => !unprotected.includes(pod)));

  // To every policy, a pod on the host's network is its node.
  const peers = mapPeers(analyzer).filter((peer) => peer.type !== 'workload' || !peer.hostNetwork);
  const ofProtected = connectionsBetween(analyzer, peers, (peer) => servers.has(peer));
  const connections = ofProtected.filter(
    ({ destination }) => destination.type !== 'workload' || servers.has(destination),
  );
  const isFromOutside = ({ source }: Connection): boolean => source.type === 'outside';
  const findings = allFindings(analyzer).filter(({ id }) => id !== 'workload-unprotected');
  return [
    prose(assumptions.join(' ')),
    '### Unprotected',
    unprotected.length > 0 ? `Anything can reach ${list(unprotected.map(({ name }) => code(name)))}.` : 'None.',
    '### Protected, and open to the outside',
    tableOrNone(connectionTable(connections.filter(isFromOutside))),
    '### Other connections of protected workloads',
    tableOrNone(connectionTable(connections.filter((connection) => !isFromOutside(connection)))),
    '### Findings',
    tableOrNone(findingTable(findings)),
  ];
}

/** Each of three tables gets a part of what a comment on a pull request holds. */
const MAX_TABLE_LENGTH = 15_000;

function tableOrNone(table: Table): string {
  return table.rows.length > 0 ? markdownTable(table, MAX_TABLE_LENGTH) : 'None.';
}
