import { MeshConfig } from './mesh-config';
import { asset } from '../../kube/assets';
import { k8s } from '../../kube/k8s';
import { KEY_PREFIX, Manifest } from '../../kube/manifest';
import { apiServerEnv, envVars, fieldEnv, hostPathVolume } from '../../kube/pod';
import { daemonSetRollout } from '../../kube/rollout';
import { ConstructContext } from '../../network/construct-context';
import { guardEnv, guardFiles, meshGuards } from '../guards/guards';
import { PskVolume, pskVolume } from '../psk';

const SCRIPTS_DIR = '/etc/mesh';
const RUN_DIR = '/run/mesh';
const SOCKETS_MOUNT: k8s.VolumeMount = { name: 'sockets', mountPath: '/var/run/wireguard' };
const SCRIPTS_MOUNT: k8s.VolumeMount = { name: 'scripts', mountPath: SCRIPTS_DIR, readOnly: true };

const SHARED_SCRIPTS = ['pod.sh', 'common.sh', 'requests.sh'];
const WATCH_SCRIPTS = ['watch-nodes.sh', 'list.jq', 'nodes.jq', 'events.jq', 'merge.jq', 'announcement.jq'];
const AGENT_SCRIPTS = ['agent.sh', 'peers.jq', 'peer.jq', 'plan.jq'];

const SECURITY_CONTEXT: k8s.SecurityContext = {
  runAsUser: 0,
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'], add: ['NET_ADMIN'] },
  // Under SELinux an ordinary container may not write to a directory of the host.
  seLinuxOptions: { type: 'spc_t' },
};

/** The directory in which a node keeps its private key. */
function hostDirectory({ interfaceName }: MeshConfig): string {
  return `/var/lib/${KEY_PREFIX}/wireguard/${interfaceName}`;
}

function runsSidecar({ userspace, agent }: MeshConfig): boolean {
  return userspace && !agent.uninstall;
}

function presharedKeyVolume({ presharedKey, agent }: MeshConfig): PskVolume {
  return pskVolume(agent.uninstall ? undefined : presharedKey);
}

function scriptNames(config: MeshConfig): string[] {
  if (config.agent.uninstall) return [...SHARED_SCRIPTS, 'uninstall.sh'];
  const names = [...SHARED_SCRIPTS, ...WATCH_SCRIPTS, ...AGENT_SCRIPTS];
  return config.userspace ? [...names, 'userspace.sh'] : names;
}

function configMapData(config: MeshConfig): Record<string, string> {
  const scripts = Object.fromEntries(scriptNames(config).map((name) => [name, asset(`wireguard/${name}`)]));
  return { ...scripts, ...guardFiles(meshGuards(config)) };
}

function agentEnv(config: MeshConfig): k8s.EnvVar[] {
  const { agent, blocks, facts } = config;
  const settings = envVars({
    INTERFACE: config.interfaceName,
    PORT: config.port,
    MTU: config.mtu,
    MESH_CIDRS: config.cidrs.join(' '),
    POD_CIDRS: blocks.map(({ range }) => range).join(' '),
    NODE_MASK: blocks[0].maskSize,
    KEY_ANNOTATION: agent.annotations.key,
    ENDPOINT_ANNOTATION: agent.annotations.endpoint,
    ADDRESSES_ANNOTATION: agent.annotations.addresses,
    ENDPOINT_TYPE: config.endpointType,
    KEEPALIVE: config.persistentKeepaliveSeconds,
    SYNC_INTERVAL: config.syncIntervalSeconds,
    USERSPACE: config.userspace,
    PSK_FILE: presharedKeyVolume(config).file,
    HOST_DIRECTORY: hostDirectory(config),
    TMPDIR: RUN_DIR,
    ...guardEnv(meshGuards(config), SCRIPTS_DIR),
    ...apiServerEnv(facts),
  });
  return [fieldEnv('NODE_NAME', 'spec.nodeName'), ...settings];
}

function agentContainer(config: MeshConfig): k8s.Container {
  const script = config.agent.uninstall ? 'uninstall.sh' : 'agent.sh';
  return {
    name: 'agent',
    image: config.facts.images.reference('wireguard'),
    command: ['bash', `${SCRIPTS_DIR}/${script}`],
    env: agentEnv(config),
    securityContext: SECURITY_CONTEXT,
    // Neither probe depends on a peer, and liveness does not depend on the API server: a restart would fix neither.
    readinessProbe: { exec: { command: ['test', '-e', `${RUN_DIR}/ready`] }, periodSeconds: 3, timeoutSeconds: 5 },
    livenessProbe: {
      exec: { command: ['sh', '-c', `find ${RUN_DIR}/heartbeat -mmin -2 | grep -q .`] },
      initialDelaySeconds: 30,
      periodSeconds: 30,
      timeoutSeconds: 5,
    },
    volumeMounts: [
      SCRIPTS_MOUNT,
      { name: 'state', mountPath: '/var/lib/mesh' },
      { name: 'run', mountPath: RUN_DIR },
      ...(runsSidecar(config) ? [SOCKETS_MOUNT] : []),
      ...presharedKeyVolume(config).mounts,
    ],
  };
}

function wireguardGoSidecar({ facts, interfaceName }: MeshConfig): k8s.Container {
  return {
    name: 'wireguard-go',
    image: facts.images.reference('wireguardGo'),
    command: ['sh', `${SCRIPTS_DIR}/userspace.sh`],
    env: envVars({ INTERFACE: interfaceName }),
    resources: { requests: { cpu: k8s.Quantity.fromString('100m'), memory: k8s.Quantity.fromString('64Mi') } },
    securityContext: SECURITY_CONTEXT,
    volumeMounts: [SCRIPTS_MOUNT, SOCKETS_MOUNT, { name: 'tun', mountPath: '/dev/net/tun' }],
  };
}

function sidecarVolumes(): k8s.Volume[] {
  return [
    // The sockets are on the host, so that `wg` works there as it would with a kernel interface.
    hostPathVolume('sockets', '/run/wireguard', 'DirectoryOrCreate'),
    hostPathVolume('tun', '/dev/net/tun', 'CharDevice'),
  ];
}

function podSpec(config: MeshConfig): k8s.PodSpec {
  const hasSidecar = runsSidecar(config);
  return {
    serviceAccountName: config.name,
    hostNetwork: true,
    // The cluster's DNS needs the pod network, which needs the mesh.
    dnsPolicy: 'Default',
    priorityClassName: 'system-node-critical',
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 5,
    containers: [agentContainer(config), ...(hasSidecar ? [wireguardGoSidecar(config)] : [])],
    volumes: [
      { name: 'scripts', configMap: { name: config.name } },
      hostPathVolume('state', hostDirectory(config), 'DirectoryOrCreate'),
      { name: 'run', emptyDir: { medium: 'Memory' } },
      ...(hasSidecar ? sidecarVolumes() : []),
      ...presharedKeyVolume(config).volumes,
    ],
  };
}

function labelsOf({ name }: MeshConfig): Record<string, string> {
  return { 'app.kubernetes.io/name': 'wireguard-mesh', 'app.kubernetes.io/instance': name };
}

function metadataOf(config: MeshConfig): k8s.ObjectMeta {
  return { name: config.name, namespace: config.namespace, labels: labelsOf(config) };
}

function daemonSet(context: ConstructContext, config: MeshConfig, files: Record<string, string>): Manifest {
  const labels = labelsOf(config);
  const pod = { labels, config: files, requests: { cpu: '20m', memory: '32Mi' }, spec: podSpec(config) };
  // Half a mesh is of no use, so an uninstall rolls out to all nodes at once.
  const rollout = config.agent.uninstall
    ? daemonSetRollout(undefined, '100%')
    : daemonSetRollout(config.workload.rollout, 1);
  return k8s.KubeDaemonSet.manifest({
    metadata: metadataOf(config),
    spec: {
      selector: { matchLabels: labels },
      ...rollout,
      template: context.podTemplate(pod, config.workload),
    },
  });
}

/** Adds the ConfigMap with the agent's scripts, and the DaemonSet that runs them. */
export function addAgent(context: ConstructContext, config: MeshConfig): void {
  const files = configMapData(config);
  context.addObject(k8s.KubeConfigMap.manifest({ metadata: metadataOf(config), data: files }));
  context.addObject(daemonSet(context, config, files));
}
