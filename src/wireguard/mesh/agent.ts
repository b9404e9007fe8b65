import { MeshConfig } from './mesh-config';
import { asset } from '../../kube/assets';
import { k8s } from '../../kube/k8s';
import { KEY_PREFIX } from '../../kube/manifest';
import { apiServerEnv, envVars, fieldEnv, hostPathVolume } from '../../kube/pod';
import { ConstructContext } from '../../network/construct-context';
import { guardEnv, guardFiles, meshGuards } from '../guards/guards';
import { pskVolume } from '../psk';

const SCRIPTS = '/etc/mesh';
const RUN = '/run/mesh';
const SOCKETS: k8s.VolumeMount = { name: 'sockets', mountPath: '/var/run/wireguard' };
const SCRIPTS_MOUNT: k8s.VolumeMount = { name: 'scripts', mountPath: SCRIPTS, readOnly: true };

const SECURITY: k8s.SecurityContext = {
  runAsUser: 0,
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'], add: ['NET_ADMIN'] },
  // Under SELinux an ordinary container may not write to a directory of the host.
  seLinuxOptions: { type: 'spc_t' },
};

/** Where a node keeps its key. */
function hostDirectory({ interfaceName }: MeshConfig): string {
  return `/var/lib/${KEY_PREFIX}/wireguard/${interfaceName}`;
}

function files(config: MeshConfig): Record<string, string> {
  const names = config.agent.uninstall
    ? ['uninstall.sh']
    : ['agent.sh', 'nodes.jq', 'plan.jq', 'addresses.jq', ...(config.userspace ? ['userspace.sh'] : [])];
  return {
    ...Object.fromEntries(['common.sh', ...names].map((name) => [name, asset(`wireguard/${name}`)])),
    ...guardFiles(meshGuards(config)),
  };
}

function agentContainer(config: MeshConfig, mounts: k8s.VolumeMount[], pskFile?: string): k8s.Container {
  const { agent, blocks, facts } = config;
  return {
    name: 'agent',
    image: facts.images.reference('wireguard'),
    command: ['bash', `${SCRIPTS}/${agent.uninstall ? 'uninstall' : 'agent'}.sh`],
    env: [
      fieldEnv('NODE_NAME', 'spec.nodeName'),
      ...envVars({
        INTERFACE: config.interfaceName,
        PORT: config.port,
        MTU: config.mtu,
        MESH_CIDRS: config.cidrs.join(' '),
        POD_CIDRS: blocks.map(({ range }) => range).join(' '),
        NODE_MASK: blocks[0].maskSize,
        KEY_ANNOTATION: agent.annotations.key,
        ENDPOINT_ANNOTATION: agent.annotations.endpoint,
        ENDPOINT_TYPE: config.endpointType,
        KEEPALIVE: config.persistentKeepaliveSeconds,
        SYNC_INTERVAL: config.syncIntervalSeconds,
        USERSPACE: config.userspace,
        PSK_FILE: pskFile,
        HOST_DIRECTORY: hostDirectory(config),
        TMPDIR: RUN,
        ...guardEnv(meshGuards(config), SCRIPTS),
        ...apiServerEnv(facts),
      }),
    ],
    securityContext: SECURITY,
    // Neither probe depends on a peer, and liveness not on the API server: a restart would mend neither.
    readinessProbe: { exec: { command: ['test', '-e', `${RUN}/ready`] }, periodSeconds: 3, timeoutSeconds: 5 },
    livenessProbe: {
      exec: { command: ['sh', '-c', `find ${RUN}/heartbeat -mmin -2 | grep -q .`] },
      initialDelaySeconds: 30,
      periodSeconds: 30,
      timeoutSeconds: 5,
    },
    volumeMounts: [
      SCRIPTS_MOUNT,
      { name: 'state', mountPath: '/var/lib/mesh' },
      { name: 'run', mountPath: RUN },
      ...mounts,
    ],
  };
}

function userspaceContainer({ facts, interfaceName }: MeshConfig): k8s.Container {
  return {
    name: 'wireguard-go',
    image: facts.images.reference('wireguardGo'),
    command: ['sh', `${SCRIPTS}/userspace.sh`],
    env: envVars({ INTERFACE: interfaceName }),
    resources: { requests: { cpu: k8s.Quantity.fromString('100m'), memory: k8s.Quantity.fromString('64Mi') } },
    securityContext: SECURITY,
    volumeMounts: [SCRIPTS_MOUNT, SOCKETS, { name: 'tun', mountPath: '/dev/net/tun' }],
  };
}

/** Adds the scripts and the DaemonSet that runs them. */
export function addAgent(context: ConstructContext, config: MeshConfig): void {
  const {
    name,
    namespace,
    agent: { uninstall },
  } = config;
  const labels = { 'app.kubernetes.io/name': 'wireguard-mesh', 'app.kubernetes.io/instance': name };
  const metadata = { name, namespace, labels };
  const data = files(config);
  const userspace = config.userspace && !uninstall;
  const psk = pskVolume(uninstall ? undefined : config.presharedKey);
  context.addObject(k8s.KubeConfigMap.manifest({ metadata, data }));
  const template = context.podTemplate(
    {
      labels,
      config: data,
      requests: { cpu: '20m', memory: '32Mi' },
      spec: {
        serviceAccountName: name,
        hostNetwork: true,
        // The cluster's DNS needs the pod network, which needs the mesh.
        dnsPolicy: 'Default',
        priorityClassName: 'system-node-critical',
        tolerations: [{ operator: 'Exists' }],
        terminationGracePeriodSeconds: 5,
        containers: [
          agentContainer(config, [...(userspace ? [SOCKETS] : []), ...psk.mounts], psk.file),
          ...(userspace ? [userspaceContainer(config)] : []),
        ],
        volumes: [
          { name: 'scripts', configMap: { name } },
          hostPathVolume('state', hostDirectory(config), 'DirectoryOrCreate'),
          { name: 'run', emptyDir: { medium: 'Memory' } },
          // On the host, so that `wg` works there as it would with the kernel's interface.
          ...(userspace
            ? [
                hostPathVolume('sockets', '/run/wireguard', 'DirectoryOrCreate'),
                hostPathVolume('tun', '/dev/net/tun', 'CharDevice'),
              ]
            : []),
          ...psk.volumes,
        ],
      },
    },
    config.workload,
  );
  // Half a mesh is of no use, so a removal does not go node by node.
  const maxUnavailable = uninstall ? k8s.IntOrString.fromString('100%') : k8s.IntOrString.fromNumber(1);
  context.addObject(
    k8s.KubeDaemonSet.manifest({
      metadata,
      spec: {
        selector: { matchLabels: labels },
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable } },
        template,
      },
    }),
  );
}
