import { InstallConfig } from './config';
import { cniAccountEnv, nodeEnv } from './node-env';
import { apiServerAccess, conflistKey, datastoreAccess, settingsEnv } from './settings';
import { appLabels, appMetadata, scrapeAnnotations, scrapers, SECCOMP, TOLERATE_ALL } from './shared';
import { typhaClient } from './typha';
import { binaryInstallers, NodeGroup } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { envVars, fieldEnv, hostPathVolume } from '../../kube/pod';
import { ConstructContext } from '../../network/construct-context';

/** What another system adds to the pod on each node. */
export interface NodeCompanion {
  /** Adds what its containers need in place before they start, such as roles for the pod's account. */
  readonly prepare?: () => void;
  /** More keys for the install's ConfigMap. */
  readonly settings?: Record<string, string>;
  /** They run before the conflist is written, and so before any pod has a network. */
  readonly initContainers?: k8s.Container[];
  readonly containers?: k8s.Container[];
  /** One that calico-node has too, such as the xtables lock, is shared. */
  readonly volumes?: k8s.Volume[];
}

const PRIVILEGED: k8s.SecurityContext = { privileged: true };
const ROOT_ONLY = 0o400;
const CNI_CONF_MOUNT = { name: 'cni-net-dir', mountPath: '/host/etc/cni/net.d' };

/** One DaemonSet for each group of nodes. `settings` is the ConfigMap's data. */
export function addNodeDaemonSets(
  context: ConstructContext,
  config: InstallConfig,
  settings: Record<string, string>,
  companion: NodeCompanion,
): void {
  const { names, namespace, metrics } = config;
  for (const group of config.chain.groups) {
    const name = names.node + group.suffix;
    const template = context.podTemplate(
      {
        labels: appLabels(name),
        annotations: scrapeAnnotations(metrics?.felixPort),
        requests: { cpu: '250m' },
        config: settings,
        spec: {
          hostNetwork: true,
          affinity: group.affinity,
          tolerations: TOLERATE_ALL,
          serviceAccountName: names.node,
          securityContext: SECCOMP,
          terminationGracePeriodSeconds: 0,
          priorityClassName: 'system-node-critical',
          initContainers: [
            ...(companion.initContainers ?? []),
            ...binaryInstallers(group, 'cni-bin-dir'),
            installCni(config, group),
            mountBpf(config),
          ],
          containers: [calicoNode(config), ...(companion.containers ?? [])],
          volumes: [
            ...new Map(
              [...volumes(config), ...(companion.volumes ?? [])].map((volume) => [volume.name, volume]),
            ).values(),
          ],
        },
      },
      config.calicoNode,
      'calicoNode',
    );
    context.addObject(
      k8s.KubeDaemonSet.manifest({
        metadata: appMetadata(name, namespace),
        spec: {
          selector: { matchLabels: appLabels(name) },
          updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: k8s.IntOrString.fromNumber(1) } },
          template,
        },
      }),
    );
  }
  if (metrics) {
    context.claimListener({
      protocol: 'TCP',
      port: metrics.felixPort,
      purpose: 'Felix metrics',
      prop: 'metrics.felixPort',
      from: scrapers(config),
    });
  }
}

function installCni(config: InstallConfig, group: NodeGroup): k8s.Container {
  const { chain } = config;
  const api = apiServerAccess(config);
  return {
    name: 'install-cni',
    image: config.facts.images.reference('calicoCni'),
    command: ['/opt/cni/bin/install'],
    envFrom: api.envFrom,
    env: [
      ...api.env,
      ...cniAccountEnv(config),
      ...settingsEnv(config, {
        CNI_NETWORK_CONFIG: conflistKey(group),
        CNI_MTU: 'veth_mtu',
        ...(config.etcd && { ETCD_ENDPOINTS: 'etcd_endpoints' }),
      }),
      fieldEnv('KUBERNETES_NODE_NAME', 'spec.nodeName'),
      ...envVars({
        CNI_CONF_NAME: chain.confFile,
        CNI_OLD_CONF_NAME: chain.oldConfFile,
        CNI_NET_DIR: chain.confDir,
        SKIP_CNI_BINARIES: Object.keys(group.binaries).join(',') || undefined,
        SLEEP: false,
      }),
    ],
    securityContext: PRIVILEGED,
    volumeMounts: [
      { name: 'cni-bin-dir', mountPath: '/host/opt/cni/bin' },
      CNI_CONF_MOUNT,
      ...datastoreAccess(config, ROOT_ONLY).mounts,
    ],
  };
}

/** Present in every mode, as upstream has it: the other data planes use the BPF file system for XDP. */
function mountBpf(config: InstallConfig): k8s.Container {
  return {
    name: 'ebpf-bootstrap',
    image: config.facts.images.reference('calicoNode'),
    command: ['calico-node', '-init', '-best-effort'],
    securityContext: PRIVILEGED,
    volumeMounts: [
      { name: 'sys-fs', mountPath: '/sys/fs', mountPropagation: 'Bidirectional' },
      { name: 'var-run-calico', mountPath: '/var/run/calico', mountPropagation: 'Bidirectional' },
      { name: 'nodeproc', mountPath: '/nodeproc', readOnly: true },
    ],
  };
}

function calicoNode(config: InstallConfig): k8s.Container {
  const { routing, felix, facts } = config;
  const api = apiServerAccess(config);
  const datastore = datastoreAccess(config, ROOT_ONLY);
  const typha = typhaClient(config);
  const daemons = [
    'felix',
    ...(routing?.bird ? facts.families.map((family) => (family === 4 ? 'bird' : 'bird6')) : []),
  ];
  const check = (state: string): k8s.Probe => ({
    exec: { command: ['/bin/calico-node', ...daemons.map((daemon) => `-${daemon}-${state}`)] },
  });
  // Upstream's Canal asks Felix directly, and a takeover cannot change a probe's kind.
  const askFelix = {
    httpGet: {
      host: 'localhost',
      path: '/readiness',
      port: k8s.IntOrString.fromNumber((felix.healthPort as number) ?? 9099),
    },
  };
  return {
    name: 'calico-node',
    image: facts.images.reference('calicoNode'),
    envFrom: api.envFrom,
    env: [...api.env, ...datastore.env, ...typha.env, ...nodeEnv(config)],
    securityContext: PRIVILEGED,
    lifecycle: { preStop: { exec: { command: ['/bin/calico-node', '-shutdown'] } } },
    livenessProbe: {
      ...check('live'),
      initialDelaySeconds: 10,
      periodSeconds: 10,
      timeoutSeconds: 10,
      failureThreshold: 6,
    },
    readinessProbe: { ...(routing ? check('ready') : askFelix), periodSeconds: 10, timeoutSeconds: 10 },
    volumeMounts: [
      CNI_CONF_MOUNT,
      { name: 'lib-modules', mountPath: '/lib/modules', readOnly: true },
      { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
      { name: 'var-run-calico', mountPath: '/var/run/calico' },
      { name: 'var-lib-calico', mountPath: '/var/lib/calico' },
      { name: 'policysync', mountPath: '/var/run/nodeagent' },
      { name: 'bpffs', mountPath: '/sys/fs/bpf' },
      { name: 'cni-log-dir', mountPath: '/var/log/calico/cni', readOnly: true },
      ...datastore.mounts,
      ...typha.mounts,
    ],
  };
}

function volumes(config: InstallConfig): k8s.Volume[] {
  return [
    hostPathVolume('lib-modules', '/lib/modules'),
    hostPathVolume('var-run-calico', '/var/run/calico', 'DirectoryOrCreate'),
    hostPathVolume('var-lib-calico', '/var/lib/calico', 'DirectoryOrCreate'),
    hostPathVolume('xtables-lock', '/run/xtables.lock', 'FileOrCreate'),
    hostPathVolume('sys-fs', '/sys/fs/', 'DirectoryOrCreate'),
    hostPathVolume('bpffs', '/sys/fs/bpf', 'Directory'),
    hostPathVolume('nodeproc', '/proc'),
    hostPathVolume('cni-bin-dir', config.chain.binDir, 'DirectoryOrCreate'),
    hostPathVolume('cni-net-dir', config.chain.confDir),
    hostPathVolume('cni-log-dir', '/var/log/calico/cni'),
    hostPathVolume('policysync', '/var/run/nodeagent', 'DirectoryOrCreate'),
    ...datastoreAccess(config, ROOT_ONLY).volumes,
    ...typhaClient(config).volumes,
  ];
}
