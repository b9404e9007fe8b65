import { Chart } from 'cdk8s';
import { addEveryField } from './every-field';
import { faultsOf } from './felix-model';
import { policyApp } from './support';
import {
  Calico,
  CalicoApiGroup,
  CalicoDatastore,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoHostEndpoint,
  CalicoNetworkPolicy,
  CalicoNetworkSet,
  CalicoPolicyType,
  CalicoRule,
  CalicoStagedAction,
  CalicoTier,
  CalicoTierAction,
  Port,
} from '../../../src';
import { existingCalico, testCalico } from '../support';

const { INGRESS, EGRESS } = CalicoPolicyType;
const deny = [CalicoRule.deny()];

describe('a policy', () => {
  test('for egress to TCP 80 and 443 is a v1 object with types Egress; v3 only on request', () => {
    const egress = [CalicoRule.allow({ ports: [Port.tcp(80), Port.tcp(443)] })];
    const app = policyApp();
    app.local({ egress });
    expect(app.synth()).toEqual([
      {
        apiVersion: 'crd.projectcalico.org/v1',
        kind: 'NetworkPolicy',
        metadata: expect.objectContaining({ name: 'db', namespace: 'shop' }),
        spec: {
          tier: 'default',
          selector: "app == 'db'",
          types: ['Egress'],
          egress: [{ action: 'Allow', protocol: 'TCP', destination: { ports: [80, 443] } }],
        },
      },
    ]);
    const { chart, calico, find } = existingCalico({ apiGroup: CalicoApiGroup.V3 });
    new CalicoNetworkPolicy(chart, 'db', { calico, namespace: 'shop', selector: 'all()', egress });
    expect(find('NetworkPolicy').apiVersion).toBe('projectcalico.org/v3');
  });

  test.each([
    [{ ingress: deny }, ['Ingress']],
    [{ ingress: deny, egress: deny }, ['Ingress', 'Egress']],
    [{ ingress: deny, types: [EGRESS, INGRESS] }, ['Ingress', 'Egress']],
    [{ types: [EGRESS] }, ['Egress']],
  ])('always has its types: %#', (props, types) => {
    const app = policyApp();
    app.local(props);
    expect(app.find('NetworkPolicy').spec.types).toEqual(types);
  });

  test.each<[any, string]>([
    [{ ingress: undefined }, 'prod/db: ingress undefined would mean no ingress rules'],
    [{ ingress: [] }, 'ingress [] is empty; leave it out, or give [CalicoRule.deny()]'],
    [{ ingress: [{ action: 'Allow' }] }, 'ingress[0] {"action":"Allow"} has the wrong type; give a CalicoRule'],
    [{ selector: '' }, 'is empty, which Calico reads as everything'],
    [{ serviceAccountSelector: 'a=b' }, 'is not a Calico selector'],
    [{ types: [] }, 'types [] is empty'],
    [{ types: [INGRESS, INGRESS] }, 'is listed twice'],
    [{ types: [EGRESS] }, 'lacks Ingress, so the ingress rules would be ignored'],
    [{ name: 'a.b.c' }, 'has more than one dot'],
    [{ name: 'Web' }, 'is not a valid name'],
    [{ namespace: undefined }, 'namespace is required, as the chart has none'],
    [{ tier: 'security' }, 'tier "security" has the wrong type; give a CalicoTier, or CalicoTier.fromName'],
    [{ order: NaN }, 'is not finite'],
    [{ staged: false, stagedAction: CalicoStagedAction.SET }, 'is for a staged policy'],
    [{ preDnat: true }, 'preDnat is not a known prop'],
  ])('with %j is refused: %s', (props, problem) => {
    expect(() => policyApp().local({ ingress: deny, ...props })).toThrow(problem);
  });

  test.each<[any, string]>([
    [{ preDnat: true, doNotTrack: true }, 'cannot go with doNotTrack'],
    [{ preDnat: true, egress: deny }, 'applies to ingress only'],
    [{ preDnat: true, types: [INGRESS, EGRESS] }, 'applies to ingress only'],
    [{ doNotTrack: true, applyOnForward: false }, 'applyOnForward false cannot go with doNotTrack'],
    [{ preDnat: true, namespaceSelector: 'all()' }, 'works on host endpoints only'],
    [{ namespaceSelector: 'global()' }, 'uses global()'],
  ])('that is global, with %j, is refused: %s', (props, problem) => {
    expect(() => policyApp().global({ ingress: deny, ...props })).toThrow(problem);
  });

  test(
    'with preDnat gets applyOnForward; ' + 'with only a namespaceSelector it gets all(), which keeps it off the hosts',
    () => {
      const app = policyApp();
      app.global({ preDnat: true, ingress: deny }, 'early');
      app.calico.acknowledge('calico-failsafe-overrides-deny', app.chart);
      new CalicoGlobalNetworkPolicy(app.chart, 'pods', {
        calico: app.calico,
        namespaceSelector: '!has(open)',
        ingress: deny,
      });
      expect(app.find('GlobalNetworkPolicy', 'early').spec).toMatchObject({ preDNAT: true, applyOnForward: true });
      expect(app.find('GlobalNetworkPolicy', 'pods').spec).toMatchObject({
        selector: 'all()',
        namespaceSelector: '!has(open)',
      });
    },
  );

  test('that is staged has the staged kind, and for a deletion nothing but its tier', () => {
    const app = policyApp();
    app.local({ staged: true, ingress: deny });
    app.global({ stagedAction: CalicoStagedAction.DELETE, egress: deny });
    expect(app.find('StagedNetworkPolicy').spec).toMatchObject({
      stagedAction: 'Set',
      types: ['Ingress'],
      ingress: [{ action: 'Deny' }],
    });
    expect(app.find('StagedGlobalNetworkPolicy').spec).toEqual({ stagedAction: 'Delete', tier: 'default' });
    expect(app.warningIds()).toEqual([]);
  });

  test('may not repeat the name of another, nor stand on the etcd datastore', () => {
    const app = policyApp();
    app.local({ ingress: deny });
    app.local({ name: 'db', ingress: deny }, 'second');
    expect(app.synth).toThrow('NetworkPolicy shop/db is also emitted by prod/db');
    const { chart, calico } = testCalico({
      datastore: CalicoDatastore.etcd({ endpoints: ['http://192.168.0.5:2379'] }),
    });
    expect(
      () => new CalicoNetworkPolicy(chart, 'db', { calico, namespace: 'shop', selector: 'all()', ingress: deny }),
    ).toThrow('keeps its data in etcd');
  });

  test('with every field breaks no rule of the validator', () => {
    const app = policyApp({});
    addEveryField(app.chart, app.calico, 'wide');
    const rules = app.synth().flatMap(({ spec }) => [...(spec.ingress ?? []), ...(spec.egress ?? [])]);
    expect(rules.length).toBeGreaterThan(50);
    expect([...rules.flatMap(faultsOf), ...app.warningIds()]).toEqual([]);
  });
});

describe('a tier', () => {
  test(
    "that exists elsewhere leaves an app team's output with namespaced objects alone, " + "in the chart's namespace",
    () => {
      const chart = new Chart(policyApp().app, 'team', { namespace: 'shop' });
      const calico = Calico.fromExisting(chart, 'calico', { apiGroup: CalicoApiGroup.CRD_V1, version: '3.32' });
      const set = new CalicoNetworkSet(chart, 'bank', { calico, nets: ['203.0.113.7'] });
      new CalicoNetworkPolicy(chart, 'db', {
        calico,
        tier: CalicoTier.fromName('apps'),
        selector: 'all()',
        ingress: [CalicoRule.allow({ source: set.entityRule })],
      });
      expect(chart.toJson().map(({ kind, metadata, spec }) => [kind, metadata.namespace, spec.tier])).toEqual([
        ['NetworkSet', 'shop', undefined],
        ['NetworkPolicy', 'shop', 'apps'],
      ]);
    },
  );

  test('comes before its policies, with its default action written', () => {
    const { chart, calico, global, synth } = policyApp();
    global({ tier: new CalicoTier(chart, 'security', { calico, order: 10 }), ingress: deny });
    expect(synth().map(({ kind, spec }) => [kind, spec.tier ?? spec])).toEqual([
      ['Tier', { order: 10, defaultAction: 'Deny' }],
      ['GlobalNetworkPolicy', 'security'],
    ]);
  });

  test.each<[any, string]>([
    [{ name: 'a.b' }, 'is not a valid name'],
    [{ name: 'a'.repeat(64) }, 'at most 63'],
    [{ name: 'kube-admin' }, 'is a built-in tier'],
    [{ order: undefined }, 'order is required'],
    [{ defaultAction: 'Allow' }, 'CalicoTierAction.DENY, CalicoTierAction.PASS'],
  ])('with %j is refused', (props, problem) => {
    const { chart, calico } = policyApp();
    expect(() => new CalicoTier(chart, 'security', { calico, order: 1, ...props })).toThrow(problem);
  });

  test('of another cluster is refused', () => {
    const { chart, calico } = policyApp();
    const tier = new CalicoTier(chart, 'security', { calico, order: 1, defaultAction: CalicoTierAction.PASS });
    expect(() => policyApp().local({ tier, ingress: deny })).toThrow('tier "security" belongs to another Calico');
  });
});

describe('network sets and host endpoints', () => {
  test("carry their own labels and none of the chart's, which would make them pass for its pods", () => {
    const { app, calico } = policyApp();
    const chart = new Chart(app, 'team', { namespace: 'shop', labels: { app: 'api' } });
    const local = new CalicoNetworkSet(chart, 'bank', {
      calico,
      nets: ['203.0.113.7', '2001:DB8::/32'],
      labels: { trust: 'low' },
    });
    const global = new CalicoGlobalNetworkSet(chart, 'offices', { calico, nets: ['198.51.100.0/24'] });
    new CalicoHostEndpoint(chart, 'edge', {
      calico,
      node: 'n1',
      interfaceName: '*',
      profiles: [CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE],
    });
    expect(chart.toJson().map(({ metadata, spec }) => [metadata.namespace, metadata.labels ?? {}, spec.nets])).toEqual([
      ['shop', { 'trust': 'low', 'cdk8s-netfabric/network-set': 'bank' }, ['203.0.113.7/32', '2001:db8::/32']],
      [undefined, { 'cdk8s-netfabric/network-set': 'offices' }, ['198.51.100.0/24']],
      [undefined, {}, undefined],
    ]);
    expect([local.entityRule, global.entityRule]).toEqual([
      { selector: "cdk8s-netfabric/network-set == 'bank'", namespaceSelector: "projectcalico.org/name == 'shop'" },
      { selector: "cdk8s-netfabric/network-set == 'offices'", namespaceSelector: 'global()' },
    ]);
  });

  test.each<[any, string]>([
    [{ nets: ['example.com'] }, 'nets[0] "example.com" is not an IP address'],
    [{ labels: { 'projectcalico.org/namespace': 'shop' } }, "is Calico's own label"],
    [{ labels: { 'cdk8s-netfabric/network-set': 'other' } }, "always holds the set's name"],
  ])('a set with %j is refused', (props, problem) => {
    const { chart, calico } = policyApp();
    expect(() => new CalicoGlobalNetworkSet(chart, 'set', { calico, nets: ['10.0.0.1'], ...props })).toThrow(problem);
  });

  test.each<[any, string]>([
    [{}, 'name no interface'],
    [{ expectedIps: ['10.0.0.0/8'] }, 'is a range, not an address'],
    [{ interfaceName: 'eth*' }, 'is not an interface name'],
    [{ interfaceName: 'eth0', ports: { web: Port.allTcp() } }, 'ports.web all TCP is more than one port'],
  ])('a host endpoint with %j is refused', (props, problem) => {
    const { chart, calico } = policyApp();
    expect(() => new CalicoHostEndpoint(chart, 'edge', { calico, node: 'n1', ...props })).toThrow(problem);
  });

  test('a host endpoint comes after global policies, even later ones, and is a hazard without a profile', () => {
    const { chart, calico, synth, warningIds } = testCalico();
    const props = { calico, node: 'n1', expectedIps: ['192.0.2.1'], ports: { web: Port.udp(80) } };
    new CalicoHostEndpoint(chart, 'open', { ...props, profiles: [CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE] });
    expect(warningIds()).toEqual([]);
    new CalicoHostEndpoint(chart, 'closed', props);
    expect(warningIds()).toEqual(['calico-host-endpoint-denies']);
    calico.acknowledge('calico-host-endpoint-denies', chart);
    addEveryField(chart, calico, 'wide');
    const objects = synth();
    const first = objects.findIndex(({ kind }) => kind === 'HostEndpoint');
    expect(objects[first].spec).toEqual({
      node: 'n1',
      expectedIPs: ['192.0.2.1'],
      profiles: ['projectcalico-default-allow'],
      ports: [{ name: 'web', port: 80, protocol: 'UDP' }],
    });
    expect(objects.slice(first).filter(({ kind }) => kind === 'GlobalNetworkPolicy')).toEqual([]);
  });
});

test('a policy needs a selector and rules', () => {
  const { chart, calico, local, synth } = policyApp();
  local({});
  expect(synth).toThrow('prod/db: props hold no rules');
  expect(() => new CalicoGlobalNetworkPolicy(chart, 'all', { calico, ingress: [CalicoRule.deny()] })).toThrow(
    'selector is required',
  );
});
