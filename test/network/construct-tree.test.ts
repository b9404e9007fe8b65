import { ApiObject, Chart, JsonPatch, Lazy, Testing } from 'cdk8s';
import { Construct } from 'constructs';
import {
  Calico,
  CalicoBgpFilter,
  BgpFilterRule,
  CalicoBgpPeer,
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoIpPool,
  CalicoRule,
  CalicoTier,
  Flannel,
  HostFirewall,
  ICalico,
  IpPoolUse,
  OpenVpnAccess,
  OpenVpnGateway,
  OpenVpnPki,
  WireGuardMesh,
} from '../../src';
import { existingCalico, testCalico } from '../calico/support';
import { testCluster } from '../support/cluster';

const NODES = { nodeCidrs: ['192.168.10.0/24'] };

const allowAll = (scope: Construct, calico: ICalico) =>
  new CalicoGlobalNetworkPolicy(scope, 'open', { calico, selector: 'all()', ingress: [CalicoRule.allowAll()] });
const titles = (objects: any[]) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);

function expectOrder(objects: any[], ...wanted: string[]) {
  expect(titles(objects).filter((title) => wanted.includes(title))).toEqual(wanted);
}

describe('a global policy beside a Calico in one chart', () => {
  test('leaves the YAML when it is removed', () => {
    const { chart, calico, all } = testCalico();
    allowAll(chart, calico);
    expect(all('GlobalNetworkPolicy')).toHaveLength(1);
    chart.node.tryRemoveChild('open');
    expect(all('GlobalNetworkPolicy')).toEqual([]);
  });

  test('is found by ApiObject.of', () => {
    const { chart, calico, find } = testCalico();
    ApiObject.of(allowAll(chart, calico)).addJsonPatch(JsonPatch.add('/spec/order', 7));
    expect(find('GlobalNetworkPolicy').spec.order).toBe(7);
  });

  test('comes before the workloads, and after an object that it depends on', () => {
    const { chart, calico, synth } = testCalico();
    const policy = allowAll(chart, calico);
    policy.node.addDependency(
      new ApiObject(chart, 'first', { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'first' } }),
    );
    expectOrder(
      synth(),
      'Namespace first',
      'GlobalNetworkPolicy open',
      'DaemonSet calico-node',
      'Deployment calico-kube-controllers',
    );
  });

  test.each(['directly', 'through a scope', 'through another object', 'after a first synth'])(
    'comes after the Calico if it is told to, %s',
    (how) => {
      const { chart, calico, synth } = testCalico();
      const scope = new Construct(chart, 'team');
      const policy = allowAll(scope, calico);
      if (how === 'after a first synth') synth();
      if (how === 'through another object') {
        const between = new ApiObject(chart, 'between', {
          apiVersion: 'v1',
          kind: 'Namespace',
          metadata: { name: 'between' },
        });
        between.addDependency(calico.apiObject('DaemonSet'));
        policy.node.addDependency(between);
      } else {
        (how === 'through a scope' ? scope : policy).node.addDependency(calico);
      }
      expectOrder(synth(), 'IPPool default-ipv4-ippool', 'DaemonSet calico-node', 'GlobalNetworkPolicy open');
    },
  );
});

test('a pool and a firewall may depend on their Calico', () => {
  const { chart, calico, synth } = testCalico({ bgp: {} }, NODES);
  new CalicoIpPool(chart, 'lb', {
    calico,
    cidr: '172.16.0.0/24',
    allowedUses: [IpPoolUse.LOAD_BALANCER],
  }).node.addDependency(calico);
  new HostFirewall(chart, 'hosts', { calico }).node.addDependency(calico);
  expectOrder(
    synth(),
    'FelixConfiguration default',
    'DaemonSet calico-node',
    'IPPool lb',
    'Tier hosts',
    'GlobalNetworkPolicy hosts',
  );
});

test('a policy in another chart renames no file', () => {
  const { app, calico } = testCalico();
  const team = new Chart(app, 'team');
  allowAll(team, calico);
  app.synthYaml();
  expect(app.charts.flatMap((chart) => chart.node.dependencies)).toEqual([]);
});

test('a removed gateway leaves the default-deny and the report', () => {
  const { chart, network, calico, find } = testCalico({}, NODES);
  new CalicoDefaultDeny(chart, 'deny', { calico, namespaceSelector: 'all()' });
  const vpn = new OpenVpnGateway(chart, 'vpn', { network, pki: OpenVpnPki.certManager() });
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.pods()] });
  const mentions = () =>
    [JSON.stringify(find('GlobalNetworkPolicy')), network.report()].map((text) => /openvpn/i.test(text));
  expect(mentions()).toEqual([true, true]);
  chart.node.tryRemoveChild('vpn');
  expect(mentions()).toEqual([false, false]);
});

describe('a removed HostFirewall', () => {
  test('takes its tier, its policies and its settings with it', () => {
    const { chart, calico, synth, find } = testCalico({}, NODES);
    new HostFirewall(chart, 'hosts', { calico });
    chart.node.tryRemoveChild('hosts');
    expect(titles(synth()).filter((title) => title.includes('hosts'))).toEqual([]);
    expect(find('FelixConfiguration').spec.failsafeInboundHostPorts).toBeUndefined();
    expect(find('KubeControllersConfiguration').spec.controllers.node.hostEndpoint).toBeUndefined();
  });

  test('leaves nothing of an existing install, and makes room for another', () => {
    const { chart, calico, synth, all } = existingCalico({}, NODES);
    new HostFirewall(chart, 'hosts', { calico, overwriteDefaults: true });
    chart.node.tryRemoveChild('hosts');
    expect(synth()).toEqual([]);
    new HostFirewall(chart, 'nodes', { calico, overwriteDefaults: true });
    expect(all('FelixConfiguration')).toHaveLength(1);
  });
});

test('a removed Calico takes the chart of its CRDs with it', () => {
  const { app, chart } = testCalico();
  chart.node.tryRemoveChild('calico');
  expect(app.synthYaml()).toBe('');
  expect(app.charts).toEqual([chart]);
});

test.each([
  ['cluster', 'prod/calico: network "prod/cluster"'],
  ['calico', 'prod/peer: calico "prod/calico"'],
  ['tier', 'prod/policy: tier "prod/tier"'],
  ['filter', 'prod/peer: filters[0] "prod/filter"'],
])('removing %s, which another construct names, fails the synth', (id, culprit) => {
  const { chart, calico, synth } = testCalico({ bgp: {} });
  const tier = new CalicoTier(chart, 'tier', { calico, order: 10 });
  new CalicoGlobalNetworkPolicy(chart, 'policy', { calico, tier, selector: 'has(a)', ingress: [CalicoRule.deny()] });
  const filter = new CalicoBgpFilter(chart, 'filter', { calico, importRules: [BgpFilterRule.rejectAll()] });
  new CalicoBgpPeer(chart, 'peer', { calico, peerIp: '192.168.10.1', asNumber: 64513, filters: [filter] });
  chart.node.tryRemoveChild(id);
  expect(synth).toThrow(`${culprit} was removed from the tree; keep it, or remove this construct too`);
});

test('removing the mesh under a Flannel fails the synth', () => {
  const { chart, network, synth } = testCluster({ kubernetesVersion: '1.34' });
  new Flannel(chart, 'flannel', {
    network,
    mesh: new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/22' }),
  });
  chart.node.tryRemoveChild('mesh');
  expect(synth).toThrow('prod/flannel: mesh "prod/mesh" was removed from the tree');
});

test("another App's network or Calico is refused", () => {
  const { network, calico } = testCalico();
  const chart = new Chart(Testing.app(), 'other');
  const problem = 'belongs to another App, whose synth would never check this construct; pass one of this App';
  expect(() => new Flannel(chart, 'flannel', { network })).toThrow(`other/flannel: network "prod/cluster" ${problem}`);
  expect(() => new Calico(chart, 'calico', { network })).toThrow(`other/calico: network "prod/cluster" ${problem}`);
  expect(() => allowAll(chart, calico)).toThrow(`other/open: calico "prod/calico" ${problem}`);
});

test("reading the network from a Lazy of the network's own object names the construct", () => {
  const { network, calico, synth } = testCalico();
  calico.apiObject('DaemonSet').metadata.addAnnotation('images', Lazy.any({ produce: () => network.images.join() }));
  expect(synth).toThrow('prod/calico: the network was read while it was being checked or reported on');
});

test("a Lazy of the user's own object may read the network", () => {
  const { chart, network, find } = testCalico();
  const data = { report: Lazy.any({ produce: () => network.report() }) };
  new ApiObject(chart, 'report', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'report' }, data });
  expect(find('ConfigMap', 'report').data.report).toContain('The pod network is Calico (VXLAN)');
});
