import { Chart, JsonPatch } from 'cdk8s';
import { Construct } from 'constructs';
import {
  Calico,
  CalicoApiGroup,
  CalicoAttributes,
  CalicoFelixSettings,
  CalicoGlobalNetworkPolicy,
  CalicoIpPool,
  CalicoRouteReflectors,
  CalicoRule,
  CalicoTier,
  ClusterNetwork,
  Encapsulation,
  HostFirewall,
  ICalico,
} from '../../../src';
import { testCluster } from '../../support/cluster';
import { existingCalico, testCalico } from '../support';

const NODES = { nodeCidrs: ['192.168.10.0/24'] };

const policy = (scope: Construct, calico: ICalico, props = {}) =>
  new CalicoGlobalNetworkPolicy(scope, 'block', { calico, selector: 'has(a)', ingress: [CalicoRule.deny()], ...props });

describe.each(['with', 'without'])('Calico.fromExisting twice, %s a network', (mode) => {
  function twice(second: Partial<CalicoAttributes> = {}, first: Partial<CalicoAttributes> = {}) {
    const cluster = testCluster(NODES);
    const network = mode === 'with' ? cluster.network : undefined;
    const [a, b] = [first, second].map((attributes, index) => {
      const scope = new Construct(cluster.chart, 'ab'[index]);
      return {
        scope,
        calico: Calico.fromExisting(scope, 'calico', {
          apiGroup: CalicoApiGroup.CRD_V1,
          version: '3.32',
          network,
          ...attributes,
        }),
      };
    });
    return { ...cluster, a, b };
  }

  test('gives one default object with the fields of both', () => {
    const { a, b, find } = twice();
    new CalicoFelixSettings(a.scope, 'logs', { calico: a.calico, felix: { logSeverityScreen: 'Debug' } });
    new CalicoFelixSettings(b.scope, 'port', { calico: b.calico, felix: { vxlanPort: 8472 } });
    expect(find('FelixConfiguration').spec).toEqual({ logSeverityScreen: 'Debug', vxlanPort: 8472 });
  });

  test("keeps the second's fields and patches when the first is removed", () => {
    const { chart, a, b, find } = twice();
    new CalicoFelixSettings(a.scope, 'logs', { calico: a.calico, felix: { logSeverityScreen: 'Debug' } });
    const port = new CalicoFelixSettings(b.scope, 'port', { calico: b.calico, felix: { vxlanPort: 8472 } });
    port.apiObject('FelixConfiguration').addJsonPatch(JsonPatch.add('/spec/vxlanVNI', 1));
    chart.node.tryRemoveChild('a');
    expect(find('FelixConfiguration').spec).toEqual({ vxlanPort: 8472, vxlanVNI: 1 });
  });

  test('finds a field on which they disagree, once', () => {
    const { a, b, synth } = twice();
    new CalicoFelixSettings(a.scope, 'port', { calico: a.calico, felix: { vxlanPort: 4789 } });
    new CalicoFelixSettings(b.scope, 'port', { calico: b.calico, felix: { vxlanPort: 8472 } });
    expect(synth).toThrow(
      new RegExp(
        'errors:\\n.*prod/b/port: sets vxlanPort of FelixConfiguration default to 8472, ' +
          'but prod/a/port sets it to 4789; .*$',
      ),
    );
  });

  test.each([CalicoApiGroup.CRD_V1, CalicoApiGroup.V3])(
    'finds two policies of one name, the second in %s',
    (apiGroup) => {
      const { a, b, synth } = twice({ apiGroup });
      policy(a.scope, a.calico);
      policy(b.scope, b.calico);
      expect(synth).toThrow('prod/b/block: GlobalNetworkPolicy block is also emitted by prod/a/block');
    },
  );

  test("lets a policy of one stand in the other's tier", () => {
    const { a, b, find } = twice();
    policy(b.scope, b.calico, { tier: new CalicoTier(a.scope, 'security', { calico: a.calico, order: 10 }) });
    expect(find('GlobalNetworkPolicy').spec.tier).toBe('security');
  });

  test('refuses two different accounts for calico-node', () => {
    const { synth } = twice({ namespace: 'kube-system' }, { namespace: 'calico-system' });
    expect(synth).toThrow(
      new RegExp(
        'prod/b/calico: .* kube-system/calico-node, ' +
          'but prod/a/calico gives the same install calico-system/calico-node',
      ),
    );
  });
});

test("without a network, one reference's strict leaves the other's warnings as warnings", () => {
  const { chart, calico: strict, synth } = existingCalico({ strict: true });
  const lenient = Calico.fromExisting(chart, 'lenient', { apiGroup: CalicoApiGroup.CRD_V1 });
  new CalicoRouteReflectors(chart, 'a', { calico: lenient, nodes: ['a'] });
  expect(synth()).toHaveLength(1);
  new CalicoRouteReflectors(chart, 'b', { calico: strict, nodes: ['b'] });
  expect(synth).toThrow(/errors:\n.*prod\/b: .*as strict is set\)$/);
});

test('without a network, the Felix settings of two charts are not merged into the file of one', () => {
  const { app, chart, calico, synth } = existingCalico();
  const staging = new Chart(app, 'staging');
  const felix = { logSeverityScreen: 'Debug' };
  new CalicoFelixSettings(chart, 'logs', { calico, felix });
  new CalicoFelixSettings(staging, 'logs', {
    calico: Calico.fromExisting(staging, 'calico', { apiGroup: CalicoApiGroup.CRD_V1 }),
    felix,
  });
  expect(synth).toThrow('staging/logs: sets FelixConfiguration default, which prod/logs emits in another chart');
});

describe('a reference with no network', () => {
  function besideInstall() {
    const cluster = testCalico();
    const team = new Chart(cluster.app, 'team');
    policy(cluster.chart, cluster.calico);
    policy(team, Calico.fromExisting(team, 'calico', { apiGroup: CalicoApiGroup.CRD_V1 }));
    return cluster;
  }

  test("clashes with the objects of the App's one network", () => {
    expect(besideInstall().synth).toThrow('team/block: GlobalNetworkPolicy block is also emitted by prod/block');
  });

  test('is not guessed to belong to one of two networks', () => {
    const { app, all } = besideInstall();
    new ClusterNetwork(new Chart(app, 'staging'), 'cluster', {
      podCidrs: ['10.244.0.0/16'],
      serviceCidrs: ['10.96.0.0/12'],
    });
    expect(all('GlobalNetworkPolicy')).toHaveLength(1);
  });
});

describe("an existing install's host flows", () => {
  const portsOf = (network: ClusterNetwork) => network.hostFlows.map(({ protocol, port }) => `${protocol} ${port}`);

  test.each([true, false])('have the VXLAN port of its Felix settings (a pool in the app: %s)', (hasPool) => {
    const { chart, calico, network } = existingCalico({}, NODES);
    if (hasPool) new CalicoIpPool(chart, 'pool', { calico, cidr: '10.244.0.0/17', encapsulation: Encapsulation.VXLAN });
    new CalicoFelixSettings(chart, 'port', { calico, felix: { vxlanPort: 8472 } });
    expect(portsOf(network)).toEqual(['UDP 8472']);
  });

  test('have the WireGuard port of a second CalicoFelixSettings', () => {
    const { chart, calico, network } = existingCalico({}, NODES);
    new CalicoFelixSettings(chart, 'encryption', { calico, wireguardEnabled: true });
    new CalicoFelixSettings(chart, 'port', { calico, felix: { wireguardListeningPort: 52000 } });
    expect(portsOf(network)).toEqual(['UDP 52000']);
  });

  test('have the WireGuard port where only some nodes switch it on', () => {
    const { chart, calico, network } = existingCalico({}, NODES);
    new CalicoFelixSettings(chart, 'edge', { calico, nodeSelector: 'has(edge)', wireguardEnabled: true });
    expect(portsOf(network)).toEqual(['UDP 51820']);
  });

  test('have BGP and Typha beside a firewall, since the installer may run them', () => {
    const { chart, calico, network } = existingCalico({}, NODES);
    new HostFirewall(chart, 'hosts', { calico, overwriteDefaults: true });
    expect(portsOf(network)).toEqual(['TCP 179', 'TCP 5473']);
  });
});
