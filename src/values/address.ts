import { Address4, Address6 } from 'ip-address';
import { distinct, nonEmptyListOf, Parser, rawText, refine } from './parse';
import { PropPath } from './prop-path';

export type IpFamily = 4 | 6;

/** The bits in an address of each family. */
export const ADDRESS_BITS: Readonly<Record<IpFamily, number>> = { 4: 32, 6: 128 };

export class IpAddress {
  /** Undefined unless `text` is a plain address: no prefix, zone, brackets or octal digits. */
  public static tryParse(text: string): IpAddress | undefined {
    try {
      if (/^(0|[1-9]\d{0,2})(\.(0|[1-9]\d{0,2})){3}$/.test(text)) return new IpAddress(4, new Address4(text).bigInt());
      if (/^[\da-f.]*:[\da-f:.]+$/i.test(text)) return new IpAddress(6, new Address6(text).bigInt());
    } catch {
      // ip-address throws on what is no address.
    }
    return undefined;
  }

  private spelling?: string;

  constructor(
    public readonly family: IpFamily,
    public readonly value: bigint,
  ) {}

  /** The range that holds this address alone. */
  public toCidr(): Cidr {
    return new Cidr(this, ADDRESS_BITS[this.family]);
  }

  /** The canonical spelling: for IPv6, lower case and compressed. */
  public toString(): string {
    this.spelling ??= (this.family === 4 ? Address4 : Address6).fromBigInt(this.value).correctForm();
    return this.spelling;
  }
}

/** An address range with no host bits. */
export class Cidr {
  /** A range written in the library's own source. */
  public static of(text: string): Cidr {
    return cidr(text, new PropPath('Cidr.of'));
  }

  public readonly family: IpFamily;
  /** How many addresses it holds. */
  public readonly size: bigint;
  public readonly first: IpAddress;
  public readonly last: IpAddress;

  /** The range of length `prefix` around `address`. */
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
    return new IpAddress(this.family, (1n << BigInt(ADDRESS_BITS[this.family])) - this.size);
  }

  /** The address `offset` places after the first. */
  public addressAt(offset: bigint | number): IpAddress {
    return new IpAddress(this.family, this.first.value + BigInt(offset));
  }

  public contains(other: Cidr | IpAddress): boolean {
    const [first, last] = other instanceof Cidr ? [other.first, other.last] : [other, other];
    return other.family === this.family && first.value >= this.first.value && last.value <= this.last.value;
  }

  public overlaps(other: Cidr): boolean {
    return this.contains(other) || other.contains(this);
  }

  public toString(): string {
    return `${this.first}/${this.prefix}`;
  }
}

/** Orders by family, then by start, with a range before those inside it. */
export function compareCidrs(a: Cidr, b: Cidr): number {
  return a.family - b.family || Math.sign(Number(a.first.value - b.first.value)) || a.prefix - b.prefix;
}

/** The same addresses in order, without the CIDRs that lie inside others. */
export function outermostCidrs(ranges: readonly Cidr[]): Cidr[] {
  const kept: Cidr[] = [];
  for (const range of [...ranges].sort(compareCidrs)) {
    if (!kept.at(-1)?.contains(range)) kept.push(range);
  }
  return kept;
}

// Go programs read these as IPv4, and so would disagree with every check made here.
function refuseMapped(address: IpAddress, value: unknown, propPath: PropPath): IpAddress {
  if (address.family === 4 || address.value >> 32n !== 0xffffn) return address;
  return propPath.invalid(
    value,
    `is IPv4 in IPv6's notation; write ${new IpAddress(4, address.value & 0xffffffffn)} as plain IPv4`,
  );
}

export const ipAddress: Parser<IpAddress> = (value, propPath) => {
  const given = rawText(value, propPath);
  const address = IpAddress.tryParse(given);
  if (address) return refuseMapped(address, value, propPath);
  const head = IpAddress.tryParse(given.split('/')[0]);
  return propPath.invalid(
    value,
    head
      ? `is a range, not an address; did you mean "${head}"?`
      : 'is not an IP address; write it like "10.0.0.1" or "fd00::1"',
  );
};

export const cidr: Parser<Cidr> = (value, propPath) => {
  const [head, prefix, ...rest] = rawText(value, propPath).split('/');
  const address = IpAddress.tryParse(head);
  if (!address || rest.length > 0) {
    return propPath.invalid(value, 'is not an address range; write it like "10.244.0.0/16" or "fd00:10:244::/56"');
  }
  refuseMapped(address, value, propPath);
  const bits = ADDRESS_BITS[address.family];
  if (prefix === undefined) {
    return propPath.invalid(
      value,
      `has no prefix length; add one, such as "${address}/${bits}" for this address alone`,
    );
  }
  if (!/^(0|[1-9]\d{0,2})$/.test(prefix) || Number(prefix) > bits) {
    return propPath.invalid(value, `has a bad prefix length; use a number from 0 to ${bits}`);
  }
  const range = new Cidr(address, Number(prefix));
  return range.first.value === address.value
    ? range
    : propPath.invalid(value, `has host bits set; did you mean "${range}"?`);
};

/** A range, or an address as the range that holds it alone. */
export const cidrOrAddress: Parser<Cidr> = (value, propPath) =>
  rawText(value, propPath).includes('/') ? cidr(value, propPath) : ipAddress(value, propPath).toCidr();

/** At least one range, and none twice. */
export const cidrs: Parser<Cidr[]> = distinct(nonEmptyListOf(cidr, 'give at least one range'));

/** One range, or one of each family. */
export const cidrPerFamily: Parser<Cidr[]> = refine(cidrs, (ranges, propPath) => {
  ranges.forEach((range, index) => {
    if (ranges.findIndex((other) => other.family === range.family) < index) {
      propPath
        .at(index)
        .invalid(String(range), `is a second IPv${range.family} range; give one range for each address family`);
    }
  });
  return ranges;
});
