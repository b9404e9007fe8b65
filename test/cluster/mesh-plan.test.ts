import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { attempt, run } from '../lab';

// The agent's decisions are a jq program, which needs no lab: Nodes and the present peers go in, commands come out.

const ASSETS = join(__dirname, '../../assets/wireguard');
const folder = mkdtempSync(join(tmpdir(), 'netfabric-plan-'));
afterAll(() => rmSync(folder, { recursive: true }));

const ENV = {
  PATH: process.env.PATH,
  NODE_NAME: 'n0',
  MESH_CIDRS: '10.250.0.0/23',
  POD_CIDRS: '10.244.0.0/16',
  NODE_MASK: '24',
  PORT: '51820',
  KEEPALIVE: '0',
  ENDPOINT_TYPE: 'InternalIP',
  KEY_ANNOTATION: 'key',
  ENDPOINT_ANNOTATION: 'endpoint',
};

const keyOf = (index: number): string => Buffer.alloc(32, index + 1).toString('base64');
const secondsAgo = (seconds: number): number => Math.floor(Date.now() / 1000) - seconds;

interface NodeChanges {
  key?: string;
  endpoint?: string;
  podCIDRs?: string[];
  externalIp?: string;
  internalIp?: string;
}

function node(index: number, changes: NodeChanges = {}): object {
  const { key, endpoint, podCIDRs, externalIp, internalIp } = {
    key: keyOf(index),
    podCIDRs: [`10.244.${index}.0/24`],
    internalIp: `192.168.0.${index + 10}`,
    ...changes,
  };
  const addresses = [
    { type: 'InternalIP', address: internalIp },
    ...(externalIp ? [{ type: 'ExternalIP', address: externalIp }] : []),
  ];
  return { metadata: { name: `n${index}`, annotations: { key, endpoint } }, spec: { podCIDRs }, status: { addresses } };
}

/** A line of `wg show dump` for a node that is already a peer. */
function peer(index: number, endpoint = `192.168.0.${index + 10}:51820`, handshake = secondsAgo(10)): string {
  return [
    keyOf(index),
    '(none)',
    endpoint,
    `10.250.0.${index + 1}/32,10.244.${index}.0/24`,
    handshake,
    0,
    0,
    'off',
  ].join('\t');
}

interface Situation {
  self?: NodeChanges;
  peers?: string[];
  lastPlan?: string;
  psk?: string;
  env?: Partial<typeof ENV>;
}

/** The plan of node n0, as a function from a kind of line to the rest of those lines. */
async function plan(
  others: object[],
  { self, peers = [], lastPlan = '', psk = '', env: changes }: Situation = {},
): Promise<(kind: string) => string[]> {
  const env = { ...ENV, ...changes };
  const nodes = await run(['jq', '-c', '-f', join(ASSETS, 'nodes.jq')], {
    env,
    input: JSON.stringify({ kind: 'NodeList', items: [node(0, self), ...others] }),
  });
  const files = Object.entries({
    dump: ['private\tpublic\t51820\toff', ...peers, ''].join('\n'),
    lastPlan,
    psk,
  }).flatMap(([name, text]) => {
    writeFileSync(join(folder, name), text);
    return ['--rawfile', name, join(folder, name)];
  });
  const output = await run(
    ['jq', '-r', '-L', ASSETS, '-f', join(ASSETS, 'plan.jq'), '--arg', 'ownKey', keyOf(0), ...files],
    { env, input: nodes },
  );
  return (kind) =>
    output
      .split('\n')
      .filter((line) => line.startsWith(`${kind} `))
      .map((line) => line.slice(kind.length + 1));
}

const named = (lines: string[]): string[] => lines.map((line) => line.split(' ')[1]);

test.each([
  ['10.244.3.0/24', {}, ['10.250.0.4/23 10.250.0.0/23']],
  ['10.244.255.0/24', {}, ['10.250.1.0/23 10.250.0.0/23']],
  ['10.244.1.192/26', { NODE_MASK: '26', MESH_CIDRS: '10.250.0.0/21' }, ['10.250.0.8/21 10.250.0.0/21']],
  [
    '10.244.9.0/24',
    { MESH_CIDRS: '10.250.0.0/23 fd00:0:0:1::/64' },
    ['10.250.0.10/23 10.250.0.0/23', 'fd00:0:0:1::a/64 fd00:0:0:1::/64'],
  ],
  [
    'fd00:10:244:ff::/64',
    { POD_CIDRS: 'fd00:10:244::/56', NODE_MASK: '64', MESH_CIDRS: 'fd01::/64' },
    ['fd01::100/64 fd01::/64'],
  ],
  ['10.245.0.0/24', {}, []],
])('the podCIDR %s with %j gives the addresses %j', async (podCidr, env, addresses) => {
  expect((await plan([], { self: { podCIDRs: [podCidr] }, env }))('address')).toEqual(addresses);
});

test("a peer's AllowedIPs are its mesh address and its podCIDR", async () => {
  expect((await plan([node(1)]))('set')).toEqual([
    `${keyOf(1)} n1 allowed-ips 10.244.1.0/24,10.250.0.2/32 persistent-keepalive off endpoint 192.168.0.11:51820`,
  ]);
});

test('peers that are right are not touched, and stale ones are removed', async () => {
  const lines = await plan([node(1), node(2, { key: keyOf(9) })], { peers: [peer(1), peer(2), peer(3)] });
  expect(lines('remove').sort()).toEqual([keyOf(2), keyOf(3)].sort());
  expect(named(lines('set'))).toEqual(['n2']);
  expect(lines('publish')).toEqual([]);
});

test.each([{ psk: `${keyOf(7)}\n` }, { env: { KEEPALIVE: '25' } }])(
  'a change of %j reaches present peers',
  async (change) => {
    expect(named((await plan([node(1)], { peers: [peer(1)], ...change }))('set'))).toEqual(['n1']);
  },
);

test.each<[NodeChanges, string]>([
  [{ key: undefined }, 'it has published no key yet'],
  [{ key: `${keyOf(1)}\n` }, 'is malformed'],
  [{ key: `x\nremove ${keyOf(2)}` }, 'is malformed'],
  [{ key: keyOf(1).replace(/.=$/, 'B=') }, 'is malformed'],
  [{ key: keyOf(-1) }, 'is malformed'],
  [{ key: keyOf(0) }, "it has this node's key"],
  [{ podCIDRs: [] }, 'it has no podCIDR'],
  [{ podCIDRs: ['10.9.0.0/24'] }, 'are not within 10.244.0.0/16'],
  [{ podCIDRs: ['10.244.0.0/15'] }, 'are not within 10.244.0.0/16'],
  [{ podCIDRs: ['10.244.1.0/25'] }, "is not a /24, the network's nodeCidrMaskSize"],
  [{ podCIDRs: ['10.244.2.0/23'] }, "is not a /24, the network's nodeCidrMaskSize"],
  [{ podCIDRs: ['10.244.0.0/24'] }, "it has this node's podCIDR"],
  [{ endpoint: '192.0.2.1 allowed-ips 0.0.0.0/0' }, 'is not IP, IP:PORT or none'],
  [{ endpoint: '192.0.2.256' }, 'is not IP, IP:PORT or none'],
  [{ endpoint: '192.0.2.1:65536' }, 'is not IP, IP:PORT or none'],
  [{ endpoint: 'node.example.com:51820' }, 'is not IP, IP:PORT or none'],
  [{ endpoint: '' }, 'is not IP, IP:PORT or none'],
  [{ internalIp: '10.250.0.7' }, 'its endpoint 10.250.0.7 lies inside the tunnel'],
])('a node with %j is skipped, and the rest are not', async (changes, reason) => {
  const lines = await plan([node(1, changes), node(2)]);
  expect(lines('skip')).toEqual([expect.stringMatching(/^skipping node n1: /)]);
  expect(lines('skip')[0]).toContain(reason);
  expect([named(lines('set')), lines('remove')]).toEqual([['n2'], []]);
});

test(
  'a copy of a key cannot evict the node that is already the peer; ' + 'two new nodes with one key are both skipped',
  async () => {
    const nodes = [node(1, { key: keyOf(2) }), node(2)];
    const known = await plan(nodes, { peers: [peer(2)] });
    expect([known('skip'), known('set'), known('remove')]).toEqual([
      ['skipping node n1: another node has the same key'],
      [],
      [],
    ]);
    expect((await plan(nodes))('skip')).toHaveLength(2);
  },
);

test.each<[NodeChanges, string, string | undefined]>([
  [{ externalIp: '203.0.113.1' }, 'InternalIP', '192.168.0.11:51820'],
  [{ externalIp: '203.0.113.1' }, 'ExternalIP', '203.0.113.1:51820'],
  [{}, 'ExternalIP', '192.168.0.11:51820'],
  [{ internalIp: '2001:DB8:0:0::1' }, 'InternalIP', '[2001:db8::1]:51820'],
  [{ endpoint: '203.0.113.9' }, 'InternalIP', '203.0.113.9:51820'],
  [{ endpoint: '203.0.113.9:4500' }, 'InternalIP', '203.0.113.9:4500'],
  [{ endpoint: '[2001:db8::9]:4500' }, 'InternalIP', '[2001:db8::9]:4500'],
  [{ endpoint: '2001:db8::9' }, 'InternalIP', '[2001:db8::9]:51820'],
  [{ endpoint: 'none' }, 'InternalIP', undefined],
])('a node with %j is reached by %s at %s', async (changes, type, endpoint) => {
  const [line] = (await plan([node(1, changes)], { env: { ENDPOINT_TYPE: type } }))('set');
  expect(line.split(' endpoint ')[1]).toBe(endpoint);
});

test.each([
  ['is kept while it works', 10, '192.168.0.11:51820', []],
  ['is replaced once it has gone silent', 200, '192.168.0.11:51820', ['n1']],
  ['is replaced when the Node moves', 10, '192.168.0.99:51820', ['n1']],
])('an endpoint learnt from behind NAT %s', async (_, age, planned, changed) => {
  const lines = await plan([node(1)], {
    peers: [peer(1, '203.0.113.5:40000', secondsAgo(age))],
    lastPlan: `endpoint ${keyOf(1)} ${planned}\n`,
  });
  expect(named(lines('set'))).toEqual(changed);
});

test('a learnt endpoint is looked at again when its session would have ended', async () => {
  const learnt = await plan([node(1)], { peers: [peer(1, '203.0.113.5:40000', secondsAgo(10))] });
  expect(learnt('review')).toHaveLength(1);
  expect(Number(learnt('review')[0])).toBeLessThanOrEqual(171);
  expect((await plan([node(1)], { peers: [peer(1)] }))('review')).toEqual([]);
});

test('an answer that is no list of Nodes is an error, not an empty mesh', async () => {
  expect(
    (
      await attempt(['jq', '-ce', '-f', join(ASSETS, 'nodes.jq')], {
        env: ENV,
        input: '{"kind": "Status", "items": []}',
      })
    ).ok,
  ).toBe(false);
});
