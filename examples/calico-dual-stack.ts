// Dual-stack Calico on jumbo frames, encrypted, with a pool for each zone, reserved addresses and metrics.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoDataplane,
  CalicoIpPool,
  CalicoIpReservation,
  ClusterNetwork,
  Encapsulation,
} from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16', 'fd00:10:244::/56'],
  serviceCidrs: ['10.96.0.0/12', 'fd00:10:96::/112'],
  nodeCidrs: ['192.168.0.0/22', 'fd00:192:168::/64'],
  mtu: 9000,
  kubernetesVersion: '1.34',
});
const calico = new Calico(chart, 'calico', {
  network,
  wireguardEnabled: true,
  encapsulation: Encapsulation.VXLAN_CROSS_SUBNET,
  dataplane: CalicoDataplane.NFTABLES,
  defaultPools: false,
  metrics: {},
  felix: { wireguardKeepAlive: '25s' },
});
new CalicoIpPool(chart, 'zone-a', {
  calico,
  cidr: '10.244.0.0/17',
  nodeSelector: "topology.kubernetes.io/zone == 'a'",
});
new CalicoIpPool(chart, 'zone-b', {
  calico,
  cidr: '10.244.128.0/17',
  nodeSelector: "topology.kubernetes.io/zone != 'a'",
});
new CalicoIpPool(chart, 'ipv6', { calico, cidr: 'fd00:10:244::/56' });
new CalicoIpReservation(chart, 'legacy-hosts', { calico, reservedCidrs: ['10.244.0.0/28', '10.244.128.10'] });
app.synth();
