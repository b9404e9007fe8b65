import { Calico, CalicoApiGroup, CalicoAttributes, CalicoProps, ClusterNetworkProps, TyphaTls } from '../../src';
import { containerOf, envOf, testCluster } from '../support/cluster';

/** An install `prod/calico`, and ways to read its parts. */
export function testCalico(props: Partial<CalicoProps> = {}, networkProps: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster(networkProps);
  const calico = new Calico(cluster.chart, 'calico', { network: cluster.network, ...props });
  const container = (name?: string) => containerOf(cluster.find('DaemonSet', 'calico-node'), name);
  const settings = () => cluster.find('ConfigMap', 'calico-config').data;
  /** Variables as the container sees them, with references to the ConfigMap followed. */
  const env = (name?: string) => {
    const data = settings();
    return Object.fromEntries(
      Object.entries(envOf(container(name))).map(([key, value]) => [key, data[value.configMapKeyRef?.key] ?? value]),
    );
  };
  return {
    ...cluster,
    calico,
    container,
    settings,
    env,
    felix: () => cluster.find('FelixConfiguration', 'default').spec,
    plugins: (key = 'cni_network_config') => JSON.parse(settings()[key]).plugins,
  };
}

/** A Calico `prod/calico` that was installed elsewhere. */
export function existingCalico(
  attributes: Partial<CalicoAttributes> = {},
  networkProps?: Partial<ClusterNetworkProps>,
) {
  const cluster = testCluster(networkProps);
  const network = networkProps && cluster.network;
  return {
    ...cluster,
    calico: Calico.fromExisting(cluster.chart, 'calico', {
      apiGroup: CalicoApiGroup.CRD_V1,
      version: '3.32',
      network,
      ...attributes,
    }),
  };
}

/** A Typha that raises no hazard. */
export const TYPHA = {
  replicas: 1,
  tls: TyphaTls.fromSecrets({ serverSecretName: 'typha-server', clientSecretName: 'typha-client' }),
};
