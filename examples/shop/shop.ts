import { Chart } from 'cdk8s';
import { Deployment } from 'cdk8s-plus-25';
import { Construct } from 'constructs';
import { Calico, CalicoApiGroup, CalicoDefaultDeny, CalicoNetworkPolicy, CalicoRule, Port } from 'cdk8s-netfabric';

/** A shop of three Deployments, in which each may call only the next. */
export class Shop extends Chart {
  public readonly web = this.addDeployment('web', 8080);
  public readonly api = this.addDeployment('api', 8080);
  public readonly db = this.addDeployment('db', 5432);

  constructor(scope: Construct, id: string) {
    super(scope, id, { namespace: 'shop' });
    const calico = Calico.fromExisting(this, 'calico', { apiGroup: CalicoApiGroup.CRD_V1 });
    new CalicoDefaultDeny(this, 'default-deny', { calico });

    const web = new CalicoNetworkPolicy(this, 'web-policy', { calico, workload: this.web });
    const api = new CalicoNetworkPolicy(this, 'api-policy', { calico, workload: this.api });
    const db = new CalicoNetworkPolicy(this, 'db-policy', { calico, workload: this.db });

    web.addIngressRule(CalicoRule.allow({ ports: [Port.tcp(8080)] }));
    // Under a default-deny, a connection needs a rule at each end.
    web.addEgressRule(CalicoRule.allow({ destination: { workload: this.api }, ports: [Port.tcp(8080)] }));
    api.addIngressRule(CalicoRule.allow({ source: { workload: this.web }, ports: [Port.tcp(8080)] }));
    api.addEgressRule(CalicoRule.allow({ destination: { workload: this.db }, ports: [Port.tcp(5432)] }));
    db.addIngressRule(CalicoRule.allow({ source: { workload: this.api }, ports: [Port.tcp(5432)] }));
  }

  private addDeployment(name: string, portNumber: number): Deployment {
    const containers = [{ image: `registry.example.com/shop/${name}:1.0`, portNumber }];
    return new Deployment(this, name, { metadata: { name }, containers });
  }
}
