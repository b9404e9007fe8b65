import fc from 'fast-check';
import { check, explain, VerdictName } from '../../src/analysis/check';
import { Analyzer } from '../../src/analysis/engine/analyzer';
import { evaluate, Question } from '../../src/analysis/engine/evaluate';
import { readCluster } from '../../src/analysis/input/read-cluster';
import { Connection, connectionsOf } from '../../src/analysis/map/connections';
import { Change, diffConnections } from '../../src/analysis/map/diff';
import { findAddress, findNode, findWorkload } from '../../src/analysis/peers';
import { icmpTraffic, portTraffic, protocolNumber } from '../../src/analysis/sets/traffic';
import { IpAddress } from '../../src/values/address';
import { FelixCluster, Probe } from '../calico/policy/felix-cluster';
import { CALICO } from '../support/manifests';
import { NAMESPACES, PORTS, randomPolicies } from '../support/random-policies';

/** Multiplies the number of clusters, for a longer search. */
const SCALE = Number(process.env.PROPERTY_SCALE ?? 1);

const PODS = ['shop/web', 'shop/api', 'shop/db', 'blog/web', 'blog/db'];
const NODES = ['one', 'two'];
const OUTSIDE = ['near', 'far'];
const PLACES = [...PODS, ...NODES, ...OUTSIDE];

/** In the order of `PLACES`. */
const ADDRESSES = {
  4: [
    ...[1, 2, 129, 130, 131].map((host) => `10.244.0.${host}`),
    '192.168.0.1',
    '192.168.0.2',
    '192.168.0.9',
    '203.0.113.9',
  ],
  6: [...[1, 2, 81, 82, 83].map((host) => `fd00:244::${host}`), 'fd00:1::1', 'fd00:1::2', 'fd00:1::9', '2001:db8::9'],
};
const POD_CIDRS = { 4: '10.244.0.0/24', 6: 'fd00:244::/120' };
const NETS = [
  ['10.244.0.0/24'],
  ['10.244.0.128/25', '203.0.113.0/24'],
  ['192.168.0.0/24'],
  ['192.168.0.1/32', '10.244.0.2/32'],
  ['fd00::/8'],
  ['fd00:244::80/121', '2001:db8::/32'],
];

const policies = randomPolicies({ nets: NETS, clusterPolicies: true });

const declaredPorts = fc.constantFrom(
  [],
  [{ name: 'http', protocol: 'TCP', port: 80 }],
  [
    { name: 'http', protocol: 'TCP', port: 81 },
    { name: 'db', protocol: 'UDP', port: 5432 },
  ],
);
const hostEndpoint = fc.record({
  interfaceName: fc.constantFrom('*', 'eth0'),
  profiles: fc.constantFrom(['projectcalico-default-allow'], ['projectcalico-default-allow'], []),
  ports: declaredPorts,
});
const each = <T>(names: readonly string[], item: fc.Arbitrary<T>) => fc.tuple(...names.map(() => item));

const layout = fc.record({
  family: fc.constantFrom(...([4, 4, 6] as const)),
  natOutgoing: fc.boolean(),
  pods: each(PODS, fc.record({ node: fc.constantFrom(...NODES), ports: declaredPorts, edge: fc.boolean() })),
  hosts: each(NODES, fc.option(hostEndpoint, { freq: 3 })),
});
type Layout = typeof layout extends fc.Arbitrary<infer T> ? T : never;

const addressOf = ({ family }: Layout, place: string) => ADDRESSES[family][PLACES.indexOf(place)];

/** The cluster as a dump shows it, with every address and placement. */
function objectsOf(cluster: Layout): any[] {
  const core = (kind: string, metadata: object, rest?: object) => ({ apiVersion: 'v1', kind, metadata, ...rest });
  const pods = cluster.pods.flatMap(({ node, ports, edge }, index) => {
    const [namespace, name] = PODS[index].split('/');
    const containers = [{ ports: ports.map(({ port, ...rest }) => ({ ...rest, containerPort: port })) }];
    const spec = { nodeName: node, serviceAccountName: name, containers };
    const status = { podIPs: [{ ip: addressOf(cluster, PODS[index]) }] };
    return [
      core('ServiceAccount', { namespace, name, labels: name === 'db' ? { role: 'admin' } : {} }),
      core('Pod', { namespace, name, labels: { app: name, ...(edge && { edge: 'yes' }) } }, { spec, status }),
    ];
  });
  const nodes = cluster.hosts.flatMap((host, index) => {
    const name = NODES[index];
    const address = addressOf(cluster, name);
    const node = core('Node', { name }, { status: { addresses: [{ type: 'InternalIP', address }] } });
    const spec = { ...host, node: name, expectedIPs: [address] };
    return host
      ? [node, { apiVersion: CALICO, kind: 'HostEndpoint', metadata: { name, labels: { host: name } }, spec }]
      : [node];
  });
  const pool = { cidr: POD_CIDRS[cluster.family], natOutgoing: cluster.natOutgoing };
  return [
    ...Object.entries(NAMESPACES).map(([name, labels]) => core('Namespace', { name, labels })),
    ...pods,
    ...nodes,
    { apiVersion: CALICO, kind: 'IPPool', metadata: { name: 'pods', uid: '1' }, spec: pool },
  ];
}

/** The same cluster as its manifests show it: no pod's address or node, and not every namespace, account or tier. */
function blurred(objects: readonly any[]): any[] {
  const isElsewhere = ({ kind, metadata }: any) =>
    ['Namespace blog', 'ServiceAccount db', 'Tier late'].includes(`${kind} ${metadata.name}`);
  return objects
    .filter((object) => !isElsewhere(object))
    .map((object) =>
      object.kind === 'Pod' ? { ...object, spec: { ...object.spec, nodeName: undefined }, status: {} } : object,
    );
}

const analyze = (objects: readonly any[]) =>
  new Analyzer(readCluster(objects.map((manifest, index) => ({ manifest, location: `object ${index}` }))));

const TRAFFIC = [
  ...PORTS.map((port) => ['TCP', port]),
  ['TCP', 22],
  ['UDP', 80],
  ['UDP', 5432],
  ['ICMP', 8],
  ['ICMP', 13],
];
const ATTEMPTS = PLACES.flatMap((from) => PLACES.map((to) => [from, to]))
  .filter(([from, to]) => from !== to && !(OUTSIDE.includes(from) && OUTSIDE.includes(to)))
  .flatMap(([from, to]) => TRAFFIC.map(([protocol, port]) => ({ from, to, protocol, port }) as Probe));

/** Some of `ATTEMPTS`, spread over all of them. */
const attempts = (count: number) =>
  fc
    .nat(ATTEMPTS.length)
    .map((start) => Array.from({ length: count }, (_, index) => ATTEMPTS[(start + index * 37) % ATTEMPTS.length]));

const inFamily = ({ family }: Layout, attempt: Probe): Probe =>
  family === 6 && attempt.protocol === 'ICMP' ? { ...attempt, protocol: 'ICMPv6' } : attempt;

function questionOf(analyzer: Analyzer, cluster: Layout, attempt: Probe): Question {
  const peerOf = (place: string) => {
    if (NODES.includes(place)) return findNode(analyzer.cluster, place);
    if (OUTSIDE.includes(place)) return findAddress(analyzer, IpAddress.tryParse(addressOf(cluster, place))!.toCidr());
    const [namespace, name] = place.split('/');
    return findWorkload(analyzer.cluster, namespace, name);
  };
  const { from, to, protocol, port } = inFamily(cluster, attempt);
  const number = protocolNumber(protocol)!;
  const traffic = protocol.startsWith('ICMP') ? icmpTraffic(number, port, 0) : portTraffic(number, port);
  return { source: peerOf(from), destination: peerOf(to), traffic };
}

/** Counts the analysis' verdicts, and throws at the first that the model contradicts. */
function compareWithModel(numRuns: number, seed: number, view: (objects: any[]) => any[]): Record<VerdictName, number> {
  const counts = { allowed: 0, denied: 0, depends: 0 };
  const property = fc.property(layout, policies, attempts(12), (cluster, policyObjects, tried) => {
    const objects = [...objectsOf(cluster), ...policyObjects];
    const model = new FelixCluster(objects);
    const analyzer = analyze(view(objects));
    for (const attempt of tried) {
      const addresses = { from: addressOf(cluster, attempt.from), to: addressOf(cluster, attempt.to) };
      const expected = model.allows({ ...inFamily(cluster, attempt), ...addresses }) ? 'allowed' : 'denied';
      const answer = check(analyzer, questionOf(analyzer, cluster, attempt));
      counts[answer.verdict]++;
      if (![expected, 'depends'].includes(answer.verdict)) {
        throw new Error(`Not ${expected}: ${explain(answer).join('\n')}`);
      }
    }
  });
  fc.assert(property, { seed, numRuns, unbiased: true });
  return counts;
}

test('with every fact in the input, each answer is that of the model of Felix', () => {
  const { allowed, denied, depends } = compareWithModel(1800 * SCALE, 1, (objects) => objects);
  expect(depends).toBe(0);
  expect(Math.min(allowed, denied)).toBeGreaterThan(5000);
}, 300_000);

test('with facts left out, no answer contradicts the model, and most are still given', () => {
  const { allowed, denied, depends } = compareWithModel(200 * SCALE, 2, blurred);
  expect(depends).toBeGreaterThan(100);
  expect(depends).toBeLessThan((allowed + denied) / 2);
}, 300_000);

function rowsAbout<Row extends Connection | Change>(rows: readonly Row[], question: Question): Row[] {
  const isSame = (listed: Row['source'], asked: Question['source']) =>
    listed.type === 'outside' && asked.type === 'outside'
      ? listed.addresses.contains(asked.addresses)
      : listed.name === asked.name;
  return rows.filter(
    ({ source, destination, traffic }) =>
      isSame(source, question.source) &&
      isSame(destination, question.destination) &&
      traffic.contains(question.traffic),
  );
}

/** The map leaves out a node's traffic to its own pods. */
function verdictInMap(analyzer: Analyzer, question: Question): VerdictName {
  if (question.source.type !== 'nodes') return check(analyzer, question).verdict;
  return evaluate(analyzer, question, { isSurvey: true }).allowed.isEmpty
    ? 'denied'
    : check(analyzer, question, { isSurvey: true }).verdict;
}

test.each([
  ['every fact', 40 * SCALE, (objects: any[]) => objects],
  ['facts left out', 10 * SCALE, blurred],
])(
  'with %s, connections and diff say what check does',
  (_, numRuns, view) => {
    let changed = 0;
    const property = fc.property(layout, policies, policies, attempts(150), (cluster, first, second, tried) => {
      // Most changes are small, which lets diff skip the pods that they leave alone.
      const replacement = { ...second.at(-1), metadata: { ...second.at(-1).metadata, name: 'new' } };
      const next = second.length % 3 === 0 ? second : [...first.slice(0, -1), replacement];
      const [before, after] = [first, next].map((objects) => analyze(view([...objectsOf(cluster), ...objects])));
      const connections = connectionsOf(after);
      const changes = diffConnections(before, after);
      for (const attempt of tried) {
        const question = questionOf(after, cluster, attempt);
        const was = verdictInMap(before, questionOf(before, cluster, attempt));
        const is = verdictInMap(after, question);
        const listed = rowsAbout(connections, question).map(({ verdict }) => verdict);
        const differences = rowsAbout(changes, question).map((change) => `${change.before} to ${change.after}`);
        const actual = `${listed.join() || 'denied'}; ${differences.join()}`;
        const expected = `${is}; ${was === is ? '' : `${was} to ${is}`}`;
        if (actual !== expected) throw new Error(`${JSON.stringify(attempt)} is "${actual}", and not "${expected}"`);
        changed += differences.length;
      }
    });
    fc.assert(property, { seed: 3, numRuns, unbiased: true });
    expect(changed).toBeGreaterThan(numRuns * 5);
  },
  300_000,
);
