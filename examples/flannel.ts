// Flannel as upstream installs it: VXLAN on the default route's interface, in clear.
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, Flannel } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
});
new Flannel(chart, 'flannel', { network });
app.synth();
