import { IpFamily } from '../../values/address';
import { integer, Parser, rawText } from '../../values/parse';
import { Protocol } from '../../values/port';

/** The protocols that Calico knows by name. */
export const PROTOCOLS = { TCP: 6, UDP: 17, SCTP: 132, UDPLite: 136, ICMP: 1, ICMPv6: 58 } as const;

/** Those that it knows by number alone, for the error about their names. */
export const OTHER_PROTOCOLS = { IGMP: 2, IPIP: 4, GRE: 47, ESP: 50, AH: 51, OSPF: 89, VRRP: 112 } as const;

export const WITH_PORTS: readonly number[] = Object.values(Protocol).map((name) => PROTOCOLS[name]);

/** The one family in which each kind of ICMP exists. */
export const ICMP_FAMILY: ReadonlyMap<number | undefined, IpFamily> = new Map([
  [PROTOCOLS.ICMP, 4],
  [PROTOCOLS.ICMPv6, 6],
]);

const NAMES = new Map<number, string>(Object.entries(PROTOCOLS).map(([name, number]) => [number, name]));

export function protocolName(number: number): string | number {
  return NAMES.get(number) ?? number;
}

function lookUp(table: Readonly<Record<string, number>>, word: string): number | undefined {
  return Object.entries(table).find(([name]) => name.toLowerCase() === word.toLowerCase())?.[1];
}

/** A protocol's name or number, as its number. */
export const protocol: Parser<number> = (value, propPath) => {
  const word = typeof value === 'number' ? String(value) : rawText(value, propPath);
  if (/^[-.\d]+$/.test(word)) return integer(1, 255)(Number(word), propPath);
  const other = lookUp(OTHER_PROTOCOLS, word);
  const fix = other
    ? `write its number, "${other}"`
    : `use one of ${Object.keys(PROTOCOLS).join(', ')}, or a number from 1 to 255`;
  return lookUp(PROTOCOLS, word) ?? propPath.invalid(value, `is not a name that Calico knows; ${fix}`);
};
