import { InstallConfig } from './config';
import { datastoreAccess } from './settings';
import {
  addDisruptionBudget,
  appLabels,
  appMetadata,
  scrapeAnnotations,
  scrapers,
  SECCOMP,
  SECRET_GROUP,
} from './shared';
import { CONTROL_PLANE_LABEL } from '../../cni/chain';
import { k8s } from '../../kube/k8s';
import { envVars } from '../../kube/pod';
import { ConstructContext } from '../../network/construct-context';
import { unlessEmpty } from '../../values/lists';
import { KUBE_CONTROLLERS_METRICS_PORT } from '../ports';
import { Spec } from '../spec';

export const KUBE_CONTROLLERS = 'calico-kube-controllers';

/** In etcd, Kubernetes' own objects must be copied over: without `policy`, no NetworkPolicy would be enforced. */
const ETCD_CONTROLLERS = 'policy,namespace,serviceaccount,workloadendpoint,';

function metricsPort({ metrics }: InstallConfig): number {
  return metrics?.kubeControllersPort ?? KUBE_CONTROLLERS_METRICS_PORT;
}

/** Only Calico's own client fills these in. Without the grace period, leaked addresses are never reclaimed. */
export function kubeControllersSpec(config: InstallConfig): Spec {
  return {
    prometheusMetricsPort: metricsPort(config),
    controllers: { node: { leakGracePeriod: '15m' }, loadBalancer: { assignIPs: config.assignIps ?? 'AllServices' } },
  };
}

export function addKubeControllers(context: ConstructContext, config: InstallConfig): void {
  const { namespace, etcd } = config;
  const labels = appLabels(KUBE_CONTROLLERS);
  const datastore = datastoreAccess(config, 0o440);
  const check = (flag: string): k8s.Probe => ({
    exec: { command: ['/usr/bin/check-status', flag] },
    periodSeconds: 10,
    timeoutSeconds: 10,
  });
  const template = context.podTemplate(
    {
      labels,
      annotations: scrapeAnnotations(config.metrics?.kubeControllersPort),
      config: etcd?.endpoints,
      spec: {
        // In etcd, a pod has no policy, and so no network, until these controllers have copied its namespace.
        hostNetwork: etcd && true,
        tolerations: [
          { key: 'CriticalAddonsOnly', operator: 'Exists' },
          { key: 'node-role.kubernetes.io/master', effect: 'NoSchedule' },
          { key: CONTROL_PLANE_LABEL, effect: 'NoSchedule' },
        ],
        serviceAccountName: KUBE_CONTROLLERS,
        securityContext: { ...SECCOMP, fsGroup: etcd?.secretName ? SECRET_GROUP : undefined },
        priorityClassName: 'system-cluster-critical',
        containers: [
          {
            name: KUBE_CONTROLLERS,
            image: config.facts.images.reference('calicoKubeControllers'),
            env: [
              ...datastore.env,
              ...envVars({ ENABLED_CONTROLLERS: `${etcd ? ETCD_CONTROLLERS : ''}node,loadbalancer` }),
            ],
            livenessProbe: { ...check('-l'), initialDelaySeconds: 10, failureThreshold: 6 },
            readinessProbe: check('-r'),
            securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
            volumeMounts: unlessEmpty(datastore.mounts),
          },
        ],
        volumes: unlessEmpty(datastore.volumes),
      },
    },
    config.kubeControllers,
    'kubeControllers',
  );
  context.addObject(
    k8s.KubeDeployment.manifest({
      metadata: appMetadata(KUBE_CONTROLLERS, namespace),
      // The controllers elect no leader, so two must never run at once.
      spec: { replicas: 1, strategy: { type: 'Recreate' }, selector: { matchLabels: labels }, template },
    }),
  );
  addDisruptionBudget(context, KUBE_CONTROLLERS, namespace);
  claimFlows(context, config);
}

function claimFlows(context: ConstructContext, config: InstallConfig): void {
  const port = metricsPort(config);
  const purpose = 'kube-controllers metrics';
  if (config.etcd) {
    if (port !== KUBE_CONTROLLERS_METRICS_PORT) {
      context.propPath
        .at('metrics')
        .at('kubeControllersPort')
        .invalid(port, 'cannot be a Kubernetes object, as the datastore is etcd; use calicoctl');
    }
    context.claim('hostPorts', { protocol: 'TCP', port, purpose });
    if (config.metrics) context.claim('hostFlows', { protocol: 'TCP', port, purpose, from: scrapers(config) });
    return;
  }
  const pods = { namespace: config.namespace, labels: appLabels(KUBE_CONTROLLERS) };
  context.claim('podFlows', {
    purpose: 'kube-controllers to the API server',
    pods,
    direction: 'egress',
    peers: ['apiServer'],
    protocol: 'TCP',
  });
  if (config.metrics) {
    context.claim('podFlows', {
      purpose,
      pods,
      direction: 'ingress',
      peers: scrapers(config),
      protocol: 'TCP',
      ports: [port, port],
    });
  }
}
