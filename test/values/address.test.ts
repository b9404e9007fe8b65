import { BlockList, isIP } from 'net';
import * as fc from 'fast-check';
import { cidr, cidrOrAddress, ipAddress } from '../../src/values/address';
import { PropPath } from '../../src/values/prop-path';

const propPath = new PropPath('prod/cluster', 'range');
const RUNS = { seed: 20260101, numRuns: 1000 };

// The oracle is Node's own BlockList and strings of bits; neither shares code with the library.
interface Range {
  bits: string;
  prefix: number;
}

const bitString = (length: number) =>
  fc.array(fc.constantFrom('0', '0', '1'), { minLength: length, maxLength: length }).map((bits) => bits.join(''));
const fill = ({ bits, prefix }: Range, bit: string) => bits.slice(0, prefix).padEnd(bits.length, bit);
const typeOf = (bits: string) => (bits.length === 32 ? 'ipv4' : 'ipv6');
const spell = (bits: string) =>
  bits.length === 32
    ? bits
        .match(/.{8}/g)!
        .map((byte) => parseInt(byte, 2))
        .join('.')
    : bits
        .match(/.{16}/g)!
        .map((group) => parseInt(group, 2).toString(16).toUpperCase().padStart(4, '0'))
        .join(':');
const parse = (range: Range) => cidr(`${spell(fill(range, '0'))}/${range.prefix}`, propPath);

function holds(range: Range, bits: string): boolean {
  const list = new BlockList();
  list.addSubnet(spell(fill(range, '0')), range.prefix, typeOf(range.bits));
  return list.check(spell(bits), typeOf(bits));
}

const range = fc
  .constantFrom(32, 128)
  .chain((length) => fc.record({ bits: bitString(length), prefix: fc.integer({ min: 0, max: length }) }));

/** Two ranges that share their first bits, so that nesting is as common as standing apart. */
const pair = range.chain((a) =>
  fc
    .tuple(fc.nat(a.bits.length), bitString(a.bits.length), fc.nat(a.bits.length))
    .map(([shared, tail, prefix]): [Range, Range] => [
      a,
      { bits: a.bits.slice(0, shared) + tail.slice(shared), prefix },
    ]),
);

test('any range parses, and prints as a URL would spell it', () => {
  fc.assert(
    fc.property(range, (each) => {
      const first = spell(fill(each, '0'));
      const canonical = each.bits.length === 32 ? first : new URL(`http://[${first}]`).hostname.slice(1, -1);
      expect(String(parse(each))).toBe(`${canonical}/${each.prefix}`);
    }),
    RUNS,
  );
});

test('a range is refused exactly when it has host bits', () => {
  fc.assert(
    fc.property(range, (each) => {
      const attempt = () => cidr(`${spell(each.bits)}/${each.prefix}`, propPath);
      if (each.bits.slice(each.prefix).includes('1')) {
        expect(attempt).toThrow(`has host bits set; did you mean "${parse(each)}"?`);
      } else expect(attempt).not.toThrow();
    }),
    RUNS,
  );
});

test('containment and overlap agree with the oracle', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(pair, ([a, b]) => {
      const contains = holds(a, fill(b, '0')) && holds(a, fill(b, '1'));
      const overlaps = holds(a, fill(b, '0')) || holds(b, fill(a, '0'));
      expect([parse(a).contains(parse(b)), parse(a).overlaps(parse(b))]).toEqual([contains, overlaps]);
      expect(parse(a).contains(ipAddress(spell(b.bits), propPath))).toBe(holds(a, b.bits));
      seen.add(`${contains} ${overlaps}`);
    }),
    RUNS,
  );
  expect([...seen].sort()).toEqual(['false false', 'false true', 'true true']);
});

test('text is taken for an address exactly when Node takes it for one', () => {
  const piece = fc.constantFrom('0', '1', '01', '10', '255', '256', 'a', 'fd00', '12345', 'g', '');
  const text = fc.oneof(
    fc.array(piece, { minLength: 3, maxLength: 5 }).map((parts) => parts.join('.')),
    fc.array(piece, { minLength: 2, maxLength: 9 }).map((parts) => parts.join(':')),
  );
  fc.assert(
    fc.property(text, (each) => {
      if (isIP(each)) expect(ipAddress(each, propPath).family).toBe(isIP(each));
      else expect(() => ipAddress(each, propPath)).toThrow(/^prod\/cluster: range /);
    }),
    { ...RUNS, numRuns: 5000 },
  );
});

test('ranges of different families never meet', () => {
  expect(cidr('0.0.0.0/0', propPath).overlaps(cidr('::/0', propPath))).toBe(false);
});

test.each([
  [' 10.244.0.0/16\n', '10.244.0.0/16'],
  ['FD00:0010:0244:0:0:0:0:0/56', 'fd00:10:244::/56'],
  ['10.0.0.1', '10.0.0.1/32'],
])('%j means %s', (given, clean) => {
  expect(String(cidrOrAddress(given, propPath))).toBe(clean);
});

test.each([
  ['192.167.0.0/12', 'has host bits set; did you mean "192.160.0.0/12"?'],
  ['10.0.0.0', 'has no prefix length; add one, such as "10.0.0.0/32"'],
  ['10.0.0.0/33', 'has a bad prefix length; use a number from 0 to 32'],
  ['10.0.0.0/08', 'has a bad prefix length'],
  ['010.0.0.0/8', 'is not an address range'],
  ['10.1/16', 'is not an address range'],
  ['fe80::%eth0/64', 'is not an address range'],
  ['10.244.0.0/16,fd00::/56', 'is not an address range'],
  ['::ffff:10.0.0.0/104', "is IPv4 in IPv6's notation; write 10.0.0.0 as plain IPv4"],
])('%s is refused', (given, problem) => {
  expect(() => cidr(given, propPath)).toThrow(`prod/cluster: range "${given}" ${problem}`);
});

test('a /20 has the mask 255.255.240.0', () => {
  expect(String(cidr('10.244.0.0/20', propPath).netmask)).toBe('255.255.240.0');
});
