import { flannelIn, flannelOnExistingMesh, flannelOnMesh } from './support';
import { FlannelBackend, WireGuardMesh } from '../../src';
import { DUAL_STACK, envOf, testCluster } from '../support/cluster';

const { vxlan, hostGw, wireguard, ipip } = FlannelBackend;
const rulesOf = (files: Record<string, string>): string[] =>
  files['guards.nft']
    .split('\n')
    .filter((line) => /(drop|return)$/.test(line))
    .map((line) => line.trim());

describe.each([
  ['its own', flannelOnMesh, '10.250.0.0/23'],
  ['an existing', flannelOnExistingMesh, '10.118.0.0/16'],
])('on %s mesh', (_, on, range) => {
  test('flanneld gets --iface=wg0 and no other way out', () => {
    const { container, warningIds } = on();
    expect(container().args.filter((flag: string) => /iface|public-ip/.test(flag))).toEqual(['--iface=wg0']);
    expect(warningIds()).toEqual([]);
  });

  test('unreachable routes cover the mesh and the pod CIDR, before the CNI file and at each start of flanneld', () => {
    const { pod, container } = on({}, { podCidrs: ['10.224.0.0/16'] });
    expect(pod().initContainers[0].name).toBe('apply-guards');
    for (const name of ['apply-guards', 'kube-flannel']) {
      expect(envOf(container(name)).GUARD_RANGES).toBe(`${range} 10.224.0.0/16`);
    }
  });

  test("the egress and ingress rules follow the backend's port, and are not narrowed to mesh addresses", () => {
    expect(rulesOf(on({ backend: vxlan({ port: 4789, vni: 5 }) }).files())).toEqual([
      `ip daddr ${range} oifname != "lo" oifname != "wg0" counter drop`,
      'ip daddr 10.244.0.0/16 oifname != "lo" oifname != "wg0" oifname != "flannel.5" oifname != "cni0" counter drop',
      'ip saddr 10.244.0.0/16 return',
      'udp dport 4789 oifname != "wg0" counter drop',
      'udp dport 4789 iifname != "wg0" counter drop',
    ]);
    expect(rulesOf(on({ backend: ipip() }).files()).filter((rule) => rule.startsWith('meta l4proto 4 '))).toHaveLength(
      2,
    );
  });

  test('the model has VXLAN arriving on wg0 alone, and the encrypted path', () => {
    const model = on().network._collector.model();
    const flow = model.hostFlows.find(({ port }) => port === 8472)!;
    expect([flow.interfaceName, flow.from.map(String)]).toEqual(['wg0', [range]]);
    expect(model.encryption).toEqual([
      { owner: 'prod/flannel', kind: 'interface', family: 4, interfaceName: 'wg0', overlayDevice: 'flannel.1' },
    ]);
  });

  test.each<[object, string]>([
    [
      { iface: 'eth0' },
      'prod/flannel: iface "eth0" picks the interface a second time beside mesh, ' +
        'and would be a way round the mesh in clear',
    ],
    [{ ifaceRegex: 'eth.*' }, 'ifaceRegex "eth.*" picks the interface a second time'],
    [{ ifaceCanReach: '192.0.2.1' }, 'ifaceCanReach "192.0.2.1" picks the interface a second time'],
    [{ ifaceMtu: 1400 }, 'set mtu on the mesh instead'],
    [{ env: { FLANNELD_PUBLIC_IP: '192.0.2.1' } }, 'could lead pod traffic round the guards'],
    [{ env: { FLANNELD_IFACE_REGEX: 'eth' } }, 'could lead pod traffic round the guards'],
    [{ env: { GUARD_RANGES: '' } }, 'is set by the construct'],
    [{ backend: wireguard({ listenPort: 1 }) }, 'backend wireguard would encrypt a second time on wg0'],
    [{ removeGuards: true }, 'would let this encrypted install leak'],
    [
      { mesh: { cidr: '10.0.0.0/8', interfaceName: 'wg0' } },
      'give a WireGuardMesh, or what WireGuardMesh.fromExisting returns',
    ],
  ])('refuses case %#', (props, message) => {
    expect(() => on(props)).toThrow(message);
  });

  test('refuses IPv6 pods on an IPv4 mesh', () => {
    expect(() => on({}, DUAL_STACK)).toThrow('has no IPv6 range, so it cannot carry the IPv6 pods; give it a cidrV6');
  });

  test('warns of direct routing, and suggests host-gw', () => {
    expect(on({ backend: vxlan({ directRouting: true }) }).network.warnings).toContainEqual({
      id: 'flannel-direct-routing',
      hazard: false,
      path: 'prod/flannel',
      message: expect.stringContaining('hostGw'),
    });
  });
});

describe('on a mesh', () => {
  test('both families are guarded', () => {
    const { container, files } = flannelOnMesh({ backend: hostGw() }, DUAL_STACK, { cidrV6: 'fd00:250::/64' });
    expect(envOf(container())).toMatchObject({
      GUARD_RANGES: '10.250.0.0/23 fd00:250::/64 10.244.0.0/16 fd00:10:244::/56',
      IFACE_FAMILIES: '4 6',
    });
    expect(rulesOf(files())).toContain(
      'ip6 daddr fd00:10:244::/56 oifname != "lo" oifname != "wg0" oifname != "cni0" counter drop',
    );
  });

  test("Flannel's account is confined wherever the mesh's is", () => {
    const policies = ({ all }: ReturnType<typeof flannelIn>): string[] =>
      all('ValidatingAdmissionPolicy').map(({ metadata }) => metadata.name);
    expect(policies(flannelOnMesh())).toEqual(['wireguard-mesh', 'flannel-own-node']);
    expect(
      policies(flannelOnMesh({}, { kubernetesVersion: '1.25' }, { presharedKey: { name: 'keys', key: 'mesh' } })),
    ).toEqual([]);
    expect(policies(flannelOnExistingMesh())).toEqual([]);
  });

  test('host-gw warns where the library does not write AllowedIPs, or nothing masquerades', () => {
    expect(flannelOnMesh({ backend: hostGw() }).warningIds()).toEqual([]);
    expect(flannelOnExistingMesh({ backend: hostGw() }).warningIds()).toEqual(['mesh-allowed-ips']);
    expect(flannelOnMesh({ backend: hostGw(), ipMasq: false }).warningIds()).toEqual(['mesh-needs-masquerade']);
  });

  test('the mesh must cover every node that Flannel covers', () => {
    const nodeSelector = { pool: 'a' };
    expect(() => flannelOnMesh({}, {}, { nodeSelector })).toThrow('runs only on nodes with pool=a');
    expect(flannelOnMesh({ nodeSelector }, {}, { nodeSelector }).pod().nodeSelector.pool).toBe('a');
  });

  test('a mesh of another network, one being uninstalled, and one on the VXLAN port are refused', () => {
    const other = testCluster({ podCidrs: ['10.224.0.0/16'], kubernetesVersion: '1.34' });
    const mesh = new WireGuardMesh(other.chart, 'mesh', { network: other.network, cidr: '10.250.0.0/23' });
    expect(() => flannelIn({ mesh })).toThrow('pass one ClusterNetwork to both');
    expect(() => flannelOnMesh({}, {}, { uninstall: true })).toThrow('is being uninstalled');
    expect(flannelOnMesh({}, {}, { port: 8472 }).synth).toThrow('host port UDP 8472');
  });
});

describe('without a mesh', () => {
  test.each(['wg0', 'eth1'])('flanneld waits for %s, and is not live on another index', (iface) => {
    const { container } = flannelIn({ iface });
    expect(container().command).toEqual(['sh', '/etc/kube-flannel/run-flanneld.sh', '/opt/bin/flanneld']);
    expect(container().livenessProbe.exec.command).toContain(`/sys/class/net/${iface}/ifindex`);
    expect(envOf(container()).IFACE).toBe(iface);
  });

  test('a regular expression or an address reaches flanneld unchanged', () => {
    expect(flannelIn({ ifaceRegex: '^eth1$(?:)' }).container().args).toContain('--iface-regex=^eth1$$(?:)');
    expect(flannelIn({ ifaceCanReach: '2001:DB8:0::1' }).container().args).toContain('--iface-can-reach=2001:db8::1');
  });

  test("a mesh's guards are removed only on request", () => {
    expect(envOf(flannelIn().container('remove-guards')).REMOVE_GUARDS).toBeUndefined();
    expect(envOf(flannelIn({ removeGuards: true }).container('remove-guards')).REMOVE_GUARDS).toBe('true');
  });

  test.each<[object, string]>([
    [{ iface: '192.168.0.5' }, 'is an address, which only one node has'],
    [{ iface: 'wg0', ifaceRegex: 'eth' }, 'picks the interface a second time beside iface'],
    [{ iface: 'wg0', backend: wireguard() }, 'would encrypt a second time'],
    [{ ifaceMtu: 1400 }, 'set mtu on the network instead'],
    [{ ifaceRegex: '^(?!lo)' }, 'that Go takes'],
  ])('refuses case %#', (props, message) => {
    expect(() => flannelIn(props)).toThrow(message);
  });
});
