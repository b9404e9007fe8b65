import { apiServerAccess, datastoreAccess } from './access';
import { InstallConfig } from './config';
import { felixHealthPort } from './felix';
import { cniAccountEnv, nodeEnv } from './node-env';
import { conflistKey, settingsEnv } from './settings';
import { typhaClient } from './typha';
import { NodeGroup } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { envVars, fieldEnv, hostPathVolume } from '../../kube/pod';
import { metricsPorts } from '../../network/metrics';
import { unlessEmpty } from '../../values/lists';

// The containers of the calico-node pod, and the volumes that they mount.

const PRIVILEGED: k8s.SecurityContext = { privileged: true };
const ROOT_ONLY = 0o400;
const CNI_CONF_MOUNT = { name: 'cni-net-dir', mountPath: '/host/etc/cni/net.d' };
const KERNEL_SECURITY = { name: 'sys-kernel-security', mountPath: '/sys/kernel/security', readOnly: true };

/** Copies the CNI binaries and the conflist onto the node. */
export function installCniContainer(config: InstallConfig, group: NodeGroup): k8s.Container {
  const { chain } = config;
  const apiServer = apiServerAccess(config);
  return {
    name: 'install-cni',
    image: config.facts.images.reference('calicoCni'),
    command: ['/opt/cni/bin/install'],
    envFrom: apiServer.envFrom,
    env: [
      ...apiServer.env,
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

/** Mounts the BPF file system. As upstream, it runs with every data plane, because XDP needs that file system too. */
export function ebpfBootstrapContainer(config: InstallConfig): k8s.Container {
  return {
    name: config.version.release.bpfInitContainer,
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

export function calicoNodeContainer(config: InstallConfig, passwordMounts: k8s.VolumeMount[]): k8s.Container {
  const apiServer = apiServerAccess(config);
  const datastore = datastoreAccess(config, ROOT_ONLY);
  const typha = typhaClient(config);
  return {
    name: 'calico-node',
    image: config.facts.images.reference('calicoNode'),
    ports: unlessEmpty(metricsPorts(config.metrics?.felixPort)),
    envFrom: apiServer.envFrom,
    env: [...apiServer.env, ...datastore.env, ...typha.env, ...nodeEnv(config)],
    securityContext: PRIVILEGED,
    lifecycle: { preStop: { exec: { command: ['/bin/calico-node', '-shutdown'] } } },
    livenessProbe: livenessProbe(config),
    readinessProbe: readinessProbe(config),
    volumeMounts: [
      CNI_CONF_MOUNT,
      { name: 'lib-modules', mountPath: '/lib/modules', readOnly: true },
      { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
      { name: 'var-run-calico', mountPath: '/var/run/calico' },
      { name: 'var-lib-calico', mountPath: '/var/lib/calico' },
      { name: 'policysync', mountPath: '/var/run/nodeagent' },
      { name: 'bpffs', mountPath: '/sys/fs/bpf' },
      { name: 'cni-log-dir', mountPath: '/var/log/calico/cni', readOnly: true },
      ...(config.version.release.readsKernelSecurity ? [KERNEL_SECURITY] : []),
      ...datastore.mounts,
      ...typha.mounts,
      ...passwordMounts,
    ],
  };
}

function livenessProbe(config: InstallConfig): k8s.Probe {
  return {
    exec: daemonCheck(config, 'live'),
    initialDelaySeconds: 10,
    periodSeconds: 10,
    timeoutSeconds: 10,
    failureThreshold: 6,
  };
}

function readinessProbe(config: InstallConfig): k8s.Probe {
  const timing = { periodSeconds: 10, timeoutSeconds: 10 };
  if (config.routing) return { exec: daemonCheck(config, 'ready'), ...timing };
  // Upstream's Canal asks Felix over HTTP, and an apply over upstream's manifest cannot change a probe's kind.
  const port = k8s.IntOrString.fromNumber(felixHealthPort(config.felix));
  return { httpGet: { host: 'localhost', path: '/readiness', port }, ...timing };
}

/** The command that checks Felix and, if BGP runs, the BIRD of each IP family. */
function daemonCheck({ routing, facts }: InstallConfig, state: 'live' | 'ready'): k8s.ExecAction {
  const birds = routing?.runsBird ? facts.families.map((family) => (family === 4 ? 'bird' : 'bird6')) : [];
  const flags = ['felix', ...birds].map((daemon) => `-${daemon}-${state}`);
  return { command: ['/bin/calico-node', ...flags] };
}

export function nodeVolumes(config: InstallConfig): k8s.Volume[] {
  const { readsKernelSecurity } = config.version.release;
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
    ...(readsKernelSecurity ? [hostPathVolume(KERNEL_SECURITY.name, KERNEL_SECURITY.mountPath)] : []),
    ...datastoreAccess(config, ROOT_ONLY).volumes,
    ...typhaClient(config).volumes,
  ];
}
