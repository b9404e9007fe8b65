import { ApiObject, Include, JsonPatch } from 'cdk8s';
import { Construct } from 'constructs';
import { policyApp } from './support';
import {
  CalicoDefaultDeny,
  Encapsulation,
  CalicoFelixSettings,
  CalicoHostEndpoint,
  CalicoNetworkPolicy,
  CalicoPolicyType,
  CalicoProps,
  CalicoRule,
  CalicoTier,
  CalicoTierAction,
  crd,
  HostFirewall,
  Port,
} from '../../../src';
import { ALLOW, calicoPolicy, DENY, deployment, fileOf, kubernetesPolicy, manifest } from '../../support/manifests';
import { testCalico } from '../support';

type App = ReturnType<typeof policyApp>;

const { allow, allowAll, allowDns, deny, passAll } = CalicoRule;
const web = allow({ ports: [Port.tcp(80), Port.tcp(443)] });
const [DNS, SYSTEM, NODES, FAILSAFE] = ['cuts-dns', 'cuts-kube-system', 'cuts-nodes']
  .map((id) => `calico-policy-${id}`)
  .concat('calico-failsafe-overrides-deny');
const onNodes = 'has(kubernetes.io/hostname)';

const firewall = ({ chart, calico }: App) => new HostFirewall(chart, 'hosts', { calico, overwriteDefaults: true });
const tier = ({ chart, calico }: App, defaultAction: CalicoTierAction) =>
  new CalicoTier(chart, 'security', { calico, order: 10, defaultAction });
const defaultDeny = ({ chart, calico }: App, namespace: string) =>
  new CalicoDefaultDeny(chart, 'closed', { calico, namespaces: [namespace] });
const denyPort = (port: Port, source?: object) => ({
  selector: onNodes,
  ingress: [deny({ ports: [port], ...(source && { source }) }), allowAll()],
});

test.each<[string, (app: App) => unknown, string[]]>([
  ['egress to the web alone', ({ local }) => local({ egress: [web] }), [DNS]],
  ['egress closed by its types', ({ local }) => local({ types: [CalicoPolicyType.EGRESS] }), [DNS]],
  ['egress with allowDns', ({ local }) => local({ egress: [allowDns(), web] }), []],
  ['allowDns after a Deny', ({ local }) => local({ egress: [deny(), allowDns()] }), [DNS]],
  ['DNS over TCP only', ({ local }) => local({ egress: [allow({ ports: [Port.tcp(53)] })] }), [DNS]],
  [
    'a selector for DNS pods that stays in its namespace',
    ({ local }) => local({ egress: [allow({ destination: { selector: "k8s-app == 'kube-dns'" } })] }),
    [DNS],
  ],
  [
    'the same across namespaces',
    ({ local }) =>
      local({ egress: [allow({ destination: { selector: "k8s-app == 'kube-dns'", namespaceSelector: 'all()' } })] }),
    [],
  ],
  [
    'egress to a public range',
    ({ local }) => local({ egress: [allow({ destination: { nets: ['203.0.113.0/24'] } })] }),
    [DNS],
  ],
  ['egress to the pod range', ({ local }) => local({ egress: [allow({ destination: { nets: ['10.0.0.0/8'] } })] }), []],
  [
    'a node-local resolver',
    ({ local }) => local({ egress: [allow({ destination: { nets: ['169.254.20.10/32'] }, ports: [Port.udp(53)] })] }),
    [],
  ],
  ['egress that passes', ({ local }) => local({ egress: [web, passAll()] }), []],
  ['a tier that passes', (app) => app.local({ tier: tier(app, CalicoTierAction.PASS), egress: [web] }), []],
  ['a default-deny made later', (app) => [app.local({ egress: [web] }), defaultDeny(app, 'shop')], []],
  ["another namespace's default-deny", (app) => [app.local({ egress: [web] }), defaultDeny(app, 'blog')], [DNS]],
  [
    'a Deny before the default-deny',
    (app) => [app.local({ order: 5, egress: [web, deny()] }), defaultDeny(app, 'shop')],
    [DNS],
  ],
  [
    'a tier that ends before the default-deny',
    (app) => [app.local({ tier: tier(app, CalicoTierAction.DENY), egress: [web] }), defaultDeny(app, 'shop')],
    [DNS],
  ],
  [
    'an earlier global policy for DNS',
    ({ local, global }) => [
      local({ order: 5, egress: [deny()] }),
      global({ order: 1, namespaceSelector: "projectcalico.org/name != 'kube-system'", egress: [allowDns()] }),
    ],
    [],
  ],

  ['ingress closed everywhere', ({ global }) => global({ types: [CalicoPolicyType.INGRESS] }), [SYSTEM]],
  ['egress kept to DNS everywhere', ({ global }) => global({ egress: [allowDns()] }), [SYSTEM, SYSTEM]],
  [
    'a negation that takes in kube-system',
    ({ global }) => global({ selector: "app != 'web'", ingress: [web] }),
    [SYSTEM],
  ],
  [
    'all but kube-system',
    ({ global }) => global({ namespaceSelector: "kubernetes.io/metadata.name != 'kube-system'", ingress: [web] }),
    [],
  ],
  [
    'a policy in kube-system for its own pods',
    ({ local }) =>
      local({ namespace: 'kube-system', selector: 'all()', ingress: [allow({ source: { selector: 'all()' } })] }),
    [SYSTEM],
  ],
  [
    'kube-system opened by another policy',
    ({ local, global }) => [
      global({ ingress: [web] }),
      local({ namespace: 'kube-system', selector: 'all()', ingress: [allowAll()] }),
    ],
    [],
  ],
  [
    'a Deny of one range, then all allowed',
    ({ global }) => global({ egress: [deny({ destination: { nets: ['169.254.169.254/32'] } }), allowAll()] }),
    [],
  ],

  [
    'a negation that takes in hosts, with none',
    ({ global }) => global({ selector: "projectcalico.org/namespace != 'kube-system'", ingress: [web] }),
    [],
  ],
  [
    'the same beside the firewall',
    (app) => [app.global({ selector: "projectcalico.org/namespace != 'kube-system'", ingress: [web] }), firewall(app)],
    [NODES],
  ],
  [
    'a policy meant for the nodes',
    (app) => [app.global({ selector: firewall(app).nodeSelector, ingress: [web], egress: [web] })],
    [],
  ],
  [
    'a policy for a declared host endpoint',
    ({ chart, calico, global }) => [
      global({ selector: 'has(edge)', egress: [web] }),
      new CalicoHostEndpoint(chart, 'edge', {
        calico,
        node: 'n1',
        interfaceName: 'eth1',
        labels: { edge: 'yes' },
        profiles: ['projectcalico-default-allow'],
      }),
    ],
    [],
  ],

  ...[22, 179, 2379, 5473, 6443].map((port): [string, (app: App) => unknown, string[]] => [
    `a host Deny of TCP ${port}`,
    ({ global }) => global(denyPort(Port.tcp(port))),
    [FAILSAFE],
  ]),
  ['a host Deny of a range', ({ global }) => global(denyPort(Port.tcpRange(2000, 3000))), [FAILSAFE]],
  ['a host Deny of UDP 2379', ({ global }) => global(denyPort(Port.udp(2379))), []],
  [
    'an egress Deny of UDP 53 on hosts',
    ({ global }) => global({ selector: onNodes, egress: [deny({ ports: [Port.udp(53)] }), allowAll()] }),
    [FAILSAFE],
  ],
  [
    'a Deny of TCP 22 for pods',
    ({ global }) => global({ ...denyPort(Port.tcp(22)), selector: 'all()', namespaceSelector: 'all()' }),
    [],
  ],
  [
    'failsafes without the port',
    ({ chart, calico, global }) => [
      global(denyPort(Port.tcp(2379))),
      new CalicoFelixSettings(chart, 'felix', {
        calico,
        felix: { failsafeInboundHostPorts: [{ port: 22, net: '0.0.0.0/0' }] },
      }),
    ],
    [],
  ],
  [
    "a Deny of BGP from strangers, beside the firewall's failsafes",
    (app) => [app.global(denyPort(Port.tcp(179), { nets: ['203.0.113.0/24'] })), firewall(app)],
    [],
  ],
  [
    "a Deny of BGP from a node, beside the firewall's failsafes",
    (app) => [app.global(denyPort(Port.tcp(179), { nets: ['192.168.0.7/32'] })), firewall(app)],
    [FAILSAFE],
  ],
])('%s', (_, build, ids) => {
  const app = policyApp({ nodeCidrs: ['192.168.0.0/24'] });
  build(app);
  expect(app.warningIds()).toEqual(ids);
});

test('a warning names the ports, and is weighed anew each time that the list is read', () => {
  const { chart, calico, global } = policyApp();
  global({ selector: onNodes, ingress: [deny({ ports: [Port.tcp(2379), Port.tcp(6443), Port.tcp(80)] }), allowAll()] });
  expect(calico.warnings[0].message).toContain(
    'ingress[0] denies TCP 2379, TCP 6443, which on a node a failsafe accepts first',
  );
  new CalicoFelixSettings(chart, 'felix', {
    calico,
    felix: { failsafeInboundHostPorts: [{ port: 6443, net: '0.0.0.0/0' }] },
  });
  expect(calico.warnings[0].message).toContain('ingress[0] denies TCP 6443, which');
});

describe('a policy that misleads', () => {
  const include = ({ chart }: App, ...objects: object[]) => new Include(chart, 'old', { url: fileOf(objects) });
  const clusterIp = { destination: { nets: ['10.96.0.1/32'] } };
  const apiServerPods = { source: { namespaceSelector: 'all()', selector: "component == 'kube-apiserver'" } };
  const podRange = { nets: ['10.244.0.0/16'] };
  const blockSmtp = [allowDns(), deny({ ports: [Port.tcp(25)] })];
  const denyAll = { selector: 'all()', ingress: [deny()], egress: [deny()] };
  const includedDenyAll = calicoPolicy('closed', 'all()', { ingress: [DENY], egress: [DENY] });
  const untracked = { selector: onNodes, doNotTrack: true };
  const [REST, NO_MATCH, DEAD_DENY, INVALID] = [
    'tier-denies-the-rest',
    'rule-never-matches',
    'deny-never-matches',
    'policy-invalid',
  ].map((id) => `calico-${id}`);

  test.each<[string, (app: App) => unknown, string[], string?]>([
    ['allows a resolver after a Deny', ({ local }) => local({ egress: [deny(), allowDns(['169.254.20.10'])] }), [DNS]],
    [
      'seems to cut DNS, beside a Kubernetes policy that allows all egress',
      (app) => [app.local({ egress: [web] }), include(app, kubernetesPolicy('shop/out', 'db', { egress: [{}] }))],
      [],
    ],
    [
      'is included, and cuts DNS',
      (app) => include(app, kubernetesPolicy('shop/out', 'db', { policyTypes: ['Egress'] })),
      [DNS],
    ],
    [
      'is included, with a bad selector',
      (app) => include(app, calicoPolicy('a', 'app=web', { ingress: [DENY] })),
      [INVALID],
      "app == 'web'",
    ],
    [
      'is included, with a bad net',
      (app) =>
        include(app, calicoPolicy('shop/a', 'all()', { ingress: [{ ...ALLOW, source: { nets: ['10.0.0.300/8'] } }] })),
      [INVALID],
      '"10.0.0.300/8", which is not a CIDR',
    ],
    [
      'is included with a misspelt field, beside another that misleads',
      (app) => [
        app.local({ egress: [web] }),
        include(app, calicoPolicy('shop/a', 'all()', { ingress: [{ ...ALLOW, sorce: {} }] })),
      ],
      [DNS, 'calico-policy-unreadable'],
      'cannot be checked: NetworkPolicy shop/a: spec.ingress[0] "sorce" is not one of its fields; did you mean source?',
    ],
    ['blocks one port', ({ local }) => local({ egress: blockSmtp }), [REST], 'drops all egress that no rule allows'],
    ['blocks one port, and allows the rest', ({ local }) => local({ egress: [...blockSmtp, allowAll()] }), []],
    ['blocks one port under a default-deny', (app) => [app.local({ egress: blockSmtp }), defaultDeny(app, 'shop')], []],
    [
      'only logs on the nodes',
      (app) => [
        app.global({ selector: 'has(node-role.kubernetes.io/worker)', ingress: [CalicoRule.log()] }),
        firewall(app),
      ],
      [NODES],
      'drops all ingress of the nodes',
    ],
    [
      'allows a cluster IP',
      ({ local }) => local({ egress: [allowDns(), allow(clusterIp)] }),
      [NO_MATCH],
      'use services',
    ],
    [
      'denies a cluster IP',
      ({ local }) => local({ egress: [deny(clusterIp), allowAll()] }),
      [DEAD_DENY],
      'use services',
    ],
    [
      'denies a cluster IP before DNAT',
      ({ global }) =>
        global({ selector: onNodes, preDnat: true, ingress: [deny({ ...clusterIp, ports: [Port.tcp(443)] })] }),
      [],
    ],
    [
      'allows DNS to a cluster IP, where a cache may listen',
      ({ local }) => local({ egress: [allowDns(['10.96.0.10'])] }),
      [],
    ],
    [
      "allows pods on the host's network",
      ({ local }) => local({ ingress: [allow(apiServerPods)] }),
      [NO_MATCH],
      "host's network",
    ],
    [
      "denies pods on the host's network",
      ({ local }) => local({ ingress: [deny(apiServerPods), allowAll()] }),
      [DEAD_DENY],
    ],
    [
      'denies the pod range on the nodes',
      (app) => [app.global(denyPort(Port.tcp(9100), podRange)), firewall(app)],
      ['calico-deny-misses-local-pods'],
      'add an egress rule for the pods',
    ],
    [
      'denies the pod range on the nodes, and in the egress of the pods',
      (app) => [
        app.global(denyPort(Port.tcp(9100), podRange)),
        app.global({ namespaceSelector: 'all()', egress: [deny({ ports: [Port.tcp(9100)] }), allowAll()] }, 'pods'),
      ],
      [],
    ],
    [
      'allows untracked traffic to pods',
      ({ global }) => global({ ...untracked, ingress: [allow({ destination: podRange })] }),
      [NO_MATCH],
      'invalid',
    ],
    [
      'denies untracked traffic on automatic host endpoints',
      (app) => [app.global({ ...untracked, ingress: [deny({ ports: [Port.tcp(80)] })] }), firewall(app)],
      [DEAD_DENY],
      'Felix ignores doNotTrack',
    ],
  ])('%s', (_, build, ids, text = '') => {
    const app = policyApp({ nodeCidrs: ['192.168.0.0/24'] });
    build(app);
    const { warnings } = app.calico;
    expect(warnings.map(({ id }) => id)).toEqual(ids);
    expect(warnings.map(({ message }) => message).join()).toContain(text);
  });

  test.each<[string, (app: App) => Construct]>([
    ['Include', (app) => include(app, includedDenyAll)],
    ['crd', ({ chart }) => new crd.GlobalNetworkPolicy(chart, 'closed', includedDenyAll)],
  ])("gets from %s the warnings that the library's own would", (_, build) => {
    const [own, foreign] = [0, 1].map(() => policyApp({ nodeCidrs: ['192.168.0.0/24'], strict: true }));
    [own, foreign].forEach(firewall);
    own.global(denyAll);
    const construct = build(foreign);
    expect(foreign.warningIds()).toEqual(own.warningIds());
    expect(new Set(foreign.warningIds())).toEqual(new Set([DNS, SYSTEM, NODES]));
    expect(foreign.synth).toThrow(`[${NODES}] (a hazard`);
    foreign.calico.acknowledge(NODES, construct);
    expect(foreign.synth).toThrow(`[${DNS}] (an error, as strict is set)`);
  });

  test.each<[string, Partial<CalicoProps>, string[]]>([
    ['VXLAN', {}, ['calico-rule-misses-tunnel-address']],
    ['WireGuard', { encapsulation: Encapsulation.NONE, wireguardEnabled: true }, ['calico-rule-misses-tunnel-address']],
    ['plain routing', { encapsulation: Encapsulation.NONE }, []],
  ])("admits the nodes' CIDR to a webhook, under %s", (_, props, ids) => {
    const nodeCidrs = ['192.168.0.0/24'];
    const { chart, calico, warningIds } = testCalico(props, { nodeCidrs });
    const ingress = [allow({ source: { nets: nodeCidrs }, ports: [Port.tcp(9443)] })];
    new CalicoNetworkPolicy(chart, 'hook', { calico, namespace: 'shop', selector: "app == 'hook'", ingress });
    expect(warningIds()).toEqual(ids);
  });

  test("admits the nodes' CIDR and the pod range to only some of its pods", () => {
    const { chart, calico, warningIds } = testCalico({}, { nodeCidrs: ['192.168.0.0/24'] });
    const source = { nets: ['192.168.0.0/24', '10.244.0.0/16'] };
    const ingress = [allow({ source, destination: { selector: "app == 'hook'" } })];
    new CalicoNetworkPolicy(chart, 'hook', { calico, namespace: 'shop', selector: 'all()', ingress });
    expect(warningIds()).toEqual([]);
  });

  test("allowDns() covers the network's dnsIp", () => {
    const { local, warningIds, find } = policyApp({ dnsIp: '169.254.20.10' });
    local({ egress: [allowDns()] });
    expect(find('NetworkPolicy').spec.egress.slice(-2)).toEqual(
      ['UDP', 'TCP'].map((protocol) => ({
        ...ALLOW,
        protocol,
        destination: { nets: ['169.254.20.10/32'], ports: [53] },
      })),
    );
    expect(warningIds()).toEqual([]);
  });
});

test('a patch or an added rule counts from the next reading on', () => {
  const { local, warningIds } = policyApp();
  const policy = local({ egress: [web] });
  expect(warningIds()).toEqual([DNS]);
  policy.addEgressRule(allowDns());
  expect(warningIds()).toEqual([]);
  ApiObject.of(policy).addJsonPatch(JsonPatch.remove('/spec/egress'));
  expect(warningIds()).toEqual([DNS]);
});

test('validation renders no workload of the app, and without a policy nothing at all', () => {
  const { chart, calico, local } = policyApp();
  const renderOf = (object: any) => jest.spyOn(new ApiObject(chart, object.kind, object), 'toJson');
  const [workload, namespace] = [deployment('shop/db'), manifest('v1', 'Namespace', 'shop')].map(renderOf);
  expect(calico.warnings).toEqual([]);
  expect(namespace).not.toHaveBeenCalled();
  local({ ingress: [web] });
  expect(calico.warnings).toEqual([]);
  expect([workload.mock.calls.length, namespace.mock.calls.length]).toEqual([0, 1]);
});
