import { ApiObject, Chart } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Cluster } from '../analysis/cluster';
import { InputObject } from '../analysis/input/objects';
import { readCluster, ReadOptions } from '../analysis/input/read-cluster';
import { isVpnAccessList } from '../analysis/input/vpn';
import { apiObjectsUnder } from '../kube/tree';
import { AppClusters } from '../network/app-clusters';
import { apiObjectsOfCharts, renderForAnalysis, statedOptions } from '../network/cluster-input';
import { ClusterNetwork } from '../network/cluster-network';
import { PropPath } from '../values/prop-path';

/** The cluster as the app would write it now, JSON patches and other libraries' objects included. */
export function readApp(
  scope: IConstruct,
  options: ReadOptions & { readonly charts?: Chart[] },
  path: PropPath,
): Cluster {
  const { root } = scope.node;
  const { charts, ...given } = options;
  const network = networkOf(scope, charts, path);
  const withoutNetwork = root.node.children.find((child) => child instanceof AppClusters)?.withoutNetwork;
  network?._collector.arrange();
  withoutNetwork?.arrange();

  const objects = charts ? apiObjectsOfCharts(charts) : apiObjectsUnder(root);
  const input = [...renderForAnalysis(objects), ...renderVpnAccessLists(objects)];
  const model = (network?._collector ?? withoutNetwork)?.model();
  const stated = model && { ...statedOptions(network?._facts, model), vpn: model };
  const overrides = Object.entries(given).filter(([, value]) => value !== undefined);
  return readCluster(input, { ...stated, ...Object.fromEntries(overrides) });
}

/** A diff against files has only these to tell whether a gateway's clients have changed. */
function renderVpnAccessLists(objects: readonly ApiObject[]): InputObject[] {
  return objects
    .filter(({ kind, metadata }) => kind === 'ConfigMap' && isVpnAccessList({ kind, metadata: metadata.toJson() }))
    .map((object) => ({ manifest: object.toJson(), location: object.node.path }));
}

function networkOf(
  scope: IConstruct,
  charts: readonly Chart[] | undefined,
  path: PropPath,
): ClusterNetwork | undefined {
  const networks = scope.node.root.node.findAll().filter((each) => each instanceof ClusterNetwork);
  if (networks.length <= 1) return networks[0];
  if (scope instanceof ClusterNetwork && charts) return scope;
  const paths = networks.map(({ node }) => node.path).join(', ');
  const fix = 'call Reachability.of(network, { charts }) with one of them and the charts of its cluster';
  return path.at('scope').error(`is in an App with several networks (${paths}); ${fix}`);
}
