import { flanneldBefore, FlanneldConfig } from './flanneld-config';
import { asset } from '../kube/assets';
import { k8s } from '../kube/k8s';
import { apiServerEnv, envVars, fieldEnv, hostPathVolume, literal } from '../kube/pod';
import { READ, rule } from '../kube/rbac';
import { guardEnv, guardFiles } from '../wireguard/guards/guards';
import { pskVolume } from '../wireguard/psk';

// flanneld in a pod, for Flannel and Canal. The pod must be on the host's network.

/** Where the ConfigMap that holds `flanneldFiles` is mounted. */
export const FLANNELD_FILES: k8s.VolumeMount = { name: 'flannel-cfg', mountPath: '/etc/kube-flannel/' };
const FILES = '/etc/kube-flannel';
const SCRATCH = '/run/flanneld';

export const FLANNELD_REQUESTS: Readonly<Record<string, string>> = { cpu: '100m', memory: '50Mi' };

/** With `NODE_NAME` set, flanneld does not read its own pod. */
export const FLANNELD_RULES: readonly k8s.PolicyRule[] = [
  rule([''], ['nodes'], READ),
  rule([''], ['nodes/status'], ['patch']),
];

/** Whether run-flanneld.sh has anything to do. Otherwise flanneld runs as upstream runs it. */
function supervised({ guards, underlay }: FlanneldConfig): boolean {
  return guards !== undefined || underlay.interfaceName !== undefined;
}

export function netConf({ facts, nftables, backendType, transport, mtu }: FlanneldConfig): string {
  const [v4, v6] = [4, 6].map((family) => facts.podCidrs.find((range) => range.family === family)?.toString());
  return `${JSON.stringify(
    {
      Network: v4,
      EnableIPv4: v4 ? undefined : false,
      IPv6Network: v6,
      EnableIPv6: v6 ? true : undefined,
      EnableNFTables: nftables,
      Backend: { Type: backendType, ...transport.fields, MTU: mtu.backendField },
    },
    undefined,
    2,
  )}\n`;
}

/** flanneld's keys of the ConfigMap. They are read only at the start, so they belong in the pod's config hash. */
export function flanneldFiles(config: FlanneldConfig): Record<string, string> {
  return {
    'net-conf.json': netConf(config),
    ...(supervised(config) && { 'run-flanneld.sh': asset('flannel/run-flanneld.sh') }),
    ...((config.guards || config.removeGuards) && guardFiles(config.guards ?? { ranges: [] })),
  };
}

/** The volumes of flanneld's containers. Among them is `xtables-lock`, under upstream's name. */
export function flanneldVolumes(config: FlanneldConfig, configMapName: string): k8s.Volume[] {
  return [
    hostPathVolume('run', '/run/flannel'),
    { name: FLANNELD_FILES.name, configMap: { name: configMapName } },
    hostPathVolume('xtables-lock', '/run/xtables.lock', 'FileOrCreate'),
    ...(supervised(config) ? [{ name: 'flanneld-scratch', emptyDir: { medium: 'Memory' } }] : []),
    ...pskVolume(config.transport.presharedKey).volumes,
  ];
}

/** Init containers that apply or remove the guards. They go first, so that the guards stand before the CNI file lets a pod start. */
export function guardInitContainers({ facts, guards, removeGuards }: FlanneldConfig): k8s.Container[] {
  if (!guards && !removeGuards) return [];
  return [
    {
      name: guards ? 'apply-guards' : 'remove-guards',
      image: facts.images.reference('flannel'),
      command: ['sh', '-c', `. ${FILES}/guards.sh && ${guards ? 'apply_guards' : 'remove_pod_guards'}`],
      env: guards && envVars(guardEnv(guards, FILES)),
      securityContext: { capabilities: { add: ['NET_ADMIN'] } },
      volumeMounts: [FLANNELD_FILES],
    },
  ];
}

function flags(config: FlanneldConfig): string[] {
  return [
    config.ipMasq && '--ip-masq',
    '--kube-subnet-mgr',
    `--healthz-port=${config.healthPort}`,
    config.underlay.flag,
    !config.ipMasqFullyRandom && '--ip-masq-fully-random-disable',
    config.blackholeRoute && '--ip-blackhole-route',
    config.transport.presharedKey && `--net-config-path=${SCRATCH}/net-conf.json`,
    config.verbosity > 0 && `-v=${config.verbosity}`,
  ].flatMap((flag) => (flag ? [literal(flag)] : []));
}

function probes({ facts, healthPort, underlay: { interfaceName } }: FlanneldConfig): Partial<k8s.Container> {
  const get = (path: string): k8s.HttpGetAction => ({ path, port: k8s.IntOrString.fromNumber(healthPort) });
  return {
    // The health server starts only once the interface is there and the Nodes have synced, for which flanneld allows ten minutes.
    startupProbe: { httpGet: get('/healthz'), periodSeconds: 2, failureThreshold: 450 },
    readinessProbe: { httpGet: get(flanneldBefore(facts, 28, 9) ? '/healthz' : '/readyz'), periodSeconds: 5 },
    // /healthz stays green on a re-created interface. The script restarts flanneld itself, and this probe backs it up.
    livenessProbe: interfaceName
      ? {
          exec: { command: ['grep', '-qxFf', `${SCRATCH}/ifindex`, `/sys/class/net/${interfaceName}/ifindex`] },
          periodSeconds: 15,
          timeoutSeconds: 5,
        }
      : { httpGet: get('/healthz'), periodSeconds: 30 },
  };
}

/** The container, without resources. */
export function flanneldContainer(config: FlanneldConfig): k8s.Container {
  const {
    facts,
    guards,
    underlay: { interfaceName },
  } = config;
  const psk = pskVolume(config.transport.presharedKey);
  return {
    name: 'kube-flannel',
    image: facts.images.reference('flannel'),
    command: [...(supervised(config) ? ['sh', `${FILES}/run-flanneld.sh`] : []), '/opt/bin/flanneld'],
    args: flags(config),
    env: [
      fieldEnv('NODE_NAME', 'spec.nodeName'),
      ...envVars({
        EVENT_QUEUE_DEPTH: 5000,
        CONT_WHEN_CACHE_NOT_READY: false,
        IFACE: interfaceName,
        IFACE_FAMILIES: interfaceName && facts.families.join(' '),
        PSK_FILE: psk.file,
        ...(guards && guardEnv(guards, FILES)),
        ...apiServerEnv(facts),
      }),
    ],
    ports: [{ name: 'healthz', containerPort: config.healthPort, protocol: 'TCP' }],
    ...probes(config),
    securityContext: { privileged: false, capabilities: { add: ['NET_ADMIN', 'NET_RAW'] } },
    volumeMounts: [
      { name: 'run', mountPath: '/run/flannel' },
      FLANNELD_FILES,
      { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
      ...(supervised(config) ? [{ name: 'flanneld-scratch', mountPath: SCRATCH }] : []),
      ...psk.mounts,
    ],
  };
}
