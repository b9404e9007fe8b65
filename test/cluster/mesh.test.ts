import { randomBytes } from 'crypto';
import {
  addMesh,
  awaitMesh,
  installMeshImages,
  KEY_ANNOTATION,
  labApp,
  MESH_NAMESPACE,
  MESH_PODS,
  meshIp,
  podOn,
  reaches,
} from './support/mesh';
import { WireGuardMeshProps } from '../../src';
import { eventually, NodeName, useLab } from '../lab';

const STATE = '/var/lib/cdk8s-netfabric/wireguard/wg0';
const PSK = randomBytes(32).toString('base64');

// The tests share one lab, and each leaves the mesh whole for the next.
const lab = useLab({ nodes: 3, mtu: 1450 });

async function applyMesh(props: Partial<WireGuardMeshProps> = {}): Promise<void> {
  const app = labApp(lab);
  addMesh(app, { presharedKey: { name: 'psk', key: 'key' }, persistentKeepaliveSeconds: 25, ...props });
  await app.apply();
}

const keyOf = async (node: string): Promise<string> =>
  (await lab.get('node', node)).metadata.annotations[KEY_ANNOTATION];
const show = (node: NodeName, what: string): Promise<string> => lab.exec(node, ['wg', 'show', 'wg0', what]);
const peersOf = async (node: NodeName): Promise<string[]> => (await show(node, 'peers')).split('\n').sort();
const agentOn = (node: NodeName): Promise<any> => podOn(lab, node, MESH_NAMESPACE, MESH_PODS);
const logOf = async (node: NodeName): Promise<string> =>
  lab.kubectl(['logs', '-n', MESH_NAMESPACE, (await agentOn(node)).metadata.name, '-c', 'agent']);

async function expectExactlyCurrentKeys(): Promise<void> {
  const keys = await Promise.all(lab.nodes.map(keyOf));
  for (const [index, node] of lab.nodes.entries()) {
    expect(await show(node, 'public-key')).toBe(keys[index]);
    expect(await peersOf(node)).toEqual(keys.filter((key) => key !== keys[index]).sort());
  }
}

beforeAll(async () => {
  await installMeshImages(lab);
  await applyMesh();
  await lab.kubectl(['create', 'secret', 'generic', 'psk', '-n', MESH_NAMESPACE, `--from-literal=key=${PSK}\n`]);
  await awaitMesh(lab);
});

test('the mesh comes up from the YAML alone, and every pair of nodes talks over it and never in clear', async () => {
  const capture = await lab.capture('not tcp');
  for (const to of lab.nodes) {
    const address = await meshIp(lab, to);
    for (const from of lab.nodes.filter((node) => node !== to)) {
      await lab.exec(from, ['busybox', 'ping', '-c1', '-pab', '-s1342', address]);
    }
  }
  const packets = await capture.stop();
  expect(packets.countContaining(Buffer.alloc(16, 0xab))).toBe(0);
  expect((await packets.matching('udp port 51820 and greater 1400')).length).toBe(12);
  await expectExactlyCurrentKeys();
});

test(
  "wg0 has the link's MTU less 80, and each peer its mesh address, " + 'podCIDR, keepalive and pre-shared key',
  async () => {
    expect(await lab.exec('node1', 'cat /sys/class/net/wg0/mtu')).toBe('1370');
    const [key, { spec }, address] = await Promise.all([
      keyOf('node2'),
      lab.get('node', 'node2'),
      meshIp(lab, 'node2'),
    ]);
    const [, psk, endpoint, allowed, , , , keepalive] = (await show('node1', 'dump'))
      .split('\n')
      .find((line) => line.startsWith(key))!
      .split('\t');
    expect({ psk, endpoint, allowed: allowed.split(',').sort(), keepalive }).toEqual({
      psk: PSK,
      endpoint: '172.30.0.12:51820',
      allowed: [spec.podCIDR, `${address}/32`],
      keepalive: '25',
    });
  },
);

test('the private key is readable by root alone, and is in no object or log', async () => {
  expect(await lab.exec('node1', ['stat', '--format=%a', STATE, `${STATE}/private-key`])).toBe('700\n600');
  const key = await lab.exec('node1', ['cat', `${STATE}/private-key`]);
  expect(await show('node1', 'private-key')).toBe(key);
  const log = await logOf('node1');
  expect(log).toContain('published the public key');
  expect(log).not.toContain(PSK);
  expect(log + (await lab.kubectl(['get', 'nodes,pods,configmaps,secrets,events', '-A', '-o', 'yaml']))).not.toContain(
    key,
  );
});

test("one node's token cannot change another node's key", async () => {
  const { metadata } = await agentOn('node1');
  const token = await lab.kubectl([
    'exec',
    '-n',
    MESH_NAMESPACE,
    metadata.name,
    '-c',
    'agent',
    '--',
    'cat',
    '/var/run/secrets/kubernetes.io/serviceaccount/token',
  ]);
  const [own, theirs] = await Promise.all([keyOf('node1'), keyOf('node2')]);
  const publish = (node: string): Promise<string> =>
    lab.exec('node1', [
      'curl',
      '-sk',
      '-X',
      'PATCH',
      '-H',
      `Authorization: Bearer ${token}`,
      '-H',
      'Content-Type: application/merge-patch+json',
      '-d',
      JSON.stringify({ metadata: { annotations: { [KEY_ANNOTATION]: own } } }),
      `https://${lab.ip('control')}:6443/api/v1/nodes/${node}/status`,
    ]);
  expect(await publish('node2')).toContain('may change only the Node that its pod runs on');
  expect(await keyOf('node2')).toBe(theirs);
  expect(JSON.parse(await publish('node1')).kind).toBe('Node');
});

test('a new node becomes reachable, while a node with a bad annotation is skipped and logged', async () => {
  const annotations = { [KEY_ANNOTATION]: 'x\n[Peer]' };
  await lab.apply([{ apiVersion: 'v1', kind: 'Node', metadata: { name: 'broken', annotations } }]);
  const node = await lab.addNode();
  // The controller manager gives a Node its podCIDR some time after it has registered.
  const address = await eventually(() => meshIp(lab, node));
  await eventually(async () =>
    (await Promise.all(lab.nodes.map((from) => reaches(lab, from, address)))).every(Boolean),
  );
  await eventually(async () =>
    expect((await logOf('node1')).match(/skipping node broken: its key "x\\n\[Peer\]" is malformed/g)).toHaveLength(1),
  );
  await lab.kubectl(['delete', 'node', 'broken']);
});

test("a deleted node's key goes, and so does the old key of a node that re-keys", async () => {
  const old = await keyOf('node3');
  await lab.removeNode('node4');
  await lab.exec('node3', ['rm', `${STATE}/private-key`]);
  await eventually(async () => {
    expect(await keyOf('node3')).not.toBe(old);
    await expectExactlyCurrentKeys();
  });
  await awaitMesh(lab);
});

test('while the API server is down the peers stay, and return to a re-created wg0', async () => {
  const [peers, address] = await Promise.all([peersOf('node1'), meshIp(lab, 'node2')]);
  await lab.stopApiServer();
  try {
    await eventually(() => lab.exec('node1', 'grep -r "cannot watch Nodes, so the peers stay" /var/log/pods'));
    expect(await peersOf('node1')).toEqual(peers);
    await lab.exec('node1', 'ip link del wg0');
    await eventually(() => reaches(lab, 'node1', address));
    await eventually(async () => expect(await peersOf('node1')).toEqual(peers));
  } finally {
    await lab.startApiServer();
  }
});

test("a restart of the agent leaves wg0, its index and a working peer's learnt endpoint alone", async () => {
  const index = await lab.exec('node1', 'cat /sys/class/net/wg0/ifindex');
  const address = await meshIp(lab, 'node1');
  // To node1, this is node2 behind a NAT that picked another port.
  await lab.exec(
    'node2',
    `nft 'table ip nat-box { chain out { type filter hook postrouting priority 0; ` +
      `ip daddr ${lab.ip('node1')} udp sport 51820 udp sport set 40000; };
    chain in { type filter hook prerouting priority -300; udp dport 40000 udp dport set 51820; }; }'`,
  );
  await eventually(() => reaches(lab, 'node2', address));
  const { containerID } = (await agentOn('node1')).status.containerStatuses.find(({ name }: any) => name === 'agent');
  await lab.exec('node1', ['ctr', '-n', 'k8s.io', 'task', 'kill', containerID.replace('containerd://', '')]);
  await eventually(async () =>
    expect((await agentOn('node1')).status.containerStatuses[0]).toMatchObject({ restartCount: 1, ready: true }),
  );
  await eventually(async () => expect(await logOf('node1')).toContain('wg0 is up'));
  expect(await logOf('node1')).not.toContain('set peer');
  expect(await show('node1', 'endpoints')).toContain(`${lab.ip('node2')}:40000`);
  expect(await lab.exec('node1', 'cat /sys/class/net/wg0/ifindex')).toBe(index);
  await lab.exec('node2', 'nft delete table ip nat-box');
});

test(
  "a second mesh leaves somebody else's interface alone, and says so; " + 'and says when the kernel cannot make one',
  async () => {
    const second = { name: 'second', cidr: '10.252.0.0/23', interfaceName: 'theirs', port: 51830, userspace: false };
    const applySecond = (uninstall: boolean): Promise<void> => {
      const app = labApp(lab);
      addMesh(app, { ...second, uninstall });
      return app.apply();
    };
    const logOn = (node: NodeName): Promise<string> =>
      lab.exec(node, 'cat /var/log/pods/wireguard-second_*/agent/0.log');
    await lab.exec('node1', 'ip link add theirs type bridge');
    await applySecond(false);
    await eventually(async () => expect(await logOn('node1')).toContain("theirs is not this mesh's"));
    await eventually(async () =>
      expect(await logOn('node2')).toMatch(/cannot create theirs .* set userspace: true|theirs is up/),
    );
    expect(await lab.exec('node1', 'ip -o address show dev theirs')).toBe('');
    await applySecond(true);
    await lab.kubectl(['rollout', 'status', '-n', 'wireguard-second', 'daemonset/second', '--timeout=90s']);
    expect(await lab.exec('node1', 'ip -o link show theirs; ip route show type unreachable')).toMatch(
      /theirs.*\nunreachable 10.250.0.0\/23 [^\n]*$/,
    );
  },
);

test('uninstall removes the interface, the key, the guards and the annotations', async () => {
  const leftovers = async (node: NodeName): Promise<string[]> =>
    [
      ...(
        await lab.exec(
          node,
          `ls /sys/class/net | grep wg0 || :; ip route show type unreachable; ` +
            `nft list tables | grep netfabric || :; ls -A ${STATE}`,
        )
      ).split('\n'),
      ...Object.keys((await lab.get('node', node)).metadata.annotations).filter((key) => key.includes('/wg0-')),
    ].filter(Boolean);
  // What a deleted Flannel leaves behind.
  await lab.exec(
    'node2',
    `ip route add unreachable 10.244.0.0/16 metric 4096 proto 211
    nft 'table inet netfabric-pods { chain input { udp dport 8472 iifname != "wg0" drop; }; }'`,
  );
  expect(await leftovers('node2')).toEqual(
    expect.arrayContaining(['wg0', 'table inet netfabric-mesh-wg0', 'private-key', KEY_ANNOTATION]),
  );
  await applyMesh({ uninstall: true });
  await lab.kubectl(['rollout', 'status', '-n', MESH_NAMESPACE, 'daemonset/mesh', '--timeout=90s']);
  for (const node of lab.nodes) expect(await leftovers(node)).toEqual([]);
});
