import { setTimeout as sleep } from 'timers/promises';
import { Backend, FAULTS } from './support/faults';
import {
  awaitTraffic,
  describeEachFlanneld,
  installFlannelImages,
  plaintextIn,
  underlayDuring,
  Workload,
} from './support/flannel';
import {
  addMesh,
  freeze,
  installMeshImages,
  labApp,
  MESH_NAMESPACE,
  MESH_PODS,
  meshIp,
  podOn,
  reaches,
} from './support/mesh';
import { Flannel, FlannelBackend } from '../../src';
import { eventually, useLab } from '../lab';

const BACKENDS: [Backend, FlannelBackend, number][] = [
  ['vxlan', FlannelBackend.vxlan(), 1320],
  ['host-gw', FlannelBackend.hostGw(), 1370],
];
const STRIP_GUARDS =
  'ip route flush type unreachable; nft delete table inet netfabric-pods; nft delete table inet netfabric-mesh-wg0';

describe.each(BACKENDS)('%s', (name, backend, podMtu) =>
  describeEachFlanneld('on a mesh of three nodes', (flanneld) => {
    const lab = useLab({ nodes: 3, mtu: 1450 });
    let pods: Workload[];
    let peerOnMesh: string;

    const guards = (): Promise<string> =>
      lab.exec('node1', 'ip route show type unreachable; nft list tables | grep netfabric | sort');
    const flows = async (): Promise<boolean> =>
      (await Promise.all([pods[0].reaches(pods[1].ip), reaches(lab, 'node1', peerOnMesh)])).every(Boolean);

    beforeAll(async () => {
      await installMeshImages(lab);
      await installFlannelImages(lab, flanneld);
      const app = labApp(lab, { mtu: 1450 });
      new Flannel(app.chart, 'flannel', { network: app.network, mesh: addMesh(app), backend });
      await app.apply();
      await lab.readyPods('kube-flannel', 'app=flannel', 3);
    });

    beforeAll(async () => {
      pods = await Workload.onEachNode(lab);
      peerOnMesh = await meshIp(lab, 'node2');
      await awaitTraffic(pods);
    });

    test(
      `pods on different nodes talk at their full MTU of ${podMtu}, ` + `and the underlay never shows their payload`,
      async () => {
        const capture = await lab.capture('not tcp');
        for (const from of pods) {
          expect(await from.mtu()).toBe(podMtu);
          for (const to of pods.filter((pod) => pod !== from)) expect(await from.reaches(to.ip, podMtu)).toBe(true);
          expect(await from.fragments()).toBe(0);
        }
        const packets = await capture.stop();
        expect(plaintextIn(packets)).toBe(0);
        // Each of the twelve crossed as one packet: wg0's 1370, WireGuard's 60 over IPv4, and Ethernet's 14.
        expect(await packets.matching('udp port 51820 and len = 1444')).toHaveLength(12);
      },
    );

    if (name === 'vxlan') {
      test('pods may still use the VXLAN port among themselves', async () => {
        const capture = await lab.capture('udp port 8472', { host: 'node2', device: 'cni0' });
        await lab.exec('node1', pods[0].inside('bash', '-c', `echo nested >/dev/udp/${pods[1].ip}/8472`));
        await pods[0].reaches(pods[1].ip);
        expect((await capture.stop()).countContaining('nested')).toBe(1);
      });

      test("plain VXLAN to a node's underlay address reaches no pod, unless the ingress rule is gone", async () => {
        const [{ address: mac }] = JSON.parse(await lab.exec('node1', 'ip -json link show flannel.1'));
        await lab.exec(
          'client',
          `ip link add vx type vxlan id 1 remote ${lab.ip('node1')} dstport 8472; ip link set vx up
        ip address add ${pods[1].ip}/32 dev vx; ip route add ${pods[0].ip} dev vx; ` +
            `ip neighbour add ${pods[0].ip} lladdr ${mac} dev vx`,
        );
        const delivered = async (): Promise<number> => {
          const capture = await lab.capture(`icmp and dst ${pods[0].ip}`, { host: 'node1', device: 'cni0' });
          await reaches(lab, 'client', pods[0].ip);
          return (await capture.stop()).frames.length;
        };
        expect(await delivered()).toBe(0);
        const thaw = await freeze(lab, await podOn(lab, 'node1', 'kube-flannel', 'app=flannel'), 'kube-flannel');
        await lab.exec('node1', 'nft flush chain inet netfabric-pods input');
        expect(await delivered().finally(thaw)).toBe(1);
        await eventually(async () => expect(await delivered()).toBe(0), { timeoutMs: 20_000 });
      });
    }

    // Two controls are enough to show that the stand-in can leak, and they keep the suite short where it runs on every
    // change.
    const controls = FAULTS.filter(
      (fault) => fault.leaks.includes(name) && (flanneld === 'real' || /deleted|announces/.test(fault.name)),
    );

    test.each(controls.map((fault) => [fault.name, fault] as const))(
      'control: without the guards, pod traffic is in clear when %s; the guards then return by themselves',
      async (_, fault) => {
        await lab.readyPods(MESH_NAMESPACE, MESH_PODS, 3);
        const inForce = await guards();
        const end = await fault.start(lab);
        const thaw = await freeze(lab, await podOn(lab, 'node1', 'kube-flannel', 'app=flannel'), 'kube-flannel');
        await lab.exec('node1', STRIP_GUARDS);
        const packets = await underlayDuring(lab, pods[0], [pods[1].ip], () => sleep(300))
          .finally(thaw)
          .finally(end);
        expect(plaintextIn(packets)).toBeGreaterThan(0);
        await eventually(async () => expect(await guards()).toBe(inForce), { timeoutMs: 30_000 });
        await awaitTraffic(pods);
      },
    );

    test.each(FAULTS.map((fault) => [fault.name, fault] as const))(
      'when %s, nothing leaks, and traffic returns within 60 s',
      async (_, fault) => {
        const packets = await underlayDuring(lab, pods[0], [pods[1].ip, peerOnMesh], async () => {
          const end = await fault.start(lab);
          const [flowed] = await Promise.all([flows(), sleep(1000)]).finally(end);
          expect(flowed).toBe(fault.harmless ?? false);
          await Promise.all([awaitTraffic(pods, 60_000), eventually(flows, { timeoutMs: 60_000 })]);
        });
        expect(plaintextIn(packets)).toBe(0);
        expect((await packets.matching('udp port 51820')).length).toBeGreaterThan(10);
      },
    );
  }),
);
