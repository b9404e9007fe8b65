import { InstallConfig } from './config';
import { cniTokenAccount } from './identities';
import { CALICO_NAMES } from './names';
import { settingsEnv } from './settings';
import { k8s } from '../../kube/k8s';
import { envVars, fieldEnv } from '../../kube/pod';
import { MODES } from '../encapsulation';
import { CalicoClient } from '../identity';
import { Routing } from '../routing';

/** Names the account whose token the CNI plugin gets, where that is not the one that Calico assumes. */
export function cniAccountEnv({ identities, names }: InstallConfig): k8s.EnvVar[] {
  const name = 'CALICO_CNI_SERVICE_ACCOUNT';
  const account = cniTokenAccount(identities, names);
  if (account === names.node) return [fieldEnv(name, 'spec.serviceAccountName')];
  return account === CALICO_NAMES.cniAccount ? [] : [{ name, value: account }];
}

/** calico-node's variables, apart from those for the datastore, the API server and Typha. */
export function nodeEnv(config: InstallConfig): k8s.EnvVar[] {
  const { routing, etcd } = config;
  return [
    // One name for the node, here, in the conflist and in every peer's node.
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
    ...(routing
      ? routingEnv(config, routing)
      : envVars({
          CALICO_NETWORKING_BACKEND: 'none',
          CLUSTER_TYPE: 'k8s,canal',
          USE_POD_CIDR: true,
          NO_DEFAULT_POOLS: true,
          IP: '',
        })),
  ];
}

function routingEnv(config: InstallConfig, routing: Routing): k8s.EnvVar[] {
  const { detection, bird } = routing;
  const mtus = ['IPINIPMTU', 'VXLANMTU', 'WIREGUARDMTU', ...(detection[6] ? ['VXLANMTUV6', 'WIREGUARDMTUV6'] : [])];
  return [
    ...settingsEnv(config, {
      CALICO_NETWORKING_BACKEND: 'calico_backend',
      ...Object.fromEntries(mtus.map((name) => [`FELIX_${name}`, 'veth_mtu'])),
    }),
    ...envVars({
      CLUSTER_TYPE: 'k8s,bgp',
      IP: detection[4] ? 'autodetect' : 'none',
      IP_AUTODETECTION_METHOD: detection[4],
      IP6: detection[6] && 'autodetect',
      IP6_AUTODETECTION_METHOD: detection[6],
      // BIRD's router id is otherwise the node's IPv4 address.
      CALICO_ROUTER_ID: bird && !detection[4] ? 'hash' : undefined,
      AS: config.etcd && routing.bgp?.asNumber,
      // A pool that calico-node made while ours was on its way would stay for ever.
      ...(config.etcd && routing.defaultPools.length > 0 ? poolEnv(routing) : { NO_DEFAULT_POOLS: true }),
    }),
  ];
}

/** In etcd, the first calico-node makes the pools from these; it never changes one. */
function poolEnv({ defaultPools }: Routing): Record<string, string | number | boolean> {
  const env: Record<string, string | number | boolean> = { CALICO_IPV4POOL_CIDR: 'none', CALICO_IPV6POOL_CIDR: 'none' };
  for (const { cidr, blockSize, natOutgoing, encapsulation } of defaultPools) {
    const { ipipMode, vxlanMode } = MODES[encapsulation];
    const ipip = cidr.family === 4 && { IPIP: ipipMode };
    const fields = { CIDR: String(cidr), BLOCK_SIZE: blockSize, NAT_OUTGOING: natOutgoing, VXLAN: vxlanMode, ...ipip };
    for (const [field, value] of Object.entries(fields)) env[`CALICO_IPV${cidr.family}POOL_${field}`] = value;
  }
  return env;
}
