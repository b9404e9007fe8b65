import { policyApp } from './support';
import {
  CalicoDefaultDeny,
  CalicoFelixSettings,
  CalicoHostEndpoint,
  CalicoPolicyType,
  CalicoRule,
  CalicoTier,
  CalicoTierAction,
  HostFirewall,
  Port,
} from '../../../src';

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
    'ingress denies TCP 2379, TCP 6443, which on a host a failsafe accepts first',
  );
  new CalicoFelixSettings(chart, 'felix', {
    calico,
    felix: { failsafeInboundHostPorts: [{ port: 6443, net: '0.0.0.0/0' }] },
  });
  expect(calico.warnings[0].message).toContain('ingress denies TCP 6443, which');
});
