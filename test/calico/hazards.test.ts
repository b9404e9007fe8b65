import { existingCalico, testCalico } from './support';
import {
  BgpFilterRule,
  CalicoBgpFilter,
  CalicoBgpPeer,
  CalicoDatastore,
  CalicoFelixSettings,
  CalicoGlobalNetworkPolicy,
  CalicoHostEndpoint,
  CalicoRule,
  CalicoTier,
  HostFirewall,
  Port,
  TyphaTls,
} from '../../src';
import { DUAL_STACK } from '../support/cluster';

type App = ReturnType<typeof existingCalico>;

const NODES = { nodeCidrs: ['192.168.0.0/24'] };
const ON_NODES = 'has(kubernetes.io/hostname)';
const ROUTER = { peerIp: '192.0.2.1', asNumber: 65001 };
const SCRAPED = { metrics: { scraperCidrs: ['198.51.100.0/24'] } };
const acceptSome = BgpFilterRule.accept({ cidr: '10.0.0.0/8' });

function add(build: (app: App) => unknown, app: App = testCalico({ bgp: {} }, NODES)): App {
  build(app);
  return app;
}

function policy({ chart, calico }: App, props: object): unknown {
  return new CalicoGlobalNetworkPolicy(chart, 'policy', { calico, selector: "app == 'db'", ...props });
}

function inTier(name: string): App {
  return add((app) => {
    policy(app, { tier: CalicoTier.fromName(name), ingress: [CalicoRule.deny()] });
    new CalicoTier(app.chart, 'security', { calico: app.calico, order: 10 });
  });
}

function filteredPeer(peerIp: string, importRules: BgpFilterRule[]): App {
  return add(
    ({ chart, calico }) => {
      const filters = [new CalicoBgpFilter(chart, 'filter', { calico, importRules })];
      new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER, peerIp, filters });
    },
    testCalico({ bgp: {} }, DUAL_STACK),
  );
}

function typhaIssuedBy(kind: string): App {
  const app = testCalico({ typha: { replicas: 1, tls: TyphaTls.certManager({ issuer: { name: 'ca', kind } }) } });
  app.calico.acknowledge('typha-cert-manager-bootstrap', app.calico);
  return app;
}

const rejectIpv4 = [BgpFilterRule.reject({ cidr: '0.0.0.0/0' })];

test.each<[string, string, () => App]>([
  ['Typha with no TLS', 'typha-without-tls', () => testCalico({ typha: { replicas: 1 } })],
  ['Typha on a ClusterIssuer', 'typha-shared-issuer', () => typhaIssuedBy('ClusterIssuer')],
  [
    'etcd over http',
    'calico-etcd-without-tls',
    () => testCalico({ version: '3.31', datastore: CalicoDatastore.etcd({ endpoints: ['http://192.168.0.10:2379'] }) }),
  ],
  ['calico-node on some nodes', 'calico-node-selector', () => testCalico({ calicoNode: { nodeSelector: { a: 'b' } } })],
  ['scraperCidrs with no firewall', 'scraper-cidrs-unenforced', () => testCalico(SCRAPED)],
  [
    'scraperCidrs, once the firewall is removed',
    'scraper-cidrs-unenforced',
    () =>
      add(
        ({ chart, calico }) => chart.node.tryRemoveChild(new HostFirewall(chart, 'hosts', { calico }).node.id),
        testCalico(SCRAPED, NODES),
      ),
  ],
  [
    'scraperCidrs with a firewall that only logs',
    'scraper-cidrs-unenforced',
    () =>
      add(
        ({ chart, calico }) => new HostFirewall(chart, 'hosts', { calico, logOnly: true }),
        testCalico(SCRAPED, NODES),
      ),
  ],
  [
    'an HTTP rule',
    'calico-http-needs-dikastes',
    () => add((app) => policy(app, { ingress: [CalicoRule.allow({ http: { methods: ['GET'] } })] })),
  ],
  ...['importRules', 'exportRules'].map((list): [string, string, () => App] => [
    `${list} that only accept`,
    'bgp-filter-rejects-nothing',
    () => add(({ chart, calico }) => new CalicoBgpFilter(chart, 'filter', { calico, [list]: [acceptSome] })),
  ]),
  ['an IPv4 filter on an IPv6 peer', 'bgp-filter-rejects-nothing', () => filteredPeer('2001:db8::1', rejectIpv4)],
  [
    'a BGP password on an existing install',
    'bgp-password-unchecked',
    () =>
      add(
        ({ chart, calico }) =>
          new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER, password: { name: 'a', key: 'b' } }),
        existingCalico({ namespace: 'calico-system' }),
      ),
  ],
  ...[
    [CalicoRule.deny({ ports: [Port.tcp(22)] }), CalicoRule.allowAll()],
    [CalicoRule.deny({ ports: [Port.allTcp()] }), CalicoRule.allowAll()],
    [CalicoRule.deny({ source: { nets: ['203.0.113.0/24'] } }), CalicoRule.allowAll()],
    [CalicoRule.allow({ source: { nets: ['198.51.100.7/32'] }, ports: [Port.tcp(22)] }), CalicoRule.deny()],
  ].map((ingress, index): [string, string, () => App] => [
    `Deny ${index} on the nodes, which SSH gets past`,
    'calico-failsafe-overrides-deny',
    () => add((app) => policy(app, { selector: ON_NODES, ingress })),
  ]),
  [
    'a policy that closes the nodes',
    'calico-policy-cuts-nodes',
    () =>
      add((app) => {
        new HostFirewall(app.chart, 'hosts', { calico: app.calico });
        const ingress = [CalicoRule.allow({ ports: [Port.tcp(80)] })];
        policy(app, { selector: "projectcalico.org/namespace != 'kube-system'", ingress });
      }),
  ],
  [
    'a host endpoint with no profile',
    'calico-host-endpoint-denies',
    () => add(({ chart, calico }) => new CalicoHostEndpoint(chart, 'edge', { calico, node: 'a', interfaceName: '*' })),
  ],
  [
    'WireGuard with no network',
    'calico-wireguard-ipv6-unknown',
    () =>
      add(
        ({ chart, calico }) =>
          new CalicoFelixSettings(chart, 'on', { calico, wireguardEnabled: true, allowUnencryptedFallback: true }),
        existingCalico(),
      ),
  ],
  ["a typo of the app's tier", 'calico-tier-near-miss', () => inTier('securty')],
  ['a typo of a built-in tier', 'calico-tier-near-miss', () => inTier('kube-admn')],
])('%s stops the synth until %s is acknowledged', (_, id, build) => {
  const { chart, calico, synth } = build();
  expect(calico.warnings).toMatchObject([{ id, hazard: true }]);
  expect(synth).toThrow(`[${id}] (a hazard`);
  calico.acknowledge(id, chart);
  expect(synth).not.toThrow();
});

test.each<[string, () => App]>([
  ['Typha on an Issuer', () => typhaIssuedBy('Issuer')],
  ['metrics with no scraperCidrs', () => testCalico({ metrics: {} })],
  [
    'scraperCidrs with a firewall',
    () => add(({ chart, calico }) => new HostFirewall(chart, 'hosts', { calico }), testCalico(SCRAPED, NODES)),
  ],
  ['an IPv4 filter on an IPv4 peer', () => filteredPeer('192.0.2.1', rejectIpv4)],
  ['a filter of both families on an IPv6 peer', () => filteredPeer('2001:db8::1', [BgpFilterRule.rejectAll()])],
  [
    'a Deny on the nodes of a protocol that has no failsafe',
    () =>
      add((app) =>
        policy(app, { selector: ON_NODES, ingress: [CalicoRule.deny({ protocol: 'ICMP' }), CalicoRule.allowAll()] }),
      ),
  ],
  ["the app's tier by its name", () => inTier('security')],
  ["another app's tier", () => inTier('platform')],
])('%s raises nothing', (_, build) => {
  expect(build().calico.warnings).toEqual([]);
});

test('a near miss names the tier that was probably meant', () => {
  expect(inTier('securty').synth).toThrow(/prod\/policy: tier "securty" .*did you mean security\?/);
});
