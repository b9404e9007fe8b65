// Calico with encrypted pod traffic.
import { App, Chart } from 'cdk8s';
import { Calico, ClusterNetwork } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
});
new Calico(chart, 'calico', { network, wireguardEnabled: true });
app.synth();
