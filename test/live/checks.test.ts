import {
  Calico,
  CalicoApiGroup,
  CalicoFelixSettings,
  CalicoFelixSettingsProps,
  CalicoProps,
  ClusterNetworkProps,
  Flannel,
  FlannelBackend,
  WireGuardMesh,
} from '../../src';
import { ApiResources } from '../../src/live/api-resources';
import { checkInput, resolveApp } from '../../src/live/app';
import { runChecks } from '../../src/live/checks';
import { Inventory } from '../../src/live/inventory';
import { Kubectl, KubectlError } from '../../src/live/kubectl';
import { ObjectSet, refOf } from '../../src/live/objects';
import { planPruning } from '../../src/live/pruning';
import { testCluster } from '../support/cluster';
import { CALICO, manifest } from '../support/manifests';

interface Cluster {
  readonly live?: readonly any[];
  readonly removed?: readonly any[];
  readonly version?: string;
  /** API versions that the cluster does not serve. */
  readonly lacks?: readonly string[];
  readonly inventories?: readonly Inventory[];
}

const asInput = (objects: readonly any[]) =>
  checkInput(objects.map((each) => ({ manifest: each, location: 'app.yaml:1' })));
const discover = (run: () => Promise<string>) => ApiResources.discover({ run } as unknown as Kubectl);

/** A cluster that serves the kinds of all these objects, and has the app's namespaces. */
async function snapshotOf(
  objects: readonly any[],
  { live = [], version = 'v1.34.3', lacks = [], inventories = [] }: Cluster,
) {
  const served = [...objects, ...live].filter(({ apiVersion }) => !lacks.includes(apiVersion));
  const table = served.map(({ apiVersion, kind, metadata }) => `things ${apiVersion} ${!!metadata.namespace} ${kind}`);
  const resources = await discover(async () => table.join('\n'));
  const app = resolveApp(asInput(objects), resources, 'default');
  const all = new ObjectSet([manifest('v1', 'Namespace', 'kube-system'), ...live]);
  return { app, resources, inventories, live: all, kubernetesVersion: version };
}

async function noticesOf(objects: readonly any[], cluster: Cluster): Promise<string[]> {
  const snapshot = await snapshotOf(objects, cluster);
  const { removed = [] } = cluster;
  const after = snapshot.live.changed(snapshot.app.objects.all, removed);
  const notices = runChecks({ ...snapshot, name: 'network', manager: 'cdk8s-netfabric/network', after, removed });
  return notices.map(({ id, isRefusal, message }) => `${isRefusal ? 'refused' : 'warned'} ${id}: ${message}`);
}

function calico(props: Partial<CalicoProps> = {}, facts: Partial<ClusterNetworkProps> = {}): any[] {
  const { chart, network, synth } = testCluster(facts);
  new Calico(chart, 'calico', { network, ...props });
  return synth();
}

function flannel(backend = FlannelBackend.vxlan()): any[] {
  const { chart, network, synth } = testCluster({ mtu: 1500 });
  new Flannel(chart, 'flannel', { network, backend });
  return synth();
}

function mesh(userspace: boolean): any[] {
  const { chart, network, synth } = testCluster({ kubernetesVersion: '1.34' });
  new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23', userspace });
  return synth();
}

function existing(version: string): any[] {
  const { chart, synth } = testCluster();
  const reference = Calico.fromExisting(chart, 'calico', { apiGroup: CalicoApiGroup.CRD_V1, version });
  new CalicoFelixSettings(chart, 'felix', { calico: reference, felix: { logSeverityScreen: 'Debug' } });
  return synth();
}

/** An app beside the one that installs Calico. */
function secondApp(props: Partial<CalicoFelixSettingsProps>): any[] {
  const { chart, network, synth } = testCluster({ nodeCidrs: ['192.168.9.0/24'] });
  const reference = Calico.fromExisting(chart, 'calico', { network, apiGroup: CalicoApiGroup.CRD_V1, version: '3.32' });
  if (props.node) network.acknowledge('calico-wireguard-opt-out', chart);
  new CalicoFelixSettings(chart, 'felix', { calico: reference, ...props });
  return synth();
}

const pod = (ip: string) => ({ ...manifest('v1', 'Pod', 'shop/web', {}), status: { podIPs: [{ ip }] } });
const POD = pod('10.244.0.1');
const node = (kernelVersion: string, spec = {}) => ({
  ...manifest('v1', 'Node', 'node1', spec),
  status: { nodeInfo: { kernelVersion }, addresses: [{ type: 'InternalIP', address: '192.168.9.1' }] },
});
const annotated = (object: any, key: string) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { [key]: 'key' } },
});
const CALICO_KEY = 'projectcalico.org/WireguardPublicKey';
const MESH_KEY = 'cdk8s-netfabric/wg0-public-key';
const POD_ON_NODE = { ...POD, spec: { nodeName: 'node1' } };
const optOut = (name: string, spec = {}) =>
  manifest(CALICO, 'FelixConfiguration', name, { wireguardEnabled: false, ...spec });
const withNodeEnv = (env: object) => {
  const objects = calico();
  const [container] = objects.find(({ kind }) => kind === 'DaemonSet').spec.template.spec.containers;
  container.env.push(...Object.entries(env).map(([name, value]) => ({ name, value })));
  return objects;
};
const edited = (objects: any[], from: string, to: string) => JSON.parse(JSON.stringify(objects).replaceAll(from, to));
const WIREGUARD = { wireguardEnabled: true };
const FALLBACK = { ...WIREGUARD, allowUnencryptedFallback: true };

test.each<[string, () => [any[], Cluster], RegExp]>([
  ['a newer Kubernetes', () => [calico({}, { kubernetesVersion: '1.33' }), {}], /^warned fact-outdated: .*'1.34'/],
  [
    'an older Kubernetes',
    () => [calico({}, { kubernetesVersion: '1.34' }), { version: 'v1.33.1-eks-1' }],
    /^refused kubernetes-version/,
  ],
  [
    'a skipped line',
    () => [calico(), { live: calico({ version: '3.30' }) }],
    /^refused calico-version: .*from 3.30 to 3.32; .*3.31 first/,
  ],
  [
    'another line of an existing install',
    () => [
      existing('3.32'),
      { live: [manifest(CALICO, 'ClusterInformation', 'default', { calicoVersion: 'v3.31.2' })] },
    ],
    /^refused calico-version: .*set version to '3.31'/,
  ],
  [
    'a pod outside podCidrs',
    () => [calico(), { live: [pod('192.168.0.7')] }],
    /^refused pod-range: .*192.168.0.7 of Pod shop\/web/,
  ],
  [
    'a node without a podCIDR',
    () => [flannel(), { live: [node('6.1')] }],
    /^refused pod-range: Flannel needs a podCIDR/,
  ],
  [
    "a node's podCIDR outside",
    () => [flannel(), { live: [node('6.1', { podCIDRs: ['10.42.0.0/24'] })] }],
    /^refused pod-range: .*10.42.0.0\/24/,
  ],
  [
    'a Service outside',
    () => [calico(), { live: [manifest('v1', 'Service', 'default/kubernetes', { clusterIPs: ['10.43.0.1'] })] }],
    /^refused service-range: .*10.43.0.1/,
  ],
  [
    'a node outside',
    () => [calico({}, { nodeCidrs: ['192.168.0.0/24'] }), { live: [node('6.1')] }],
    /^refused node-range: .*192.168.9.1/,
  ],
  [
    'the other API group',
    () => [existing('3.32'), { lacks: [CALICO], live: [manifest('projectcalico.org/v3', 'Tier', 'default')] }],
    /^refused kind-not-served: .*it serves projectcalico.org/,
  ],
  [
    'an install beside native v3 CRDs',
    () => [
      [manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'tiers', { group: 'crd.projectcalico.org' })],
      { live: [manifest('projectcalico.org/v3', 'Tier', 'default')] },
    ],
    /^refused calico-api-group/,
  ],
  [
    'no cert-manager',
    () => [[manifest('cert-manager.io/v1', 'Issuer', 'kube-system/ca')], { lacks: ['cert-manager.io/v1'] }],
    /install cert-manager first/,
  ],
  [
    'no Prometheus',
    () => [
      [manifest('monitoring.coreos.com/v1', 'PodMonitor', 'kube-system/x')],
      { lacks: ['monitoring.coreos.com/v1'] },
    ],
    /Prometheus Operator's CRDs/,
  ],
  [
    'a missing namespace',
    () => [[manifest('v1', 'ConfigMap', 'shop/x')], {}],
    /^refused namespace-missing: the namespace shop/,
  ],
  [
    'Cilium',
    () => [calico(), { live: [manifest('apps/v1', 'DaemonSet', 'kube-system/cilium')] }],
    /^refused other-pod-network: .*cilium/,
  ],
  ['Flannel under Calico', () => [calico(), { live: flannel() }], /^refused other-pod-network: .*kube-flannel-ds/],
  [
    'the operator',
    () => [calico(), { live: [manifest('apps/v1', 'Deployment', 'x/tigera-operator')] }],
    /use Calico.fromExisting/,
  ],
  [
    'an old kernel',
    () => [calico(WIREGUARD), { live: [node('5.4.0-200-generic')] }],
    /^refused kernel-too-old: .*node1 \(5.4.0/,
  ],
  ['an old kernel under a mesh', () => [mesh(false), { live: [node('4.18.0')] }], /^refused kernel-too-old/],
  [
    'the guard in one step',
    () => [calico(WIREGUARD), { live: [...calico(), POD] }],
    /^refused wireguard-steps: .*allowUnencryptedFallback: true first/,
  ],
  [
    'the guard beside a node that opts out',
    () => [
      calico(WIREGUARD),
      { live: [manifest(CALICO, 'FelixConfiguration', 'node.a', { wireguardEnabled: false })] },
    ],
    /^refused wireguard-steps: FelixConfiguration node.a/,
  ],
  [
    'the guard while a node has no key',
    () => [calico(WIREGUARD), { live: [...calico(FALLBACK), POD_ON_NODE, node('6.1.0')] }],
    /^refused wireguard-steps: Node node1 has no WireGuard key/,
  ],
  [
    "another app that switches WireGuard off under an install's guard",
    () => [secondApp({ wireguardEnabled: false }), { live: calico(WIREGUARD) }],
    /^refused wireguard-steps: FelixConfiguration default switches WireGuard off/,
  ],
  [
    'another app that takes a node out from under the guard',
    () => [secondApp({ node: 'a', wireguardEnabled: false }), { live: calico(WIREGUARD) }],
    /^refused wireguard-steps: FelixConfiguration node.a switches WireGuard off/,
  ],
  [
    'another app that switches eBPF on under the guard',
    () => [secondApp({ felix: { bpfEnabled: true } }), { live: calico(WIREGUARD) }],
    /^refused wireguard-steps: FelixConfiguration default switches eBPF on/,
  ],
  [
    "the guard where calico-node's variables switch eBPF on",
    () => [secondApp({ wireguardEnabled: true }), { live: withNodeEnv({ FELIX_BPFENABLED: 'true' }) }],
    /^refused wireguard-steps: Felix runs the eBPF data plane/,
  ],
  [
    "the kernel's WireGuard on an old kernel whose key is of a userspace mesh",
    () => [mesh(false), { live: [...mesh(true), annotated(node('4.18.0'), MESH_KEY)] }],
    /^refused kernel-too-old/,
  ],
  [
    'another block size',
    () => [calico({ blockSize: 24 }), { live: calico() }],
    /^refused pool-range: .*blockSize 26, and cannot/,
  ],
  [
    'an end to NAT',
    () => [calico({ natOutgoing: false }), { live: calico() }],
    /^warned behaviour-changes: .*natOutgoing: true/,
  ],
  [
    'an end to BGP',
    () => [calico(), { live: [...calico({ bgp: {} }), manifest(CALICO, 'BGPPeer', 'tor')] }],
    /^refused bgp-stops: .*BGPPeer tor/,
  ],
  [
    'another VXLAN port',
    () => [calico(), { live: [...withNodeEnv({ FELIX_VXLANPORT: '8472' }), POD] }],
    /^refused datapath-change: vxlanPort/,
  ],
  [
    'eBPF left unstated',
    () => [calico(), { live: withNodeEnv({ FELIX_BPFENABLED: 'true' }) }],
    /^refused setting-not-stated: .*with dataplane/,
  ],
  [
    'another datastore',
    () => [calico(), { live: [...withNodeEnv({ ETCD_ENDPOINTS: 'https://etcd' }), POD] }],
    /^refused datapath-change: the datastore/,
  ],
  [
    'another IPAM',
    () => [calico(), { live: [...edited(calico(), 'calico-ipam', 'host-local'), POD] }],
    /^refused datapath-change: IPAM/,
  ],
  [
    "another backend of Flannel's",
    () => [flannel(FlannelBackend.hostGw()), { live: [...flannel(), POD] }],
    /^refused datapath-change: .*vxlan to host-gw/,
  ],
  [
    "another interface of Flannel's",
    () => [flannel(), { live: [...edited(flannel(), '--ip-masq', '--iface=eth1'), POD] }],
    /^refused datapath-change: Flannel's interface would go from --iface=eth1/,
  ],
  [
    'another address for a node',
    () => {
      const metadata = { name: 'node1', annotations: { 'projectcalico.org/IPv4Address': '10.0.0.5/24' } };
      const upstream = edited(calico(), 'kubernetes-internal-ip', 'first-found');
      return [calico(), { live: [...upstream, POD, { ...node('6.1'), metadata }] }];
    },
    /^refused datapath-change: Calico would move Node node1/,
  ],
  [
    'no pod network',
    () => [existing('3.32'), { live: [...calico(), POD], removed: calico() }],
    /^refused pod-network-removed/,
  ],
  [
    "an installer's variable",
    () => [existing('3.32'), { live: withNodeEnv({ FELIX_LOGSEVERITYSCREEN: 'info' }) }],
    /^warned setting-survives: FELIX_LOGSEVERITYSCREEN=info .* beats the app's logSeverityScreen/,
  ],
  [
    "another inventory's objects",
    () => [
      flannel(),
      { live: flannel(), inventories: [{ name: 'net', isComplete: true, entries: flannel().map(refOf) }] },
    ],
    /^refused other-inventory: .*--name net,/,
  ],
])('the plan names %s', async (_title, situation, notice) => {
  expect(await noticesOf(...situation())).toContainEqual(expect.stringMatching(notice));
});

test.each<[string, () => [any[], Cluster]]>([
  ['the same app again', () => [calico(WIREGUARD), { live: [...calico(WIREGUARD), POD, node('5.6.0')] }]],
  ['the next line', () => [calico(), { live: [...calico({ version: '3.31' }), POD] }]],
  ['the guard on an empty cluster', () => [calico(WIREGUARD), {}]],
  ['the guard as the second step', () => [calico(WIREGUARD), { live: [...calico(FALLBACK), POD] }]],
  [
    'another tunnel for a pool without allocations',
    () => [calico(), { live: edited(calico(), '"Always"', '"CrossSubnet"') }],
  ],
  [
    'the guard once every node has a key',
    () => [calico(WIREGUARD), { live: [...calico(FALLBACK), POD_ON_NODE, annotated(node('6.1.0'), CALICO_KEY)] }],
  ],
  ['the step back, which leaves the DaemonSet', () => [calico(FALLBACK), { live: [...calico(WIREGUARD), POD] }]],
  ['another app under the fallback', () => [secondApp({ wireguardEnabled: false }), { live: calico(FALLBACK) }]],
  [
    'a node that switches off a family that is not encrypted',
    () => [
      [manifest(CALICO, 'FelixConfiguration', 'node.a', { wireguardEnabledV6: false })],
      { live: calico(WIREGUARD) },
    ],
  ],
  ['an old kernel that opts out', () => [[...calico(FALLBACK), optOut('node.node1')], { live: [node('4.18.0')] }]],
  [
    'an old kernel that opts out by a selector',
    () => [[...calico(FALLBACK), optOut('old', { nodeSelector: '!has(new)' })], { live: [node('4.18.0')] }],
  ],
  [
    'an old kernel on which the mesh runs',
    () => [mesh(false), { live: [...mesh(false), annotated(node('5.4.0'), MESH_KEY)] }],
  ],
  ['an old kernel under a userspace mesh', () => [mesh(true), { live: [node('4.18.0')] }]],
])('the plan has nothing to say about %s', async (_title, situation) => {
  expect(await noticesOf(...situation())).toEqual([]);
});

describe('pruning', () => {
  const stored = (object: any, metadata: object = {}) => ({
    ...object,
    metadata: { ...object.metadata, uid: 'u', ...metadata },
  });
  const policy = manifest(CALICO, 'GlobalNetworkPolicy', 'default.web');
  const inventory = (name: string, object: any) => ({
    name,
    isComplete: true,
    entries: [{ ...refOf(object), uid: 'u' }],
  });
  const removes = async (object: any, app: any[] = [], others: Inventory[] = []) => {
    const snapshot = await snapshotOf(app, { live: [object], inventories: [inventory('network', object), ...others] });
    return planPruning(snapshot, 'network').removed.length > 0;
  };

  test('removes what the inventory holds, also after a restore from a backup', async () => {
    const managedFields = [{ manager: 'cdk8s-netfabric/network', operation: 'Apply' }];
    expect([await removes(stored(policy)), await removes(stored(policy, { uid: 'new', managedFields }))]).toEqual([
      true,
      true,
    ]);
  });

  test.each(['CustomResourceDefinition', 'Namespace', 'Secret', 'Certificate', 'IPAMBlock'])(
    'keeps a %s',
    async (kind) => {
      expect(await removes(stored(manifest('v1', kind, 'it')))).toBe(false);
    },
  );

  test("keeps a namesake, what is marked, another inventory's, and what has only changed its API group", async () => {
    expect(await removes(stored(policy, { uid: 'new' }))).toBe(false);
    expect(await removes(stored(policy, { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } }))).toBe(
      false,
    );
    expect(await removes(stored(policy), [], [inventory('other', policy)])).toBe(false);
    expect(await removes(stored(policy), [manifest('projectcalico.org/v3', 'GlobalNetworkPolicy', 'web')])).toBe(false);
  });
});

test('an API that is down stops only an app that needs it', async () => {
  const detail = 'error: unable to retrieve the complete list of server APIs: projectcalico.org/v3: stale';
  const resources = await discover(() =>
    Promise.reject(new KubectlError('api-resources', detail, 'pods po v1 true Pod\n')),
  );
  expect(resources.find('', 'Pod')).toMatchObject({ plural: 'pods', isNamespaced: true });
  expect(resources.find('cert-manager.io', 'Issuer')).toBeUndefined();
  expect(() => resources.find('projectcalico.org', 'Tier')).toThrow('the API projectcalico.org does not answer');
});

test('input that could be misread is refused, with its place', async () => {
  expect(() => asInput([{ apiVersion: 'v1', knid: 'ConfigMap' }])).toThrow('app.yaml:1: kind is required');
  expect(() => asInput([{ apiVersion: 'v1', kind: 'Pod', metadata: { generateName: 'x' } }])).toThrow(
    'metadata.name is required',
  );
  await expect(snapshotOf([...calico(), ...calico({ blockSize: 24 })], {})).rejects.toThrow(
    'is also at app.yaml:1, with other content',
  );
  const elsewhere = edited(flannel(), '10.96.0.0', '10.112.0.0');
  await expect(snapshotOf([...calico(), ...elsewhere], {})).rejects.toThrow('states other serviceCidrs');
});
