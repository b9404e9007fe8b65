import { InstallConfig } from './config';
import { IpFamily } from '../../values/address';
import { CalicoClient } from '../identity';

const KUBERNETES_DATASTORE = { datastore_type: 'kubernetes' };

const ETCD_DATASTORE = {
  etcd_endpoints: '__ETCD_ENDPOINTS__',
  etcd_ca_cert_file: '__ETCD_CA_CERT_FILE__',
  etcd_cert_file: '__ETCD_CERT_FILE__',
  etcd_key_file: '__ETCD_KEY_FILE__',
};

/** Calico's entry in the conflist. install-cni fills in the `__PLACEHOLDERS__` on each node. */
export function calicoPlugin(config: InstallConfig): object {
  const { families } = config.facts;
  return {
    type: 'calico',
    log_level: 'info',
    log_file_path: '/var/log/calico/cni/cni.log',
    ...(config.etcd ? ETCD_DATASTORE : KUBERNETES_DATASTORE),
    nodename: '__KUBERNETES_NODE_NAME__',
    // The plugin refuses to run until this file exists. It never reads the file, because `nodename` is set.
    nodename_file: config.readyFile,
    mtu: config.podMtu ?? 0,
    ipam: config.routing ? calicoIpam(families) : hostLocalIpam(families),
    container_settings: config.allowIpForwarding ? { allow_ip_forwarding: true } : undefined,
    // Felix's floatingIPs setting does nothing unless the plugin reads the pods' annotation too.
    feature_control: config.felix.floatingIPs === 'Enabled' ? { floating_ips: true } : undefined,
    policy: { type: 'k8s' },
    kubernetes: { kubeconfig: kubeconfigPath(config) },
  };
}

function calicoIpam(families: readonly IpFamily[]): object {
  return { type: 'calico-ipam', assign_ipv4: String(families.includes(4)), assign_ipv6: String(families.includes(6)) };
}

/** Takes pod addresses from the Node's podCIDR. */
function hostLocalIpam(families: readonly IpFamily[]): object {
  if (!families.includes(6)) return { type: 'host-local', subnet: 'usePodCidr' };
  const ranges = families.map((family) => [{ subnet: family === 4 ? 'usePodCidr' : 'usePodCidrIPv6' }]);
  return { type: 'host-local', ranges };
}

/** install-cni overwrites its own kubeconfig at each start, so a user's kubeconfig needs another file name. */
function kubeconfigPath({ identities, chain }: InstallConfig): string {
  const isUser = identities[CalicoClient.CNI].kind === 'User';
  return isUser ? `${chain.confDir}/calico-cni.kubeconfig` : '__KUBECONFIG_FILEPATH__';
}
