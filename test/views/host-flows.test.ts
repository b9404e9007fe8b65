import {
  CalicoBgpPeer,
  ClusterNetwork,
  Encapsulation,
  Flannel,
  HostFirewall,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  WireGuardMesh,
} from '../../src';
import { existingCalico, testCalico } from '../calico/support';
import { DUAL_STACK, testCluster } from '../support/cluster';

const NODES = { nodeCidrs: ['192.168.10.0/24'] };

const flowsOf = ({ hostFlows }: ClusterNetwork) =>
  hostFlows.map(({ protocol, port, sourceCidrs }) => [protocol, port, ...sourceCidrs].filter(Boolean).join(' '));
const rulesOf = (file: string) =>
  file
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /dport|l4proto/.test(line) && !line.startsWith('#'));

test("Calico's flows are merged by port, without ranges that others hold", () => {
  const { chart, network, calico } = testCalico(
    { encapsulation: Encapsulation.IPIP, bgp: {}, typha: { replicas: 1 } },
    NODES,
  );
  for (const peerIp of ['192.168.10.1', '192.168.0.1']) {
    new CalicoBgpPeer(chart, `tor-${peerIp}`, { calico, peerIp, asNumber: 64513 });
  }
  expect(flowsOf(network)).toEqual([
    'IPIP 192.168.10.0/24',
    'TCP 179 192.168.0.1/32 192.168.10.0/24',
    'TCP 5473 192.168.10.0/24',
  ]);
  expect(rulesOf(network.toNftables({ gatewayIps: ['fd00::1'] }))).toEqual([
    'ip saddr { 192.168.10.0/24 } meta l4proto 4 accept',
    'meta l4proto 4 counter drop',
    'ip saddr { 192.168.0.1/32, 192.168.10.0/24 } tcp dport 179 accept',
    'ip6 saddr { fd00::1/128 } tcp dport 179 accept',
    'tcp dport 179 counter drop',
    'ip saddr { 192.168.10.0/24 } tcp dport 5473 accept',
    'tcp dport 5473 counter drop',
  ]);
});

test("Flannel's VXLAN on a mesh is admitted on that interface alone, and the mesh needs no IPv6 node CIDR", () => {
  const { chart, network } = testCluster({ ...DUAL_STACK, ...NODES, kubernetesVersion: '1.34' });
  const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23', cidrV6: 'fd00:250::/112' });
  new Flannel(chart, 'flannel', { network, mesh });
  expect(network.hostFlows).toMatchObject([
    { port: 8472, interfaceName: 'wg0' },
    { port: 51820, sourceCidrs: NODES.nodeCidrs, interfaceName: undefined },
  ]);
  expect(rulesOf(network.toNftables())).toEqual(
    expect.arrayContaining([
      'iifname "wg0" ip saddr { 10.250.0.0/23 } udp dport 8472 accept',
      'udp dport 8472 counter drop',
    ]),
  );
});

test('what is open to all says so outright, and gets no drop', () => {
  const { chart, network } = testCluster();
  WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.118.0.0/16' });
  new OpenVpnGateway(chart, 'vpn', {
    network,
    exposure: OpenVpnExposure.nodePort({ host: 'vpn.example.com', nodePort: 31194 }),
    pki: OpenVpnPki.certManager(),
  });
  expect(flowsOf(network)).toEqual(['UDP 31194 0.0.0.0/0', 'UDP 51820 0.0.0.0/0 ::/0']);
  expect(network.hostFlows.map(({ nodePort }) => nodePort)).toEqual([true, false]);
  expect(rulesOf(network.toNftables())).toEqual(['udp dport 51820 accept']);
});

test("an existing install's peer does not shut the nodes out of BGP", () => {
  const { chart, network, calico } = existingCalico({}, NODES);
  new CalicoBgpPeer(chart, 'tor', { calico, peerIp: '192.168.0.1', asNumber: 64513 });
  expect(flowsOf(network)).toEqual(['TCP 179 192.168.0.1/32 192.168.10.0/24']);
});

test("a HostFirewall's routers are among the flows", () => {
  const { chart, network, calico } = testCalico({ bgp: {} }, NODES);
  new HostFirewall(chart, 'hosts', { calico, infrastructureCidrs: ['192.168.0.0/20'] });
  expect(flowsOf(network)).toContain('TCP 179 192.168.0.0/20');
});

test('logOnly drops nothing', () => {
  expect(rulesOf(testCalico({}, NODES).network.toNftables({ logOnly: true })).at(-1)).toBe(
    'udp dport 4789 counter log prefix "netfabric would drop: "',
  );
});

test("the nodes' ranges are asked for, never guessed", () => {
  expect(() => testCalico().network.hostFlows).toThrow(
    "prod/cluster: hostFlows needs the nodes' addresses, to admit Calico VXLAN of prod/calico; " +
      "set the network's nodeCidrs",
  );
  expect(() => testCalico({}, { ...DUAL_STACK, ...NODES }).network.toNftables()).toThrow(
    "prod/cluster: toNftables needs the nodes' IPv6 addresses",
  );
});

test('misspelt options, and routers with no BGP, are refused', () => {
  const { network } = testCalico({}, NODES);
  expect(() => network.toNftables({ gatewayIp: ['10.0.0.1'] } as any)).toThrow('did you mean gatewayIps?');
  expect(() => network.toNftables({ gatewayIps: ['10.0.0.1'] })).toThrow('no construct of the network speaks BGP');
});

test('a HostFirewall on plain VXLAN adds no port, and still limits the BGP and Typha failsafes to the nodes', () => {
  const { chart, network, calico, felix } = testCalico({}, NODES);
  new HostFirewall(chart, 'hosts', { calico });
  expect(flowsOf(network)).toEqual(['UDP 4789 192.168.10.0/24']);
  expect(network.report()).not.toMatch(/BGP|Typha/);
  const failsafes = felix().failsafeInboundHostPorts.filter(({ port }: any) => [179, 5473].includes(port));
  expect(failsafes.map(({ net }: any) => net)).toEqual(['192.168.10.0/24', '192.168.10.0/24']);
});

describe('with dual-stack pods and IPv4-only nodeCidrs', () => {
  const MESH = { cidr: '10.250.0.0/22', cidrV6: 'fd00:10:250::/64' };

  test("a mesh that nothing uses does not hide that Calico's IPv6 VXLAN would be dropped", () => {
    const { chart, network } = testCalico({}, { ...DUAL_STACK, ...NODES, kubernetesVersion: '1.34' });
    new WireGuardMesh(chart, 'mesh', { network, ...MESH });
    expect(() => network.toNftables()).toThrow("needs the nodes' IPv6 addresses, to admit Calico VXLAN of prod/calico");
  });

  test('a mesh that carries the pods needs no IPv6 addresses of the nodes', () => {
    const { chart, network } = testCluster({ ...DUAL_STACK, ...NODES, kubernetesVersion: '1.34' });
    const mesh = new WireGuardMesh(chart, 'mesh', { network, ...MESH });
    expect(flowsOf(network)).toEqual(['UDP 51820 192.168.10.0/24']);
    new Flannel(chart, 'flannel', { network, mesh });
    expect(network.toNftables()).toContain('iifname "wg0" ip6 saddr { fd00:10:250::/64 } udp dport 8472 accept');
  });
});
