import {
  Calico,
  CalicoApiGroup,
  CalicoDataplane,
  CalicoDatastore,
  CalicoFelixSettings,
  CalicoFelixSettingsProps,
  CalicoIpPool,
  ClusterNetworkProps,
  NetworkCheck,
} from '../../../src';
import { containerOf, DUAL_STACK, envOf, IPV6_ONLY } from '../../support/cluster';
import { existingCalico, testCalico } from '../support';

const GUARD = 'calico-wireguard-guard';
const NODES = { nodeCidrs: ['192.168.10.0/24'] };
const FALLBACK = 'set allowUnencryptedFallback: true';
const ON = { wireguardEnabled: true };

const rulesIn = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.endsWith('drop'));

describe("on the library's install", () => {
  test('packets for pods leave only by a pod or WireGuard, and packets between pods arrive only so', () => {
    const { settings, find } = testCalico(ON);
    expect(rulesIn(settings().wireguard_guard)).toEqual([
      'ip daddr 10.244.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop',
      'ip saddr 10.244.0.0/16 ip daddr 10.244.0.0/16 ' +
        'iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop',
    ]);
    expect(find('ConfigMap', GUARD).data['guards.nft']).toBe(settings().wireguard_guard);
  });

  test.each([
    [DUAL_STACK, '4=wireguard.cali 6=wg-v6.cali', 4],
    [IPV6_ONLY, '6=wg-v6.cali', 2],
  ])('every family of %j is guarded', (network, tunnels, ruleCount) => {
    const { settings, find } = testCalico(ON, network);
    expect(rulesIn(settings().wireguard_guard)).toHaveLength(ruleCount);
    expect(settings().wireguard_guard).toMatch(/ip6 daddr fd00:10:244::\/56 oifname .*"wg-v6.cali" counter drop/);
    expect(envOf(containerOf(find('DaemonSet', GUARD))).TUNNELS).toBe(tunnels);
  });

  test("the rules follow Felix's interface names", () => {
    const { settings } = testCalico({
      ...ON,
      felix: { interfacePrefix: 'cali,tap', wireguardInterfaceName: 'wg.pods' },
    });
    expect(settings().wireguard_guard).toContain('oifname != "cali*" oifname != "tap*" oifname != "wg.pods" counter');
  });

  test('an interface prefix cannot add to the rules', () => {
    expect(() => testCalico({ ...ON, felix: { interfacePrefix: 'cali,x" accept #' } })).toThrow(
      'is not an interface name',
    );
  });

  test('the guard is the first init container, and the CNI plugin waits for its file', () => {
    const { find, env, plugins } = testCalico(ON);
    expect(find('DaemonSet', 'calico-node').spec.template.spec.initContainers[0].name).toBe('wireguard-guard');
    expect(env('wireguard-guard')).toMatchObject({
      GUARD_NFT: expect.stringContaining('drop'),
      READY_FILE: plugins()[0].nodename_file,
    });
    expect(plugins()[0].nodename_file).toMatch(/^\/var\/run\//);
  });

  test('Felix repairs a fault within 10 seconds, unless the user says otherwise', () => {
    expect(testCalico(ON).felix().routeRefreshInterval).toBe('10s');
    expect(testCalico({ ...ON, felix: { routeRefreshInterval: '30s' } }).felix().routeRefreshInterval).toBe('30s');
    expect(testCalico({ ...ON, calicoNode: { env: { FELIX_ROUTEREFRESHINTERVAL: '5' } } }).felix()).not.toHaveProperty(
      'routeRefreshInterval',
    );
    const datastore = CalicoDatastore.etcd({ endpoints: ['https://192.168.10.1:2379'], secretName: 'etcd' });
    expect(testCalico({ ...ON, datastore }).env().FELIX_ROUTEREFRESHINTERVAL).toBe('10');
    expect(testCalico().felix()).not.toHaveProperty('routeRefreshInterval');
  });

  test("the agent runs on calico-node's nodes, may read one ConfigMap, and no unready pod holds up its rollout", () => {
    const { calico, find } = testCalico({ ...ON, calicoNode: { nodeSelector: { net: 'calico' } } });
    calico.acknowledge('calico-node-selector', calico);
    const { spec } = find('DaemonSet', GUARD);
    expect(spec.template.spec.nodeSelector.net).toBe('calico');
    expect(spec.updateStrategy.rollingUpdate.maxUnavailable).toBe('100%');
    expect(find('Role', GUARD).rules).toEqual([
      { apiGroups: [''], resources: ['configmaps'], resourceNames: ['calico-config'], verbs: ['list', 'watch'] },
    ]);
  });

  test('NetworkCheck waits for the agent on every node', () => {
    const { chart, network, find } = testCalico(ON);
    new NetworkCheck(chart, 'check', { network });
    expect(JSON.parse(envOf(containerOf(find('Job'))).JOB_SETTINGS).rollouts).toContainEqual({
      namespace: 'kube-system',
      name: GUARD,
    });
  });

  test('with allowUnencryptedFallback there are no rules and no agent, and the init container lifts a guard', () => {
    const { settings, all, container, plugins } = testCalico({ ...ON, allowUnencryptedFallback: true });
    expect(settings()).not.toHaveProperty('wireguard_guard');
    expect(all('DaemonSet')).toHaveLength(1);
    expect(plugins()[0]).not.toHaveProperty('nodename_file');
    expect(envOf(container('wireguard-guard')).GUARD_NFT.configMapKeyRef.optional).toBe(true);
  });

  test.each([false, true])(
    'the eBPF data plane is refused unless the fallback is allowed (%s)',
    (allowUnencryptedFallback) => {
      const { synth } = testCalico(
        { ...ON, allowUnencryptedFallback, dataplane: CalicoDataplane.EBPF },
        { apiServer: 'https://192.168.10.1:6443' },
      );
      if (allowUnencryptedFallback) expect(synth).not.toThrow();
      else {
        expect(synth).toThrow(
          /prod\/calico: wireguardEnabled cannot fail closed under the eBPF .*set allowUnencryptedFallback/,
        );
      }
    },
  );

  test('nodes that opt out are refused, even where that hazard is acknowledged', () => {
    const { chart, calico, synth } = testCalico(ON);
    calico.acknowledge(
      'calico-wireguard-opt-out',
      new CalicoFelixSettings(chart, 'old', { calico, node: 'old-1', wireguardEnabled: false }),
    );
    expect(synth).toThrow(
      `would cut off the pods of the nodes on which prod/old switches WireGuard off; leave it on there, or ${FALLBACK}`,
    );
  });

  test('a pool outside podCidrs is a hazard', () => {
    const { chart, calico, synth } = testCalico(ON);
    new CalicoIpPool(chart, 'old', { calico, cidr: '10.100.0.0/16', disabled: true });
    expect(synth).toThrow(
      /the pool old 10.100.0.0\/16 lies outside podCidrs.*\[calico-wireguard-unguarded-pool\] \(a hazard/,
    );
  });

  test.each([
    [{}, 'yes', '\\*\\*no\\*\\*'],
    [{ allowUnencryptedFallback: true }, '\\*\\*not during a fault\\*\\*', '\\*\\*no\\*\\*'],
    [{ wireguardHostEncryptionEnabled: true }, 'yes', '\\*\\*not during a fault\\*\\*'],
  ])('with %j the report says what is encrypted, and what is guarded', (props, toPods, toNodes) => {
    const report = testCalico({ ...ON, ...props }).network.report();
    expect(report).toMatch(new RegExp(`Pod to a pod on another node \\| ${toPods} \\|`));
    expect(report).toMatch(new RegExp(`to another node's own address[^|]* \\| ${toNodes} \\|`));
  });
});

describe('on an existing install', () => {
  function encrypt(
    props: Partial<CalicoFelixSettingsProps> = {},
    network: Partial<ClusterNetworkProps> | null = NODES,
  ) {
    const cluster = existingCalico({ apiGroup: CalicoApiGroup.V3 }, network ?? undefined);
    new CalicoFelixSettings(cluster.chart, 'encryption', { calico: cluster.calico, ...ON, ...props });
    return cluster;
  }

  test('the agent watches the default FelixConfiguration, and follows the settings of other constructs', () => {
    const { chart, calico, find } = encrypt();
    expect(find('FelixConfiguration').spec).toEqual({ wireguardEnabled: true, routeRefreshInterval: '10s' });
    new CalicoFelixSettings(chart, 'more', {
      calico,
      felix: { wireguardInterfaceName: 'wg.pods', routeRefreshInterval: '5s' },
    });
    expect(find('FelixConfiguration').spec.routeRefreshInterval).toBe('5s');
    expect(envOf(containerOf(find('DaemonSet')))).toMatchObject({
      TUNNELS: '4=wg.pods',
      SWITCH_PATH: '/apis/projectcalico.org/v3/felixconfigurations?fieldSelector=metadata.name%3Ddefault',
    });
    expect(find('ClusterRole').rules).toMatchObject([{ apiGroups: ['projectcalico.org'], resourceNames: ['default'] }]);
  });

  test.each([
    [null, "the pods' CIDRs are unknown; give prod/calico a network with nodeCidrs"],
    [{}, "the pods' addresses cannot be told from the nodes'; set the network's nodeCidrs"],
    [{ nodeCidrs: ['10.244.0.0/20'] }, 'pods and nodes share 10.244.0.0/16'],
  ])('with the network %j it is refused, unless the fallback is allowed', (network, problem) => {
    expect(() => encrypt({}, network)).toThrow(`prod/encryption: wireguardEnabled cannot fail closed, as ${problem}`);
    expect(() => encrypt({}, network)).toThrow(FALLBACK);
    expect(encrypt({ allowUnencryptedFallback: true, wireguardEnabledV6: true }, network).synth()).toHaveLength(1);
  });

  test("host encryption, which is for a cloud's CNI, asks for the pods' interfaces", () => {
    expect(encrypt({ wireguardHostEncryptionEnabled: true }).synth).toThrow('set felix.interfacePrefix');
    const { find } = encrypt({ wireguardHostEncryptionEnabled: true, felix: { interfacePrefix: 'eni' } });
    expect(find('ConfigMap').data['guards.nft']).toContain('oifname != "eni*"');
  });

  test('encryption on only some nodes is refused, unless the fallback is allowed', () => {
    expect(encrypt({ nodeSelector: 'has(edge)' }).synth).toThrow('cannot fail closed on only some nodes');
    expect(encrypt({ nodeSelector: 'has(edge)', allowUnencryptedFallback: true }).synth()).toHaveLength(1);
  });

  test('two constructs that disagree about the fallback are refused', () => {
    const { chart, network, synth } = encrypt();
    const calico = Calico.fromExisting(chart, 'again', { network, apiGroup: CalicoApiGroup.V3 });
    new CalicoFelixSettings(chart, 'lax', { calico, ...ON, allowUnencryptedFallback: true });
    expect(synth).toThrow('fails closed here, but prod/lax sets allowUnencryptedFallback');
  });
});
