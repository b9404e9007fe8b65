import { existingCalico, testCalico } from './support';
import {
  CalicoApiGroup,
  CalicoBgpPeer,
  CalicoBgpSettings,
  CalicoDatastore,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoIpamSettings,
  CalicoIpPool,
  CalicoRouteReflectors,
  CalicoRule,
  Canal,
  HostFirewall,
  IpPoolUse,
} from '../../src';
import { testCluster } from '../support/cluster';

const NODES = { nodeCidrs: ['192.168.10.0/24'] };
const ROUTER = { peerIp: '192.168.10.1', asNumber: 64513 };
const LOAD_BALANCERS = { cidr: '203.0.113.0/24', allowedUses: [IpPoolUse.LOAD_BALANCER] };

describe('CalicoBgpSettings', () => {
  test('writes only what it is given, and can switch the mesh off for reflectors', () => {
    const { chart, calico, find } = existingCalico();
    new CalicoBgpSettings(chart, 'bgp', { calico, asNumber: 64512, nodeMesh: false });
    expect(calico.warnings.map(({ id }) => id)).toEqual(['bgp-coverage-unknown']);
    new CalicoRouteReflectors(chart, 'reflectors', { calico, nodes: ['a', 'b'] });
    const { metadata, spec } = find('BGPConfiguration', 'default');
    expect(spec).toEqual({ asNumber: 64512, nodeToNodeMeshEnabled: false });
    expect(metadata.annotations['argocd.argoproj.io/sync-options']).toContain('Prune=false');
    expect(calico.warnings).toEqual([]);
  });

  test('advertises a LoadBalancer pool, which is warned of without it', () => {
    const { chart, calico, find, warningIds } = existingCalico({}, NODES);
    new CalicoIpPool(chart, 'services', { calico, ...LOAD_BALANCERS });
    new CalicoBgpPeer(chart, 'router', { calico, ...ROUTER });
    expect(warningIds()).toEqual(['calico-pool-unadvertised']);
    new CalicoBgpSettings(chart, 'bgp', { calico, advertiseServiceClusterIps: true });
    expect(warningIds()).toEqual([]);
    expect(find('BGPConfiguration').spec).toEqual({
      serviceClusterIPs: [{ cidr: '10.96.0.0/12' }],
      serviceLoadBalancerIPs: [{ cidr: '203.0.113.0/24' }],
    });
  });

  test('moves the port that an earlier firewall and peer open', () => {
    const { chart, calico, network, find } = existingCalico({}, NODES);
    new HostFirewall(chart, 'hosts', { calico, overwriteDefaults: true });
    new CalicoBgpPeer(chart, 'router', { calico, ...ROUTER });
    new CalicoBgpSettings(chart, 'bgp', { calico, listenPort: 1790 });
    const flows = JSON.stringify(network.hostFlows);
    expect([/\b1790\b/.test(flows), /\b179\b/.test(flows)]).toEqual([true, false]);
    expect(find('FelixConfiguration').spec.failsafeInboundHostPorts).toContainEqual({
      protocol: 'TCP',
      port: 1790,
      net: '192.168.10.0/24',
    });
  });

  test('is refused on an install of the app, twice, and where it lacks a fact', () => {
    const own = testCalico({ bgp: {} });
    expect(() => new CalicoBgpSettings(own.chart, 'bgp', { calico: own.calico })).toThrow('as its bgp prop');
    const { chart, calico } = existingCalico();
    expect(() => new CalicoBgpSettings(chart, 'a', { calico, advertiseServiceClusterIps: true })).toThrow(
      'give prod/calico a network',
    );
    new CalicoBgpSettings(chart, 'b', { calico, asNumber: 1 });
    expect(() => new CalicoBgpSettings(chart, 'c', { calico })).toThrow('already has the BGP settings prod/b');
  });
});

test("under Argo CD, a password's Role comes before its peer", () => {
  const { chart, calico, find } = testCalico({ bgp: {} });
  new CalicoBgpPeer(chart, 'router', { calico, ...ROUTER, password: { name: 'bgp', key: 'a' } });
  const waveOf = (kind: string) => Number(find(kind).metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);
  expect(Math.max(waveOf('Role'), waveOf('RoleBinding'))).toBeLessThan(waveOf('BGPPeer'));
});

describe('IPAM settings', () => {
  const ipam = { strictAffinity: true, maxBlocksPerHost: 4 };

  test.each([
    [CalicoApiGroup.CRD_V1, 'IPAMConfig', { ...ipam, autoAllocateBlocks: true }],
    [CalicoApiGroup.V3, 'IPAMConfiguration', ipam],
  ])('in %s are an %s', (apiGroup, kind, spec) => {
    const { chart, calico, find } = existingCalico({ apiGroup });
    new CalicoIpamSettings(chart, 'ipam', { calico, ...ipam });
    expect(find(kind, 'default').spec).toEqual(spec);
  });

  test('are a prop of an install, applied before calico-node', () => {
    const { chart, calico, synth } = testCalico({ ipam });
    const kinds = synth().map(({ kind }) => kind);
    expect(kinds.slice(0, kinds.indexOf('DaemonSet'))).toContain('IPAMConfig');
    expect(() => new CalicoIpamSettings(chart, 'ipam', { calico, ...ipam })).toThrow('as its ipam prop');
  });

  test('are refused with a limit that would not hold, and with etcd', () => {
    expect(() => testCalico({ ipam: { ...ipam, strictAffinity: false } })).toThrow(
      'ipam.maxBlocksPerHost 4 would not hold',
    );
    const datastore = CalicoDatastore.etcd({ endpoints: ['https://192.0.2.1:2379'], secretName: 'etcd' });
    expect(() => testCalico({ ipam, datastore })).toThrow('ipam cannot be a Kubernetes object');
  });
});

test('a disabled pool may cover the nodes, and then only exempts them from NAT', () => {
  const facts = { podCidrs: ['192.168.0.0/16'], nodeCidrs: ['10.1.0.0/16'] };
  const { chart, calico, find } = testCalico({}, facts);
  new CalicoIpPool(chart, 'no-nat', { calico, cidr: '10.0.0.0/8', disabled: true });
  expect(find('IPPool', 'no-nat').spec).toMatchObject({
    disabled: true,
    ipipMode: 'Never',
    vxlanMode: 'Never',
    natOutgoing: false,
    disableBGPExport: true,
  });
});

test('Canal takes no LoadBalancer pool', () => {
  const { chart, network } = testCluster();
  const calico = new Canal(chart, 'canal', { network });
  expect(() => new CalicoIpPool(chart, 'services', { calico, ...LOAD_BALANCERS })).toThrow('has no pools');
});

test("a rule's nets take a bare address, and a network set may be empty", () => {
  const { chart, calico, find } = existingCalico();
  const ingress = [CalicoRule.deny({ source: { nets: ['10.1.2.3'] } })];
  new CalicoGlobalNetworkPolicy(chart, 'block', { calico, selector: 'has(a)', ingress });
  new CalicoGlobalNetworkSet(chart, 'blocked', { calico, nets: [] });
  expect(find('GlobalNetworkPolicy').spec.ingress[0].source.nets).toEqual(['10.1.2.3/32']);
  expect(find('GlobalNetworkSet').spec.nets).toEqual([]);
});
