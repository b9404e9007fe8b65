import { testCalico, TYPHA } from './support';
import { CalicoDataplane, CalicoIpPool, CalicoProps, Encapsulation, IpPoolUse, NodeAddressDetection } from '../../src';
import { DUAL_STACK, IPV6_ONLY } from '../support/cluster';

const { VXLAN, VXLAN_CROSS_SUBNET, IPIP, IPIP_CROSS_SUBNET, NONE } = Encapsulation;
const FAMILIES = { IPv4: {}, dual: DUAL_STACK, IPv6: IPV6_ONLY };

test('the default install has one pool of the pod range, and calico-node makes none', () => {
  const { find, env, warningIds } = testCalico();
  expect(find('IPPool', 'default-ipv4-ippool').spec).toEqual({
    cidr: '10.244.0.0/16',
    blockSize: 26,
    vxlanMode: 'Always',
    ipipMode: 'Never',
    natOutgoing: true,
    nodeSelector: 'all()',
    allowedUses: ['Workload', 'Tunnel'],
    assignmentMode: 'Automatic',
  });
  expect(env().NO_DEFAULT_POOLS).toBe('true');
  expect(Object.keys(env()).filter((name) => name.includes('POOL_'))).toEqual([]);
  expect(warningIds()).toEqual([]);
});

test('it writes the defaults that the v1 API would not, and reports no usage', () => {
  const { felix, find, env } = testCalico();
  expect(felix()).toEqual({ logSeverityScreen: 'Info', reportingInterval: '0s', usageReportingEnabled: false });
  expect(find('KubeControllersConfiguration').spec).toMatchObject({
    prometheusMetricsPort: 9094,
    controllers: { node: { leakGracePeriod: '15m' } },
  });
  expect(env()).toMatchObject({
    FELIX_DEFAULTENDPOINTTOHOSTACTION: 'ACCEPT',
    FELIX_HEALTHENABLED: 'true',
    FELIX_IPV6SUPPORT: 'false',
  });
  expect(env('install-cni')).toMatchObject({ SLEEP: 'false', CNI_CONF_NAME: '10-calico.conflist' });
});

test('everything that calico-node reads comes before the workloads, also what was made later', () => {
  const { chart, calico, synth } = testCalico({ typha: TYPHA });
  new CalicoIpPool(chart, 'late', { calico, cidr: '192.168.100.0/24', allowedUses: [IpPoolUse.LOAD_BALANCER] });
  const kinds = synth().map(({ kind }) => kind);
  const fromFirstWorkload = kinds.slice(kinds.findIndex((kind) => /DaemonSet|Deployment/.test(kind)));
  expect(new Set(fromFirstWorkload)).toEqual(new Set(['Deployment', 'DaemonSet', 'PodDisruptionBudget']));
});

test.each([
  [VXLAN, 'Never', 'Always', 'vxlan'],
  [VXLAN_CROSS_SUBNET, 'Never', 'CrossSubnet', 'vxlan'],
  [IPIP, 'Always', 'Never', 'bird'],
  [IPIP_CROSS_SUBNET, 'CrossSubnet', 'Never', 'bird'],
  [NONE, 'Never', 'Never', 'bird'],
])(
  '%s gives ipipMode %s, vxlanMode %s and the backend %s, whose probes alone ask for BIRD',
  (encapsulation, ipipMode, vxlanMode, backend) => {
    const { find, env, container } = testCalico({ encapsulation });
    expect(find('IPPool').spec).toMatchObject({ ipipMode, vxlanMode });
    expect(env().CALICO_NETWORKING_BACKEND).toBe(backend);
    expect(container().readinessProbe.exec.command).toEqual([
      '/bin/calico-node',
      '-felix-ready',
      ...(backend === 'bird' ? ['-bird-ready'] : []),
    ]);
    expect(container().livenessProbe.exec.command.includes('-bird-live')).toBe(backend === 'bird');
  },
);

describe('the pod MTU', () => {
  test.each([
    [1500, 'IPv4', NONE, false, 1500],
    [1500, 'IPv4', IPIP, false, 1480],
    [1500, 'IPv4', VXLAN_CROSS_SUBNET, false, 1450],
    [9000, 'IPv4', VXLAN, false, 8950],
    [1500, 'IPv4', IPIP, true, 1440],
    [9001, 'IPv4', VXLAN, true, 8941],
    [1500, 'dual', VXLAN, false, 1430],
    [1500, 'dual', IPIP, true, 1420],
    [1500, 'IPv6', NONE, true, 1420],
  ] as const)('on %d, %s, %s, WireGuard %s is %d', (mtu, families, encapsulation, wireguardEnabled, pods) => {
    const { calico, plugins, env } = testCalico({ encapsulation, wireguardEnabled }, { ...FAMILIES[families], mtu });
    const devices = Object.entries(env())
      .filter(([name]) => /^FELIX_.*MTU/.test(name))
      .map(([, value]) => value);
    expect([calico.podMtu, plugins()[0].mtu]).toEqual([pods, pods]);
    expect(devices).toEqual(Array(families === 'IPv4' ? 3 : 5).fill(String(pods)));
  });

  test('is left to Felix when the network has none', () => {
    const { calico, plugins, felix } = testCalico({ felix: { mtuIfacePattern: '^uplink' } });
    expect([calico.podMtu, plugins()[0].mtu, felix().mtuIfacePattern]).toEqual([undefined, 0, '^uplink']);
  });

  test('is refused below 1280 for IPv6', () => {
    expect(() => testCalico({ wireguardEnabled: true }, { ...DUAL_STACK, mtu: 1350 })).toThrow(
      'prod/calico: network.mtu 1350 leaves pods 1270 under WireGuard over IPv6, and they need 1280; ' +
        'use links of at least 1360',
    );
  });
});

test.each([
  ['IPv4', { wireguardEnabled: true }],
  ['dual', { wireguardEnabled: true, wireguardEnabledV6: true }],
  ['IPv6', { wireguardEnabledV6: true }],
] as const)('one switch encrypts every family of an %s cluster', (families, fields) => {
  const spec = testCalico({ wireguardEnabled: true }, FAMILIES[families]).felix();
  expect(Object.fromEntries(Object.entries(spec).filter(([field]) => field.startsWith('wireguard')))).toEqual(fields);
});

describe('IPv6', () => {
  test('dual stack detects both addresses from the Node and assigns both', () => {
    const { env, plugins, find } = testCalico({}, DUAL_STACK);
    const method = 'kubernetes-internal-ip';
    expect(env()).toMatchObject({
      IP: 'autodetect',
      IP6: 'autodetect',
      IP_AUTODETECTION_METHOD: method,
      IP6_AUTODETECTION_METHOD: method,
    });
    expect(plugins()[0].ipam).toEqual({ type: 'calico-ipam', assign_ipv4: 'true', assign_ipv6: 'true' });
    expect(find('IPPool', 'default-ipv6-ippool').spec).toMatchObject({
      blockSize: 122,
      vxlanMode: 'Always',
      natOutgoing: true,
    });
  });

  test('IPv6 only, with BGP, needs no IPv4 address', () => {
    const { env, plugins, container } = testCalico({ bgp: {} }, IPV6_ONLY);
    expect(env()).toMatchObject({ IP: 'none', IP6: 'autodetect', CALICO_ROUTER_ID: 'hash', FELIX_IPV6SUPPORT: 'true' });
    expect(plugins()[0].ipam).toMatchObject({ assign_ipv4: 'false', assign_ipv6: 'true' });
    expect(container().readinessProbe.exec.command).toEqual(['/bin/calico-node', '-felix-ready', '-bird6-ready']);
  });

  test('a global range is not masqueraded', () => {
    expect(testCalico({}, { ...IPV6_ONLY, podCidrs: ['2001:db8::/56'] }).find('IPPool').spec.natOutgoing).toBe(false);
  });

  test('IPIP is refused alone, and beside IPv4 leaves IPv6 plain with a warning', () => {
    expect(() => testCalico({ encapsulation: IPIP }, IPV6_ONLY)).toThrow('encapsulation "IPIP" cannot carry IPv6');
    const { find, warningIds } = testCalico({ encapsulation: IPIP }, DUAL_STACK);
    expect(find('IPPool', 'default-ipv6-ippool').spec).toMatchObject({ ipipMode: 'Never', vxlanMode: 'Never' });
    expect(warningIds()).toEqual(['calico-ipv6-unencapsulated']);
    expect(testCalico({ encapsulation: IPIP, encapsulationV6: NONE }, DUAL_STACK).warningIds()).toEqual([]);
  });
});

test.each([
  [NodeAddressDetection.firstFound(), 'first-found', 'first-found'],
  [NodeAddressDetection.interfaces(['eth.*', 'bond0']), 'interface=eth.*,bond0', 'interface=eth.*,bond0'],
  [NodeAddressDetection.skipInterfaces(['nodelocal']), 'skip-interface=nodelocal', 'skip-interface=nodelocal'],
  [
    NodeAddressDetection.canReach('Gateway.example.com'),
    'can-reach=gateway.example.com',
    'can-reach=gateway.example.com',
  ],
  [NodeAddressDetection.cidrs(['192.168.0.0/24', 'fd01::/64']), 'cidr=192.168.0.0/24', 'cidr=fd01::/64'],
])('address detection %# is %s', (nodeAddressDetection, v4, v6) => {
  expect(testCalico({ nodeAddressDetection }, DUAL_STACK).env()).toMatchObject({
    IP_AUTODETECTION_METHOD: v4,
    IP6_AUTODETECTION_METHOD: v6,
  });
});

test('a detection that cannot find IPv6 is refused', () => {
  expect(() => testCalico({ nodeAddressDetection: NodeAddressDetection.canReach('192.168.0.1') }, DUAL_STACK)).toThrow(
    'nodeAddressDetection names no IPv6 address, so calico-node would find none and stop; give nodeAddressDetectionV6',
  );
});

describe('data planes', () => {
  const apiServer = 'https://192.168.0.10:6443';

  test.each([
    [CalicoDataplane.IPTABLES, 'Disabled'],
    [CalicoDataplane.NFTABLES, 'Enabled'],
  ])('%s sets nftablesMode %s', (dataplane, mode) => {
    expect(testCalico({ dataplane }).felix().nftablesMode).toBe(mode);
  });

  test('nftables needs Kubernetes 1.31', () => {
    expect(() => testCalico({ dataplane: CalicoDataplane.NFTABLES }, { kubernetesVersion: '1.30' })).toThrow(
      'of Kubernetes 1.31',
    );
  });

  test('eBPF goes straight to the API server, and leaves kube-proxy alone', () => {
    const { env, felix } = testCalico({ dataplane: CalicoDataplane.EBPF }, { apiServer });
    for (const name of ['calico-node', 'install-cni']) {
      expect(env(name)).toMatchObject({ KUBERNETES_SERVICE_HOST: '192.168.0.10', KUBERNETES_SERVICE_PORT: '6443' });
    }
    expect(felix()).toMatchObject({
      bpfEnabled: true,
      bpfKubeProxyIptablesCleanupEnabled: false,
      bpfKubeProxyHealthzPort: 0,
    });
    expect(() => testCalico({ dataplane: CalicoDataplane.EBPF })).toThrow('give the network its apiServer');
  });

  test('eBPF leaves room for the VXLAN in which it forwards node ports, and opens its port', () => {
    const { calico, network } = testCalico(
      { dataplane: CalicoDataplane.EBPF, encapsulation: NONE },
      { apiServer, mtu: 1500, nodeCidrs: ['192.168.0.0/24'] },
    );
    expect(calico.podMtu).toBe(1450);
    expect(network.hostFlows).toContainEqual(expect.objectContaining({ protocol: 'UDP', port: 4789 }));
  });

  test("eBPF keeps its WireGuard filter off the hosts' port 51820, unless Calico's WireGuard uses it", () => {
    expect(testCalico({ dataplane: CalicoDataplane.EBPF }, { apiServer }).felix().wireguardListeningPort).toBe(51830);
    const encrypted = { dataplane: CalicoDataplane.EBPF, wireguardEnabled: true, allowUnencryptedFallback: true };
    expect(testCalico(encrypted, { apiServer }).felix().wireguardListeningPort).toBeUndefined();
  });
});

test('metrics are served and announced', () => {
  const { felix, find } = testCalico({ metrics: { felixPort: 9191 } });
  expect(felix()).toMatchObject({ prometheusMetricsEnabled: true, prometheusMetricsPort: 9191 });
  expect(find('DaemonSet').spec.template.metadata.annotations).toMatchObject({
    'prometheus.io/scrape': 'true',
    'prometheus.io/port': '9191',
  });
});

test('forwarding inside pods is off unless asked for', () => {
  expect(testCalico().plugins()[0].container_settings).toBeUndefined();
  expect(testCalico({ allowIpForwarding: true }).plugins()[0].container_settings).toEqual({
    allow_ip_forwarding: true,
  });
});

test("another namespace is the user's to label, and is passed on", () => {
  const { all, env, find, warningIds } = testCalico({ namespace: 'calico', typha: TYPHA });
  expect(all('Namespace')).toEqual([]);
  expect(env()).toMatchObject({
    NAMESPACE: { fieldRef: { fieldPath: 'metadata.namespace' } },
    FELIX_TYPHAK8SNAMESPACE: 'calico',
  });
  expect(find('ClusterRoleBinding', 'calico-node').subjects).toEqual([
    { kind: 'ServiceAccount', name: 'calico-node', namespace: 'calico' },
  ]);
  expect(warningIds()).toContain('namespace-needs-privileged');
});

test.each([
  ['1.33', true],
  ['1.34', false],
  ['1.36', false],
  ['1.37', true],
])('Kubernetes %s: warned of %s', (kubernetesVersion, warned) => {
  expect(testCalico({}, { kubernetesVersion }).warningIds().includes('calico-kubernetes-untested')).toBe(warned);
});

test.each<[Partial<CalicoProps>, string]>([
  [{ network: undefined }, "network is required; give the cluster's ClusterNetwork"],
  [{ wireguard: true } as any, 'wireguard is not a known prop'],
  [{ encapsulation: 'vxlam' as any }, 'encapsulation "vxlam" is unknown; did you mean Encapsulation.VXLAN?'],
  [{ wireguardHostEncryptionEnabled: true }, 'wireguardHostEncryptionEnabled true encrypts nothing by itself'],
  [{ blockSize: 8 }, 'blockSize 8 is not allowed; give a whole number from 20 to 32'],
  [{ blockSizeV6: 122 }, 'blockSizeV6 122 is for IPv6'],
  [{ defaultPools: false, natOutgoing: false }, 'natOutgoing false is for the default pools'],
  [
    { calicoNode: { env: { CALICO_IPV4POOL_CIDR: '10.0.0.0/8' } } },
    'calicoNode.env.CALICO_IPV4POOL_CIDR "10.0.0.0/8" would clash with the pools',
  ],
])('%j is refused', (props, message) => {
  expect(() => testCalico(props)).toThrow(`prod/calico: ${message}`);
});
