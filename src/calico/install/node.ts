import { bgpPasswordMounts } from './bgp-passwords';
import { InstallConfig } from './config';
import { calicoNodeContainer, ebpfBootstrapContainer, installCniContainer, nodeVolumes } from './node-containers';
import { appLabels, appMetadata, PodParts, SECCOMP, TOLERATE_ALL } from './shared';
import { binaryInstallers, NodeGroup } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { PodDraft } from '../../kube/pod';
import { daemonSetRollout } from '../../kube/rollout';
import { ConstructContext } from '../../network/construct-context';
import { claimMetricsPort, claimMetricsTarget, scrapeAnnotations } from '../../network/metrics';
import { CalicoCapabilities } from '../capabilities';

const EVERY_ADDRESS = ['', '0.0.0.0', '::'];

/** What another system, such as Flannel under Canal, adds to the calico-node pod. */
export interface NodeCompanion {
  /** Adds the objects that its containers need before they start, such as roles for the pod's ServiceAccount. */
  readonly prepare?: () => void;
  /** More keys for the install's ConfigMap. */
  readonly settings?: Record<string, string>;
  /** These run before the conflist is written, and so before any pod has a network. */
  readonly initContainers?: k8s.Container[];
  readonly containers?: k8s.Container[];
  /** A volume that calico-node has too, such as the xtables lock, is shared. */
  readonly volumes?: k8s.Volume[];
}

/** Adds one DaemonSet for each group of nodes. `settings` is the ConfigMap's data. */
export function addNodeDaemonSets(
  { context, addOns }: CalicoCapabilities,
  config: InstallConfig,
  settings: Record<string, string>,
  companion: NodeCompanion,
): void {
  const render = (group: NodeGroup): Manifest => {
    const name = config.names.node + group.suffix;
    const pod: PodDraft = {
      labels: appLabels(name),
      annotations: scrapeAnnotations(config.metrics?.felixPort),
      requests: { cpu: '250m' },
      config: settings,
      spec: nodePodSpec(config, group, companion, bgpPasswordMounts(addOns.bgpPasswords.list())),
    };
    return nodeDaemonSet(name, config, context.podTemplate(pod, config.calicoNode, 'calicoNode'));
  };
  // Peers that are made later add their passwords.
  for (const group of config.chain.groups) context.addLazyObject(() => render(group));
  claimMetrics(context, config);
}

function claimMetrics(context: ConstructContext, config: InstallConfig): void {
  if (!config.metrics) {
    context.claim('metricsGaps', { state: 'off', prop: 'metrics' });
    return;
  }
  const { felixPort: port, scraperCidrs } = config.metrics;
  claimMetricsPort(context, { port, purpose: 'Felix metrics', prop: 'metrics.felixPort', scraperCidrs });
  for (const group of config.chain.groups) {
    const pods = { namespace: config.namespace, labels: appLabels(config.names.node + group.suffix) };
    claimMetricsTarget(context, { kind: 'felix', pods, port, hostNetwork: true });
  }

  const { prometheusMetricsHost: host = '', prometheusMetricsCertFile: certFile } = config.felix;
  if (!EVERY_ADDRESS.includes(host as string)) {
    context.claim('metricsGaps', { state: 'unreadable', prop: 'felix.prometheusMetricsHost' });
  }
  if (certFile) context.claim('metricsGaps', { state: 'unreadable', prop: 'felix.prometheusMetricsCertFile' });
}

function nodeDaemonSet(name: string, config: InstallConfig, template: k8s.PodTemplateSpec): Manifest {
  return k8s.KubeDaemonSet.manifest({
    metadata: appMetadata(name, config.namespace),
    spec: {
      selector: { matchLabels: appLabels(name) },
      ...daemonSetRollout(config.calicoNode.rollout, 1),
      template,
    },
  });
}

function nodePodSpec(
  config: InstallConfig,
  group: NodeGroup,
  companion: NodeCompanion,
  passwords: PodParts,
): k8s.PodSpec {
  const { initContainers = [], containers = [], volumes = [] } = companion;
  return {
    hostNetwork: true,
    affinity: group.affinity,
    tolerations: TOLERATE_ALL,
    serviceAccountName: config.names.node,
    securityContext: SECCOMP,
    terminationGracePeriodSeconds: 0,
    priorityClassName: 'system-node-critical',
    initContainers: [
      ...initContainers,
      ...binaryInstallers(group, 'cni-bin-dir'),
      installCniContainer(config, group),
      ebpfBootstrapContainer(config),
    ],
    containers: [calicoNodeContainer(config, passwords.mounts), ...containers],
    volumes: uniqueByName([...nodeVolumes(config), ...passwords.volumes, ...volumes]),
  };
}

/** Of two volumes with one name, the later replaces the earlier. */
function uniqueByName(volumes: readonly k8s.Volume[]): k8s.Volume[] {
  const volumeByName = new Map(volumes.map((volume) => [volume.name, volume]));
  return [...volumeByName.values()];
}
