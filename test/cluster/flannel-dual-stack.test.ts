import { setTimeout as sleep } from 'timers/promises';
import { installFlannelImages, plaintextIn, underlayDuring, Workload } from './support/flannel';
import { addMesh, installMeshImages, labApp } from './support/mesh';
import { Flannel } from '../../src';
import { describeWithUpstreamImages, eventually, LAB_NETWORK, useLab } from '../lab';

const POD_CIDRS = [LAB_NETWORK.podCidr, 'fd00:10:244::/56'];

describeWithUpstreamImages('the real flanneld with nftables, on a dual-stack mesh over IPv4 links', () => {
  const lab = useLab({ nodes: 2, podCidr: POD_CIDRS.join() });
  let pods: Workload[];

  const bothFamiliesFlow = (bytes?: number): Promise<unknown> =>
    eventually(async () =>
      expect(await Promise.all(pods[1].ips.map((ip) => pods[0].reaches(ip, bytes)))).toEqual([true, true]),
    );

  beforeAll(async () => {
    await installMeshImages(lab);
    await installFlannelImages(lab, 'real');
    for (const node of lab.nodes) {
      await lab.exec(
        node,
        'echo 1 >/proc/sys/net/ipv6/conf/all/forwarding; ip -6 route add default via fe80::1 dev eth0',
      );
    }
    const app = labApp(lab, { podCidrs: POD_CIDRS, mtu: 1500 });
    new Flannel(app.chart, 'flannel', {
      network: app.network,
      mesh: addMesh(app, { cidrV6: 'fd00:10:250::/64' }),
      nftables: true,
    });
    await app.apply();
    await lab.readyPods('kube-flannel', 'app=flannel', 2);
    pods = await Workload.onEachNode(lab);
  });

  test('pods talk in both families at their full MTU of 1350, and never in clear', async () => {
    expect(await pods[0].mtu()).toBe(1350);
    expect(plaintextIn(await underlayDuring(lab, pods[0], pods[1].ips, () => bothFamiliesFlow(1350)))).toBe(0);
    expect(await lab.exec('node1', 'nft list tables')).toContain('flannel-ipv6');
  });

  test.each(['ip link set wg0 down', 'ip link del wg0'])(
    'after "%s" nothing leaks, and both families return',
    async (fault) => {
      const packets = await underlayDuring(lab, pods[0], pods[1].ips, async () => {
        await lab.exec('node1', fault);
        await sleep(1000);
        await bothFamiliesFlow();
      });
      expect(plaintextIn(packets)).toBe(0);
    },
  );
});
