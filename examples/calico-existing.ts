// Configuration only, for a Calico that its operator installed: WireGuard, one more pool, a router, and debug logs on
// some nodes.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoApiGroup,
  CalicoBgpPeer,
  CalicoFelixSettings,
  CalicoIpPool,
  ClusterNetwork,
  Encapsulation,
  IpPoolAssignmentMode,
} from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/15'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['192.168.0.0/22'],
});
const calico = Calico.fromExisting(chart, 'calico', {
  network,
  apiGroup: CalicoApiGroup.CRD_V1,
  namespace: 'calico-system',
});

new CalicoFelixSettings(chart, 'encryption', { calico, wireguardEnabled: true });
new CalicoFelixSettings(chart, 'canaries', {
  calico,
  nodeSelector: 'has(canary)',
  felix: { logSeverityScreen: 'Debug' },
});
new CalicoIpPool(chart, 'routable', {
  calico,
  cidr: '10.245.0.0/20',
  encapsulation: Encapsulation.NONE,
  assignmentMode: IpPoolAssignmentMode.MANUAL,
});
const core = new CalicoBgpPeer(chart, 'core', {
  calico,
  peerIp: '192.168.0.1',
  asNumber: 64513,
  password: { name: 'bgp', key: 'core' },
});
// The Secret calico-system/bgp exists before this is applied.
calico.acknowledge('bgp-password-unchecked', core);
app.synth();
