import { IpFamily } from '../../values/address';
import { integer, Parser, text as parseText } from '../../values/parse';
import { Protocol } from '../../values/port';

/** The protocols that Calico knows by name. */
export const PROTOCOLS = { TCP: 6, UDP: 17, SCTP: 132, UDPLite: 136, ICMP: 1, ICMPv6: 58 } as const;

/** Protocols that Calico knows only by number. The error for one of these names suggests the number. */
export const NUMBERED_PROTOCOLS = { IGMP: 2, IPIP: 4, GRE: 47, ESP: 50, AH: 51, OSPF: 89, VRRP: 112 } as const;

export const PROTOCOLS_WITH_PORTS: readonly number[] = Object.values(Protocol).map((name) => PROTOCOLS[name]);

/** The IP family of ICMP and of ICMPv6, by protocol number. */
export const ICMP_FAMILY: ReadonlyMap<number | undefined, IpFamily> = new Map([
  [PROTOCOLS.ICMP, 4],
  [PROTOCOLS.ICMPv6, 6],
]);

const NAMES_BY_NUMBER = new Map<number, string>(Object.entries(PROTOCOLS).map(([name, number]) => [number, name]));

/** Calico's name for a protocol, or the number if Calico has no name for it. */
export function protocolName(number: number): string | number {
  return NAMES_BY_NUMBER.get(number) ?? number;
}

function findIgnoringCase(numbersByName: Readonly<Record<string, number>>, name: string): number | undefined {
  const key = Object.keys(numbersByName).find((candidate) => candidate.toLowerCase() === name.toLowerCase());
  return key === undefined ? undefined : numbersByName[key];
}

/** Parses a protocol's name or number into its number. */
export const protocol: Parser<number> = (value, propPath) => {
  const text = typeof value === 'number' ? String(value) : parseText(value, propPath);
  if (/^[-.\d]+$/.test(text)) return integer(1, 255)(Number(text), propPath);
  const known = findIgnoringCase(PROTOCOLS, text);
  if (known) return known;

  const suggestion = findIgnoringCase(NUMBERED_PROTOCOLS, text);
  const fix = suggestion
    ? `write its number, "${suggestion}"`
    : `use one of ${Object.keys(PROTOCOLS).join(', ')}, or a number from 1 to 255`;
  return propPath.invalid(value, `is not a name that Calico knows; ${fix}`);
};
