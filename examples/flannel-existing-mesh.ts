// The shape of Constellation's install: the hosts already have wg0, whose addresses are also the nodes' own,
// and Flannel runs VXLAN over it from kube-system.
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, Flannel, WireGuardMesh } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['10.118.0.0/16'],
});
const mesh = WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.118.0.0/16', interfaceName: 'wg0' });
new Flannel(chart, 'flannel', { network, mesh, namespace: 'kube-system' });
app.synth();
