// One folder for Argo CD or Flux (docs/gitops.md), from a chart with its own namespace and labels.
// Calico stays in kube-system; the network set and the namespaced policy follow the chart.
import { ApiObject, App, Chart, JsonPatch } from 'cdk8s';
import {
  Calico,
  CalicoGlobalNetworkPolicy,
  CalicoNetworkPolicy,
  CalicoNetworkSet,
  CalicoRule,
  CalicoTier,
  CalicoTierAction,
  ClusterNetwork,
  NetworkCheck,
  Port,
} from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network', { namespace: 'platform', labels: { 'example.com/team': 'platform' } });
new ApiObject(chart, 'namespace', { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'platform' } }).addJsonPatch(
  JsonPatch.remove('/metadata/namespace'),
); // cdk8s stamps the chart's namespace even on this

const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  mtu: 1500,
});
const calico = new Calico(chart, 'calico', { network, wireguardEnabled: true });

new CalicoGlobalNetworkPolicy(chart, 'no-mail', {
  calico,
  tier: new CalicoTier(chart, 'security', { calico, order: 100, defaultAction: CalicoTierAction.PASS }),
  selector: "role == 'web'",
  egress: [CalicoRule.deny({ ports: [Port.tcp(25)] }), CalicoRule.passAll()],
});
const office = new CalicoNetworkSet(chart, 'office', { calico, nets: ['198.51.100.0/24'] });
new CalicoNetworkPolicy(chart, 'dashboard', {
  calico,
  selector: "app == 'dashboard'",
  ingress: [CalicoRule.allow({ source: office.entityRule, ports: [Port.tcp(3000)] })],
});

new NetworkCheck(chart, 'check', { network, namespace: 'kube-system' });
app.synth();
