import { Cluster } from '../lab';

/** An object, and whether the CRDs of the last Calico line that has its kind accept it. */
export interface CrdCase {
  readonly title: string;
  readonly isGood: boolean;
  readonly kind: string;
  readonly name?: string;
  readonly spec: object;
}

const verdict =
  (isGood: boolean) =>
  (kind: string, spec: object, name?: string): CrdCase => {
    const title = [kind, name, JSON.stringify(spec)].filter(Boolean).join(' ');
    return { title, isGood, kind, name, spec };
  };
const good = verdict(true);
const bad = verdict(false);

const cidr = '10.0.0.0/16';
const WEB = { name: 'web', namespace: 'shop' };
const http = { methods: ['GET'] };

function policyCases(kind: string): CrdCase[] {
  const allow = (rule: object) => ({ ingress: [{ action: 'Allow', ...rule }] });
  return [
    good(kind, allow({ protocol: 'TCP', source: { nets: [cidr] }, destination: { ports: [80, '90:99', 'web'] } })),
    good(kind, allow({ protocol: 6, http })),
    good(kind, allow({ protocol: 'TCP', http })),
    good(kind, allow({ protocol: 'ICMP', icmp: { type: 3, code: 4 } })),
    good(kind, { egress: [{ action: 'Allow', destination: { services: WEB } }] }),
    bad(kind, allow({ sourc: { nets: [cidr] } })),
    bad(kind, allow({ action: 'allow' })),
    bad(kind, allow({ source: { nets: cidr } })),
    bad(kind, allow({ source: { nets: [cidr, cidr] } })),
    bad(kind, allow({ destination: { ports: [true] } })),
    bad(kind, allow({ ipVersion: 5 })),
    bad(kind, allow({ icmp: { type: 255 } })),
    bad(kind, allow({ notICMP: { code: 1 } })),
    bad(kind, allow({ protocol: 'UDP', http })),
    bad(kind, allow({ protocol: 17, http })),
    bad(kind, allow({ action: 'Deny', http })),
    bad(kind, { egress: [{ action: 'Allow', destination: { services: WEB, ports: [80] } }] }),
    bad(kind, { egress: [{ action: 'Allow', destination: { services: WEB, notPorts: [80] } }] }),
    bad(kind, { egress: [{}] }),
    bad(kind, { types: ['Ingres'] }),
    bad(kind, { order: '1' }),
  ];
}

function hostPolicyCases(kind: string): CrdCase[] {
  const preDnat = { preDNAT: true, applyOnForward: true };
  return [
    good(kind, { ...preDnat, types: ['Ingress'] }),
    good(kind, { preDNAT: false, doNotTrack: true, applyOnForward: true }),
    bad(kind, { ...preDnat, doNotTrack: true }),
    bad(kind, { ...preDnat, types: ['Egress'] }),
    bad(kind, { ...preDnat, egress: [{ action: 'Deny' }] }),
    bad(kind, { preDNAT: true }),
    bad(kind, { doNotTrack: true, applyOnForward: false }),
  ];
}

const POOLS = [
  good('IPPool', { cidr, ipipMode: 'Never', vxlanMode: 'Always', allowedUses: ['Workload', 'Tunnel'] }),
  good('IPPool', { cidr, allowedUses: ['LoadBalancer'], assignmentMode: 'Manual' }),
  good('IPPool', { cidr: 'fd00::/64', vxlanMode: 'CrossSubnet', namespaceSelector: 'all()' }),
  bad('IPPool', {}),
  bad('IPPool', { cidr: '10.0.0.0/33' }),
  bad('IPPool', { cidr, vxlanMode: 'always' }),
  bad('IPPool', { cidr, natOutgoin: true }),
  bad('IPPool', { cidr, blockSize: 129 }),
  bad('IPPool', { cidr, ipipMode: 'Always', vxlanMode: 'Always' }),
  bad('IPPool', { cidr: 'fd00::/64', ipipMode: 'Always' }),
  bad('IPPool', { cidr, allowedUses: ['LoadBalancer'], vxlanMode: 'Always' }),
  bad('IPPool', { cidr, allowedUses: ['LoadBalancer', 'Workload'] }),
  good('IPReservation', { reservedCIDRs: [cidr] }),
  bad('IPReservation', { reservedCidrs: [cidr] }),
  good('IPAMConfig', { strictAffinity: true, autoAllocateBlocks: true, maxBlocksPerHost: 4 }),
  bad('IPAMConfig', { strictAffinity: true }),
];

const peer = { peerIP: '192.0.2.1', asNumber: 64512 };
const inCidr = { action: 'Accept', cidr, matchOperator: 'In' };
const operations = [{ addCommunity: { value: '65000:1' } }];
const BGP = [
  good('BGPConfiguration', { asNumber: 64512, nodeMeshMaxRestartTime: '60s', serviceClusterIPs: [{ cidr }] }),
  bad('BGPConfiguration', { listenPort: 0 }),
  bad('BGPConfiguration', { communities: [{ name: 'a', value: '65000' }] }),
  bad('BGPConfiguration', { nodeToNodeMeshEnabled: false, nodeMeshMaxRestartTime: '60s' }),
  bad('BGPConfiguration', { nodeToNodeMeshEnabled: false, nodeMeshPassword: { secretKeyRef: { key: 'a' } } }),
  good('BGPPeer', { ...peer, node: 'a', nodeSelector: '' }),
  good('BGPPeer', { ...peer, keepaliveTime: '10s' }),
  good('BGPPeer', { localWorkloadSelector: 'all()', asNumber: 64512 }),
  bad('BGPPeer', { peerIp: '192.0.2.1' }),
  bad('BGPPeer', { ...peer, node: 'a', nodeSelector: 'all()' }),
  bad('BGPPeer', { ...peer, localWorkloadSelector: 'all()' }),
  bad('BGPPeer', { peerIP: '192.0.2.1', peerSelector: 'all()' }),
  bad('BGPPeer', { peerSelector: 'all()', asNumber: 64512 }),
  bad('BGPPeer', { peerSelector: 'all()', localWorkloadSelector: 'all()', asNumber: 0 }),
  bad('BGPPeer', { localWorkloadSelector: 'all()' }),
  good('BGPFilter', { exportV4: [{ ...inCidr, prefixLength: { min: 16, max: 24 } }, { action: 'Reject' }] }),
  good('BGPFilter', { importV4: [{ ...inCidr, operations }] }),
  bad('BGPFilter', { exportV4: [{ action: 'Accept', cidr }] }),
  bad('BGPFilter', { importV6: [{ action: 'Accept', matchOperator: 'In' }] }),
  bad('BGPFilter', { exportV6: [{ action: 'Accept', prefixLength: { min: 64 } }] }),
  bad('BGPFilter', { exportV4: [{ ...inCidr, prefixLength: { max: 33 } }] }),
  bad('BGPFilter', { importV4: [{ action: 'Reject', operations }] }),
];

const routeTables = { min: 1, max: 250 };
const SETTINGS = [
  good('FelixConfiguration', { wireguardEnabled: true, logSeverityScreen: 'warning', natPortRange: '1:2' }),
  good('FelixConfiguration', { nodeSelector: 'all()', routeTableRanges: [routeTables] }),
  bad('FelixConfiguration', { wireguardEnabled: 'yes' }),
  bad('FelixConfiguration', { wireguardEnable: true }),
  bad('FelixConfiguration', { routeRefreshInterval: '90' }),
  bad('FelixConfiguration', { floatingIPs: 'On' }),
  bad('FelixConfiguration', { routeTableRange: routeTables, routeTableRanges: [routeTables] }),
  bad('FelixConfiguration', { nodeSelector: 'all()' }, 'node.a'),
  good('KubeControllersConfiguration', { controllers: { node: { hostEndpoint: { autoCreate: 'Enabled' } } } }),
  bad('KubeControllersConfiguration', { controllers: { node: { hostEndpoint: { autoCreate: true } } } }),
  bad('KubeControllersConfiguration', { controllers: { nodes: {} } }),
  good('CalicoNodeStatus', { node: 'a', classes: ['BGP'], updatePeriodSeconds: 10 }),
  bad('CalicoNodeStatus', { node: 'a', classes: 'BGP' }),
];

const POLICY_PARTS = [
  good('Tier', { order: 100, defaultAction: 'Pass' }),
  good('Tier', { order: 1e7, defaultAction: 'Pass' }, 'kube-baseline'),
  bad('Tier', { defaultAction: 'Allow' }),
  bad('Tier', { defaultAction: 'Pass' }, 'default'),
  bad('Tier', { order: 1000 }, 'kube-admin'),
  good('HostEndpoint', { node: 'a', interfaceName: '*' }),
  good('HostEndpoint', { node: 'a', expectedIPs: ['192.0.2.1'] }),
  bad('HostEndpoint', { node: 'a' }),
  bad('HostEndpoint', { interfaceName: 'eth0' }),
  bad('HostEndpoint', { node: 'a', interfaceName: 'eth0', ports: [{ name: 'ssh', port: 22 }] }),
  ...['NetworkSet', 'GlobalNetworkSet'].flatMap((kind) => [good(kind, { nets: [cidr] }), bad(kind, { net: [cidr] })]),
  good('StagedKubernetesNetworkPolicy', { podSelector: {}, policyTypes: ['Ingress'] }),
  bad('StagedKubernetesNetworkPolicy', { podSelecter: {} }),
];

const clusterPolicy = (rule: object, priority = 1) => ({
  tier: 'Admin',
  priority,
  subject: { namespaces: {} },
  egress: [{ action: 'Deny', to: [{ networks: [cidr, 'fd00::/8'] }], ...rule }],
});
const tcpRange = (start: number, end: number) => ({
  protocols: [{ tcp: { destinationPort: { range: { start, end } } } }],
});
const adminPolicy = (rule: object) => ({
  subject: { namespaces: {} },
  egress: [{ action: 'Deny', to: [{ networks: [cidr] }], ...rule }],
});
const KUBERNETES_POLICIES = [
  good('AdminNetworkPolicy', {
    ...adminPolicy({ ports: [{ portNumber: { protocol: 'TCP', port: 80 } }] }),
    priority: 1,
  }),
  bad('AdminNetworkPolicy', { ...adminPolicy({ ports: [{ namedPort: 'web' }] }), priority: 1 }),
  bad('AdminNetworkPolicy', { ...adminPolicy({ to: [{ networks: ['::ffff:10.0.0.0/104'] }] }), priority: 1 }),
  bad('AdminNetworkPolicy', adminPolicy({})),
  good('BaselineAdminNetworkPolicy', adminPolicy({}), 'default'),
  bad('BaselineAdminNetworkPolicy', adminPolicy({})),
  good('ClusterNetworkPolicy', clusterPolicy(tcpRange(80, 90))),
  bad('ClusterNetworkPolicy', clusterPolicy(tcpRange(80, 80))),
  bad('ClusterNetworkPolicy', clusterPolicy({ to: [{ networks: ['10.0.0.1'] }] })),
  bad('ClusterNetworkPolicy', clusterPolicy({}, 1001)),
];

export const CRD_CASES: readonly CrdCase[] = [
  ...['NetworkPolicy', 'GlobalNetworkPolicy', 'StagedNetworkPolicy'].flatMap(policyCases),
  ...['GlobalNetworkPolicy', 'StagedGlobalNetworkPolicy'].flatMap(hostPolicyCases),
  ...POOLS,
  ...BGP,
  ...SETTINGS,
  ...POLICY_PARTS,
  ...KUBERNETES_POLICIES,
];

/** Whether the server accepts each case whose kind is among `crds`, by the case's title. */
export async function verdicts(server: Cluster, crds: readonly any[]): Promise<Record<string, boolean>> {
  const specByKind = new Map(crds.map(({ spec }) => [spec.names.kind, spec]));
  const cases = CRD_CASES.filter(({ kind }) => specByKind.has(kind));
  const items = cases.map(({ kind, name, spec }, index) => {
    const { group, versions } = specByKind.get(kind);
    const metadata = { name: name ?? `case-${index}`, labels: { case: String(index) } };
    return { apiVersion: `${group}/${versions[0].name}`, kind, metadata, spec };
  });
  // kubectl goes on after a refusal, and prints only what was accepted.
  const { stdout } = await server.tryKubectl(
    ['create', '--dry-run=server', '--validate=strict', '-f-', '--output=jsonpath={.metadata.labels.case}{" "}'],
    { input: items.map((item) => `---\n${JSON.stringify(item)}\n`).join('') },
  );
  const accepted = new Set(stdout.trim().split(' '));
  return Object.fromEntries(cases.map(({ title }, index) => [title, accepted.has(String(index))]));
}
