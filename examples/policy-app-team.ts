// An app team's policies, in its own repository: it knows nothing of the cluster's ranges, and emits only namespaced
// objects.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoApiGroup,
  CalicoDefaultDeny,
  CalicoNetworkPolicy,
  CalicoNetworkSet,
  CalicoRule,
  CalicoSelector,
  CalicoTier,
  Port,
} from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'shop', { namespace: 'shop' });
const calico = Calico.fromExisting(chart, 'calico', { apiGroup: CalicoApiGroup.CRD_V1, version: '3.32' });
const api = CalicoSelector.labels({ app: 'api' });
const db = CalicoSelector.labels({ app: 'db' });

new CalicoDefaultDeny(chart, 'default-deny', { calico });
const payments = new CalicoNetworkSet(chart, 'payments', { calico, nets: ['203.0.113.0/28', '2001:db8:7::/48'] });
new CalicoNetworkPolicy(chart, 'api', {
  calico,
  selector: api,
  ingress: [
    CalicoRule.allow({
      source: { namespaceSelector: CalicoSelector.namespaces(['ingress']) },
      protocol: 'TCP',
      destination: { namedPorts: ['http'] },
    }),
  ],
  egress: [
    CalicoRule.allow({ destination: { selector: db }, ports: [Port.tcp(5432)] }),
    CalicoRule.allow({ destination: payments.entityRule, ports: [Port.tcp(443)] }),
  ],
});
new CalicoNetworkPolicy(chart, 'db', {
  calico,
  // The platform team made this tier. It denies what none of its policies allows.
  tier: CalicoTier.fromName('data'),
  selector: db,
  ingress: [
    CalicoRule.allow({ source: { selector: api, serviceAccounts: { names: ['api'] } }, ports: [Port.tcp(5432)] }),
  ],
});
app.synth();
