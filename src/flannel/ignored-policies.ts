import { apiObjectsOfCluster, renderForAnalysis } from '../network/cluster-input';
import { ConstructContext } from '../network/construct-context';

/** Raises a hazard if the cluster has a Kubernetes NetworkPolicy, which Flannel alone does not enforce. */
export function warnOfIgnoredPolicies(context: ConstructContext): void {
  context.warn('flannel-policy-ignored', () => {
    const policies = renderForAnalysis(apiObjectsOfCluster(context.cluster), (role) => role === 'kubernetesPolicy');
    if (policies.length === 0) return undefined;
    const others = policies.length > 1 ? ` and ${policies.length - 1} more` : '';
    return (
      `nothing enforces the NetworkPolicy ${policies[0].location}${others}, so all traffic passes; ` +
      'set networkPolicy: true, or use Canal'
    );
  });
}
