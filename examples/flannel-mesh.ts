// Encrypted pod traffic: the library makes wg0 on every node, and Flannel runs on it.
// Links of 1450 leave wg0 1370 and pods 1320.
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, Flannel, WireGuardMesh } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  mtu: 1450,
  kubernetesVersion: '1.34',
});
const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' });
new Flannel(chart, 'flannel', { network, mesh });
app.synth();
