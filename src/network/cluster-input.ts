import { ApiObject, Chart } from 'cdk8s';
import { AppClusters } from './app-clusters';
import { ModelCollector } from './collector';
import { InputObject, Role, roleOf } from '../analysis/input/objects';
import { ReadOptions } from '../analysis/input/read-cluster';
import { itemsOf } from '../analysis/manifest-reader';
import { CheckedObject } from '../kube/checked-object';
import { apiObjectsUnder } from '../kube/tree';
import { MeshClaim } from '../model/claims';
import { ClusterModel, podMeshOf, podNetworkOf } from '../model/cluster-model';
import { ClusterFacts } from '../model/facts';
import { unique } from '../values/lists';

// Turns the constructs of a cluster into input for the analysis.

/** A rendered object, with the construct that it comes from. */
export interface AppObject extends InputObject {
  readonly object: ApiObject;
  readonly role: Role;
}

/** An App with at most one network is one cluster. With more, a cluster has the charts that hold its objects. */
export function apiObjectsOfCluster(cluster: ModelCollector): ApiObject[] {
  const { scope } = cluster;
  if (AppClusters.of(scope).networks.list().length <= 1) return apiObjectsUnder(scope.node.root);
  return apiObjectsOfCharts(cluster.emittedObjects().map(({ object }) => object.chart));
}

/** Without the objects of other charts that are nested in these. */
export function apiObjectsOfCharts(charts: readonly Chart[]): ApiObject[] {
  return unique(charts).flatMap((chart) => apiObjectsUnder(chart).filter((object) => object.chart === chart));
}

/** Renders the objects that bear on the analysis as they will be written, JSON patches included. */
export function renderForAnalysis(
  objects: readonly ApiObject[],
  isWanted: (role: Role) => boolean = () => true,
): AppObject[] {
  const wantedRoleOf = ({ apiVersion, kind }: { apiVersion?: unknown; kind?: unknown }): Role | undefined => {
    const role = roleOf(String(apiVersion), String(kind));
    return role && isWanted(role) ? role : undefined;
  };
  // `Include` makes one object of a List, as `kubectl get -o yaml` writes it.
  const relevant = objects.filter((object) => wantedRoleOf(object) !== undefined || object.kind.endsWith('List'));
  return relevant.flatMap((object) => {
    // cdk8s makes `instanceof` true of any ApiObject for every subclass.
    const rendered = (object as Partial<CheckedObject>).toUncheckedJson?.() ?? object.toJson();
    return itemsOf(rendered).flatMap((manifest) => {
      const role = wantedRoleOf(manifest);
      return role ? [{ manifest, location: object.node.path, object, role }] : [];
    });
  });
}

/** What the app states about the cluster, which its manifests do not. */
export function statedOptions(facts: ClusterFacts | undefined, model: ClusterModel): ReadOptions {
  return {
    podCidrs: facts?.podCidrs,
    serviceCidrs: facts?.serviceCidrs,
    nodeCidrs: facts?.nodeCidrs,
    dnsIp: facts?.dnsIp,
    dnsPods: facts?.dnsPods,
    ordering: podNetworkOf(model)?.policyOrdering,
    routedMeshCidrs: routedMeshOf(model)?.cidrs,
    apiServerPort: facts?.apiServer?.port,
    enforcesPolicy: podNetworkOf(model)?.enforcesPolicy,
  };
}

/** The mesh into which the pods' routes lead with no overlay between. */
function routedMeshOf(model: ClusterModel): MeshClaim | undefined {
  const mesh = podMeshOf(model);
  const isRouted = model.encryption.some(
    (claim) => claim.kind === 'interface' && claim.interfaceName === mesh?.interfaceName && !claim.overlayDevice,
  );
  return isRouted ? mesh : undefined;
}
