import { ApiObject, Lazy } from 'cdk8s';
import { EmittedObject, ModelCollector } from './collector';
import { ConstructContext } from './construct-context';
import { describeObject, podNetworkOf } from '../model/cluster-model';
import { ClusterFacts } from '../model/facts';
import { FACTS_ANNOTATION, StatedFacts } from '../model/stored-keys';
import { sortedBy } from '../values/lists';

/**
 * Writes the cluster's facts on one of its objects, so that `cdk8s-netfabric plan` finds them in the YAML however that
 * is filed or piped. One object is enough, and a changed fact then changes no other.
 */
export function annotateWithFacts(context: ConstructContext, facts: ClusterFacts | undefined): void {
  const { cluster } = context;
  const state = cluster.singleton(Annotated);
  context.arrange(() => {
    const object = chooseObject(cluster.emittedObjects());
    const json = JSON.stringify(statedFacts(cluster, facts));
    state.object = json === '{}' ? undefined : object;
    state.object?.metadata.addAnnotation(
      FACTS_ANNOTATION,
      // A later change of the tree may give the annotation to another object, and cdk8s cannot remove one.
      Lazy.any({ produce: () => (state.object === object ? json : undefined) }),
    );
  });
}

class Annotated {
  public object?: ApiObject;
}

/** A ServiceAccount rarely comes or goes, and no controller acts on a change of its annotations. */
function chooseObject(objects: readonly EmittedObject[]): ApiObject | undefined {
  const accounts = objects.filter(({ kind }) => kind === 'ServiceAccount');
  return sortedBy(accounts.length > 0 ? accounts : objects, describeObject)[0]?.object;
}

function statedFacts(cluster: ModelCollector, facts: ClusterFacts | undefined): StatedFacts {
  return {
    kubernetesVersion: facts?.kubernetesMinor === undefined ? undefined : `1.${facts.kubernetesMinor}`,
    calicoVersion: podNetworkOf(cluster.model())?.policyOrdering?.line,
    podCidrs: facts?.podCidrs.map(String),
    serviceCidrs: facts?.serviceCidrs.map(String),
    nodeCidrs: facts?.nodeCidrs?.map(String),
  };
}
