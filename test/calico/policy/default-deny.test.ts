import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { actionsOn, faultsOf } from './felix-model';
import { policyApp } from './support';
import {
  CalicoDefaultDeny,
  CalicoDefaultDenyProps,
  CalicoPolicyType,
  ClusterNetworkProps,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
} from '../../../src';
import { PodFlowClaim } from '../../../src/model/claims';
import { testCalico } from '../support';

const DNS_PODS = {
  namespaceSelector: "projectcalico.org/name == 'kube-system'",
  selector: "k8s-app == 'kube-dns'",
  ports: [53],
};
const DNS = [
  { action: 'Allow', protocol: 'UDP', destination: DNS_PODS },
  { action: 'Allow', protocol: 'TCP', destination: DNS_PODS },
  { action: 'Allow', protocol: 'UDP', destination: { services: { name: 'kube-dns', namespace: 'kube-system' } } },
];

function closed(props: Partial<CalicoDefaultDenyProps>, networkProps?: Partial<ClusterNetworkProps>) {
  const app = policyApp(networkProps);
  new CalicoDefaultDeny(app.chart, 'default-deny', { calico: app.calico, ...props });
  const agent = { namespace: 'probe', labels: { app: 'agent' } };
  const claim = (flow: Partial<PodFlowClaim>) =>
    app.network
      ._contextOf(new Construct(app.chart, `claim-${app.chart.node.children.length}`))
      .claim('podFlows', { purpose: 'probes', pods: agent, direction: 'ingress', peers: ['nodes'], ...flow });
  return { ...app, agent, claim };
}

test('each namespace gets a last policy for both directions, which allows DNS and nothing else', () => {
  const { synth, warningIds } = closed({ namespaces: ['shop', 'blog'] });
  const spec = { tier: 'default', selector: 'all()', types: ['Ingress', 'Egress'], egress: DNS };
  expect(synth().map(({ kind, metadata, spec: actual }) => [kind, metadata.namespace, actual])).toEqual([
    ['NetworkPolicy', 'shop', spec],
    ['NetworkPolicy', 'blog', spec],
  ]);
  expect(warningIds()).toEqual([]);
});

test("by default it closes the chart's namespace", () => {
  const { app, calico } = policyApp();
  const chart = new Chart(app, 'team', { namespace: 'shop' });
  new CalicoDefaultDeny(chart, 'closed', { calico, types: [CalicoPolicyType.INGRESS] });
  expect(chart.toJson().map(({ metadata, spec }) => [metadata.namespace, spec])).toEqual([
    ['shop', { tier: 'default', selector: 'all()', types: ['Ingress'] }],
  ]);
});

test("a selector never takes in kube-system or Calico's namespace", () => {
  const { chart, calico, find } = testCalico({ namespace: 'calico' });
  new CalicoDefaultDeny(chart, 'closed', { calico, namespaceSelector: 'has(a) || has(b)' });
  expect(find('GlobalNetworkPolicy').spec).toEqual({
    tier: 'default',
    selector: 'all()',
    namespaceSelector: "(has(a) || has(b)) && projectcalico.org/name not in {'calico', 'kube-system'}",
    types: ['Ingress', 'Egress'],
    egress: DNS,
  });
  expect(closed({ namespaceSelector: 'all()' }).find('GlobalNetworkPolicy').spec.namespaceSelector).toBe(
    "projectcalico.org/name not in {'calico-apiserver', 'calico-system', 'kube-system', 'tigera-operator'}",
  );
});

test("a node-local cache is reached at the network's dnsIp and at dnsCidrs", () => {
  const { egress } = closed({ namespaces: ['shop'], dnsCidrs: ['169.254.20.10'] }, { dnsIp: '10.96.0.10' }).find(
    'NetworkPolicy',
  ).spec;
  expect(egress.slice(3)).toEqual(
    ['UDP', 'TCP'].map((protocol) => ({
      action: 'Allow',
      protocol,
      destination: { nets: ['10.96.0.10/32', '169.254.20.10/32'], ports: [53] },
    })),
  );
});

test.each<[Partial<CalicoDefaultDenyProps>, string]>([
  [{}, 'namespaces is required, as the chart has no namespace'],
  [{ namespaces: [] }, 'is empty'],
  [{ namespaces: ['shop', 'kube-system'] }, 'namespaces[1] "kube-system" runs the cluster\'s own pods'],
  [{ namespaces: ['shop'], namespaceSelector: 'all()' }, 'cannot go with namespaceSelector'],
  [{ namespaces: ['shop'], types: [CalicoPolicyType.INGRESS], dnsCidrs: ['10.0.0.1'] }, 'has no use'],
])('%j is refused', (props, problem) => {
  expect(() => closed(props)).toThrow(problem);
});

test('flows entered later stay open, for their own pods and in their own namespace alone', () => {
  const { claim, agent, all } = closed(
    { namespaces: ['probe', 'shop'] },
    { nodeCidrs: ['192.168.0.0/24'], apiServer: '192.168.0.10:8443' },
  );
  claim({ peers: ['nodes', 'pods'], protocol: 'TCP', ports: [9000, 9001] });
  claim({ direction: 'egress', peers: [agent, 'apiServer'], protocol: 'TCP' });
  const [probe, shop] = all('NetworkPolicy').map(({ spec }) => spec);
  const common = { action: 'Allow', protocol: 'TCP', metadata: { annotations: { purpose: 'probes' } } };
  const own = { selector: "app == 'agent'" };
  expect(probe.ingress).toEqual([
    { ...common, source: { nets: ['10.244.0.0/16', '192.168.0.0/24'] }, destination: { ...own, ports: ['9000:9001'] } },
  ]);
  expect(probe.egress.slice(3)).toEqual([
    { ...common, source: own, destination: own },
    { ...common, source: own, destination: { services: { name: 'kubernetes', namespace: 'default' } } },
    { ...common, source: own, destination: { nets: ['192.168.0.10/32'], ports: [8443] } },
  ]);
  expect([shop.ingress, shop.egress]).toEqual([undefined, DNS]);
});

test('a global one names the namespace of a flow, unless its selector rules that namespace out', () => {
  const ingressUnder = (namespaceSelector: string) => {
    const { claim, find } = closed({ namespaceSelector }, {});
    claim({ peers: ['anywhere'] });
    return find('GlobalNetworkPolicy').spec.ingress?.map(({ source, destination }: any) => [source, destination]);
  };
  expect(ingressUnder('has(closed)')).toEqual([
    [undefined, { selector: "app == 'agent'", namespaceSelector: "projectcalico.org/name == 'probe'" }],
  ]);
  expect(ingressUnder("projectcalico.org/name == 'shop'")).toBeUndefined();
});

test("a flow from the nodes asks for the network's nodeCidrs", () => {
  const { claim, synth } = closed({ namespaces: ['probe'] }, {});
  claim({});
  expect(synth).toThrow(
    /prod\/default-deny: needs the nodes' addresses, to admit probes of prod\/claim-\d; set the network's nodeCidrs/,
  );
});

test('a VPN gateway keeps its port and its grants, and gets no more', () => {
  const { chart, network, find } = closed({ namespaces: ['vpn'] }, {});
  const vpn = new OpenVpnGateway(chart, 'vpn', {
    network,
    namespace: 'vpn',
    exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' }),
    pki: OpenVpnPki.certManager(),
  });
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr('203.0.113.0/24', [Port.tcp(443)])] });
  const { ingress, egress } = find('NetworkPolicy').spec;
  const gateway = { address: '10.244.1.5', labels: find('Deployment').spec.template.metadata.labels };
  const to = (address: string, port: number, source = gateway) =>
    actionsOn(egress.slice(3), { protocol: 6, source, destination: { address, port } });
  expect(
    actionsOn(ingress, { protocol: 17, source: { address: '198.51.100.1' }, destination: { ...gateway, port: 1194 } }),
  ).toEqual(['Allow']);
  expect([to('203.0.113.5', 443), to('203.0.113.5', 22), to('203.0.113.5', 443, { ...gateway, labels: {} })]).toEqual([
    ['Allow'],
    [],
    [],
  ]);
  expect([...ingress, ...egress].flatMap(faultsOf)).toEqual([]);
});

describe('beside a gateway with 800 clients of one range and port each', () => {
  const address = (index: number) => `172.16.${Math.floor(index / 64)}.${(index % 64) * 4}`;
  const CLIENTS = Array.from({ length: 800 }, (_, index) => index);

  test.each<[string, (index: number) => number, (index: number) => number]>([
    ['their own ranges, and five ports', (index) => index, (index) => 8000 + (index % 5)],
    ['five ranges, and their own ports', (index) => index % 5, (index) => 8000 + index],
    ['their own ranges and ports', (index) => index, (index) => 8000 + index],
  ])('with %s, it fits a client-side apply and allows only what is granted', (_, rangeOf, portOf) => {
    const { chart, network, synth } = closed({ namespaceSelector: 'all()' }, {});
    const vpn = new OpenVpnGateway(chart, 'vpn', {
      network,
      namespace: 'vpn',
      clientCidr: '10.20.0.0/20',
      exposure: OpenVpnExposure.clusterIp({ host: 'vpn.example.com' }),
      pki: OpenVpnPki.certManager(),
    });
    for (const index of CLIENTS) {
      const access = [OpenVpnAccess.cidr(`${address(rangeOf(index))}/31`, [Port.tcp(portOf(index))])];
      vpn.addClient(`client-${index}`, { address: `10.20.${Math.floor(index / 128)}.${10 + (index % 128)}`, access });
    }
    const objects = synth();
    const find = (wanted: string) => objects.find(({ kind }) => kind === wanted);
    const policy = find('GlobalNetworkPolicy');
    // kubectl copies the object into an annotation, in Go's JSON, which spells & with six characters.
    expect(JSON.stringify(policy).replace(/&/g, '\\u0026').length).toBeLessThan(256 * 1024);

    const rules = policy.spec.egress.slice(DNS.length);
    const allowed = rules.flatMap(({ destination }: any) =>
      destination.nets.flatMap((net: string) => destination.ports.map((port: number) => `${net} ${port}`)),
    );
    expect(allowed.sort()).toEqual(CLIENTS.map((index) => `${address(rangeOf(index))}/31 ${portOf(index)}`).sort());
    const source = { address: '10.244.1.5', labels: find('Deployment').spec.template.metadata.labels };
    const packet = { protocol: 6, source, destination: { address: address(0), port: 8000 } };
    const packets = [packet, { ...packet, protocol: 17 }, { ...packet, source: { ...source, labels: {} } }];
    expect(packets.map((each) => actionsOn(rules, each))).toEqual([['Allow'], [], []]);
  });
});
