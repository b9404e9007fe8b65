import { InstallConfig } from './config';
import { ETCD_TLS_DIR, settingsEnv } from './settings';
import { PodParts } from './shared';
import { k8s } from '../../kube/k8s';

// How Calico's containers reach the API server and the datastore.

/** How a container on the host network finds the API server. Upstream's optional ConfigMap can name it too. */
export function apiServerAccess(config: InstallConfig): { env: k8s.EnvVar[]; envFrom: k8s.EnvFromSource[] } {
  const keyByVariable = {
    KUBERNETES_SERVICE_HOST: 'kubernetes_service_host',
    KUBERNETES_SERVICE_PORT: 'kubernetes_service_port',
  };
  return {
    env: config.facts.apiServer ? settingsEnv(config, keyByVariable) : [],
    envFrom: [{ configMapRef: { name: 'kubernetes-services-endpoint', optional: true } }],
  };
}

/** What a pod needs to reach the datastore. `fileMode` applies to the files of the etcd Secret. */
export function datastoreAccess(config: InstallConfig, fileMode: number): PodParts {
  const { etcd } = config;
  if (!etcd) return { env: [{ name: 'DATASTORE_TYPE', value: 'kubernetes' }], volumes: [], mounts: [] };
  const env = settingsEnv(config, {
    ETCD_ENDPOINTS: 'etcd_endpoints',
    ETCD_CA_CERT_FILE: 'etcd_ca',
    ETCD_CERT_FILE: 'etcd_cert',
    ETCD_KEY_FILE: 'etcd_key',
  });
  if (!etcd.secretName) return { env, volumes: [], mounts: [] };
  // install-cni looks for exactly these file names.
  const items = [
    { key: etcd.caKey, path: 'etcd-ca' },
    { key: etcd.certificateKey, path: 'etcd-cert' },
    { key: etcd.privateKeyKey, path: 'etcd-key' },
  ];
  return {
    env,
    volumes: [{ name: 'etcd-certs', secret: { secretName: etcd.secretName, defaultMode: fileMode, items } }],
    mounts: [{ name: 'etcd-certs', mountPath: ETCD_TLS_DIR, readOnly: true }],
  };
}
