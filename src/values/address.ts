import { isIPv4 } from 'net';
import { Address6 } from 'ip-address';
import { distinct, nonEmptyListOf, Parser, text as parseText } from './parse';
import { PropPath } from './prop-path';

export type IpFamily = 4 | 6;

/** The bits in an address of each family. */
export const ADDRESS_BITS: Readonly<Record<IpFamily, number>> = { 4: 32, 6: 128 };

const PLAIN_IPV6 = /^[\da-f.]*:[\da-f:.]+$/i;
const PREFIX_LENGTH = /^(0|[1-9]\d{0,2})$/;

export class IpAddress {
  /** Undefined unless `text` is a plain address: no prefix, zone, brackets or octal digits. */
  public static tryParse(text: string): IpAddress | undefined {
    if (isIPv4(text)) {
      const value = text.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);
      return new IpAddress(4, BigInt(value));
    }
    return PLAIN_IPV6.test(text) && Address6.isValid(text) ? new IpAddress(6, new Address6(text).bigInt()) : undefined;
  }

  private cachedText?: string;

  constructor(
    public readonly family: IpFamily,
    public readonly value: bigint,
  ) {}

  /** The /32 or /128 CIDR of this address. */
  public toCidr(): Cidr {
    return new Cidr(this, ADDRESS_BITS[this.family]);
  }

  /** The canonical spelling: for IPv6, lower case and compressed. */
  public toString(): string {
    this.cachedText ??=
      this.family === 4 ? dottedQuad(Number(this.value)) : Address6.fromBigInt(this.value).correctForm();
    return this.cachedText;
  }
}

/** ip-address takes many times as long over IPv4, which shows in an app with thousands of addresses. */
function dottedQuad(value: number): string {
  return `${value >>> 24}.${(value >>> 16) & 255}.${(value >>> 8) & 255}.${value & 255}`;
}

/** An IPv4 or IPv6 CIDR. Its host bits are always zero. */
export class Cidr {
  /** A CIDR written in the library's own source. */
  public static of(text: string): Cidr {
    return cidr(text, new PropPath('Cidr.of'));
  }

  public readonly family: IpFamily;
  /** The number of addresses in the CIDR. */
  public readonly size: bigint;
  public readonly first: IpAddress;
  public readonly last: IpAddress;

  /** The CIDR that contains `address` and has the prefix length `prefix`. */
  constructor(
    address: IpAddress,
    public readonly prefix: number,
  ) {
    this.family = address.family;
    this.size = 1n << BigInt(ADDRESS_BITS[this.family] - prefix);
    const start = address.value - (address.value % this.size);
    this.first = start === address.value ? address : new IpAddress(this.family, start);
    this.last = new IpAddress(this.family, start + this.size - 1n);
  }

  /** The mask as an address, such as 255.255.240.0. */
  public get netmask(): IpAddress {
    const addressSpaceSize = 1n << BigInt(ADDRESS_BITS[this.family]);
    return new IpAddress(this.family, addressSpaceSize - this.size);
  }

  /** The address `offset` places after the first. */
  public addressAt(offset: bigint | number): IpAddress {
    return new IpAddress(this.family, this.first.value + BigInt(offset));
  }

  public contains(other: Cidr | IpAddress): boolean {
    const first = other instanceof Cidr ? other.first : other;
    const last = other instanceof Cidr ? other.last : other;
    return other.family === this.family && first.value >= this.first.value && last.value <= this.last.value;
  }

  public overlaps(other: Cidr): boolean {
    return this.contains(other) || other.contains(this);
  }

  public toString(): string {
    return `${this.first}/${this.prefix}`;
  }
}

/** Orders by IP family, then by first address. A CIDR comes before the CIDRs that it contains. */
export function compareCidrs(a: Cidr, b: Cidr): number {
  return a.family - b.family || Math.sign(Number(a.first.value - b.first.value)) || a.prefix - b.prefix;
}

/** Sorts the CIDRs, and drops each one that another contains. */
export function outermostCidrs(ranges: readonly Cidr[]): Cidr[] {
  const kept: Cidr[] = [];
  for (const range of [...ranges].sort(compareCidrs)) {
    if (!kept.at(-1)?.contains(range)) kept.push(range);
  }
  return kept;
}

// Go programs read an address like ::ffff:10.0.0.1 as IPv4, and so would disagree with every check made here.
function refuseIpv4Mapped(address: IpAddress, value: unknown, propPath: PropPath): void {
  const isMapped = address.family === 6 && address.value >> 32n === 0xffffn;
  if (!isMapped) return;
  const ipv4 = new IpAddress(4, address.value & 0xffffffffn);
  propPath.invalid(value, `is IPv4 in IPv6's notation; write ${ipv4} as plain IPv4`);
}

export const ipAddress: Parser<IpAddress> = (value, propPath) => {
  const given = parseText(value, propPath);
  const address = IpAddress.tryParse(given);
  if (address) {
    refuseIpv4Mapped(address, value, propPath);
    return address;
  }
  const beforeSlash = IpAddress.tryParse(given.split('/')[0]);
  if (beforeSlash) return propPath.invalid(value, `is a range, not an address; did you mean "${beforeSlash}"?`);
  return propPath.invalid(value, 'is not an IP address; write it like "10.0.0.1" or "fd00::1"');
};

export const cidr: Parser<Cidr> = (value, propPath) => {
  const [addressText, prefixText, ...extraParts] = parseText(value, propPath).split('/');
  const address = IpAddress.tryParse(addressText);
  if (!address || extraParts.length > 0) {
    return propPath.invalid(value, 'is not an address range; write it like "10.244.0.0/16" or "fd00:10:244::/56"');
  }
  refuseIpv4Mapped(address, value, propPath);

  const bits = ADDRESS_BITS[address.family];
  if (prefixText === undefined) {
    propPath.invalid(value, `has no prefix length; add one, such as "${address}/${bits}" for this address alone`);
  }
  if (!PREFIX_LENGTH.test(prefixText) || Number(prefixText) > bits) {
    propPath.invalid(value, `has a bad prefix length; use a number from 0 to ${bits}`);
  }

  const range = new Cidr(address, Number(prefixText));
  if (range.first.value !== address.value) propPath.invalid(value, `has host bits set; did you mean "${range}"?`);
  return range;
};

/** A CIDR, or an address, which becomes a /32 or /128. */
export const cidrOrAddress: Parser<Cidr> = (value, propPath) => {
  const hasPrefixLength = parseText(value, propPath).includes('/');
  return hasPrefixLength ? cidr(value, propPath) : ipAddress(value, propPath).toCidr();
};

/** At least one CIDR, with no duplicates. */
export const cidrs: Parser<Cidr[]> = distinct(nonEmptyListOf(cidr, 'give at least one range'));
