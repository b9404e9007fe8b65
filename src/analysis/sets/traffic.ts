import { RangeSet } from './range-set';
import { Port } from '../../values/port';

/** Kinds of packet, each as `protocol * 65536 + port`. For ICMP, `type * 256 + code` takes the place of the port. */
export type Traffic = RangeSet<number>;

const BLOCK = 65536;
const ICMP_CODES = 256;

/** The protocols that Calico knows by name. */
export const PROTOCOL_NUMBERS = { TCP: 6, UDP: 17, SCTP: 132, UDPLite: 136, ICMP: 1, ICMPv6: 58 } as const;
export const IPIP = 4;

const { TCP, UDP, SCTP, ICMP, ICMPv6 } = PROTOCOL_NUMBERS;
export const PORT_PROTOCOLS: readonly number[] = [TCP, UDP, SCTP];
export const ICMP_PROTOCOLS: readonly number[] = [ICMP, ICMPv6];

const NAMES = new Map<number, string>([
  ...Object.entries(PROTOCOL_NUMBERS).map(([name, number]) => [number, name] as const),
  [IPIP, 'IPIP'],
]);

/** The number of a protocol that Calico knows by name, in any letter case. */
export function protocolNumber(name: string): number | undefined {
  const lowerCase = name.toLowerCase();
  return Object.entries(PROTOCOL_NUMBERS).find(([known]) => known.toLowerCase() === lowerCase)?.[1];
}

export function protocolName(protocol: number): string {
  return NAMES.get(protocol) ?? `protocol ${protocol}`;
}

/** The ports from `first` to `last`, both included. */
export function portTraffic(protocol: number, first: number, last: number = first): Traffic {
  return RangeSet.of([[protocol * BLOCK + first, protocol * BLOCK + last + 1]]);
}

export function protocolTraffic(protocol: number): Traffic {
  return portTraffic(protocol, PORT_PROTOCOLS.includes(protocol) ? 1 : 0, BLOCK - 1);
}

export function icmpTraffic(protocol: number, type?: number, code?: number): Traffic {
  if (type === undefined) return protocolTraffic(protocol);
  return portTraffic(protocol, type * ICMP_CODES + (code ?? 0), type * ICMP_CODES + (code ?? ICMP_CODES - 1));
}

export function trafficOfPort({ protocol, first, last }: Port): Traffic {
  const number = PROTOCOL_NUMBERS[protocol];
  return first === undefined ? protocolTraffic(number) : portTraffic(number, first, last);
}

export const NO_TRAFFIC: Traffic = RangeSet.of<number>([]);
export const ALL_PORTS: Traffic = RangeSet.union(PORT_PROTOCOLS.map(protocolTraffic));
const PORT_ZERO = RangeSet.union(PORT_PROTOCOLS.map((protocol) => portTraffic(protocol, 0)));
export const ALL_TRAFFIC: Traffic = RangeSet.of([[BLOCK, 256 * BLOCK]]).minus(PORT_ZERO);

/** Such as `['TCP 80', 'TCP 8000-8080', 'all UDP']`, `['all']` or `['all except TCP 25']`. */
export function describeTraffic(traffic: Traffic): string[] {
  const missing = ALL_TRAFFIC.minus(traffic);
  if (missing.isEmpty) return ['all'];
  const isMostOfIt = sizeOf(missing) < sizeOf(traffic);
  return isMostOfIt ? [`all except ${listTraffic(missing).join(', ')}`] : listTraffic(traffic);
}

export function trafficText(traffic: Traffic): string {
  return describeTraffic(traffic).join(', ');
}

function sizeOf(traffic: Traffic): number {
  return traffic.ranges.reduce((sum, [start, end]) => sum + end - start, 0);
}

/** Part of one protocol: ports, or for ICMP `type * 256 + code`. Both ends are included. */
export interface ProtocolRange {
  readonly protocol: number;
  readonly first: number;
  readonly last: number;
}

export function protocolRanges(traffic: Traffic): ProtocolRange[] {
  const parts: ProtocolRange[] = [];
  for (const [start, end] of traffic.ranges) {
    for (let protocol = Math.floor(start / BLOCK); protocol * BLOCK < end; protocol++) {
      const base = protocol * BLOCK;
      parts.push({ protocol, first: Math.max(start - base, 0), last: Math.min(end - base, BLOCK) - 1 });
    }
  }
  return parts;
}

function listTraffic(traffic: Traffic): string[] {
  return protocolRanges(traffic).map(describeRange);
}

function describeRange({ protocol, first, last }: ProtocolRange): string {
  const name = protocolName(protocol);
  const hasPorts = PORT_PROTOCOLS.includes(protocol);
  const isWhole = first === (hasPorts ? 1 : 0) && last === BLOCK - 1;
  if (isWhole) return hasPorts ? `all ${name}` : name;
  if (hasPorts) return `${name} ${span(first, last)}`;

  const typeOf = (point: number): number => Math.floor(point / ICMP_CODES);
  const isWholeTypes = first % ICMP_CODES === 0 && last % ICMP_CODES === ICMP_CODES - 1;
  if (isWholeTypes) return `${name} type ${span(typeOf(first), typeOf(last))}`;
  const typeAndCode = (point: number): string => `${typeOf(point)}/${point % ICMP_CODES}`;
  return `${name} type/code ${span(typeAndCode(first), typeAndCode(last))}`;
}

function span(first: number | string, last: number | string): string {
  return first === last ? String(first) : `${first}-${last}`;
}
