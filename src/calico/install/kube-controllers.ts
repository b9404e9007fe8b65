import { datastoreAccess } from './access';
import { InstallConfig } from './config';
import { KUBE_CONTROLLERS } from './names';
import {
  addDisruptionBudget,
  appLabels,
  appMetadata,
  GROUP_READABLE,
  PodParts,
  SECCOMP,
  SECRET_GROUP,
  unprivileged,
} from './shared';
import { CONTROL_PLANE_LABEL } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { envVars, PodDraft } from '../../kube/pod';
import { deploymentRollout } from '../../kube/rollout';
import { FlowPeer } from '../../model/flow-peers';
import { ConstructContext } from '../../network/construct-context';
import {
  claimMetricsPort,
  claimMetricsTarget,
  metricsPorts,
  namedScrapers,
  scrapeAnnotations,
} from '../../network/metrics';
import { unlessEmpty } from '../../values/lists';
import { KUBE_CONTROLLERS_METRICS_PORT } from '../ports';
import { Spec } from '../spec';

/** These copy Kubernetes' own objects into etcd. Without `policy`, no NetworkPolicy would be enforced. */
const ETCD_CONTROLLERS = ['policy', 'namespace', 'serviceaccount', 'workloadendpoint'];

const METRICS_PURPOSE = 'kube-controllers metrics';

/**
 * The spec of the `default` KubeControllersConfiguration. Only Calico's own client fills in these defaults, and without
 * the grace period, leaked addresses are never reclaimed.
 */
export function kubeControllersSpec(config: InstallConfig): Spec {
  const { hasLoadBalancerIpam, hasPolicyNameMigrator } = config.version.release;
  return {
    prometheusMetricsPort: metricsPort(config),
    controllers: {
      node: { leakGracePeriod: '15m' },
      loadBalancer: hasLoadBalancerIpam ? { assignIPs: config.assignIps ?? 'AllServices' } : undefined,
      // The migrator holds up the other controllers until every pod of a DaemonSet named calico-node is ready.
      policyMigration: hasPolicyNameMigrator
        ? { enabled: config.migratePolicyNames ? 'Enabled' : 'Disabled' }
        : undefined,
    },
  };
}

export function addKubeControllers(context: ConstructContext, config: InstallConfig): void {
  const template = context.podTemplate(controllersPod(config), config.kubeControllers, 'kubeControllers');
  context.addObject(controllersDeployment(config, template));
  addDisruptionBudget(context, KUBE_CONTROLLERS, config.namespace);
  // With etcd, the pod is on the host network.
  if (config.etcd) claimHostPort(context, config);
  else claimPodFlows(context, config);
  if (!config.metrics) return;
  claimMetricsTarget(context, {
    kind: 'kube-controllers',
    pods: { namespace: config.namespace, labels: appLabels(KUBE_CONTROLLERS) },
    port: metricsPort(config),
    hostNetwork: config.etcd !== undefined,
  });
}

function controllersDeployment({ namespace, kubeControllers }: InstallConfig, template: k8s.PodTemplateSpec): Manifest {
  const selector = { matchLabels: appLabels(KUBE_CONTROLLERS) };
  return k8s.KubeDeployment.manifest({
    metadata: appMetadata(KUBE_CONTROLLERS, namespace),
    // The controllers elect no leader, so two must never run at once.
    spec: { replicas: 1, ...deploymentRollout(kubeControllers.rollout, { type: 'Recreate' }), selector, template },
  });
}

function controllersPod(config: InstallConfig): PodDraft {
  const { etcd } = config;
  const datastore = datastoreAccess(config, GROUP_READABLE);
  return {
    labels: appLabels(KUBE_CONTROLLERS),
    annotations: scrapeAnnotations(config.metrics?.kubeControllersPort),
    config: etcd?.endpoints,
    spec: {
      // With etcd, a pod has no policy, and so no network, until these controllers have copied its namespace.
      hostNetwork: etcd && true,
      tolerations: [
        { key: 'CriticalAddonsOnly', operator: 'Exists' },
        { key: 'node-role.kubernetes.io/master', effect: 'NoSchedule' },
        { key: CONTROL_PLANE_LABEL, effect: 'NoSchedule' },
      ],
      serviceAccountName: KUBE_CONTROLLERS,
      securityContext: { ...SECCOMP, fsGroup: etcd?.secretName ? SECRET_GROUP : undefined },
      priorityClassName: 'system-cluster-critical',
      containers: [controllersContainer(config, datastore)],
      volumes: unlessEmpty(datastore.volumes),
    },
  };
}

function controllersContainer(config: InstallConfig, datastore: PodParts): k8s.Container {
  const controllers = [...(config.etcd ? ETCD_CONTROLLERS : []), 'node'];
  if (config.version.release.hasLoadBalancerIpam) controllers.push('loadbalancer');
  return {
    name: KUBE_CONTROLLERS,
    image: config.facts.images.reference('calicoKubeControllers'),
    ports: unlessEmpty(metricsPorts(config.metrics?.kubeControllersPort)),
    env: [...datastore.env, ...envVars({ ENABLED_CONTROLLERS: controllers.join(',') })],
    livenessProbe: { ...statusProbe('-l'), initialDelaySeconds: 10, failureThreshold: 6 },
    readinessProbe: statusProbe('-r'),
    securityContext: unprivileged(),
    volumeMounts: unlessEmpty(datastore.mounts),
  };
}

function statusProbe(flag: string): k8s.Probe {
  return { exec: { command: ['/usr/bin/check-status', flag] }, periodSeconds: 10, timeoutSeconds: 10 };
}

function metricsPort({ metrics }: InstallConfig): number {
  return metrics?.kubeControllersPort ?? KUBE_CONTROLLERS_METRICS_PORT;
}

function claimHostPort(context: ConstructContext, config: InstallConfig): void {
  const port = metricsPort(config);
  if (port !== KUBE_CONTROLLERS_METRICS_PORT) {
    const propPath = context.propPath.at('metrics').at('kubeControllersPort');
    propPath.invalid(port, 'cannot be a Kubernetes object, as the datastore is etcd; use calicoctl');
  }
  // The controllers listen even without `metrics`.
  claimMetricsPort(context, { port, purpose: METRICS_PURPOSE, scraperCidrs: config.metrics?.scraperCidrs });
}

function claimPodFlows(context: ConstructContext, config: InstallConfig): void {
  const pods = { namespace: config.namespace, labels: appLabels(KUBE_CONTROLLERS) };
  context.claim('podFlows', {
    purpose: 'kube-controllers to the API server',
    pods,
    direction: 'egress',
    peers: ['apiServer'],
    protocol: 'TCP',
  });
  if (!config.metrics) return;
  const port = metricsPort(config);
  const { scraperCidrs = [] } = config.metrics;
  context.claim('podFlows', () => {
    // `claimMetricsTarget` lets the named scrapers in.
    const peers: FlowPeer[] = namedScrapers(context) ? [...scraperCidrs] : ['nodes', 'pods', ...scraperCidrs];
    if (peers.length === 0) return [];
    return [{ purpose: METRICS_PURPOSE, pods, direction: 'ingress', peers, protocol: 'TCP', ports: [port, port] }];
  });
}
