import { InstallConfig } from './config';
import { cniTokenAccount } from './identities';
import { CALICO_NAMES } from './names';
import { settingsEnv } from './settings';
import { k8s } from '../../kube/k8s';
import { envVars, fieldEnv } from '../../kube/pod';
import { MODES } from '../encapsulation';
import { CalicoClient } from '../identity';
import { Routing } from '../routing';

/** Names the ServiceAccount whose token the CNI plugin gets, unless that is Calico's default. */
export function cniAccountEnv({ identities, names }: InstallConfig): k8s.EnvVar[] {
  const name = 'CALICO_CNI_SERVICE_ACCOUNT';
  const account = cniTokenAccount(identities, names);
  if (account === names.node) return [fieldEnv(name, 'spec.serviceAccountName')];
  return account === CALICO_NAMES.cniAccount ? [] : [{ name, value: account }];
}

/** Under Canal, Flannel connects the pods, so Calico's own networking is off. */
const POLICY_ONLY_ENV = {
  CALICO_NETWORKING_BACKEND: 'none',
  CLUSTER_TYPE: 'k8s,canal',
  USE_POD_CIDR: true,
  NO_DEFAULT_POOLS: true,
  IP: '',
};

/** calico-node's environment variables, apart from those for the datastore, the API server and Typha. */
export function nodeEnv(config: InstallConfig): k8s.EnvVar[] {
  const { routing, etcd } = config;
  return [
    // The node must have the same name here, in the conflist and in every BGPPeer's `node`.
    fieldEnv('NODENAME', 'spec.nodeName'),
    ...(etcd ? [fieldEnv('CALICO_K8S_NODE_REF', 'spec.nodeName')] : []),
    fieldEnv('NAMESPACE', 'metadata.namespace'),
    ...cniAccountEnv(config),
    ...envVars({
      WAIT_FOR_DATASTORE: true,
      CALICO_DISABLE_FILE_LOGGING: true,
      CALICO_MANAGE_CNI: config.identities[CalicoClient.CNI].kind === 'User' ? false : undefined,
      ...config.felixEnv,
    }),
    ...(routing ? routingEnv(config, routing) : envVars(POLICY_ONLY_ENV)),
  ];
}

function routingEnv(config: InstallConfig, routing: Routing): k8s.EnvVar[] {
  const { detection, runsBird } = routing;
  // With a Kubernetes datastore, a pool that calico-node created before the app's pool arrived would stay for ever.
  const nodeCreatesPools = config.etcd !== undefined && routing.defaultPools.length > 0;
  return [
    ...settingsEnv(config, { CALICO_NETWORKING_BACKEND: 'calico_backend' }),
    ...tunnelMtuEnv(config, routing),
    ...envVars({
      CLUSTER_TYPE: 'k8s,bgp',
      IP: detection[4] ? 'autodetect' : 'none',
      IP_AUTODETECTION_METHOD: detection[4],
      IP6: detection[6] && 'autodetect',
      IP6_AUTODETECTION_METHOD: detection[6],
      // BIRD's router id is otherwise the node's IPv4 address.
      CALICO_ROUTER_ID: runsBird && !detection[4] ? 'hash' : undefined,
      AS: config.etcd && routing.bgp?.asNumber,
      ...(nodeCreatesPools ? poolEnv(routing) : { NO_DEFAULT_POOLS: true }),
    }),
  ];
}

/** Gives each tunnel interface the pod MTU. */
function tunnelMtuEnv(config: InstallConfig, { detection }: Routing): k8s.EnvVar[] {
  const variables = ['FELIX_IPINIPMTU', 'FELIX_VXLANMTU', 'FELIX_WIREGUARDMTU'];
  if (detection[6]) variables.push('FELIX_VXLANMTUV6', 'FELIX_WIREGUARDMTUV6');
  return settingsEnv(config, Object.fromEntries(variables.map((variable) => [variable, 'veth_mtu'])));
}

/** With etcd, the first calico-node creates the pools from these variables. It never changes an existing pool. */
function poolEnv({ defaultPools }: Routing): Record<string, string | number | boolean> {
  const env: Record<string, string | number | boolean> = { CALICO_IPV4POOL_CIDR: 'none', CALICO_IPV6POOL_CIDR: 'none' };
  for (const { cidr, blockSize, natOutgoing, encapsulation } of defaultPools) {
    const { ipipMode, vxlanMode } = MODES[encapsulation];
    const prefix = `CALICO_IPV${cidr.family}POOL`;
    env[`${prefix}_CIDR`] = String(cidr);
    env[`${prefix}_BLOCK_SIZE`] = blockSize;
    env[`${prefix}_NAT_OUTGOING`] = natOutgoing;
    env[`${prefix}_VXLAN`] = vxlanMode;
    if (cidr.family === 4) env[`${prefix}_IPIP`] = ipipMode;
  }
  return env;
}
