import { ClusterNetworkProps, Flannel, FlannelProps, WireGuardMesh, WireGuardMeshProps } from '../../src';
import { containerOf, testCluster } from '../support/cluster';

type TestCluster = ReturnType<typeof testCluster>;

function addFlannel(cluster: TestCluster, props: Partial<FlannelProps>) {
  const flannel = new Flannel(cluster.chart, 'flannel', { network: cluster.network, ...props });
  const daemonSet = () => cluster.find('DaemonSet', 'kube-flannel-ds');
  const files = () => cluster.find('ConfigMap', 'kube-flannel-cfg').data;
  return {
    ...cluster,
    flannel,
    daemonSet,
    files,
    pod: () => daemonSet().spec.template.spec,
    container: (name?: string) => containerOf(daemonSet(), name),
    netConf: () => JSON.parse(files()['net-conf.json']),
    conflist: (key = 'cni-conf.json') => JSON.parse(files()[key]),
  };
}

/** A cluster with Flannel, and ways to read what it emits. */
export function flannelIn(props: Partial<FlannelProps> = {}, network: Partial<ClusterNetworkProps> = {}) {
  return addFlannel(testCluster(network), props);
}

export function flannelOnMesh(
  props: Partial<FlannelProps> = {},
  network: Partial<ClusterNetworkProps> = {},
  mesh: Partial<WireGuardMeshProps> = {},
) {
  const cluster = testCluster({ kubernetesVersion: '1.34', ...network });
  return addFlannel(cluster, {
    mesh: new WireGuardMesh(cluster.chart, 'mesh', { network: cluster.network, cidr: '10.250.0.0/23', ...mesh }),
    ...props,
  });
}

export function flannelOnExistingMesh(props: Partial<FlannelProps> = {}, network: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster(network);
  return addFlannel(cluster, {
    mesh: WireGuardMesh.fromExisting(cluster.chart, 'mesh', { network: cluster.network, cidr: '10.118.0.0/16' }),
    ...props,
  });
}
