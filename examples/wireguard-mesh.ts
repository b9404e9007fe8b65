// A mesh between sites, some behind NAT and with no WireGuard in their kernels, which carries host-gw routes.
// Make the Secret with: wg genpsk | kubectl -n wireguard-mesh create secret generic mesh-psk --from-file=psk=/dev/stdin
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, Flannel, FlannelBackend, WireGuardEndpointType, WireGuardMesh } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  kubernetesVersion: '1.34',
  apiServer: 'https://api.example.com:6443',
});
const mesh = new WireGuardMesh(chart, 'mesh', {
  network,
  cidr: '10.250.0.0/23',
  endpointType: WireGuardEndpointType.EXTERNAL_IP,
  persistentKeepaliveSeconds: 25,
  presharedKey: { name: 'mesh-psk', key: 'psk' },
  userspace: true,
});
new Flannel(chart, 'flannel', { network, mesh, backend: FlannelBackend.hostGw() });
app.synth();
