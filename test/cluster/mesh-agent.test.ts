// The mesh's real scripts and wireguard-go, against a mock API server that can misbehave as no lab's does.
import { existsSync, mkdtempSync, rmSync, statSync } from 'fs';
import { join } from 'path';
import { LoneAgent } from './support/lone-agent';
import { KEY_ANNOTATION } from './support/mesh';
import { Answer, failure, keyOf, MockNodes, nodeOf } from './support/mock-nodes';
import { WireGuardMeshProps } from '../../src';
import { eventually, run } from '../lab';

const ADDRESSES_ANNOTATION = 'cdk8s-netfabric/wg0-addresses';
const folder = mkdtempSync(join(process.env.NETFABRIC_RUN_DIR!, 'mesh-'));

const soon = <T>(check: () => T | Promise<T>): Promise<T> => eventually(check, { intervalMs: 100 });

/** The node n0 and its API server. */
class Scene {
  public readonly api = new MockNodes(folder);
  public readonly node: LoneAgent;

  constructor(peers: number, props: Partial<WireGuardMeshProps>) {
    for (let index = 0; index <= peers; index++) this.api.put(nodeOf(index));
    this.node = new LoneAgent(folder, 'n0', this.api.access, { syncIntervalSeconds: 2, ...props });
  }

  /** Starts the agent, and waits until it is ready and has seen its own annotations come back. */
  public async start(): Promise<void> {
    await this.node.start();
    await soon(() => {
      expect(this.node.log).toContain('wg0 is up');
      expect(this.node.read('run/plan')).not.toMatch(/^(publish|announce) /m);
      expect(this.api.isWatched).toBe(true);
    });
  }

  public async awaitPeers(...indexes: number[]): Promise<void> {
    await soon(async () => expect(await this.node.peers()).toEqual(indexes.map(keyOf).sort()));
  }

  public async awaitChecks(count: number): Promise<void> {
    for (let check = 0; check < count; check++) {
      const last = this.modified('run/heartbeat');
      await soon(() => this.modified('run/heartbeat') !== last);
    }
  }

  /** Waits for a check that makes no plan. The pass after a change only confirms it. */
  public async awaitIdle(): Promise<void> {
    await soon(async () => {
      const planned = this.modified('run/plan');
      await this.awaitChecks(2);
      return this.modified('run/plan') === planned;
    });
  }

  public modified(path: string): number {
    return statSync(join(this.node.dir, path)).mtimeMs;
  }

  public readsOf(name: string): number {
    return this.api.seen('read').filter((request) => request.name === name).length;
  }
}

/** A test with a scene of its own. They mostly wait, so they run side by side. */
function scenario(name: string, body: (scene: Scene) => Promise<void>, peers = 2, props = {}): void {
  test.concurrent(name, async () => {
    const scene = new Scene(peers, props);
    try {
      await scene.api.up();
      await body(scene);
    } catch (error) {
      console.error(`${name}\n${scene.node.agent?.output}\n${scene.node.sidecar?.output}`);
      throw error;
    } finally {
      await scene.node.down();
      scene.api.down();
    }
  });
}

const BAD_LISTS: [string, (api: MockNodes) => Answer, string][] = [
  ['an empty 200', () => ({}), 'the answer is empty'],
  ['a redirect', () => ({ status: 302, headers: { location: '/login' } }), 'HTTP 302'],
  ['a Status with a 200', () => ({ body: { kind: 'Status', items: [] } }), 'the answer is not a NodeList'],
  ['an empty list', (api) => ({ body: api.listOf([]) }), 'the list lacks this node'],
  [
    'a list that breaks off',
    (api) => ({ body: JSON.stringify(api.listOf([api.nodes.get('n0')])).slice(0, -2) }),
    'the answer is not a NodeList',
  ],
];

scenario('no bad answer to a list changes the peers or the kept list', async (scene) => {
  const { api, node } = scene;
  await scene.start();
  const kept = scene.modified('state/nodes.json');
  api.answers.list.push(...BAD_LISTS.map(([, answerOf]) => answerOf(api)));
  api.expireWatches();
  await soon(() => api.seen('list').length === BAD_LISTS.length + 2 && api.isWatched);
  const reasons = (): string[] =>
    [...node.log.matchAll(/cannot list Nodes, so the peers stay as they are: (.*)/g)].map(([, why]) => why);
  await soon(() => expect(reasons()).toEqual(BAD_LISTS.map(([, , reason]) => expect.stringContaining(reason))));
  expect(scene.modified('state/nodes.json')).toBe(kept);
  expect(node.log).not.toContain('removed peer');
});

scenario(
  'an idle agent with 12 peers makes no plan and no request, whatever the heartbeats',
  async (scene) => {
    const { api } = scene;
    await scene.start();
    await scene.awaitIdle();
    const before = [scene.modified('run/plan'), scene.modified('state/nodes.json'), api.requests.length];
    for (let index = 1; index <= 12; index++) api.annotate(`n${index}`, { heartbeat: 'now' });
    await scene.awaitChecks(3);
    expect([scene.modified('run/plan'), scene.modified('state/nodes.json'), api.requests.length]).toEqual(before);
    expect(await scene.node.peers()).toHaveLength(12);
  },
  12,
);

scenario("a deleted node's key does not come back from a server that lags, even after a restart", async (scene) => {
  const { api, node } = scene;
  await scene.start();
  const staleList = api.listOf([...api.nodes.values()]);
  api.delete('n2');
  await scene.awaitPeers(1);
  const since = { resourceVersion: node.read('state/nodes-version').trim(), resourceVersionMatch: 'NotOlderThan' };

  api.answers.list.push(failure(504, 'Timeout: Too large resource version'));
  api.expireWatches();
  await soon(() => api.seen('list').length === 3 && api.isWatched);
  expect(api.seen('list').slice(1)).toMatchObject([{ query: since }, { query: { limit: '500' } }]);
  expect(api.seen('list')[2].query).not.toHaveProperty('resourceVersion');

  const { stderr: firstLog } = await node.agent!.stop();
  await soon(() => !api.isWatched);
  api.answers.list.push({ body: staleList });
  await scene.start();
  expect(api.seen('list')).toHaveLength(5);
  await scene.awaitPeers(1);
  expect((firstLog + node.log).match(/set peer n2/g)).toHaveLength(1);
});

scenario('a paged list counts only once its last page has come', async (scene) => {
  const { api, node } = scene;
  await scene.start();
  const [self, first] = api.nodes.values();
  const firstPage = { body: api.listOf([self], { continue: 'a+b' }) };
  const lastPage = { body: api.listOf([first, nodeOf(3)]) };
  api.answers.list.push(firstPage, failure(500, 'etcd is busy'), firstPage, lastPage);
  api.expireWatches();
  await scene.awaitPeers(1, 3);
  expect(api.seen('list').at(-1)!.query).toEqual({ limit: '500', continue: 'a+b' });
  expect(node.log).not.toContain(`removed peer ${keyOf(1)}`);
});

scenario('a watch resumes from its bookmark, and waits as long as Retry-After says', async (scene) => {
  const { api, node } = scene;
  await scene.start();
  api.bookmark();
  const bookmark = String(api.version);
  api.answers.watch.push({}, { ...failure(429, 'too many requests'), headers: { 'retry-after': '3' } });
  api.endWatches();
  api.delete('n2');
  await scene.awaitPeers(1);
  const [, , throttled, resumed] = api.seen('watch');
  expect(resumed.query).toMatchObject({ resourceVersion: bookmark, allowWatchBookmarks: 'true' });
  expect(resumed.time - throttled.time).toBeGreaterThan(3000);
  expect(api.seen('list')).toHaveLength(1);
  expect(node.log).toContain('HTTP 429: too many requests');
});

scenario(
  'after one list, it watches metadata, and reads a whole Node only if that is new or has moved',
  async (scene) => {
    const { api, node } = scene;
    api.put({ ...nodeOf(3), metadata: { name: 'n3' } });
    await scene.start();
    expect(api.seen('watch')[0].accept).toContain('as=PartialObjectMetadata;');

    api.answers.read.push(failure(500, 'etcd is busy'));
    api.put(nodeOf(5));
    api.delete('n5');
    api.put(nodeOf(4));
    api.annotate('n3', { [KEY_ANNOTATION]: keyOf(3) });
    api.annotate('n1', { [KEY_ANNOTATION]: keyOf(11) });
    api.delete('n2');
    await scene.awaitPeers(11, 3, 4);
    expect(['n1', 'n2', 'n3'].map((name) => scene.readsOf(name))).toEqual([0, 0, 0]);

    api.put({ ...api.nodes.get('n3'), status: { addresses: [{ type: 'InternalIP', address: '192.0.2.3' }] } });
    api.annotate('n3', { [ADDRESSES_ANNOTATION]: '["uid-of-n3","10.0.0.0/8","InternalIP=192.0.2.66"]' });
    await soon(async () =>
      expect(await node.exec('wg show wg0 dump')).toContain('192.0.2.3:51820\t10.128.3.0/24,10.250.0.4/32'),
    );
    expect(api.seen('list')).toHaveLength(1);
  },
);

scenario("it announces its own Node's new address, and takes a podCIDR that comes after a key", async (scene) => {
  const { api } = scene;
  await scene.start();
  api.put({ ...api.nodes.get('n0'), status: { addresses: [{ type: 'InternalIP', address: '192.0.2.9' }] } });
  await soon(() => expect(api.nodes.get('n0').metadata.annotations[ADDRESSES_ANNOTATION]).toContain('192.0.2.9'));

  api.put({ ...nodeOf(3), spec: {} });
  await soon(() => expect(scene.node.log).toContain('skipping node n3: it has no podCIDR'));
  api.put(nodeOf(3));
  await scene.awaitPeers(1, 2, 3);
});

const LOCAL_FAULTS = [
  ["the guards' table", 'nft flush ruleset'],
  ["the guards' route", 'ip route flush type unreachable'],
  ['the MTU', 'ip link set wg0 mtu 1300'],
];

for (const [name, fault] of LOCAL_FAULTS) {
  const body = async (scene: Scene): Promise<void> => {
    const state = (): Promise<string> =>
      scene.node.exec('nft -s list ruleset; ip route show type unreachable; cat /sys/class/net/wg0/mtu');
    await scene.start();
    await scene.awaitIdle();
    const whole = await state();
    expect(whole).toMatch(/netfabric-mesh-wg0.*unreachable 10.250.0.0\/18.*\n1420$/s);
    await scene.node.exec(fault);
    await soon(async () => expect(await state()).toBe(whole));
  };
  scenario(`with syncIntervalSeconds: 300, ${name} is back at a local check`, body, 2, { syncIntervalSeconds: 300 });
}

scenario("with userspace, the mesh's own kernel interface gives way to wireguard-go", async (scene) => {
  const { node } = scene;
  await node.boot();
  // A stand-in for the kernel's wg0: a link that is no TUN device, and for which `wg` shows a key of this mesh.
  await node.exec('ip link add wg0 type bridge');
  node.replaceProgram(
    'wg',
    `if [ "$1" = show ] && [ -d /sys/class/net/wg0/bridge ]; then echo ${keyOf(0)}; else exec /usr/bin/wg "$@"; fi`,
  );
  node.write('state/public-keys', `${keyOf(0)}\n`);
  await scene.start();
  await scene.awaitPeers(1, 2);
  expect(await node.exec('ip -details link show wg0')).toContain('tun type tun');
  expect(node.sidecar!.running).toBe(true);
});

scenario("when a key is refused, the log has the server's message, and the agent is not ready", async (scene) => {
  const { api, node } = scene;
  const refusal = failure(403, "ValidatingAdmissionPolicy 'wireguard-mesh' denied request:\nnot your Node");
  api.answers.patch.push(...Array(100).fill(refusal));
  await node.start();
  await soon(() =>
    expect(node.log).toMatch(/cannot publish the public key: HTTP 403: .* denied request: not your Node/),
  );
  expect(existsSync(join(node.dir, 'run/ready'))).toBe(false);
  api.answers.patch.length = 0;
  await soon(() => existsSync(join(node.dir, 'run/ready')));
});

scenario('a kept list without a version gives the peers at once, and yields only to the newest list', async (scene) => {
  const { api, node } = scene;
  const privateKey = await run(['wg', 'genkey']);
  const kept = [0, 1].map((index) => ({
    name: `n${index}`,
    key: keyOf(index),
    endpoint: null,
    podCidrs: nodeOf(index).spec.podCIDRs,
    addresses: nodeOf(index).status.addresses,
  }));
  node.write('state/private-key', privateKey);
  node.write('state/nodes.json', JSON.stringify(kept));
  api.answers.list.push(...Array(100).fill(failure(503, 'starting')));
  await node.start();
  await scene.awaitPeers(1);
  api.answers.list.length = 0;
  await scene.awaitPeers(1, 2);
  expect(api.seen('list').at(-1)!.query).toEqual({ limit: '500' });
  expect(await node.exec('wg show wg0 private-key')).toBe(privateKey);

  rmSync(join(node.dir, 'state/nodes.json'));
  api.delete('n1');
  await scene.awaitPeers(2);
});

test.concurrent('of 20,000 skipped nodes, only the new one is logged again', async () => {
  // A helper that searches the last text for each line takes many minutes over this.
  const script = 'source "$0"; lines() { seq -f "skipping node n%g: it has published no key yet" "$1"; }';
  const pod = join(__dirname, '../../assets/wireguard/pod.sh');
  const log = await run(['bash', '-c', `${script}; say a "$(lines 20000)"; say a "$(lines 20001)" 2>&1`, pod]);
  expect(log).toMatch(/^\S+ skipping node n20001: it has published no key yet$/);
});
