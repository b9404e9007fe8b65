import * as fc from 'fast-check';
import { End, familyOf, faultsOf, felixMatches, inRange, NUMBERS, Packet } from './felix-model';
import { written } from './support';
import { CalicoEntityRule, CalicoRule, CalicoRuleOptions, Port } from '../../../src';

const some = <T>(...items: T[]) => fc.uniqueArray(fc.constantFrom(...items), { minLength: 1, maxLength: 3 });
const rarely = <T>(arbitrary: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });
const withoutGaps = <T extends object>(fields: T) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;

const ranges = some('10.0.0.0/8', '10.1.0.0/16', '192.0.2.0/24', 'fd00::/8', 'fd00:1::/32');
const ports = some(
  Port.tcp(80),
  Port.tcpRange(80, 90),
  Port.udp(80),
  Port.udp(53),
  Port.sctp(85),
  Port.allTcp(),
  Port.allUdp(),
);
const entity = (portsOneIn: number) =>
  fc
    .record({
      nets: rarely(ranges, 3),
      notNets: rarely(ranges, 3),
      ports: rarely(ports, portsOneIn),
      notPorts: rarely(ports, portsOneIn),
      namedPorts: rarely(some('http', 'dns'), portsOneIn * 3),
      notNamedPorts: rarely(some('http', 'dns'), portsOneIn * 3),
    })
    .map(withoutGaps)
    .map((fields) => (Object.keys(fields).length > 0 ? fields : undefined));
const protocol = fc.constantFrom('TCP', 'UDP', 'ICMP', 'ICMPv6', '47');
const version = fc.constantFrom(4, 6);
const rules = fc
  .record({
    source: entity(6),
    destination: entity(2),
    protocol: rarely(protocol, 8),
    notProtocol: rarely(protocol, 5),
    ipVersion: rarely(version, 10),
  })
  .map(withoutGaps)
  .filter((options) => Object.keys(options).length > 0);

const packets = fc.tuple(version, fc.constantFrom(6, 6, 17, 17, 132, 1, 58, 47, 255)).chain(([family, number]) => {
  const address = fc.constantFrom(
    ...(family === 4
      ? ['10.1.0.1', '10.2.0.1', '192.0.2.1', '203.0.113.1']
      : ['fd00:1::1', 'fd00:2::1', '2001:db8::1']),
  );
  const end: fc.Arbitrary<End> = [6, 17, 132].includes(number)
    ? fc.record({ address, port: fc.constantFrom(53, 80, 85, 91), portName: fc.constantFrom('http', 'dns', undefined) })
    : fc.record({ address });
  return fc.record({ protocol: fc.constant(number), source: end, destination: end });
});

/** Whether the packet has a family and a protocol that the rule's lists name, which an Allow or Pass requires. */
function isNamed({ source = {}, destination = {} }: CalicoRuleOptions, packet: Packet): boolean {
  const ends = [source, destination];
  const hasFamily = (range: string) => familyOf(range) === familyOf(packet.source.address);
  const allPorts = ends.flatMap((end) => [...(end.ports ?? []), ...(end.notPorts ?? [])]);
  const hasProtocol = allPorts.some((port) => NUMBERS[port.protocol] === packet.protocol);
  return (
    ends.every((end) => (end.nets ?? end.notNets)?.some(hasFamily) ?? true) &&
    (allPorts.length === 0 || hasProtocol || ends.some((end) => end.namedPorts))
  );
}

/** A rule as its words read: every field must hold. In a Deny or Log, a negation holds for what it does not name. */
function meant(action: string, options: CalicoRuleOptions, packet: Packet): boolean {
  const holds = (given: CalicoEntityRule = {}, end: End): boolean => {
    const within = (list: string[] = []) => list.some((range) => inRange(range, end.address));
    const on = (list: Port[] = [], names: string[] = []) =>
      names.includes(end.portName!) ||
      list.some(
        (port) =>
          NUMBERS[port.protocol] === packet.protocol &&
          (port.first ?? 1) <= end.port! &&
          end.port! <= (port.last ?? 65535),
      );
    return (
      (!given.nets || within(given.nets)) &&
      !within(given.notNets) &&
      (!(given.ports || given.namedPorts) || on(given.ports, given.namedPorts)) &&
      !on(given.notPorts, given.notNamedPorts)
    );
  };
  if (['allow', 'pass'].includes(action) && !isNamed(options, packet)) return false;
  const is = (name?: string) => (NUMBERS[name!] ?? Number(name)) === packet.protocol;
  const family = options.ipVersion ?? { ICMP: 4, ICMPv6: 6 }[options.protocol!];
  return (
    (!options.protocol || is(options.protocol)) &&
    !is(options.notProtocol) &&
    (!family || family === familyOf(packet.source.address)) &&
    holds(options.source, packet.source) &&
    holds(options.destination, packet.destination)
  );
}

test('a split rule matches the packets of the rule as written, each once, in rules that Calico takes', () => {
  const sample = fc.sample(packets, { seed: 7, numRuns: 300 });
  const seen = { split: 0, matched: 0, refused: 0 };
  fc.assert(
    fc.property(fc.constantFrom('allow', 'deny', 'log', 'pass'), rules, (action, options) => {
      let parts: any[];
      try {
        parts = written(CalicoRule[action](options));
      } catch (error) {
        seen.refused++;
        const { message } = error as Error;
        if (message.includes('can match no packet')) {
          return expect(sample.filter((packet) => meant(action, options, packet))).toEqual([]);
        }
        if (message.includes('notNamedPorts')) return expect(['allow', 'pass']).toContain(action);
        const problems = 'does not fit|does not carry|cannot go with notProtocol|has no ports';
        const contradiction = new RegExp(`^CalicoRule\\.\\w+: (protocol|ipVersion) .*(${problems})`);
        return expect(message).toMatch(contradiction);
      }
      expect(parts.flatMap(faultsOf)).toEqual([]);
      expect(new Set(parts.map((part) => part.action.toLowerCase()))).toEqual(new Set([action]));
      expect(
        sample.filter(
          (packet) =>
            parts.filter((part) => felixMatches(part, packet)).length !== Number(meant(action, options, packet)),
        ),
      ).toEqual([]);
      seen.split += Number(parts.length > 1);
      seen.matched += Number(sample.some((packet) => meant(action, options, packet)));
    }),
    { seed: 20260101, numRuns: 800 },
  );
  expect(Math.min(seen.split, seen.matched)).toBeGreaterThan(250);
  expect(seen.refused).toBeLessThan(350);
}, 120_000);

test('both families and both protocols give four rules', () => {
  expect(
    written(
      CalicoRule.allow({
        source: { nets: ['10.0.0.0/8', 'FD00:0::/8'] },
        ports: [Port.tcp(53), Port.udp(53), Port.tcpRange(80, 90)],
      }),
    ),
  ).toEqual([
    { action: 'Allow', protocol: 'TCP', source: { nets: ['10.0.0.0/8'] }, destination: { ports: [53, '80:90'] } },
    { action: 'Allow', protocol: 'UDP', source: { nets: ['10.0.0.0/8'] }, destination: { ports: [53] } },
    { action: 'Allow', protocol: 'TCP', source: { nets: ['fd00::/8'] }, destination: { ports: [53, '80:90'] } },
    { action: 'Allow', protocol: 'UDP', source: { nets: ['fd00::/8'] }, destination: { ports: [53] } },
  ]);
});

test('a Deny of all but an IPv4 range also denies IPv6, and one of all but a TCP port also denies UDP', () => {
  expect(written(CalicoRule.deny({ source: { notNets: ['10.0.0.0/8'] } }))).toEqual([
    { action: 'Deny', source: { notNets: ['10.0.0.0/8'] } },
    { action: 'Deny', ipVersion: 6 },
  ]);
  expect(written(CalicoRule.deny({ destination: { notPorts: [Port.tcp(443)] } }))).toEqual([
    { action: 'Deny', protocol: 'TCP', destination: { notPorts: [443] } },
    { action: 'Deny', notProtocol: 'TCP' },
  ]);
});

test('all TCP ports is the protocol with no ports', () => {
  expect(written(CalicoRule.allow({ ports: [Port.allTcp(), Port.tcp(80)] }))).toEqual([
    { action: 'Allow', protocol: 'TCP' },
  ]);
});

test.each(['allow', 'pass'] as const)('%s covers only the families and protocols that it names', (method) => {
  const action = { allow: 'Allow', pass: 'Pass' }[method];
  const destination = { notNets: ['10.0.0.0/8'] };
  expect(written(CalicoRule[method]({ destination }))).toEqual([{ action, destination }]);
  expect(written(CalicoRule[method]({ source: { nets: ['192.0.2.0/24', 'fd00::/8'] }, destination }))).toEqual([
    { action, source: { nets: ['192.0.2.0/24'] }, destination },
  ]);
  expect(written(CalicoRule[method]({ destination: { notPorts: [Port.tcp(22)] } }))).toEqual([
    { action, protocol: 'TCP', destination: { notPorts: [22] } },
  ]);
  expect(() => CalicoRule[method]({ destination: { notNamedPorts: ['admin'] } })).toThrow(
    'destination.notNamedPorts ["admin"] would also match every other protocol; set protocol',
  );
});

test('an Allow takes in the other family or protocol where it says so', () => {
  expect(written(CalicoRule.allow({ source: { nets: ['0.0.0.0/0', '::/0'], notNets: ['10.0.0.0/8'] } }))).toEqual([
    { action: 'Allow', source: { nets: ['0.0.0.0/0'], notNets: ['10.0.0.0/8'] } },
    { action: 'Allow', source: { nets: ['::/0'] } },
  ]);
  const destination = { ports: [Port.allTcp(), Port.allUdp()], notPorts: [Port.tcp(22)] };
  expect(written(CalicoRule.allow({ destination }))).toEqual([
    { action: 'Allow', protocol: 'TCP', destination: { notPorts: [22] } },
    { action: 'Allow', protocol: 'UDP' },
  ]);
});

test('a Deny whose copies for every protocol would not fit in etcd is refused as it is made', () => {
  const denyFrom = (count: number) =>
    CalicoRule.deny({
      source: {
        nets: Array.from({ length: count }, (_, index) => `10.${Math.floor(index / 256)}.${index % 256}.0/24`),
      },
      destination: { notPorts: [Port.tcp(443), Port.udp(53)] },
    });
  expect(written(denyFrom(20))).toHaveLength(255);
  expect(() => denyFrom(500)).toThrow(/CalicoRule.deny: props take 255 rules.* more than etcd stores.*NetworkSet/);
});
