import { encryptedCalico, gatewayWith, monitored, TestCluster } from './support';
import {
  Calico,
  CalicoDatastore,
  CalicoDefaultDeny,
  Flannel,
  HostFirewall,
  HostFirewallProps,
  MetricsScraper,
  NetworkCheck,
  NetworkPeer,
  Port,
  Reachability,
} from '../../src';
import { testCluster } from '../support/cluster';

const LABELS = { 'app.kubernetes.io/name': 'prometheus' };
const scrapers = [MetricsScraper.pods('monitoring', LABELS)];
const PROMETHEUS = NetworkPeer.pod({ namespace: 'monitoring', labels: LABELS });
const STRANGERS = [
  NetworkPeer.pod({ namespace: 'monitoring', labels: { 'app.kubernetes.io/name': 'grafana' } }),
  NetworkPeer.pod({ namespace: 'shop', labels: LABELS }),
  NetworkPeer.ip('203.0.113.9'),
];
const NODES_AND_PODS = ['10.244.0.0/16', '192.168.8.0/24'];
const FACTS = { apiServer: '192.168.8.10:6443' };

const firewalled =
  (props: Partial<HostFirewallProps> = {}) =>
  (cluster: TestCluster) =>
    new HostFirewall(cluster.chart, 'hosts', { calico: encryptedCalico(cluster), ...props });

function closed(cluster: TestCluster, namespaces: string[]): void {
  new CalicoDefaultDeny(cluster.chart, 'deny', { calico: encryptedCalico(cluster), namespaces });
  gatewayWith(cluster, []);
  new NetworkCheck(cluster.chart, 'check', { network: cluster.network });
}

test.each([
  ['a host firewall', {}],
  ['a lockdown', { lockdown: { apiServerCidrs: ['192.0.2.0/24'], denySsh: true } }],
])("%s lets the named scraper at the nodes' metrics, and no other pod or stranger", (_, props) => {
  const reach = Reachability.of(monitored(firewalled(props), { scrapers }, FACTS).app);
  for (const port of [9091, 9093, 9778]) {
    reach.assertAllowed(PROMETHEUS, NetworkPeer.node(), Port.tcp(port));
    for (const stranger of STRANGERS) reach.assertDenied(stranger, NetworkPeer.node(), Port.tcp(port));
  }
  reach.assertDenied(PROMETHEUS, NetworkPeer.node(), Port.tcp(5473));
});

test('a default-deny lets the named scraper at the metrics, and at nothing else', () => {
  const { app } = monitored((cluster) => closed(cluster, ['openvpn-vpn', 'monitoring']), { scrapers });
  const reach = Reachability.of(app);
  const gateway = NetworkPeer.workload('openvpn-vpn', 'vpn');
  reach.assertAllowed(PROMETHEUS, gateway, Port.tcp(9176));
  for (const stranger of STRANGERS) reach.assertDenied(stranger, gateway, Port.tcp(9176));
  reach.assertDenied(PROMETHEUS, gateway, Port.tcp(9175));

  reach.assertAllowed(PROMETHEUS, NetworkPeer.workload('kube-system', 'calico-kube-controllers'), Port.tcp(9094));
  reach.assertAllowed(PROMETHEUS, NetworkPeer.workload('netfabric-check', 'check-pod'), Port.tcp(9779));
  for (const port of [9091, 9093, 9778, 9779]) reach.assertAllowed(PROMETHEUS, NetworkPeer.node(), Port.tcp(port));
  reach.assertDenied(PROMETHEUS, NetworkPeer.node(), Port.tcp(22));
});

test.each([
  ['a host firewall', firewalled(), 'prod/calico, prod/monitoring'],
  ['a default-deny', (cluster: TestCluster) => closed(cluster, ['netfabric-check']), 'prod/check'],
])('behind %s, the scraper must be named', (_, install, owners) => {
  expect(monitored(install).synth).toThrow(
    `scrapers is required, as a host firewall or default-deny stands in front of the metrics of ${owners};`,
  );
});

test('named scrapers are a hazard while nothing keeps others out', () => {
  const ids = (install: (cluster: TestCluster) => unknown) => monitored(install, { scrapers }).warningIds();
  expect(ids(encryptedCalico)).toEqual(['monitoring-scrapers-unenforced']);
  expect(ids(firewalled({ logOnly: true }))).toContain('monitoring-scrapers-unenforced');
  expect(ids(firewalled())).toEqual([]);
});

describe('hostFlows has', () => {
  const sourcesOf = ({ network }: TestCluster, wanted: number) =>
    network.hostFlows.find(({ port, protocol }) => port === wanted && protocol === 'TCP')?.sourceCidrs;

  test("the port of Flannel's policy controller", () => {
    const cluster = testCluster({ nodeCidrs: ['192.168.8.0/24'] });
    new Flannel(cluster.chart, 'flannel', { network: cluster.network, networkPolicy: true });
    expect(sourcesOf(cluster, 9080)).toEqual(NODES_AND_PODS);
  });

  test("kube-controllers' port with etcd, which is open even without metrics", () => {
    const cluster = testCluster({ nodeCidrs: ['192.168.8.0/24'] });
    const datastore = CalicoDatastore.etcd({ endpoints: ['https://192.168.8.5:2379'], secretName: 'etcd' });
    new Calico(cluster.chart, 'calico', { network: cluster.network, datastore });
    expect(sourcesOf(cluster, 9094)).toEqual(NODES_AND_PODS);
  });

  test('all pods for a named scraper, as a firewall between the nodes cannot tell pods apart', () => {
    expect(sourcesOf(monitored(firewalled(), { scrapers }), 9778)).toEqual(NODES_AND_PODS);
  });
});
