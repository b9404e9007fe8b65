// Calico with WireGuard, and a Job that fails unless the network works, carries full-size packets and has every node's
// key.
import { App, Chart } from 'cdk8s';
import { Calico, ClusterNetwork, NetworkCheck } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  mtu: 1500,
});
new Calico(chart, 'calico', { network, wireguardEnabled: true });
new NetworkCheck(chart, 'check', { network });
app.synth();
