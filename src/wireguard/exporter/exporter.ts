import { ParsedExporterOptions } from './options';
import { watchedTunnels, WatchedTunnels } from './tunnels';
import { asset } from '../../kube/assets';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { containerResources, envVars, fieldEnv, hostPathVolume } from '../../kube/pod';
import { daemonSetRollout } from '../../kube/rollout';
import { Declarations } from '../../kube/tree';
import { Images } from '../../model/images';
import { ConstructContext } from '../../network/construct-context';
import {
  claimMetricsPort,
  claimMetricsTarget,
  METRICS_PORT_NAME,
  metricsPorts,
  scrapeAnnotations,
} from '../../network/metrics';
import { resolveNamespace } from '../../network/namespace';

// The exporter has pods of its own, so that adding it restarts no tunnel, and so that it outlives a dead agent.
// Only the sampler has a privilege, and only the server listens.

const NAME = 'netfabric-tunnel-exporter';
const LABELS = { 'app.kubernetes.io/name': NAME };
const SCRIPTS_DIR = '/etc/exporter';
const SAMPLES_DIR = '/run/exporter';
const SCRIPTS_MOUNT: k8s.VolumeMount = { name: 'scripts', mountPath: SCRIPTS_DIR, readOnly: true };
const SOCKETS_MOUNT: k8s.VolumeMount = { name: 'sockets', mountPath: '/var/run/wireguard' };
const NOBODY_ID = 65534;

const CONFINED: k8s.SecurityContext = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
};

// V8 would size its heap by the node's memory, and let garbage fill it.
const NODE_FLAGS = ['--max-old-space-size=40', '--max-semi-space-size=1'];

/** The paths of the meshes that run the exporter for their `metrics` prop. */
export class MeshExporters extends Declarations<string> {}

export interface ExporterConfig {
  readonly context: ConstructContext;
  readonly images: Images;
  readonly options: ParsedExporterOptions;
  /** The prop that gave the options. */
  readonly prop: string;
  readonly namespace: string;
}

/** Resolves the exporter's namespace, and claims its port. */
export function resolveExporter(given: Omit<ExporterConfig, 'namespace'>): ExporterConfig {
  const { context, options, prop } = given;
  const { port, scraperCidrs } = options;
  const namespace = resolveNamespace(context, {
    given: options.namespace,
    own: 'kube-system',
    followsChart: false,
    level: 'privileged',
  });
  claimMetricsPort(context, { port, purpose: 'tunnel metrics', prop: `${prop}.port`, scraperCidrs });
  const pods = { namespace, labels: LABELS };
  claimMetricsTarget(context, { kind: 'tunnel-exporter', pods, port, hostNetwork: true });
  return { ...given, namespace };
}

function scripts(): Record<string, string> {
  const names = ['sample.sh', 'serve.js', 'metrics.js'];
  return Object.fromEntries(names.map((name) => [name, asset(`tunnel-exporter/${name}`)]));
}

export function exporterConfigMap({ namespace }: ExporterConfig): Manifest {
  return k8s.KubeConfigMap.manifest({ metadata: { name: NAME, namespace, labels: LABELS }, data: scripts() });
}

/** Render it lazily: it reads the tunnels of constructs that are made later. */
export function exporterDaemonSet(config: ExporterConfig): Manifest {
  const { context, options, prop, namespace } = config;
  const pod = {
    labels: LABELS,
    annotations: scrapeAnnotations(options.port),
    config: scripts(),
    requests: { cpu: '10m', memory: '48Mi' },
    spec: podSpec(config, watchedTunnels(context)),
  };
  return k8s.KubeDaemonSet.manifest({
    metadata: { name: NAME, namespace, labels: LABELS },
    spec: {
      selector: { matchLabels: LABELS },
      // No traffic depends on these pods, so all are replaced at once.
      ...daemonSetRollout(options.rollout, '100%'),
      template: context.podTemplate(pod, options, prop),
    },
  });
}

function podSpec(config: ExporterConfig, tunnels: WatchedTunnels): k8s.PodSpec {
  return {
    hostNetwork: true,
    dnsPolicy: 'Default',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    nodeSelector: tunnels.nodeSelector,
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 5,
    securityContext: { seccompProfile: { type: 'RuntimeDefault' } },
    containers: [serverContainer(config, tunnels), samplerContainer(config, tunnels)],
    volumes: [
      { name: SCRIPTS_MOUNT.name, configMap: { name: NAME } },
      { name: 'samples', emptyDir: { medium: 'Memory' } },
      ...(tunnels.mayBeUserspace ? [hostPathVolume(SOCKETS_MOUNT.name, '/run/wireguard', 'DirectoryOrCreate')] : []),
    ],
  };
}

function sharedEnv({ interfaces, guardTables }: WatchedTunnels): k8s.EnvVar[] {
  return envVars({
    INTERFACES: wordList(interfaces),
    GUARD_TABLES: wordList(guardTables),
    SAMPLE_FILE: `${SAMPLES_DIR}/sample`,
  });
}

/** Undefined for no words, as the API server drops an empty value and `kubectl diff` would show that for ever. */
function wordList(words: readonly string[]): string | undefined {
  return words.join(' ') || undefined;
}

function serverContainer({ images, options }: ExporterConfig, tunnels: WatchedTunnels): k8s.Container {
  const httpGet = { path: '/metrics', port: k8s.IntOrString.fromString(METRICS_PORT_NAME) };
  return {
    name: 'server',
    image: images.reference('tunnelExporter'),
    command: ['node', ...NODE_FLAGS, `${SCRIPTS_DIR}/serve.js`],
    env: [
      fieldEnv('ADDRESS', 'status.podIP'),
      ...envVars({ PORT: options.port, OPTIONAL: wordList(tunnels.optional) }),
      ...sharedEnv(tunnels),
    ],
    ports: metricsPorts(options.port),
    readinessProbe: { httpGet, periodSeconds: 10, timeoutSeconds: 5 },
    securityContext: { ...CONFINED, runAsNonRoot: true, runAsUser: NOBODY_ID, runAsGroup: NOBODY_ID },
    volumeMounts: [SCRIPTS_MOUNT, { name: 'samples', mountPath: SAMPLES_DIR, readOnly: true }],
  };
}

function samplerContainer({ images, options }: ExporterConfig, tunnels: WatchedTunnels): k8s.Container {
  return {
    name: 'sampler',
    image: images.reference('wireguard'),
    command: ['bash', `${SCRIPTS_DIR}/sample.sh`],
    env: sharedEnv(tunnels),
    resources: containerResources({ cpu: '5m', memory: '8Mi' }, options),
    securityContext: {
      ...CONFINED,
      runAsUser: 0,
      // The kernel shows WireGuard's state and nftables' counters only to NET_ADMIN.
      capabilities: { drop: ['ALL'], add: ['NET_ADMIN'] },
      // Under SELinux an ordinary container may not use a socket of the host.
      seLinuxOptions: tunnels.mayBeUserspace ? { type: 'spc_t' } : undefined,
    },
    volumeMounts: [
      SCRIPTS_MOUNT,
      { name: 'samples', mountPath: SAMPLES_DIR },
      ...(tunnels.mayBeUserspace ? [SOCKETS_MOUNT] : []),
    ],
  };
}
