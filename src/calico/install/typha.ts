import { apiServerAccess } from './access';
import { InstallConfig } from './config';
import { TYPHA } from './names';
import { settingsEnv } from './settings';
import {
  addDisruptionBudget,
  appLabels,
  appMetadata,
  PodParts,
  SECCOMP,
  SECRET_GROUP,
  TOLERATE_ALL,
  unprivileged,
} from './shared';
import { addCertificates, clientTls, serverTls } from './typha-tls';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { envVars, PodDraft } from '../../kube/pod';
import { deploymentRollout } from '../../kube/rollout';
import { ConstructContext } from '../../network/construct-context';
import { claimMetricsPort, claimMetricsTarget, metricsPorts, scrapeAnnotations } from '../../network/metrics';
import { unlessEmpty } from '../../values/lists';
import { TYPHA_PORT } from '../ports';
import { TyphaConfig } from '../typha-options';

const HEALTH_PORT = 9098;
const GRACE_SECONDS = 300;

export function addTypha(context: ConstructContext, config: InstallConfig, typha: TyphaConfig): void {
  const { namespace } = config;
  if (!typha.tls) warnOfMissingTls(context);
  if (typha.tls?.certManager) addCertificates(context, namespace, typha.tls);
  warnOfPendingReplicas(context, typha);

  context.addObject(typhaService(namespace));
  const template = context.podTemplate(typhaPod(config, typha), typha, 'typha');
  context.addObject(typhaDeployment(namespace, typha, template));
  addDisruptionBudget(context, TYPHA, namespace);
  claimPorts(context, config);
}

/** What calico-node needs to connect to Typha. Empty if the install has no Typha. */
export function typhaClient(config: InstallConfig): PodParts {
  if (!config.typha) return { env: [], volumes: [], mounts: [] };
  const tls = clientTls(config.typha.tls);
  const discoveryEnv = [
    ...settingsEnv(config, { FELIX_TYPHAK8SSERVICENAME: 'typha_service_name' }),
    ...envVars({ FELIX_TYPHAK8SNAMESPACE: config.namespace }),
  ];
  return { ...tls, env: [...discoveryEnv, ...tls.env] };
}

function warnOfMissingTls(context: ConstructContext): void {
  context.warn(
    'typha-without-tls',
    `typha has no tls, so whoever reaches port ${TYPHA_PORT} of a node can read all of Calico's data; ` +
      'give it TyphaTls.fromSecrets or TyphaTls.certManager',
  );
}

function warnOfPendingReplicas(context: ConstructContext, { replicas, nodeCount }: TyphaConfig): void {
  if (nodeCount === undefined || replicas <= nodeCount) return;
  context.warn(
    'typha-more-replicas-than-nodes',
    `typha.replicas ${replicas} is more than nodeCount ${nodeCount}, so some would stay pending; lower it`,
  );
}

function typhaService(namespace: string): Manifest {
  // calico-node finds Typha by this port's name.
  const port = { name: TYPHA, port: TYPHA_PORT, protocol: 'TCP', targetPort: k8s.IntOrString.fromString(TYPHA) };
  return k8s.KubeService.manifest({
    metadata: appMetadata(TYPHA, namespace),
    spec: { selector: appLabels(TYPHA), ports: [port] },
  });
}

function typhaDeployment(
  namespace: string,
  { replicas, rollout }: TyphaConfig,
  template: k8s.PodTemplateSpec,
): Manifest {
  // A new pod cannot share a node with an old one, so on a single node the old one has to go first.
  const rollingUpdate = { maxSurge: k8s.IntOrString.fromString('100%'), maxUnavailable: k8s.IntOrString.fromNumber(1) };
  return k8s.KubeDeployment.manifest({
    metadata: appMetadata(TYPHA, namespace),
    spec: {
      replicas,
      revisionHistoryLimit: 2,
      ...deploymentRollout(rollout, { type: 'RollingUpdate', rollingUpdate }),
      selector: { matchLabels: appLabels(TYPHA) },
      template,
    },
  });
}

function typhaPod(config: InstallConfig, typha: TyphaConfig): PodDraft {
  const { apiServer } = config.facts;
  const tls = serverTls(typha.tls);
  return {
    labels: appLabels(TYPHA),
    annotations: {
      'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
      ...scrapeAnnotations(config.metrics?.typhaPort),
    },
    config: apiServer && [String(apiServer.host), apiServer.port],
    spec: {
      hostNetwork: true,
      terminationGracePeriodSeconds: GRACE_SECONDS,
      tolerations: TOLERATE_ALL,
      serviceAccountName: config.names.node,
      priorityClassName: 'system-cluster-critical',
      securityContext: { ...SECCOMP, fsGroup: SECRET_GROUP },
      containers: [typhaContainer(config, tls)],
      volumes: unlessEmpty(tls.volumes),
    },
  };
}

function typhaContainer(config: InstallConfig, tls: PodParts): k8s.Container {
  const apiServer = apiServerAccess(config);
  return {
    name: TYPHA,
    image: config.facts.images.reference('calicoTypha'),
    ports: [{ name: TYPHA, containerPort: TYPHA_PORT, protocol: 'TCP' }, ...metricsPorts(config.metrics?.typhaPort)],
    envFrom: apiServer.envFrom,
    env: [...apiServer.env, ...tls.env, ...typhaEnv(config)],
    livenessProbe: { ...healthProbe('/liveness'), initialDelaySeconds: 30, periodSeconds: 30 },
    readinessProbe: { ...healthProbe('/readiness'), periodSeconds: 10 },
    securityContext: unprivileged(),
    volumeMounts: unlessEmpty(tls.mounts),
  };
}

function typhaEnv({ namespace, metrics, routing }: InstallConfig): k8s.EnvVar[] {
  return envVars({
    TYPHA_DATASTORETYPE: 'kubernetes',
    TYPHA_K8SNAMESPACE: namespace,
    TYPHA_CONNECTIONREBALANCINGMODE: 'kubernetes',
    TYPHA_HEALTHENABLED: true,
    TYPHA_SHUTDOWNTIMEOUTSECS: GRACE_SECONDS,
    TYPHA_LOGFILEPATH: 'none',
    TYPHA_LOGSEVERITYSYS: 'none',
    TYPHA_PROMETHEUSMETRICSENABLED: metrics && true,
    TYPHA_PROMETHEUSMETRICSPORT: metrics?.typhaPort,
    USE_POD_CIDR: routing ? undefined : true,
  });
}

function healthProbe(path: string): k8s.Probe {
  return { httpGet: { host: 'localhost', path, port: k8s.IntOrString.fromNumber(HEALTH_PORT) }, timeoutSeconds: 10 };
}

function claimPorts(context: ConstructContext, config: InstallConfig): void {
  context.claimListener({ protocol: 'TCP', port: TYPHA_PORT, purpose: 'Typha', from: ['nodes'] });
  context.claim('hostPorts', { protocol: 'TCP', port: HEALTH_PORT, purpose: 'Typha health' });
  if (!config.metrics) return;
  const { typhaPort: port, scraperCidrs } = config.metrics;
  claimMetricsPort(context, { port, purpose: 'Typha metrics', prop: 'metrics.typhaPort', scraperCidrs });
  const pods = { namespace: config.namespace, labels: appLabels(TYPHA) };
  claimMetricsTarget(context, { kind: 'typha', pods, port, hostNetwork: true });
}
