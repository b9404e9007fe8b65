import { addGuardAgent } from './agent';
import { ROUTE_REFRESH_SECONDS } from './fields';
import { GUARD_ANNOTATION } from './guard-names';
import { OR_ALLOW_FALLBACK } from './mode';
import { Workload } from '../../kube/workload-options';
import { ClusterFacts } from '../../model/facts';
import { ConstructContext } from '../../network/construct-context';
import { PropPath } from '../../values/prop-path';
import { CalicoCapabilities } from '../capabilities';

/** Guards an install made elsewhere. Only the agent can do that, since the calico-node pod is the installer's. */
export function guardExistingInstall(calico: CalicoCapabilities, context: ConstructContext, workload: Workload): void {
  const facts = factsWithDistinctPodCidrs(calico, context.propPath.at('wireguardEnabled'));
  const { felix } = calico.defaults;
  felix.set(calico, context, () =>
    calico.felixSettings().routeRefreshInterval ? {} : { routeRefreshInterval: `${ROUTE_REFRESH_SECONDS}s` },
  );
  felix.annotate(context.construct, GUARD_ANNOTATION, 'in-force');
  const guardSwitch = { apiVersion: calico.apiGroup, resource: 'felixconfigurations', name: 'default' };
  // kube-system always exists and allows such pods, and no installer tidies it.
  addGuardAgent(calico, context, { facts, namespace: 'kube-system', guardSwitch, workload });
}

/** The guard drops by address, so it would cut off the nodes themselves if they were in the pods' CIDRs. */
function factsWithDistinctPodCidrs({ facts, context }: CalicoCapabilities, prop: PropPath): ClusterFacts {
  const refuse = (reason: string, fix: string): never =>
    prop.error(`cannot fail closed, as ${reason}; ${fix}${OR_ALLOW_FALLBACK}`);
  if (!facts) return refuse("the pods' CIDRs are unknown", `give ${context.path} a network with nodeCidrs, or `);
  const { podCidrs, nodeCidrs } = facts;
  if (!nodeCidrs) {
    return refuse("the pods' addresses cannot be told from the nodes'", "set the network's nodeCidrs, or ");
  }
  const shared = podCidrs.find((pods) => nodeCidrs.some((nodes) => nodes.overlaps(pods)));
  return shared ? refuse(`pods and nodes share ${shared}, where the guard would cut off the nodes`, '') : facts;
}
