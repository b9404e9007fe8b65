// Calico with WireGuard behind a host firewall, watched by a kube-prometheus-stack in the namespace `monitoring`.
import { App, Chart } from 'cdk8s';
import { Calico, ClusterNetwork, HostFirewall, MetricsScraper, NetworkAlert, NetworkMonitoring } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['192.168.8.0/24'],
  mtu: 1500,
});
const calico = new Calico(chart, 'calico', { network, wireguardEnabled: true, metrics: {} });
new HostFirewall(chart, 'hosts', { calico });

// Prometheus operator needs the pod network, so on a new cluster this chart's file is applied after both.
new NetworkMonitoring(new Chart(app, 'monitoring', { namespace: 'monitoring' }), 'network', {
  network,
  labels: { release: 'kube-prometheus-stack' },
  scrapers: [MetricsScraper.pods('monitoring', { 'app.kubernetes.io/name': 'prometheus' })],
  thresholds: { poolUsedPercent: 70 },
  alertOverrides: [{ alert: NetworkAlert.NODE_NOT_ENCRYPTING, forSeconds: 120 }],
});
app.synth();
