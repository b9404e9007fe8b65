import { Range, RangeSet } from './range-set';
import { ADDRESS_BITS, Cidr, IpAddress, IpFamily } from '../../values/address';
import { someOf } from '../../values/lists';

/** Addresses of both IP families on one line, IPv4 first. */
export type Addresses = RangeSet<bigint>;

export const IP_FAMILIES: readonly IpFamily[] = [4, 6];

/** The gap keeps a range of one family from joining one of the other. */
const OFFSET: Readonly<Record<IpFamily, bigint>> = { 4: 0n, 6: 2n ** 33n };

export function addressesOf(cidrs: readonly Cidr[]): Addresses {
  return RangeSet.of(
    cidrs.map(({ family, first, size }): Range<bigint> => {
      const start = OFFSET[family] + first.value;
      return [start, start + size];
    }),
  );
}

function wholeFamily(family: IpFamily): Addresses {
  return addressesOf([new Cidr(new IpAddress(family, 0n), 0)]);
}

export const NO_ADDRESSES: Addresses = addressesOf([]);
export const FAMILY_ADDRESSES: Readonly<Record<IpFamily, Addresses>> = { 4: wholeFamily(4), 6: wholeFamily(6) };
export const ALL_ADDRESSES: Addresses = FAMILY_ADDRESSES[4].or(FAMILY_ADDRESSES[6]);

/** What a pod or a node can have: no zero, loopback, link-local or multicast address. */
export const UNICAST_ADDRESSES: Addresses = ALL_ADDRESSES.minus(
  addressesOf([
    ...['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/4'].map(Cidr.of),
    new Cidr(new IpAddress(6, 0n), 127),
    new Cidr(new IpAddress(6, 0xfe80n * 2n ** 112n), 10),
    new Cidr(new IpAddress(6, 0xff00n * 2n ** 112n), 8),
  ]),
);

export function familiesOf(addresses: Addresses): IpFamily[] {
  return IP_FAMILIES.filter((family) => addresses.overlaps(FAMILY_ADDRESSES[family]));
}

export function sharedFamilies(a: Addresses, b: Addresses): IpFamily[] {
  return familiesOf(a).filter((family) => b.overlaps(FAMILY_ADDRESSES[family]));
}

/** Reads a CIDR or an address as Calico does, which clears host bits. Returns undefined for anything else. */
export function tryParseNet(text: string): Cidr | undefined {
  const [, addressText, prefixText] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const address = addressText === undefined ? undefined : IpAddress.tryParse(addressText);
  if (!address) return undefined;
  const bits = ADDRESS_BITS[address.family];
  const prefix = prefixText === undefined ? bits : Number(prefixText);
  return prefix <= bits ? new Cidr(address, prefix) : undefined;
}

/** The fewest CIDRs that make up the set. */
export function cidrsOf(addresses: Addresses): Cidr[] {
  const cidrs: Cidr[] = [];
  for (const [start, end] of addresses.ranges) {
    const family = start < OFFSET[6] ? 4 : 6;
    const limit = end - OFFSET[family];
    for (let next = start - OFFSET[family]; next < limit; next += cidrs.at(-1)!.size) {
      const bitsThatFit = bitLength(limit - next) - 1;
      const alignedBits = next === 0n ? bitsThatFit : trailingZeros(next);
      cidrs.push(new Cidr(new IpAddress(family, next), ADDRESS_BITS[family] - Math.min(bitsThatFit, alignedBits)));
    }
  }
  return cidrs;
}

function bitLength(value: bigint): number {
  return value.toString(2).length;
}

function trailingZeros(value: bigint): number {
  const bits = value.toString(2);
  return bits.length - 1 - bits.lastIndexOf('1');
}

const MAX_LISTED_CIDRS = 6;

/**
 * Such as `203.0.113.0/24`, or `0.0.0.0/0 except 10.0.0.0/8`. A long list ends with a count.
 *
 * @param unspoken addresses that are in no such set, and so need no mention as an exception
 */
export function describeAddresses(addresses: Addresses, unspoken: Addresses = NO_ADDRESSES): string {
  const describeFamily = (family: IpFamily): string => {
    const whole = FAMILY_ADDRESSES[family];
    const included = cidrsOf(addresses.and(whole));
    const gaps = RangeSet.of(whole.minus(addresses).ranges.filter((gap) => !unspoken.contains(RangeSet.of([gap]))));
    const excluded = cidrsOf(gaps);
    if (excluded.length >= included.length) return listCidrs(included);
    const exceptions = excluded.length > 0 ? ` except ${listCidrs(excluded)}` : '';
    return `${cidrsOf(whole)[0]}${exceptions}`;
  };
  return familiesOf(addresses).map(describeFamily).join(' and ');
}

function listCidrs(cidrs: readonly Cidr[]): string {
  const texts = cidrs.map((cidr) => String(cidr.size === 1n ? cidr.first : cidr));
  return someOf(texts, MAX_LISTED_CIDRS);
}
