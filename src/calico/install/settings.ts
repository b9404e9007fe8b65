import { InstallConfig } from './config';
import { conflist, NodeGroup } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { CalicoClient } from '../identity';

export const TYPHA = 'calico-typha';
export const ETCD_TLS_DIR = '/calico-secrets';

export function configMapName({ names }: InstallConfig): string {
  return `${names.variant}-config`;
}

export function conflistKey(group: NodeGroup): string {
  return `cni_network_config${group.suffix.replace(/-/g, '_')}`;
}

/** The data of the install's ConfigMap, under upstream's keys. */
export function settingsData(config: InstallConfig): Record<string, string> {
  const {
    routing,
    etcd,
    chain,
    facts: { apiServer },
  } = config;
  const etcdFile = (name: string): string => (etcd?.secretName ? `${ETCD_TLS_DIR}/${name}` : '');
  return {
    veth_mtu: String(config.podMtu ?? 0),
    typha_service_name: config.typha ? TYPHA : 'none',
    ...(routing && { calico_backend: routing.bird ? 'bird' : 'vxlan' }),
    ...(apiServer && {
      kubernetes_service_host: String(apiServer.host),
      kubernetes_service_port: String(apiServer.port),
    }),
    ...(etcd && {
      etcd_endpoints: etcd.endpoints.join(','),
      etcd_ca: etcdFile('etcd-ca'),
      etcd_cert: etcdFile('etcd-cert'),
      etcd_key: etcdFile('etcd-key'),
    }),
    ...Object.fromEntries(
      chain.groups.map((group) => [
        conflistKey(group),
        conflist(chain, group, 'k8s-pod-network', calicoPlugin(config)),
      ]),
    ),
  };
}

/** Calico's entry in the conflist. install-cni fills in the placeholders on each node. */
function calicoPlugin(config: InstallConfig): object {
  const {
    etcd,
    routing,
    podMtu,
    facts: { families },
    identities,
    chain,
    allowIpForwarding,
    felix,
  } = config;
  const datastore = etcd
    ? {
        etcd_endpoints: '__ETCD_ENDPOINTS__',
        etcd_ca_cert_file: '__ETCD_CA_CERT_FILE__',
        etcd_cert_file: '__ETCD_CERT_FILE__',
        etcd_key_file: '__ETCD_KEY_FILE__',
      }
    : { datastore_type: 'kubernetes' };
  const subnets = families.map((family) => ({ subnet: family === 4 ? 'usePodCidr' : 'usePodCidrIPv6' }));
  const hostLocal = families.includes(6) ? { ranges: subnets.map((subnet) => [subnet]) } : subnets[0];
  return {
    type: 'calico',
    log_level: 'info',
    log_file_path: '/var/log/calico/cni/cni.log',
    ...datastore,
    nodename: '__KUBERNETES_NODE_NAME__',
    // The plugin refuses to run until this file exists, and beside `nodename` never reads it.
    nodename_file: config.readyFile,
    mtu: podMtu ?? 0,
    ipam: routing
      ? { type: 'calico-ipam', assign_ipv4: String(families.includes(4)), assign_ipv6: String(families.includes(6)) }
      : { type: 'host-local', ...hostLocal },
    container_settings: allowIpForwarding ? { allow_ip_forwarding: true } : undefined,
    // Felix's switch does nothing unless the plugin reads the pods' annotation too.
    feature_control: felix.floatingIPs === 'Enabled' ? { floating_ips: true } : undefined,
    policy: { type: 'k8s' },
    // install-cni overwrites its own kubeconfig at each start, so a user's needs another name.
    kubernetes: {
      kubeconfig:
        identities[CalicoClient.CNI].kind === 'User'
          ? `${chain.confDir}/calico-cni.kubeconfig`
          : '__KUBECONFIG_FILEPATH__',
    },
  };
}

/** Variables from the ConfigMap, by key. A literal in place of upstream's reference would fail a server-side takeover. */
export function settingsEnv(config: InstallConfig, keys: Record<string, string>): k8s.EnvVar[] {
  return Object.entries(keys).map(([name, key]) => ({
    name,
    valueFrom: { configMapKeyRef: { name: configMapName(config), key } },
  }));
}

/** How a container on the host network finds the API server. Upstream's optional ConfigMap can name it too. */
export function apiServerAccess(config: InstallConfig): { env: k8s.EnvVar[]; envFrom: k8s.EnvFromSource[] } {
  const keys = {
    KUBERNETES_SERVICE_HOST: 'kubernetes_service_host',
    KUBERNETES_SERVICE_PORT: 'kubernetes_service_port',
  };
  return {
    env: config.facts.apiServer ? settingsEnv(config, keys) : [],
    envFrom: [{ configMapRef: { name: 'kubernetes-services-endpoint', optional: true } }],
  };
}

/** What a pod needs to reach the datastore. The etcd Secret's files get the mode `mode`. */
export function datastoreAccess(
  config: InstallConfig,
  mode: number,
): { env: k8s.EnvVar[]; volumes: k8s.Volume[]; mounts: k8s.VolumeMount[] } {
  const { etcd } = config;
  if (!etcd) return { env: [{ name: 'DATASTORE_TYPE', value: 'kubernetes' }], volumes: [], mounts: [] };
  const env = settingsEnv(config, {
    ETCD_ENDPOINTS: 'etcd_endpoints',
    ETCD_CA_CERT_FILE: 'etcd_ca',
    ETCD_CERT_FILE: 'etcd_cert',
    ETCD_KEY_FILE: 'etcd_key',
  });
  if (!etcd.secretName) return { env, volumes: [], mounts: [] };
  // install-cni knows the files by these names alone.
  const items = [
    { key: etcd.caKey, path: 'etcd-ca' },
    { key: etcd.certificateKey, path: 'etcd-cert' },
    { key: etcd.privateKeyKey, path: 'etcd-key' },
  ];
  return {
    env,
    volumes: [{ name: 'etcd-certs', secret: { secretName: etcd.secretName, defaultMode: mode, items } }],
    mounts: [{ name: 'etcd-certs', mountPath: ETCD_TLS_DIR, readOnly: true }],
  };
}
