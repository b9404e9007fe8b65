// The mesh on the kernel's WireGuard, under a stand-in for flanneld that builds the routes by hand.
import { PATIENTLY } from './support/guard';
import { Flannel, FlannelBackend } from '../../src';
import { FAULTS } from '../cluster/support/faults';
import { awaitTraffic, installFlannelImages, plaintextIn, underlayDuring, Workload } from '../cluster/support/flannel';
import { addMesh, freeze, installMeshImages, labApp, MESH_NAMESPACE, MESH_PODS, podOn } from '../cluster/support/mesh';
import { eventually, useLab } from '../lab';

jest.setTimeout(900_000);

const lab = useLab({ ownKernel: true });
let pods: Workload[];

beforeAll(async () => {
  await installMeshImages(lab);
  await installFlannelImages(lab, 'stand-in');
  const app = labApp(lab, { mtu: 1500 });
  new Flannel(app.chart, 'flannel', {
    network: app.network,
    mesh: addMesh(app, { userspace: false }),
    backend: FlannelBackend.vxlan(),
  });
  await app.apply();
  await lab.readyPods('kube-flannel', 'app=flannel', 2, PATIENTLY);
  pods = await Workload.onEachNode(lab);
  await awaitTraffic(pods, PATIENTLY.timeoutMs);
});

test("wg0 is the kernel's, and carries full-size packets between pods", async () => {
  expect(await lab.exec('node1', 'ip -details link show wg0')).toMatch(/\n\s+wireguard /);
  const capture = await lab.capture('not tcp');
  await eventually(() => pods[0].reaches(pods[1].ip, 1370));
  const packets = await capture.stop();
  expect([plaintextIn(packets), await pods[0].fragments()]).toEqual([0, 0]);
  // wg0's 1420, WireGuard's 60 over IPv4, and Ethernet's 14.
  expect((await packets.matching('udp port 51820 and len = 1494')).length).toBeGreaterThanOrEqual(2);
});

// The kernel's interface does not end with the pod, so that fault has a test of its own.
const faults = FAULTS.filter(({ name }) => name !== 'the mesh pod is killed');

test.each(faults.map((fault) => [fault.name, fault] as const))(
  'when %s, nothing leaks, and traffic returns',
  async (_, fault) => {
    await lab.readyPods(MESH_NAMESPACE, MESH_PODS, 2, PATIENTLY);
    const packets = await underlayDuring(lab, pods[0], [pods[1].ip], async () => {
      const end = await fault.start(lab);
      const flowed = fault.harmless ? eventually(() => pods[0].reaches(pods[1].ip)) : pods[0].reaches(pods[1].ip);
      expect(await flowed.finally(end)).toBe(fault.harmless ?? false);
      await awaitTraffic(pods, 120_000);
    });
    expect(plaintextIn(packets)).toBe(0);
    expect((await packets.matching('udp port 51820')).length).toBeGreaterThan(2);
  },
);

test('wg0 stays while the mesh pod is replaced', async () => {
  const index = await lab.exec('node1', 'cat /sys/class/net/wg0/ifindex');
  const { metadata } = await podOn(lab, 'node1', MESH_NAMESPACE, MESH_PODS);
  await lab.kubectl(['delete', 'pod', '-n', MESH_NAMESPACE, metadata.name]);
  await awaitTraffic(pods);
  await lab.readyPods(MESH_NAMESPACE, MESH_PODS, 2, PATIENTLY);
  expect(await lab.exec('node1', 'cat /sys/class/net/wg0/ifindex')).toBe(index);
});

test('control: without the guards, pod traffic is in clear when wg0 is deleted', async () => {
  await freeze(lab, await podOn(lab, 'node1', MESH_NAMESPACE, MESH_PODS), 'agent');
  await freeze(lab, await podOn(lab, 'node1', 'kube-flannel', 'app=flannel'), 'kube-flannel');
  await lab.exec('node1', 'ip link del wg0; ip route flush type unreachable; nft delete table inet netfabric-pods');
  const packets = await underlayDuring(lab, pods[0], [pods[1].ip], () => pods[0].reaches(pods[1].ip));
  expect(plaintextIn(packets)).toBeGreaterThan(0);
});
