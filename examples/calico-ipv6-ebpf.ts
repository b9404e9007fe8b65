// An IPv6-only cluster on Calico's eBPF data plane, which talks to the API server without kube-proxy.
import { App, Chart } from 'cdk8s';
import { Calico, CalicoDataplane, ClusterNetwork } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['fd00:10:244::/56'],
  serviceCidrs: ['fd00:10:96::/112'],
  apiServer: 'https://[fd00:192:168::10]:6443',
  mtu: 1500,
});
new Calico(chart, 'calico', { network, dataplane: CalicoDataplane.EBPF });
app.synth();
