// The real calico-node in the modes that calico.test.ts leaves out. One cluster has as many of them as fit together.
import { importCalico, installCalico, leakDuring } from './support/calico';
import { guardPodOn, GUARD_PODS, PATIENTLY } from './support/guard';
import { CalicoDataplane, Encapsulation, NodeAddressDetection } from '../../src';
import { plaintextIn, Workload } from '../cluster/support/flannel';
import { freeze, podOn } from '../cluster/support/mesh';
import { describeWithUpstreamImages, eventually, LAB_NETWORK, useLab } from '../lab';

jest.setTimeout(1_200_000);

describeWithUpstreamImages('the real Calico with nftables and host encryption, over IPIP and plain IPv6', () => {
  const podCidrs = [LAB_NETWORK.podCidr, 'fd00:10:244::/56'];
  const lab = useLab({ ownKernel: true, podCidr: podCidrs.join() });
  let pods: Workload[];

  const answers = () => Promise.all(pods[1].ips.map((ip) => pods[0].reaches(ip)));
  const bothFamiliesFlow = () => eventually(async () => expect(await answers()).toEqual([true, true]), PATIENTLY);
  const onBothNodes = (script: string) => Promise.all(lab.nodes.map((node) => lab.exec(node, script)));

  /** Holds the programs still that would repair a fault, and returns what lets them go on. */
  async function freezeOnBothNodes(container: 'calico-node' | 'guard') {
    const thaws = await Promise.all(
      lab.nodes.map(async (node) => {
        const pod =
          container === 'guard' ? guardPodOn(lab, node) : podOn(lab, node, 'kube-system', 'k8s-app=calico-node');
        return freeze(lab, await pod, container);
      }),
    );
    return () => Promise.all(thaws.map((thaw) => thaw()));
  }

  beforeAll(async () => {
    await importCalico(lab);
    for (const node of lab.nodes) await lab.exec(node, `ip address add fd00:30::${node.slice(-1)}/64 dev eth0 nodad`);
    const props = {
      wireguardEnabled: true,
      wireguardHostEncryptionEnabled: true,
      dataplane: CalicoDataplane.NFTABLES,
      encapsulation: Encapsulation.IPIP,
      encapsulationV6: Encapsulation.NONE,
      nodeAddressDetectionV6: NodeAddressDetection.firstFound(),
    };
    await installCalico(lab, props, { podCidrs, nodeCidrs: [LAB_NETWORK.nodeCidr, 'fd00:30::/64'] });
    await lab.readyPods('kube-system', GUARD_PODS, 2, PATIENTLY);
    pods = await eventually(() => Workload.onEachNode(lab), PATIENTLY);
  });

  test("pods talk encrypted in both families, and so does a pod with the other node's own address", async () => {
    expect(await leakDuring(lab, bothFamiliesFlow)).toBe(0);
    expect(await leakDuring(lab, () => eventually(() => pods[0].reaches(lab.ip('node2'))))).toBe(0);
    expect(await lab.exec('node1', 'nft list tables')).toContain('table ip6 calico');
  });

  test('without its devices the traffic stops; without the guard too, IPIP carries it', async () => {
    const thawFelix = await freezeOnBothNodes('calico-node');
    await onBothNodes('ip link del wireguard.cali; ip link del wg-v6.cali');
    expect(await leakDuring(lab, async () => expect(await answers()).toEqual([false, false]))).toBe(0);
    await lab.exec('node1', ['busybox', 'ping', '-c1', '-W5', lab.ip('node2')]);

    const thawGuard = await freezeOnBothNodes('guard');
    await onBothNodes('nft delete table inet netfabric-calico');
    const capture = await lab.capture('not tcp');
    await bothFamiliesFlow();
    const packets = await capture.stop();
    expect(plaintextIn(packets)).toBeGreaterThanOrEqual(4);
    expect((await packets.matching('ip proto 4')).length).toBeGreaterThanOrEqual(2);
    expect((await packets.matching(`icmp6 and host ${pods[1].ips[1]}`)).length).toBeGreaterThanOrEqual(2);

    await Promise.all([thawGuard(), thawFelix()]);
    await eventually(async () => (await leakDuring(lab, bothFamiliesFlow)) === 0, PATIENTLY);
  });
});
