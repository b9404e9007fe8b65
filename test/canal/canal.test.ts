import {
  CalicoBgpPeer,
  CalicoDataplane,
  CalicoIpPool,
  Canal,
  CanalProps,
  ClusterNetworkProps,
  WireGuardMesh,
} from '../../src';
import { containerOf, DUAL_STACK, envOf, testCluster } from '../support/cluster';

function testCanal(props: Partial<CanalProps> = {}, networkProps: Partial<ClusterNetworkProps> = { mtu: 1500 }) {
  const cluster = testCluster(networkProps);
  const canal = new Canal(cluster.chart, 'canal', { network: cluster.network, ...props });
  return {
    ...cluster,
    canal,
    plugin: () => JSON.parse(cluster.find('ConfigMap', 'canal-config').data.cni_network_config).plugins[0],
  };
}

test.each([
  [{ mtu: 9050 }, {}, 9000],
  [{ mtu: 1500 }, {}, 1450],
  [{ mtu: 9000 }, { iface: 'bond0', ifaceMtu: 1450 }, 1400],
])("on %j with %j, pods get Flannel's MTU %d", (network, props, mtu) => {
  const { canal, plugin, warningIds } = testCanal(props, network);
  expect([canal.podMtu, plugin().mtu, warningIds()]).toEqual([mtu, mtu, []]);
});

test('with no MTU it says what it assumed, and never writes 0', () => {
  const { plugin, warningIds } = testCanal({}, {});
  expect([plugin().mtu, warningIds()]).toEqual([1450, ['flannel-mtu-assumed']]);
});

test("it has upstream's names, and leaves addresses and routes to Flannel", () => {
  const { find, all, plugin } = testCanal();
  const daemonSet = find('DaemonSet', 'canal');
  expect(daemonSet.spec.selector.matchLabels).toEqual({ 'k8s-app': 'canal' });
  expect(daemonSet.spec.template.spec.containers.map(({ name }: any) => name)).toEqual(['calico-node', 'kube-flannel']);
  expect(envOf(containerOf(daemonSet))).toMatchObject({
    CALICO_NETWORKING_BACKEND: 'none',
    USE_POD_CIDR: 'true',
    IP: '',
    CLUSTER_TYPE: 'k8s,canal',
  });
  expect(envOf(containerOf(daemonSet, 'install-cni')).CNI_CONF_NAME).toBe('10-canal.conflist');
  expect(plugin().ipam).toEqual({ type: 'host-local', subnet: 'usePodCidr' });
  expect(JSON.parse(find('ConfigMap').data['net-conf.json'])).toMatchObject({
    Network: '10.244.0.0/16',
    Backend: { Type: 'vxlan' },
  });
  expect(all('IPPool')).toEqual([]);
  expect(all('ClusterRoleBinding').map(({ metadata }) => metadata.name)).toEqual(
    expect.arrayContaining(['canal-calico', 'canal-flannel']),
  );
  expect(JSON.stringify(find('ClusterRole', 'calico-node'))).not.toContain('ipamhandles');
});

test("dual stack takes both of the Node's ranges", () => {
  expect(testCanal({}, { ...DUAL_STACK, mtu: 1500 }).plugin().ipam.ranges).toEqual([
    [{ subnet: 'usePodCidr' }],
    [{ subnet: 'usePodCidrIPv6' }],
  ]);
});

test('on a mesh, the guards stand before the CNI file does', () => {
  const { chart, network, find } = testCluster({ mtu: 1450, kubernetesVersion: '1.34' });
  const canal = new Canal(chart, 'canal', {
    network,
    mesh: new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' }),
  });
  const daemonSet = find('DaemonSet', 'canal');
  expect(canal.podMtu).toBe(1320);
  expect(JSON.parse(find('ConfigMap', 'canal-config').data.cni_network_config).plugins[0].nodename_file).toBe(
    '/run/flannel/subnet.env',
  );
  expect(daemonSet.spec.template.spec.initContainers.map(({ name }: any) => name)).toEqual([
    'apply-guards',
    'install-cni',
    'ebpf-bootstrap',
  ]);
  expect(containerOf(daemonSet, 'kube-flannel').args).toContain('--iface=wg0');
});

test("what needs Calico's own networking is refused", () => {
  const { chart, canal: calico } = testCanal();
  expect(() => new CalicoIpPool(chart, 'pool', { calico, cidr: '10.244.0.0/24' })).toThrow(
    "takes its pods' addresses from each Node's podCIDR",
  );
  expect(() => new CalicoBgpPeer(chart, 'tor', { calico, peerIp: '192.0.2.1', asNumber: 1 })).toThrow(
    'runs no BGP; use Calico',
  );
  expect(() => testCanal({ dataplane: CalicoDataplane.EBPF })).toThrow("needs Calico's own networking");
});
