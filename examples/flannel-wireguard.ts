// Dual-stack Flannel with its own WireGuard backend, nftables and NetworkPolicy.
// Make the Secret with:
//   wg genpsk | kubectl -n kube-flannel create secret generic flannel-psk --from-file=psk=/dev/stdin
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, CniBinary, CniPlugin, Flannel, FlannelBackend } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16', 'fd00:10:244::/56'],
  serviceCidrs: ['10.96.0.0/12', 'fd00:10:96::/112'],
});
new Flannel(chart, 'flannel', {
  network,
  backend: FlannelBackend.wireguard({ presharedKey: { name: 'flannel-psk', key: 'psk' } }),
  nftables: true,
  networkPolicy: true,
  cniPlugins: [CniPlugin.bandwidth({ binary: CniBinary.onHost() })],
});
app.synth();
