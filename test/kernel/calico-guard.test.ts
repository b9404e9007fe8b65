// The guard and its agent, from the library's YAML, on a data path that is built by hand after Felix's.
import { join } from 'path';
import {
  awaitGuards,
  complaintOf,
  GUARD_PODS,
  guardPodOn,
  hasGuard,
  installGuardImage,
  PATIENTLY,
  removeWireguardModule,
} from './support/guard';
import { Calico, CalicoApiGroup, CalicoFelixSettings, CalicoFelixSettingsProps } from '../../src';
import { testCalico } from '../calico/support';
import { freeze, labApp } from '../cluster/support/mesh';
import { eventually, LAB_NETWORK, NodeName, useLab } from '../lab';

jest.setTimeout(900_000);

const lab = useLab({ ownKernel: true });
const REMOTE_POD = { 4: '10.244.2.2', 6: 'fd00:10:244:2::2' };
const MARKER = { 4: 'a4', 6: 'a6' };
const ENCAPSULATIONS = ['vxlan', 'ipip', 'plain'];
let keys: string[];

const datapath = (node: NodeName, ...args: string[]) =>
  lab.exec(node, [join(__dirname, 'support/datapath.sh'), node.slice(-1), ...args]);
const onBoth = <T>(action: (node: NodeName, index: number) => Promise<T>) => Promise.all(lab.nodes.map(action));
const buildTunnels = () => onBoth((node, index) => datapath(node, 'wireguard', keys[1 - index]));
const onDevices = (command: string) => `for device in wireguard.cali wg-v6.cali; do ${command}; done`;
const DELETE_RULES = 'ip -4 rule del priority 99; ip -6 rule del priority 99';

async function apply(props: Partial<CalicoFelixSettingsProps>) {
  const app = labApp(lab, {
    podCidrs: [LAB_NETWORK.podCidr, 'fd00:10:244::/56'],
    nodeCidrs: [LAB_NETWORK.nodeCidr, 'fd00:30::/64'],
  });
  const calico = Calico.fromExisting(app.chart, 'calico', { network: app.network, apiGroup: CalicoApiGroup.CRD_V1 });
  new CalicoFelixSettings(app.chart, 'encryption', { calico, wireguardEnabled: true, ...props });
  await app.apply();
}

async function ping(address: string, marker: string, wait: number) {
  const command = [
    'nsenter',
    '--net=/run/netns/pod',
    'busybox',
    'ping',
    '-c2',
    '-i0.1',
    `-W${wait}`,
    `-p${marker}`,
    address,
  ];
  return (await lab.tryExec('node1', command)).ok;
}

/** Pings node2's pod from node1's over both families. */
async function probe(wait = 1) {
  const capture = await lab.capture('not tcp');
  const answered = await Promise.all(([4, 6] as const).map((family) => ping(REMOTE_POD[family], MARKER[family], wait)));
  const packets = await capture.stop();
  const inClear = Object.values(MARKER).map(
    (marker) => packets.countContaining(Buffer.from(marker.repeat(16), 'hex')) > 0,
  );
  return { answered, inClear, packets };
}

const ENCRYPTED = { answered: [true, true], inClear: [false, false] };
const STOPPED = { answered: [false, false], inClear: [false, false] };
const LEAKING = { answered: [true, true], inClear: [true, true] };
const awaitProbe = (outcome: object) => eventually(async () => expect(await probe(5)).toMatchObject(outcome));

beforeAll(async () => {
  await installGuardImage(lab);
  await lab.apply(testCalico().calico.crdChart!.toJson());
  await lab.awaitCrds();
  keys = await onBoth((node) => datapath(node, 'base'));
});

test.each([
  ['vxlan', 'udp port 4789'],
  ['ipip', 'ip proto 4'],
  ['plain', 'icmp'],
])("control: with no WireGuard and no guard, %s carries the pods' packets in clear", async (encapsulation, filter) => {
  await onBoth((node) => datapath(node, 'route', encapsulation));
  await awaitProbe(LEAKING);
  expect((await (await probe(5)).packets.matching(filter)).length).toBeGreaterThanOrEqual(4);
});

test('under the guard, pods talk encrypted, and still reach both nodes and the outside', async () => {
  await buildTunnels();
  await apply({});
  await lab.readyPods('kube-system', GUARD_PODS, 2, PATIENTLY);
  await awaitProbe(ENCRYPTED);
  for (const host of ['node1', 'node2', 'client'] as const) expect(await ping(lab.ip(host), '00', 5)).toBe(true);
  await lab.exec('node1', 'busybox ping -c1 -W5 10.244.1.2; busybox ping -c1 -W5 -I 10.244.1.1 10.244.2.2');
});

test.each([
  ['the devices are deleted', onDevices('ip link del $device'), /wireguard.cali|wg-v6.cali does not exist/],
  ['the devices are down', onDevices('ip link set $device down'), /is down/],
  ['the routing rules are deleted', DELETE_RULES, /no routing rule leads into/],
])('when %s, nothing leaks by any encapsulation, and the agent says why', async (_, fault, complaint) => {
  await lab.exec('node1', fault);
  for (const encapsulation of ENCAPSULATIONS) {
    await datapath('node1', 'route', encapsulation);
    expect(await probe()).toMatchObject(STOPPED);
  }
  expect(await complaintOf(lab, 'node1')).toMatch(complaint);
  await buildTunnels();
  await awaitProbe(ENCRYPTED);
  await lab.readyPods('kube-system', GUARD_PODS, 2, PATIENTLY);
});

test('a node drops what an unguarded node sends to its pod in clear, and the flushed guard returns', async () => {
  const echoesReceived = () =>
    lab.exec('node2', `nsenter --net=/run/netns/pod nstat -asz IcmpInEchos Icmp6InEchos | awk 'NR > 1 { print $2 }'`);
  const thaw = await freeze(lab, await guardPodOn(lab, 'node1'), 'guard');
  await lab.exec('node1', `nft delete table inet netfabric-calico; ${DELETE_RULES}`);
  const before = await echoesReceived();
  for (const encapsulation of ENCAPSULATIONS) {
    await onBoth((node) => datapath(node, 'route', encapsulation));
    expect(await probe()).toMatchObject({ answered: [false, false], inClear: [true, true] });
  }
  expect(await echoesReceived()).toBe(before);
  await thaw();
  await awaitGuards(lab, true);
  expect(await probe()).toMatchObject(STOPPED);
  await buildTunnels();
  await awaitProbe(ENCRYPTED);
  expect(await echoesReceived()).not.toBe(before);
});

test('a node without the module names the cause and the fix', async () => {
  const allowModule = await removeWireguardModule(lab, 'node1');
  await eventually(async () =>
    expect(await complaintOf(lab, 'node1')).toMatch(/kernel has not loaded WireGuard.*allowUnencryptedFallback/),
  );
  expect(await probe()).toMatchObject(STOPPED);
  await allowModule();
  await buildTunnels();
});

test('the guard outlives its pods, and the loss of the FelixConfiguration', async () => {
  await lab.kubectl(['delete', 'felixconfiguration', 'default']);
  // As calico-node would make it anew.
  await lab.apply([
    { apiVersion: 'crd.projectcalico.org/v1', kind: 'FelixConfiguration', metadata: { name: 'default' }, spec: {} },
  ]);
  await lab.kubectl(
    ['delete', 'daemonset', '-n', 'kube-system', 'calico-wireguard-guard', '--cascade=foreground'],
    PATIENTLY,
  );
  expect(await onBoth((node) => hasGuard(lab, node))).toEqual([true, true]);
});

test.each([
  ['allowUnencryptedFallback', { allowUnencryptedFallback: true }],
  ['wireguardEnabled: false', { wireguardEnabled: false }],
])('a plain apply with %s lifts the guard, though it leaves the DaemonSet behind', async (_, props) => {
  await apply({});
  await lab.readyPods('kube-system', GUARD_PODS, 2, PATIENTLY);
  await awaitGuards(lab, true);
  await apply(props);
  await awaitGuards(lab, false);
  await onBoth((node) => lab.exec(node, DELETE_RULES));
  await awaitProbe(LEAKING);
  await buildTunnels();
});
