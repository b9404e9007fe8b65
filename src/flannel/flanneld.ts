import { FlanneldConfig } from './flanneld-config';
import { CONFIG_DIR, masqueradeTable, scriptFiles, scriptVariables, STATE_DIR, usesWrapperScript } from './scripts';
import { isFlannelOlderThan } from './version';
import { k8s } from '../kube/k8s';
import { apiServerEnv, envVars, fieldEnv, hostPathVolume, literal } from '../kube/pod';
import { READ, rule } from '../kube/rbac';
import { unlessEmpty } from '../values/lists';
import { pskVolume } from '../wireguard/psk';

// The parts of a pod that run flanneld, for both Flannel and Canal. The pod must use the host's network.

/** Where the ConfigMap that holds `flanneldFiles` is mounted. */
export const FLANNELD_CONFIG_MOUNT: k8s.VolumeMount = { name: 'flannel-cfg', mountPath: '/etc/kube-flannel/' };
const SCRATCH_DIR = '/run/flanneld';
const SCRATCH_MOUNT: k8s.VolumeMount = { name: 'flanneld-scratch', mountPath: SCRATCH_DIR };
const STATE_MOUNT: k8s.VolumeMount = { name: 'flanneld-state', mountPath: STATE_DIR };

/** Under SELinux an ordinary container may not write to a directory of the host. */
export const WRITES_TO_HOST: k8s.SecurityContext = { seLinuxOptions: { type: 'spc_t' } };

export const FLANNELD_REQUESTS: Readonly<Record<string, string>> = { cpu: '100m', memory: '50Mi' };

/** With `NODE_NAME` set, flanneld does not read its own pod, and so needs no rights on pods. */
export const FLANNELD_RULES: readonly k8s.PolicyRule[] = [
  rule([''], ['nodes'], READ),
  rule([''], ['nodes/status'], ['patch']),
];

function netConf({ facts, nftables, backendType, transport, mtu }: FlanneldConfig): string {
  const ipv4Cidr = facts.podCidrs.find(({ family }) => family === 4);
  const ipv6Cidr = facts.podCidrs.find(({ family }) => family === 6);
  const settings = {
    Network: ipv4Cidr?.toString(),
    EnableIPv4: ipv4Cidr ? undefined : false,
    IPv6Network: ipv6Cidr?.toString(),
    EnableIPv6: ipv6Cidr ? true : undefined,
    EnableNFTables: nftables,
    Backend: { Type: backendType, ...transport.fields, MTU: mtu.backendField },
  };
  return `${JSON.stringify(settings, undefined, 2)}\n`;
}

/** flanneld's files in the ConfigMap. They are read only at startup, so they belong in the pod's config hash. */
export function flanneldFiles(config: FlanneldConfig): Record<string, string> {
  return { 'net-conf.json': netConf(config), ...scriptFiles(config) };
}

/** The volumes of flanneld's containers. Among them is `xtables-lock`, under upstream's name. */
export function flanneldVolumes(config: FlanneldConfig, configMapName: string): k8s.Volume[] {
  return [
    hostPathVolume('run', '/run/flannel'),
    { name: FLANNELD_CONFIG_MOUNT.name, configMap: { name: configMapName } },
    hostPathVolume('xtables-lock', '/run/xtables.lock', 'FileOrCreate'),
    ...(usesWrapperScript(config) ? [{ name: SCRATCH_MOUNT.name, emptyDir: { medium: 'Memory' } }] : []),
    ...(config.guards?.dependOnNode ? [hostPathVolume(STATE_MOUNT.name, STATE_DIR, 'DirectoryOrCreate')] : []),
    ...pskVolume(config.transport.presharedKey).volumes,
  ];
}

/** What the scripts write to: the pod's scratch directory, and the node's record of its tunnel. */
function scriptMounts(config: FlanneldConfig): k8s.VolumeMount[] {
  return [...(usesWrapperScript(config) ? [SCRATCH_MOUNT] : []), ...(config.guards?.dependOnNode ? [STATE_MOUNT] : [])];
}

/**
 * The init container that applies this install's guards and lifts an earlier one's. Put it first, so that the guards
 * are in place before the CNI conflist lets a pod start.
 */
export function guardInitContainers(config: FlanneldConfig): k8s.Container[] {
  const container: k8s.Container = {
    name: config.guards ? 'apply-guards' : 'remove-guards',
    image: config.facts.images.reference('flannel'),
    command: ['sh', `${CONFIG_DIR}/init-guards.sh`],
    env: unlessEmpty(envVars({ ...scriptVariables(config), REMOVE_GUARDS: config.removeGuards || undefined })),
    securityContext: { ...WRITES_TO_HOST, capabilities: { add: ['NET_ADMIN'] } },
    volumeMounts: [FLANNELD_CONFIG_MOUNT, ...scriptMounts(config)],
  };
  return [container];
}

function flanneldFlags(config: FlanneldConfig): string[] {
  const flags: string[] = [];
  if (config.ipMasq) flags.push('--ip-masq');
  flags.push('--kube-subnet-mgr', `--healthz-port=${config.healthPort}`);
  if (config.underlay.flag) flags.push(config.underlay.flag);
  if (!config.ipMasqFullyRandom) flags.push('--ip-masq-fully-random-disable');
  if (config.blackholeRoute) flags.push('--ip-blackhole-route');
  if (config.transport.presharedKey) flags.push(`--net-config-path=${SCRATCH_DIR}/net-conf.json`);
  if (config.verbosity > 0) flags.push(`-v=${config.verbosity}`);
  return flags.map((flag) => literal(flag));
}

function flanneldEnv(config: FlanneldConfig, pskFile: string | undefined): k8s.EnvVar[] {
  const settings = envVars({
    EVENT_QUEUE_DEPTH: 5000,
    CONT_WHEN_CACHE_NOT_READY: false,
    ...scriptVariables(config),
    MASQUERADE_TABLE: masqueradeTable(config),
    PSK_FILE: pskFile,
    ...apiServerEnv(config.facts),
  });
  return [fieldEnv('NODE_NAME', 'spec.nodeName'), ...settings];
}

function healthRequest({ healthPort }: FlanneldConfig, path: string): k8s.HttpGetAction {
  return { path, port: k8s.IntOrString.fromNumber(healthPort) };
}

function startupProbe(config: FlanneldConfig): k8s.Probe {
  // The health server starts only once the interface exists and the Nodes have synced. flanneld allows ten minutes for
  // the sync.
  return { httpGet: healthRequest(config, '/healthz'), periodSeconds: 2, failureThreshold: 450 };
}

function readinessProbe(config: FlanneldConfig): k8s.Probe {
  const path = isFlannelOlderThan(config.facts, 28, 9) ? '/healthz' : '/readyz';
  return { httpGet: healthRequest(config, path), periodSeconds: 5 };
}

function livenessProbe(config: FlanneldConfig): k8s.Probe {
  const { interfaceName } = config.underlay;
  if (!interfaceName) return { httpGet: healthRequest(config, '/healthz'), periodSeconds: 30 };
  // /healthz still succeeds after the interface is re-created, so this probe compares the interface's index instead. It
  // is a fallback: run-flanneld.sh restarts flanneld by itself.
  const command = ['grep', '-qxFf', `${SCRATCH_DIR}/ifindex`, `/sys/class/net/${interfaceName}/ifindex`];
  return { exec: { command }, periodSeconds: 15, timeoutSeconds: 5 };
}

/** The flanneld container. The caller adds its resources. */
export function flanneldContainer(config: FlanneldConfig): k8s.Container {
  const psk = pskVolume(config.transport.presharedKey);
  const wrapper = usesWrapperScript(config) ? ['sh', `${CONFIG_DIR}/run-flanneld.sh`] : [];
  return {
    name: 'kube-flannel',
    image: config.facts.images.reference('flannel'),
    command: [...wrapper, '/opt/bin/flanneld'],
    args: flanneldFlags(config),
    env: flanneldEnv(config, psk.file),
    ports: [{ name: 'healthz', containerPort: config.healthPort, protocol: 'TCP' }],
    startupProbe: startupProbe(config),
    readinessProbe: readinessProbe(config),
    livenessProbe: livenessProbe(config),
    securityContext: { ...WRITES_TO_HOST, privileged: false, capabilities: { add: ['NET_ADMIN', 'NET_RAW'] } },
    volumeMounts: [
      { name: 'run', mountPath: '/run/flannel' },
      FLANNELD_CONFIG_MOUNT,
      { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
      ...scriptMounts(config),
      ...psk.mounts,
    ],
  };
}
