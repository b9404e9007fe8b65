// An app team's workload from cdk8s-plus-33, and its policy from this library, in one chart.
/* eslint-disable import/no-unresolved, import/no-extraneous-dependencies -- only the test's folder has cdk8s-plus-33 */
import { App, Chart } from 'cdk8s';
import { Deployment } from 'cdk8s-plus-33';
import { Calico, CalicoApiGroup, CalicoNetworkPolicy, CalicoRule, Port } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'shop', { namespace: 'shop' });
new Deployment(chart, 'db', {
  podMetadata: { labels: { app: 'db' } },
  containers: [{ image: 'postgres:17', portNumber: 5432 }],
});
new CalicoNetworkPolicy(chart, 'db-ingress', {
  calico: Calico.fromExisting(chart, 'calico', { apiGroup: CalicoApiGroup.CRD_V1 }),
  selector: "app == 'db'",
  ingress: [CalicoRule.allow({ source: { selector: "app == 'api'" }, ports: [Port.tcp(5432)] })],
});
app.synth();
