import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { existingCalico, testCalico, TYPHA } from './support';
import {
  BgpFilterRule,
  BgpNextHopMode,
  Calico,
  CalicoApiGroup,
  CalicoBgpFilter,
  CalicoBgpPeer,
  CalicoCrds,
  CalicoDataplane,
  CalicoDatastore,
  CalicoDefaultDeny,
  CalicoFelixSettings,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkPolicyProps,
  CalicoIpPool,
  CalicoProps,
  CalicoRule,
  CalicoTier,
  Canal,
  CniPlugin,
  HostFirewall,
  IpPoolAssignmentMode,
  IpPoolUse,
  LoadBalancerAssignment,
  Port,
} from '../../src';
import * as schemas from '../../src/calico/schemas';
import { containerOf, envOf, IPV6_ONLY, testCluster } from '../support/cluster';

const NODES = { nodeCidrs: ['192.168.10.0/24'], apiServer: '192.168.10.10:6443' };
const ETCD = CalicoDatastore.etcd({ endpoints: ['https://192.168.10.2:2379'], secretName: 'etcd' });

function install(version: string, props: Partial<CalicoProps> = {}) {
  return testCalico({ version, tierPrefixedNames: true, crds: CalicoCrds.external(), ...props }, NODES);
}

type World = Pick<ReturnType<typeof existingCalico>, 'chart' | 'calico'>;

function addPolicy({ chart, calico }: World, props: Partial<CalicoGlobalNetworkPolicyProps> = {}, id = 'block') {
  const rules = { selector: "app == 'db'", ingress: [CalicoRule.deny()] };
  return new CalicoGlobalNetworkPolicy(chart, id, { calico, ...rules, ...props });
}

const addTier = ({ chart, calico }: World, name = 'security') => new CalicoTier(chart, name, { calico, order: 200 });

describe('version', () => {
  test.each([
    ['3.29', 'docker.io', 'v3.29.7'],
    ['v3.30.2', 'docker.io', 'v3.30.2'],
    [' 3.31.x', 'quay.io', 'v3.31.7'],
    ['3.32', 'quay.io', 'v3.32.1'],
  ])('%s pulls every Calico image from %s at %s', (version, registry, tag) => {
    const { network } = install(version, { typha: TYPHA });
    const names = ['cni', 'kube-controllers', 'node', 'typha'];
    expect(network.images).toEqual(names.map((name) => `${registry}/calico/${name}:${tag}`));
    expect(network.warnings).toEqual([]);
  });

  test("keeps the network's mirror and overrides", () => {
    const imageOverrides = { calicoCni: { repository: 'example.com/cni' } };
    const { network } = testCalico({ version: '3.30' }, { imageRegistry: 'mirror.example', imageOverrides });
    expect(network.images).toEqual([
      'example.com/cni:v3.30.7',
      'mirror.example/calico/kube-controllers:v3.30.7',
      'mirror.example/calico/node:v3.30.7',
    ]);
  });

  test.each([
    [3.3, 'version 3.3 is a number'],
    ['latest', 'version "latest" is not a Calico version'],
    ['3.28.2', 'version "3.28" is not a Calico line that this library knows; use one of 3.29, 3.30, 3.31, 3.32'],
    ['3.33', 'version "3.33" is not a Calico line'],
  ])('%j is refused for an install', (version: any, message) => {
    expect(() => install(version)).toThrow(`prod/calico: ${message}`);
  });

  test('of an existing install may be newer than the library, with a warning, but not older', () => {
    const world = existingCalico({ version: '3.40' });
    expect(addPolicy(world, { tier: addTier(world) }).name).toBe('block');
    expect(world.calico.warnings.map(({ id }) => id)).toEqual(['calico-version-unknown']);
    expect(() => existingCalico({ version: '3.9' })).toThrow('is not a Calico line');
  });

  test('must agree between two references to one install', () => {
    const { chart, synth } = existingCalico({ version: '3.30' });
    Calico.fromExisting(chart, 'unknown', { apiGroup: CalicoApiGroup.CRD_V1 });
    Calico.fromExisting(chart, 'same', { apiGroup: CalicoApiGroup.CRD_V1, version: '3.30.1' });
    expect(synth()).toEqual([]);
    Calico.fromExisting(chart, 'other', { apiGroup: CalicoApiGroup.CRD_V1, version: '3.31' });
    expect(synth).toThrow('prod/other: version is of the line 3.31, but prod/calico gives the same install 3.30');
  });

  test.each([
    ['3.29', '1.32', []],
    ['3.29', '1.33', ['calico-kubernetes-untested']],
    ['3.31', '1.31', ['calico-kubernetes-untested']],
  ])('%s on Kubernetes %s warns of %j', (version, kubernetesVersion, ids) => {
    expect(testCalico({ version }, { kubernetesVersion }).warningIds()).toEqual(ids);
  });

  test('reads the schemas of its own line alone', () => {
    const loadKinds = jest.spyOn(schemas, 'loadKinds');
    const world = install('3.30', { crds: undefined });
    addPolicy(world);
    world.synth();
    expect(loadKinds.mock.calls).toEqual([['3.30']]);
  });
});

describe('the install', () => {
  test.each([
    ['3.29', 'mount-bpffs', 'node', false],
    ['3.30', 'mount-bpffs', 'node,loadbalancer', false],
    ['3.31', 'ebpf-bootstrap', 'node,loadbalancer', true],
    ['3.32', 'ebpf-bootstrap', 'node,loadbalancer', false],
  ])('of %s runs %s and the controllers %s', (version, initContainer, controllers, readsLockdown) => {
    const { container, find } = install(version);
    expect(container(initContainer).command).toEqual(['calico-node', '-init', '-best-effort']);
    expect(envOf(containerOf(find('Deployment'))).ENABLED_CONTROLLERS).toBe(controllers);
    expect(container().volumeMounts.some(({ mountPath }: any) => mountPath === '/sys/kernel/security')).toBe(
      readsLockdown,
    );
  });

  test.each([
    ['3.29', ['AdminNetworkPolicy'], false],
    ['3.30', ['AdminNetworkPolicy', 'BaselineAdminNetworkPolicy'], true],
    ['3.32', ['ClusterNetworkPolicy'], true],
  ])("of %s defines Kubernetes' %j", (version, kinds, hasStaged) => {
    const specs = testCalico({ version })
      .calico.crdChart!.toJson()
      .map(({ spec }) => spec);
    expect(specs.filter(({ group }) => group.endsWith('k8s.io')).map(({ names }) => names.kind)).toEqual(kinds);
    expect(specs.some(({ names }) => names.kind === 'StagedNetworkPolicy')).toBe(hasStaged);
  });

  test("lets calico-node list every line's cluster-wide policies, so that old pods survive the new role", () => {
    const { rules } = install('3.32').find('ClusterRole', 'calico-node');
    expect(rules.find(({ apiGroups }: any) => apiGroups[0] === 'policy.networking.k8s.io').resources).toEqual([
      'adminnetworkpolicies',
      'baselineadminnetworkpolicies',
      'clusternetworkpolicies',
    ]);
  });

  test('lets the garbage collector get tiers', () => {
    const { find } = install('3.32');
    expect(find('ClusterRole', 'calico-tier-getter').rules).toEqual([
      { apiGroups: ['projectcalico.org'], resources: ['tiers'], verbs: ['get'] },
    ]);
    expect(find('ClusterRoleBinding', 'calico-tier-getter').subjects).toMatchObject([
      { kind: 'User', name: 'system:kube-controller-manager' },
    ]);
  });

  test('of 3.29 writes no field of a later line for its pools and its firewall', () => {
    const { chart, calico, find } = install('3.29');
    new HostFirewall(chart, 'hosts', { calico });
    expect(find('IPPool').spec).not.toHaveProperty('assignmentMode');
    expect(find('KubeControllersConfiguration').spec.controllers).toEqual({
      node: { leakGracePeriod: '15m', hostEndpoint: { autoCreate: 'Enabled' } },
    });
  });

  test.each([
    ['3.29', undefined, undefined],
    ['3.30', undefined, '0'],
    ['3.32', 0, undefined],
  ])("of %s gives eBPF's health port as the field %j and the variable %j", (version, field, variable) => {
    const { felix, env } = install(version, { dataplane: CalicoDataplane.EBPF });
    expect([felix().bpfKubeProxyHealthzPort, env().FELIX_BPFKUBEPROXYHEALTHZPORT]).toEqual([field, variable]);
  });

  test('has the bandwidth plugin only in 3.29', () => {
    const cniPlugins = [CniPlugin.bandwidth()];
    expect(
      install('3.29', { cniPlugins })
        .plugins()
        .map(({ type }: any) => type),
    ).toContain('bandwidth');
    expect(() => install('3.30', { cniPlugins })).toThrow('"bandwidth" has no binary');
  });

  test("refuses another line's CRDs, older or newer", () => {
    const folder = mkdtempSync(join(tmpdir(), 'netfabric-lines-'));
    const file = join(folder, 'crds.json');
    try {
      const items = testCalico({ version: '3.31' }).calico.crdChart!.toJson();
      writeFileSync(file, JSON.stringify({ kind: 'List', items }));
      const crds = CalicoCrds.fromFile(file);
      expect(install('3.31', { crds }).calico.crdChart).toBeDefined();
      expect(() => install('3.32', { crds })).toThrow('has the CRDs of Calico 3.31, and the install is of 3.32');
      expect(() => install('3.30', { crds })).toThrow('or set version to "3.31"');
    } finally {
      rmSync(folder, { recursive: true });
    }
  });

  test('warns of a tag for calico-node alone, and not of one for all images', () => {
    const tag = { tag: 'v3.32.2' };
    const warningsWith = (imageOverrides: object) => testCalico({}, { imageOverrides }).network.warnings;
    expect(warningsWith({ calicoNode: tag })).toMatchObject([
      { id: 'calico-other-release', message: expect.stringContaining('"v3.32.2" and calicoCni at "v3.32.1"') },
    ]);
    expect(warningsWith({ calicoNode: tag, calicoCni: tag, calicoKubeControllers: tag })).toEqual([]);
  });

  test('refuses IPv6-only VXLAN in etcd on the releases that would drop the encapsulation', () => {
    const ipv6Only = (version: string, props = {}) => testCalico({ version, datastore: ETCD, ...props }, IPV6_ONLY);
    for (const version of ['3.30', '3.31.6', '3.32']) {
      expect(() => ipv6Only(version)).toThrow(/encapsulation "VXLAN" is ignored by Calico v3\.3/);
    }
    expect(ipv6Only('3.31.7').env().CALICO_IPV6POOL_VXLAN).toBe('Always');
    expect(ipv6Only('3.32', { defaultPools: false }).env().NO_DEFAULT_POOLS).toBe('true');
  });

  test('switches WireGuard off only when told to', () => {
    expect(install('3.32', { wireguardEnabled: false }).felix()).toMatchObject({
      wireguardEnabled: false,
      wireguardEnabledV6: false,
    });
    expect(install('3.32').felix()).not.toHaveProperty('wireguardEnabled');
  });
});

describe("3.32's policy name migrator", () => {
  const migration = ({ find }: Pick<ReturnType<typeof testCluster>, 'find'>) =>
    find('KubeControllersConfiguration').spec.controllers.policyMigration;

  test('is off under Canal, where it would keep a HostFirewall from getting host endpoints', () => {
    const cluster = testCluster(NODES);
    const calico = new Canal(cluster.chart, 'canal', { network: cluster.network, crds: CalicoCrds.external() });
    new HostFirewall(cluster.chart, 'hosts', { calico });
    expect(migration(cluster)).toEqual({ enabled: 'Disabled' });
    expect(cluster.find('FelixConfiguration').spec.iptablesRefreshInterval).toBe('60s');
  });

  test('is off under Calico unless it is asked for, and is unknown to older lines', () => {
    expect(migration(install('3.32'))).toEqual({ enabled: 'Disabled' });
    expect(migration(install('3.32', { migratePolicyNames: true }))).toEqual({ enabled: 'Enabled' });
    expect(migration(install('3.31'))).toBeUndefined();
  });

  test('gets a warning with etcd, where no object can switch it off', () => {
    expect(install('3.32', { datastore: ETCD }).warningIds()).toEqual(['calico-policy-migrator-waits']);
    expect(install('3.31', { datastore: ETCD }).warningIds()).toEqual([]);
  });
});

describe('a prop that the line lacks', () => {
  const withProps = (props: Partial<CalicoProps>) => (version: string) => install(version, props);
  const withAddOn =
    (type: any, props: object, installProps: Partial<CalicoProps> = { bgp: {} }) =>
    (version: string) => {
      const { chart, calico } = install(version, installProps);
      return new type(chart, 'x', { calico, ...props });
    };
  const pool = (props: object) => withAddOn(CalicoIpPool, { cidr: '10.244.0.0/17', ...props }, { defaultPools: false });
  const peer = (props: object) => withAddOn(CalicoBgpPeer, { peerIp: '192.168.10.1', asNumber: 64513, ...props });
  const accept = (options: object) =>
    withAddOn(CalicoBgpFilter, { exportRules: [BgpFilterRule.accept(options), BgpFilterRule.rejectAll()] });
  const settings = (props: object) => withAddOn(CalicoFelixSettings, props);
  const policy = (props: object) => (version: string) => addPolicy(install(version), props);

  test.each([
    ['assignmentMode "Manual"', '3.29', '3.30', pool({ assignmentMode: IpPoolAssignmentMode.MANUAL })],
    ['allowedUses ["LoadBalancer"]', '3.29', '3.30', pool({ allowedUses: [IpPoolUse.LOAD_BALANCER] })],
    ['namespaceSelector "has(a)"', '3.29', '3.31', pool({ namespaceSelector: 'has(a)' })],
    ['nextHopMode "Keep"', '3.29', '3.30', peer({ nextHopMode: BgpNextHopMode.KEEP })],
    ['localAsNumber 65000', '3.30', '3.31', peer({ localAsNumber: 65000 })],
    ['keepaliveTime "5s"', '3.31', '3.32', peer({ keepaliveTime: '5s' })],
    ['exportRules[0].community "1:2"', '3.31', '3.32', accept({ community: '1:2' })],
    ['exportRules[0].prependAsPath [1]', '3.29', '3.32', accept({ prependAsPath: [1] })],
    ['staged true', '3.29', '3.30', policy({ staged: true })],
    ['tier "kube-admin"', '3.31', '3.32', policy({ tier: CalicoTier.fromName('kube-admin') })],
    ['nodeSelector "has(a)"', '3.31', '3.32', settings({ nodeSelector: 'has(a)', felix: { logPrefix: 'a' } })],
    ['felix.nftablesMode "Auto"', '3.30', '3.32', settings({ node: 'a', felix: { nftablesMode: 'Auto' } })],
    ['felix.requireMTUFile true', '3.30', '3.31', withProps({ felix: { requireMtuFile: true } })],
    ['felix.logSeverityFile "Trace"', '3.29', '3.30', withProps({ felix: { logSeverityFile: 'Trace' } })],
    ['migratePolicyNames true', '3.31', '3.32', withProps({ migratePolicyNames: true })],
    [
      'loadBalancerAssignment "AllServices"',
      '3.29',
      '3.30',
      withProps({ loadBalancerAssignment: LoadBalancerAssignment.ALL_SERVICES }),
    ],
  ])('%s is refused on %s, and works from %s', (prop, line, firstLine, make) => {
    expect(() => make(line)).toThrow(`: ${prop} needs Calico ${firstLine}, and prod/calico runs ${line};`);
    expect(make(firstLine)).toBeDefined();
  });

  test('a named port with no protocol is refused up to 3.31', () => {
    const destination = { namedPorts: ['web'] };
    expect(() => policy({ ingress: [CalicoRule.allow({ destination })] })('3.31')).toThrow(
      'ingress[0].destination.namedPorts ["web"] need a protocol before Calico 3.32',
    );
    expect(() => withAddOn(HostFirewall, { ingress: [CalicoRule.allow({ destination })] })('3.30')).toThrow(
      'need a protocol',
    );
    expect(policy({ ingress: [CalicoRule.allow({ destination, protocol: 'TCP' })] })('3.31').name).toBe(
      'default.block',
    );
    expect(policy({ ingress: [CalicoRule.allow({ destination })] })('3.32').name).toBe('default.block');
  });

  test("a 0 that the line's API server would refuse is refused", () => {
    const { chart, calico } = existingCalico({ version: '3.31', apiGroup: CalicoApiGroup.V3 });
    expect(() => new CalicoFelixSettings(chart, 'x', { calico, felix: { bpfKubeProxyHealthzPort: 0 } })).toThrow(
      'felix.bpfKubeProxyHealthzPort 0 needs Calico 3.32',
    );
  });
});

describe('tierPrefixedNames', () => {
  function everyPolicy(version: string) {
    const world = install(version);
    const { chart, calico } = world;
    addPolicy(world, { tier: addTier(world) });
    addPolicy(world, { ingress: [CalicoRule.allow({ ports: [Port.tcp(80)] })] }, 'web');
    new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: ['shop'] });
    new HostFirewall(chart, 'hosts', { calico, lockdown: { apiServerCidrs: ['0.0.0.0/0'], denySsh: true } });
    return world.synth();
  }
  const namesOf = (objects: any[]) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort();

  test('puts the tier before the name of every policy', () => {
    const policies = everyPolicy('3.30').filter(({ kind }) => kind.endsWith('NetworkPolicy'));
    expect(Object.fromEntries(policies.map(({ metadata, spec }) => [metadata.name, spec.tier]))).toEqual({
      'security.block': 'security',
      'default.web': 'default',
      'default.deny': 'default',
      'hosts.hosts': 'hosts',
      'hosts.hosts-pods': 'hosts',
      'hosts.hosts-node-ports': 'hosts',
    });
  });

  test('makes an upgrade rename nothing', () => {
    expect(namesOf(everyPolicy('3.32'))).toEqual(namesOf(everyPolicy('3.31')));
  });

  test('keeps a name that has its prefix, and refuses another prefix or too long a name', () => {
    const world = install('3.31');
    const tier = addTier(world);
    expect(addPolicy(world, { tier, name: 'security.block' }).name).toBe('security.block');
    expect(() => addPolicy(world, { tier, name: 'team.block' }, 'b')).toThrow('name "team.block" has a dot');
    expect(() => addPolicy(world, { tier, name: 'a'.repeat(250) }, 'c')).toThrow(
      /name \(with its tier\) .* is too long/,
    );
  });

  test.each([
    ['a policy', (world: World) => addPolicy(world)],
    ['a firewall', ({ chart, calico }: World) => new HostFirewall(chart, 'hosts', { calico })],
    [
      'a default-deny',
      ({ chart, calico }: World) => new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: ['a'] }),
    ],
  ])('is needed for %s before 3.32', (_, add) => {
    expect(() => add(install('3.31', { tierPrefixedNames: false }))).toThrow(
      `calico "prod/calico" runs Calico 3.31, which takes a policy's tier from its name; set tierPrefixedNames`,
    );
    expect(add(install('3.32', { tierPrefixedNames: false }))).toBeDefined();
  });

  test.each([
    ['a tier', (world: World) => addTier(world)],
    ["a policy in another app's tier", (world: World) => addPolicy(world, { tier: CalicoTier.fromName('security') })],
    ['a name with a dot', (world: World) => addPolicy(world, { name: 'security.block' })],
    ['a firewall', ({ chart, calico }: World) => new HostFirewall(chart, 'hosts', { calico, overwriteDefaults: true })],
  ])('%s on an existing install needs its version', (_, add) => {
    expect(() => add(existingCalico({ version: undefined }, NODES))).toThrow(`needs Calico's version`);
    expect(add(existingCalico({ version: '3.32' }, NODES))).toBeDefined();
  });

  test("a tier cannot take the name of the line's built-in one", () => {
    expect(() => addTier(install('3.30'), 'adminnetworkpolicy')).toThrow('is a built-in tier');
    expect(() => addTier(install('3.30'), 'kube-admin')).toThrow('is a built-in tier');
  });
});
