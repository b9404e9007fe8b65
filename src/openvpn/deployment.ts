import { PodConfig } from './pod-config';
import { KEY_FILES, PATHS } from './pod-files';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { containerResources, envVars } from '../kube/pod';
import { deploymentRollout } from '../kube/rollout';
import { SecretKeyRef } from '../kube/secret-key-ref';
import { ConstructContext } from '../network/construct-context';
import { scrapeAnnotations } from '../network/metrics';
import { unlessEmpty } from '../values/lists';

const NOBODY = 65534;

export const RESTRICTED: k8s.SecurityContext = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  readOnlyRootFilesystem: true,
};

/** What differs between a gateway's pod and a site client's pod. */
export interface PodRole {
  readonly replicas: number;
  /** The checks that probe.sh runs for the readiness probe. */
  readonly readiness: readonly string[];
  /** The checks that probe.sh runs for the liveness probe. */
  readonly liveness: readonly string[];
  readonly ports?: k8s.ContainerPort[];
  /** A file without which OpenVPN must not start. */
  readonly waitsFor?: string;
  readonly sidecars?: readonly k8s.Container[];
  readonly volumes?: readonly k8s.Volume[];
  /** The volumes among those that OpenVPN's own container reads. */
  readonly mounts?: readonly (keyof typeof PATHS)[];
  /** The data that the pod reads only when it starts. A change to it starts a rollout. */
  readonly contents: unknown;
}

export function deployment(context: ConstructContext, config: PodConfig, role: PodRole): Manifest {
  const { labels } = config.pods;
  const pod = {
    labels,
    annotations: exporterAnnotations(config),
    requests: { cpu: '100m', memory: '32Mi' },
    config: role.contents,
    spec: podSpec(config, role),
  };
  const template = withInitContainerResources(context.podTemplate(pod, config));
  return k8s.KubeDeployment.manifest({
    metadata: { name: config.name, namespace: config.namespace, labels },
    spec: {
      replicas: role.replicas,
      ...deploymentRollout(config.rollout, strategyFor(role.replicas)),
      selector: { matchLabels: labels },
      template,
    },
  });
}

function strategyFor(replicas: number): k8s.DeploymentStrategy {
  // Two pods at once would split a site from its callers, or fight over a site's address.
  if (replicas === 1) return { type: 'Recreate' };
  // These are Kubernetes' defaults. Unless the app owns them, a server-side apply keeps them, and Recreate is refused.
  const quarter = k8s.IntOrString.fromString('25%');
  return { type: 'RollingUpdate', rollingUpdate: { maxSurge: quarter, maxUnavailable: quarter } };
}

function exporterAnnotations({ exporter }: PodConfig): Record<string, string> {
  return exporter?.scrapeAnnotations ? { ...scrapeAnnotations(exporter.port), 'prometheus.io/path': '/metrics' } : {};
}

/**
 * Copies the main container's resources to the init containers. A ResourceQuota requires resources on every container,
 * and an init container with the same ones adds nothing to the pod's total.
 */
function withInitContainerResources(template: k8s.PodTemplateSpec): k8s.PodTemplateSpec {
  const spec = template.spec!;
  const { resources } = spec.containers[0];
  const initContainers = spec.initContainers!.map((container) => ({ ...container, resources }));
  return { ...template, spec: { ...spec, initContainers } };
}

function podSpec(config: PodConfig, role: PodRole): k8s.PodSpec {
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      runAsGroup: NOBODY,
      fsGroup: NOBODY,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    topologySpreadConstraints: role.replicas > 1 ? [spreadOverNodes(config)] : undefined,
    initContainers: [initContainer(config)],
    containers: [openVpnContainer(config, role), ...exporterContainers(config), ...(role.sidecars ?? [])],
    volumes: volumes(config, role),
  };
}

function spreadOverNodes({ pods }: PodConfig): k8s.TopologySpreadConstraint {
  return {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: pods.labels },
  };
}

export function readOnlyMount(name: keyof typeof PATHS): k8s.VolumeMount {
  return { name, mountPath: PATHS[name], readOnly: true };
}

export function writableMount(name: keyof typeof PATHS): k8s.VolumeMount {
  return { name, mountPath: PATHS[name] };
}

export function scriptCommand(script: string, args: readonly string[] = []): string[] {
  return ['/bin/sh', `${PATHS.config}/${script}`, ...args];
}

export function probe(checks: readonly string[], periodSeconds: number): k8s.Probe {
  const command = scriptCommand('probe.sh', checks);
  return { exec: { command }, periodSeconds, timeoutSeconds: 5, failureThreshold: 2 };
}

function initContainer(config: PodConfig): k8s.Container {
  return {
    name: 'init',
    image: config.network._facts.images.reference('openVpn'),
    command: scriptCommand('init.sh'),
    env: unlessEmpty(envVars({ PATH_MTU: config.pathMtu })),
    securityContext: { privileged: true, runAsNonRoot: false, runAsUser: 0, runAsGroup: 0 },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [readOnlyMount('config'), writableMount('state'), writableMount('run')],
  };
}

function openVpnContainer(config: PodConfig, role: PodRole): k8s.Container {
  return {
    name: 'openvpn',
    image: config.network._facts.images.reference('openVpn'),
    command: scriptCommand('start.sh', role.waitsFor ? [role.waitsFor] : []),
    ports: role.ports,
    securityContext: config.privileged ? { privileged: true, readOnlyRootFilesystem: true } : RESTRICTED,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    readinessProbe: probe(role.readiness, 5),
    livenessProbe: probe(role.liveness, 10),
    volumeMounts: [
      readOnlyMount('config'),
      readOnlyMount('keys'),
      ...(role.mounts ?? []).map(readOnlyMount),
      readOnlyMount('state'),
      writableMount('run'),
    ],
  };
}

function exporterContainers({ exporter, network }: PodConfig): k8s.Container[] {
  if (!exporter) return [];
  const container: k8s.Container = {
    name: 'exporter',
    image: network._facts.images.reference('openVpnExporter'),
    args: [
      `-openvpn.status-files=${PATHS.run}/status`,
      `-openvpn.listen-address=:${exporter.port}`,
      '-openvpn.metrics-path=/metrics',
      `-openvpn.ignore-individuals=${exporter.ignoreIndividuals}`,
    ],
    ports: [{ name: 'metrics', containerPort: exporter.port, protocol: 'TCP' }],
    resources: containerResources({ cpu: '5m', memory: '16Mi' }, exporter),
    securityContext: RESTRICTED,
    volumeMounts: [readOnlyMount('run')],
  };
  return [container];
}

function volumes(config: PodConfig, role: PodRole): k8s.Volume[] {
  return [
    { name: 'config', configMap: { name: config.name } },
    ...(role.volumes ?? []),
    keysVolume(config),
    // The kubelet mounts a memory volume without nodev, so the tun device node in this volume can be opened.
    { name: 'state', emptyDir: { medium: 'Memory' } },
    { name: 'run', emptyDir: { medium: 'Memory' } },
  ];
}

/**
 * Projects single keys of the Secrets, so that a CA's private key stays out of the pod. Unlike a subPath mount, a
 * projected volume also receives renewed certificates.
 */
function keysVolume({ credentials, tlsCrypt }: PodConfig): k8s.Volume {
  const { secretName, certificateKey, privateKeyKey, ca } = credentials;
  const sources = [
    secretProjection(ca ?? { name: secretName, key: KEY_FILES.ca }, KEY_FILES.ca),
    secretProjection({ name: secretName, key: certificateKey }, KEY_FILES.cert),
    secretProjection({ name: secretName, key: privateKeyKey }, KEY_FILES.key),
  ];
  if (tlsCrypt) sources.push(secretProjection(tlsCrypt, KEY_FILES['tls-crypt']));
  return { name: 'keys', projected: { defaultMode: 0o440, sources } };
}

function secretProjection({ name, key }: SecretKeyRef, path: string): k8s.VolumeProjection {
  return { secret: { name, items: [{ key, path }] } };
}
