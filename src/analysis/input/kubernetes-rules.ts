import { Parser, refine, withDefault } from '../../values/parse';
import { Action, Direction, Rule, RuleEnd } from '../policy';
import { word } from './fields';
import { grouped } from '../../values/lists';
import { RangeSet } from '../sets/range-set';
import { ALL_PORTS, ALL_TRAFFIC, NO_TRAFFIC, PROTOCOL_NUMBERS, protocolTraffic, Traffic } from '../sets/traffic';

// What Kubernetes' namespaced and cluster-wide policies share.

/** One entry of a rule's list of ports. */
export type PortEntry =
  | { readonly protocol: number; readonly numbers: Traffic; readonly name?: undefined }
  | { readonly protocol?: number; readonly numbers?: undefined; readonly name: string };

export const portProtocol: Parser<number> = refine(
  withDefault(word(['TCP', 'UDP', 'SCTP']), 'TCP'),
  (name) => PROTOCOL_NUMBERS[name],
);

export interface WrittenRule {
  readonly path: string;
  readonly action: Action;
  readonly peers: readonly RuleEnd[];
  /** Empty for all traffic. */
  readonly ports: readonly PortEntry[];
}

/** One rule for each peer and protocol, as Calico converts them. */
export function expandRule({ path, action, peers, ports }: WrittenRule, direction: Direction): Rule[] {
  const matches = ports.length > 0 ? grouped(ports, ({ protocol }) => String(protocol)).map(portMatch) : [ANY_PORT];
  return matches.flatMap(({ traffic, end }) =>
    peers.map((peer) =>
      direction === 'ingress'
        ? { path, action, traffic, source: peer, destination: end }
        : { path, action, traffic, source: {}, destination: { ...peer, ...end } },
    ),
  );
}

interface PortMatch {
  readonly traffic: Traffic;
  readonly end: RuleEnd;
}

const ANY_PORT: PortMatch = { traffic: ALL_TRAFFIC, end: {} };

function portMatch(entries: readonly PortEntry[]): PortMatch {
  const { protocol } = entries[0];
  const numbers = RangeSet.union(entries.map((entry) => entry.numbers ?? NO_TRAFFIC));
  const names = entries.flatMap(({ name }) => name ?? []);
  return { traffic: protocol ? protocolTraffic(protocol) : ALL_PORTS, end: { ports: { numbers, names } } };
}
