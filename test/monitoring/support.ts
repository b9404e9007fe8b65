import {
  Calico,
  ClusterNetworkProps,
  Flannel,
  NetworkCheck,
  NetworkMonitoring,
  NetworkMonitoringProps,
  OpenVpnGateway,
  OpenVpnPki,
  OpenVpnSite,
  OpenVpnSiteClient,
  WireGuardMesh,
} from '../../src';
import { TYPHA } from '../calico/support';
import { testCluster } from '../support/cluster';

export type TestCluster = ReturnType<typeof testCluster>;
export type Install = (cluster: TestCluster) => unknown;

/** A network with what `install` adds, and a `prod/monitoring` that was made before all of it. */
export function monitored(
  install: Install,
  props: Partial<NetworkMonitoringProps> = {},
  facts: Partial<ClusterNetworkProps> = {},
) {
  const cluster = testCluster({ nodeCidrs: ['192.168.8.0/24'], kubernetesVersion: '1.34', mtu: 1500, ...facts });
  const monitoring = new NetworkMonitoring(cluster.chart, 'monitoring', { network: cluster.network, ...props });
  install(cluster);
  const rules = (): any[] => cluster.find('PrometheusRule').spec.groups[0].rules;
  const dashboard = () => JSON.parse(cluster.find('ConfigMap', 'netfabric-dashboard').data['netfabric.json']);
  return { ...cluster, monitoring, rules, dashboard };
}

export function queriesOf(dashboard: any): string[] {
  return dashboard.panels.flatMap(({ targets = [] }: any) => targets.map(({ expr }: any) => expr));
}

/** The names of the metrics that PromQL expressions read. */
export function metricsIn(queries: readonly string[]): string[] {
  const withoutStrings = queries.join('\n').replace(/"(\\.|[^"\\])*"/g, '""');
  const names = [...withoutStrings.matchAll(/\b(\w+)\{|\b(kube_node_info)\b/g)].map(([, name, bare]) => name ?? bare);
  return [...new Set(names)].sort();
}

export const encryptedCalico = ({ chart, network }: TestCluster) =>
  new Calico(chart, 'calico', { network, wireguardEnabled: true, typha: TYPHA, metrics: {} });

export function flannelOnMesh({ chart, network }: TestCluster): void {
  const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' });
  new Flannel(chart, 'flannel', { network, mesh, networkPolicy: true });
}

/** A gateway `vpn` with these sites. */
export function gatewayWith({ chart, network }: TestCluster, sites: readonly string[]): OpenVpnGateway {
  const vpn = new OpenVpnGateway(chart, 'vpn', { network, pki: OpenVpnPki.certManager(), exporter: {} });
  sites.forEach((name, index) =>
    vpn.addSite(name, { address: `10.20.0.${index + 2}`, cidrs: [`10.50.${index}.0/24`] }),
  );
  return vpn;
}

/** Calico, a check, a gateway with the sites `depot` and `shop.east`, and a site client `uplink`. */
export function everything(cluster: TestCluster): void {
  const { chart, network } = cluster;
  encryptedCalico(cluster);
  new NetworkCheck(chart, 'check', { network });
  gatewayWith(cluster, ['depot', 'shop.east']);

  const hub = testCluster({ podCidrs: ['10.1.0.0/16'], serviceCidrs: ['10.2.0.0/16'] });
  const { attributes } = gatewayWith(hub, []).addSite('uplink', { address: '10.20.0.2', cidrs: ['10.244.0.0/16'] });
  const site = OpenVpnSite.fromAttributes({ ...attributes, host: 'hub.example.com' });
  new OpenVpnSiteClient(chart, 'uplink', { network, site, secretName: 'uplink', exporter: {} });
}
