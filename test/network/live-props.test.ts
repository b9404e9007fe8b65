// What the library adds for a cluster that is in use: podMtu, delete protection, and the facts for `plan`.
import {
  Calico,
  CalicoDatastore,
  CalicoProps,
  Canal,
  ClusterNetworkProps,
  Flannel,
  FlannelBackend,
  NetworkCheck,
} from '../../src';
import { DUAL_STACK, testCluster } from '../support/cluster';

function install(type: new (...args: any[]) => any, props: object, facts: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster(facts);
  return { ...cluster, construct: new type(cluster.chart, 'pods', { network: cluster.network, ...props }) };
}

describe('podMtu', () => {
  test.each([1500, undefined])("reaches Calico's pods and tunnels on a link of %s", (mtu) => {
    const { construct, find } = install(Calico, { podMtu: 1440 }, { mtu });
    const { data } = find('ConfigMap');
    expect([construct.podMtu, data.veth_mtu, JSON.parse(data.cni_network_config).plugins[0].mtu]).toEqual([
      1440,
      '1440',
      1440,
    ]);
  });

  test("makes switching WireGuard on change no pod's MTU", () => {
    const mtuOf = (props: object) => install(Calico, props, { mtu: 1500 }).construct.podMtu;
    expect([mtuOf({}), mtuOf({ podMtu: 1440 }), mtuOf({ wireguardEnabled: true })]).toEqual([1450, 1440, 1440]);
  });

  test('reaches flanneld, which takes 50 off for VXLAN, or else the conflist', () => {
    const dataOf = (type: any, props: object) => install(type, { podMtu: 1400, ...props }).find('ConfigMap').data;
    expect(JSON.parse(dataOf(Flannel, {})['net-conf.json']).Backend.MTU).toBe(1450);
    expect(
      JSON.parse(dataOf(Flannel, { backend: FlannelBackend.hostGw() })['cni-conf.json']).plugins[0].delegate.mtu,
    ).toBe(1400);
    expect(dataOf(Canal, {}).veth_mtu).toBe('1400');
    expect(install(Canal, { podMtu: 1400 }).warningIds()).toEqual([]);
  });

  test.each([Calico, Flannel, Canal])('is checked against what fits in %p', (type) => {
    expect(() => install(type, { podMtu: 1451 }, { mtu: 1500 })).toThrow('podMtu 1451 is above the 1450 that the link');
    expect(() => install(type, { podMtu: 1279 }, DUAL_STACK)).toThrow('podMtu 1279 is below the 1280 that IPv6 needs');
  });
});

describe('delete protection', () => {
  const datastore = CalicoDatastore.etcd({ endpoints: ['https://10.0.0.1:2379'], secretName: 'etcd' });

  test.each<[Partial<CalicoProps>, string | undefined, number]>([
    [{}, '1.30', 1],
    [{}, '1.29', 0],
    [{}, undefined, 0],
    [{ deleteProtection: false }, '1.34', 0],
    [{ datastore }, '1.34', 0],
  ])('case %# has it only where it can work', (props, kubernetesVersion, count) => {
    expect(install(Calico, props, { kubernetesVersion }).all('ValidatingAdmissionPolicyBinding')).toHaveLength(count);
  });

  test('is refused where it is asked for and cannot work', () => {
    expect(() => install(Canal, { deleteProtection: true })).toThrow('deleteProtection true needs Kubernetes 1.30');
    expect(() => install(Calico, { deleteProtection: true, datastore }, { kubernetesVersion: '1.34' })).toThrow(
      'nothing to protect',
    );
  });
});

test('exactly one object has the facts, however the tree changes between synths', () => {
  const { chart, network, synth } = install(Flannel, {}, { kubernetesVersion: '1.34', nodeCidrs: ['192.168.0.0/24'] });
  const facts = () =>
    synth()
      .flatMap(({ metadata }) => metadata.annotations?.['cdk8s-netfabric/facts'] ?? [])
      .map((text) => JSON.parse(text));
  const expected = [
    {
      kubernetesVersion: '1.34',
      podCidrs: ['10.244.0.0/16'],
      serviceCidrs: ['10.96.0.0/12'],
      nodeCidrs: ['192.168.0.0/24'],
    },
  ];
  expect(facts()).toEqual(expected);
  new NetworkCheck(chart, 'check', { network, namespace: 'aaa' });
  expect(facts()).toEqual(expected);
  chart.node.tryRemoveChild('check');
  expect(facts()).toEqual(expected);
});
