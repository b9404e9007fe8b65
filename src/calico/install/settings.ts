import { calicoPlugin } from './cni-plugin';
import { InstallConfig } from './config';
import { TYPHA } from './names';
import { conflist, NodeGroup } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { EtcdConfig } from '../datastore';

/** Where the containers mount the etcd Secret. */
export const ETCD_TLS_DIR = '/calico-secrets';

export function configMapName({ names }: InstallConfig): string {
  return `${names.variant}-config`;
}

export function conflistKey(group: NodeGroup): string {
  return `cni_network_config${group.suffix.replace(/-/g, '_')}`;
}

/** The data of the install's ConfigMap, under upstream's keys. calico-node's config hash depends on their order. */
export function settingsData(config: InstallConfig): Record<string, string> {
  const { routing, etcd, chain } = config;
  const { apiServer } = config.facts;
  const data: Record<string, string> = {
    veth_mtu: String(config.podMtu ?? 0),
    typha_service_name: config.typha ? TYPHA : 'none',
  };
  if (routing) data.calico_backend = routing.runsBird ? 'bird' : 'vxlan';
  if (apiServer) {
    data.kubernetes_service_host = String(apiServer.host);
    data.kubernetes_service_port = String(apiServer.port);
  }
  if (etcd) Object.assign(data, etcdSettings(etcd));
  for (const group of chain.groups) {
    data[conflistKey(group)] = conflist(chain, group, 'k8s-pod-network', calicoPlugin(config));
  }
  return data;
}

function etcdSettings({ endpoints, secretName }: EtcdConfig): Record<string, string> {
  const tlsFile = (name: string): string => (secretName ? `${ETCD_TLS_DIR}/${name}` : '');
  return {
    etcd_endpoints: endpoints.join(','),
    etcd_ca: tlsFile('etcd-ca'),
    etcd_cert: tlsFile('etcd-cert'),
    etcd_key: tlsFile('etcd-key'),
  };
}

/**
 * Environment variables that refer to keys of the ConfigMap. Upstream's manifest uses references, and a literal value
 * in place of one would fail a server-side apply over that manifest.
 */
export function settingsEnv(config: InstallConfig, keyByVariable: Record<string, string>): k8s.EnvVar[] {
  return Object.entries(keyByVariable).map(([name, key]) => ({
    name,
    valueFrom: { configMapKeyRef: { name: configMapName(config), key } },
  }));
}
