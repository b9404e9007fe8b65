import {
  FLANNELD_CONFIG_MOUNT,
  FLANNELD_REQUESTS,
  flanneldContainer,
  flanneldFiles,
  flanneldVolumes,
  guardInitContainers,
  WRITES_TO_HOST,
} from './flanneld';
import { FlanneldConfig } from './flanneld-config';
import { PolicyController } from './policy-controller';
import { isFlannelOlderThan } from './version';
import { binaryInstallers, CniChain, conflist, NodeGroup } from '../cni/chain';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { hostPathVolume } from '../kube/pod';
import { daemonSetRollout } from '../kube/rollout';
import { Workload } from '../kube/workload-options';
import { ConstructContext } from '../network/construct-context';
import { claimMetricsTarget } from '../network/metrics';

// Upstream's names, labels and selector, so that an install from its manifest can be taken over.
export const SERVICE_ACCOUNT = 'flannel';
const CONFIG_MAP = 'kube-flannel-cfg';
const LABELS = { 'tier': 'node', 'app': 'flannel', 'k8s-app': 'flannel' };

const CNI_CONF_MOUNT: k8s.VolumeMount = { name: 'cni', mountPath: '/etc/cni/net.d' };

/** `FlannelProps`, checked and with defaults filled in. */
export interface FlannelConfig {
  readonly namespace: string;
  readonly flanneld: FlanneldConfig;
  readonly chain: CniChain;
  readonly policy: PolicyController;
  readonly workload: Workload;
}

/** The ConfigMap key of a node group's CNI conflist. */
function conflistKey({ suffix }: NodeGroup): string {
  return `cni-conf${suffix}.json`;
}

function groupConflist(config: FlannelConfig, group: NodeGroup): string {
  const { ipMasq, mtu } = config.flanneld;
  return conflist(config.chain, group, 'cbr0', {
    type: 'flannel',
    delegate: {
      hairpinMode: true,
      isDefaultGateway: true,
      // If flanneld does not masquerade, the flannel plugin tells the bridge plugin to do so, unless this is false.
      ipMasq: ipMasq ? undefined : false,
      // host-gw and ipip have no MTU field, and would give pods the interface's MTU whatever the path carries.
      mtu: mtu.backendField === undefined ? mtu.pods : undefined,
    },
  });
}

function installCniPluginContainer({ flanneld }: FlannelConfig): k8s.Container {
  return {
    name: 'install-cni-plugin',
    image: flanneld.facts.images.reference('flannelCniPlugin'),
    command: ['cp'],
    args: ['-f', '/flannel', '/opt/cni/bin/flannel'],
    securityContext: WRITES_TO_HOST,
    volumeMounts: [{ name: 'cni-plugin', mountPath: '/opt/cni/bin' }],
  };
}

function installConflistContainer({ chain, flanneld }: FlannelConfig, group: NodeGroup): k8s.Container {
  const source = FLANNELD_CONFIG_MOUNT.mountPath + conflistKey(group);
  const destination = `${CNI_CONF_MOUNT.mountPath}/${chain.confFile}`;
  return {
    name: 'install-cni',
    image: flanneld.facts.images.reference('flannel'),
    command: isFlannelOlderThan(flanneld.facts, 28, 6) ? ['cp', '-f'] : ['/opt/bin/install-conf'],
    args: [source, destination],
    securityContext: WRITES_TO_HOST,
    volumeMounts: [CNI_CONF_MOUNT, FLANNELD_CONFIG_MOUNT],
  };
}

function removeOldConflistContainer({ flanneld }: FlannelConfig, oldConfFile: string): k8s.Container {
  return {
    name: 'remove-old-cni',
    image: flanneld.facts.images.reference('flannel'),
    command: ['rm', '-f', `${CNI_CONF_MOUNT.mountPath}/${oldConfFile}`],
    securityContext: WRITES_TO_HOST,
    volumeMounts: [CNI_CONF_MOUNT],
  };
}

function initContainers(config: FlannelConfig, group: NodeGroup): k8s.Container[] {
  const { oldConfFile } = config.chain;
  return [
    ...guardInitContainers(config.flanneld),
    installCniPluginContainer(config),
    ...binaryInstallers(group, 'cni-plugin'),
    installConflistContainer(config, group),
    ...(oldConfFile ? [removeOldConflistContainer(config, oldConfFile)] : []),
  ];
}

function podSpec(config: FlannelConfig, group: NodeGroup): k8s.PodSpec {
  const { flanneld, chain, policy } = config;
  return {
    serviceAccountName: SERVICE_ACCOUNT,
    hostNetwork: true,
    priorityClassName: 'system-node-critical',
    affinity: group.affinity,
    tolerations: [
      { operator: 'Exists', effect: 'NoSchedule' },
      { operator: 'Exists', effect: 'NoExecute' },
    ],
    initContainers: initContainers(config, group),
    containers: [flanneldContainer(flanneld), ...policy.containers],
    volumes: [
      hostPathVolume('cni-plugin', chain.binDir),
      hostPathVolume('cni', chain.confDir),
      ...flanneldVolumes(flanneld, CONFIG_MAP),
      ...policy.volumes,
    ],
  };
}

function selectorOf({ suffix }: NodeGroup): Record<string, string> {
  return { app: `flannel${suffix}` };
}

function daemonSet(context: ConstructContext, config: FlannelConfig, group: NodeGroup): Manifest {
  const selector = selectorOf(group);
  const labels = { ...LABELS, ...selector };
  const pod = {
    labels,
    config: [flanneldFiles(config.flanneld), groupConflist(config, group)],
    requests: FLANNELD_REQUESTS,
    spec: podSpec(config, group),
  };
  return k8s.KubeDaemonSet.manifest({
    metadata: { name: `kube-flannel-ds${group.suffix}`, namespace: config.namespace, labels },
    spec: {
      selector: { matchLabels: selector },
      ...daemonSetRollout(config.workload.rollout),
      template: context.podTemplate(pod, config.workload),
    },
  });
}

function configMap(config: FlannelConfig): Manifest {
  const data = flanneldFiles(config.flanneld);
  for (const group of config.chain.groups) data[conflistKey(group)] = groupConflist(config, group);
  return k8s.KubeConfigMap.manifest({
    metadata: { name: CONFIG_MAP, namespace: config.namespace, labels: LABELS },
    data,
  });
}

/** Adds the ConfigMap, and a DaemonSet for each group of nodes. */
export function addWorkloads(context: ConstructContext, config: FlannelConfig): void {
  context.addObject(configMap(config));
  for (const group of config.chain.groups) context.addObject(daemonSet(context, config, group));

  const port = config.policy.metricsPort;
  if (port === undefined) return;
  for (const group of config.chain.groups) {
    const pods = { namespace: config.namespace, labels: selectorOf(group) };
    claimMetricsTarget(context, { kind: 'policy-controller', pods, port, hostNetwork: true });
  }
}
