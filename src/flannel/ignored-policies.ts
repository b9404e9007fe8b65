import { ApiObject, Chart } from 'cdk8s';
import { IConstruct } from 'constructs';
import { AppClusters } from '../network/app-clusters';
import { ConstructContext } from '../network/construct-context';

/** Raises a hazard if the cluster has a Kubernetes NetworkPolicy, which Flannel alone does not enforce. */
export function warnOfIgnoredPolicies(context: ConstructContext): void {
  context.warn('flannel-policy-ignored', () => {
    const policies = clusterScopes(context)
      .flatMap((scope) => scope.node.findAll())
      .filter(holdsNetworkPolicy);
    if (policies.length === 0) return undefined;
    const others = policies.length > 1 ? ` and ${policies.length - 1} more` : '';
    return (
      `nothing enforces the NetworkPolicy ${policies[0].node.path}${others}, so all traffic passes; ` +
      'set networkPolicy: true, or use Canal'
    );
  });
}

/** An App with one network is one cluster. With more, a cluster is known to have the charts that hold its objects. */
function clusterScopes({ construct, cluster }: ConstructContext): IConstruct[] {
  if (AppClusters.of(construct).networks.list().length === 1) return [construct.node.root];
  return [...new Set<Chart>(cluster.emittedObjects().map(({ object }) => object.chart))];
}

function holdsNetworkPolicy(construct: IConstruct): boolean {
  if (!ApiObject.isApiObject(construct)) return false;
  // `Include` makes one object of a List, as `kubectl get -o yaml` writes it.
  const items = construct.kind.endsWith('List') ? construct.toJson().items : undefined;
  return [construct, ...(Array.isArray(items) ? items : [])].some(isNetworkPolicy);
}

function isNetworkPolicy(object: { apiVersion?: string; kind?: string } | null): boolean {
  return object?.apiVersion === 'networking.k8s.io/v1' && /^NetworkPolicy(List)?$/.test(object.kind ?? '');
}
