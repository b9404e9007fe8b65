// A dual-stack cluster with a default-deny, a security team's tier, and nodes that accept only what the cluster needs.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoBgpPeer,
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoRule,
  CalicoTier,
  CalicoTierAction,
  ClusterNetwork,
  HostFirewall,
  Port,
} from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16', 'fd00:10:244::/56'],
  serviceCidrs: ['10.96.0.0/12', 'fd00:10:96::/112'],
  nodeCidrs: ['192.168.10.0/24', 'fd00:192:168:10::/64'],
  apiServer: 'https://192.168.10.10:6443',
});
const calico = new Calico(chart, 'calico', { network, bgp: { asNumber: 64512 } });
new CalicoBgpPeer(chart, 'tor', { calico, peerIp: '192.168.0.1', asNumber: 64513 });

new CalicoDefaultDeny(chart, 'default-deny', { calico, namespaceSelector: 'all()' });
const tier = new CalicoTier(chart, 'security', { calico, order: 500, defaultAction: CalicoTierAction.PASS });
const management = new CalicoGlobalNetworkSet(chart, 'management', {
  calico,
  nets: ['192.168.200.0/24', 'fd00:192:168:200::/64'],
});
new CalicoGlobalNetworkPolicy(chart, 'no-management', {
  calico,
  tier,
  namespaceSelector: 'all()',
  egress: [CalicoRule.deny({ destination: management.entityRule })],
});

new HostFirewall(chart, 'hosts', {
  calico,
  infrastructureCidrs: ['192.168.0.0/22'],
  lockdown: { apiServerCidrs: ['192.168.100.0/24'], sshCidrs: ['192.168.100.7'] },
  ingress: [CalicoRule.allow({ source: { nets: ['192.168.0.0/22'] }, ports: [Port.tcp(30443)] })],
});
app.synth();
