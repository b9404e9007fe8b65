import { Cidr } from '../values/address';

/** OpenVPN refuses a line of 256 characters, counting the line break. */
export const LONGEST_LINE = 250;

/** The text of a file with these lines. */
export function fileOf(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

/** A CIDR as OpenVPN's directives take it: `10.20.0.0 255.255.255.0`. */
export function withNetmask(cidr: Cidr): string {
  return `${cidr.first} ${cidr.netmask}`;
}

export function push(option: string): string {
  return `push "${option}"`;
}

export function routeOption(cidr: Cidr): string {
  return cidr.prefix === 0 ? 'redirect-gateway def1 ipv6' : `route ${withNetmask(cidr)}`;
}
