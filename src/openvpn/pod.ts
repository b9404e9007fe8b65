import { fileOf } from './directives';
import { Credentials } from './pki';
import { PodOptions } from './pod-options';
import { serviceName } from './values';
import { asset } from '../kube/assets';
import { nameOf } from '../kube/component';
import { k8s } from '../kube/k8s';
import { containerResources, envVars } from '../kube/pod';
import { SecretKeyRef } from '../kube/secret-key-ref';
import { PodSet } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { resolveNamespace } from '../network/namespace';
import { Cidr, IpAddress } from '../values/address';
import { unlessEmpty } from '../values/lists';

/** Where things are in the pod. The scripts in assets/openvpn know the same paths. */
export const PATHS = {
  config: '/etc/openvpn/config',
  clients: '/etc/openvpn/clients',
  revoked: '/etc/openvpn/revoked',
  keys: '/etc/openvpn/keys',
  state: '/var/lib/openvpn',
  run: '/run/openvpn',
} as const;

/** The file name of each key, by the directive that reads it. */
export const KEY_FILES = { 'ca': 'ca.crt', 'cert': 'tls.crt', 'key': 'tls.key', 'tls-crypt': 'tls-crypt.key' } as const;

const NOBODY = 65534;
const NAMESPACE_PREFIX = 'openvpn-';

/** What the pod of either end is rendered from. */
export interface PodConfig extends Omit<PodOptions, 'name' | 'namespace'> {
  readonly name: string;
  readonly namespace: string;
  readonly pods: PodSet;
  readonly credentials: Credentials;
  readonly tlsCrypt?: SecretKeyRef;
}

/** Settles a pod's name and namespace, and claims the flow of its metrics. */
export function resolvePod(
  context: ConstructContext,
  options: PodOptions,
  app: string,
): Pick<PodConfig, 'name' | 'namespace' | 'pods'> {
  const { podCidrs, serviceCidrs } = options.network._facts;
  if (![podCidrs, serviceCidrs].every((ranges) => ranges.some(({ family }) => family === 4))) {
    context.propPath
      .at('network')
      .invalid(
        options.network.node.path,
        'lacks IPv4 pods or Services, and the OpenVPN constructs do not carry IPv6; use a cluster with IPv4',
      );
  }
  const name = nameOf(context.construct, options.name, serviceName(NAMESPACE_PREFIX.length));
  // The prefix keeps a gateway that is named after a tenant from taking over the tenant's namespace.
  const namespace = resolveNamespace(context, {
    given: options.namespace,
    own: NAMESPACE_PREFIX + name,
    followsChart: true,
    level: 'privileged',
  });
  const pods = { namespace, labels: { 'app.kubernetes.io/name': app, 'app.kubernetes.io/instance': name } };
  const { cpu } = options.resources.limits;
  if (cpu?.amount < 0.5) {
    context.warn(
      'openvpn-cpu-limit',
      `resources.limits.cpu ${cpu.text} throttles all traffic in the tunnel; give at least 500m, or no limit`,
    );
  }
  if (options.exporter) {
    const { port } = options.exporter;
    context.claim('podFlows', {
      purpose: 'OpenVPN metrics',
      pods,
      direction: 'ingress',
      peers: ['pods'],
      protocol: 'TCP',
      ports: [port, port],
    });
  }
  return { name, namespace, pods };
}

/** The directives that let OpenVPN run on what the init container made. */
export function podDirectives({ tlsCrypt, verbosity }: PodConfig): string[] {
  return [
    'dev tun0',
    `dev-node ${PATHS.state}/tun`,
    'ifconfig-noexec',
    'route-noexec',
    'disable-dco',
    ...keyDirectives(tlsCrypt !== undefined, `${PATHS.keys}/`),
    `status ${PATHS.run}/status 10`,
    'status-version 3',
    `tmp-dir ${PATHS.run}`,
    `verb ${verbosity}`,
  ];
}

export function keyDirectives(tlsCrypt: boolean, folder: string): string[] {
  return Object.entries(KEY_FILES)
    .filter(([directive]) => tlsCrypt || directive !== 'tls-crypt')
    .map(([directive, file]) => `${directive} ${folder}${file}`);
}

export interface PodNetwork {
  readonly address: IpAddress;
  readonly tunnel: Cidr;
  /** The ranges that lie at the tunnel's other end. */
  readonly routes: readonly Cidr[];
  readonly firewall: string;
}

/** The data of the ConfigMap that the pod starts from. */
export function podFiles(
  directives: readonly string[],
  { address, tunnel, routes, firewall }: PodNetwork,
): Record<string, string> {
  return {
    ...Object.fromEntries(['init.sh', 'start.sh', 'probe.sh'].map((file) => [file, asset(`openvpn/${file}`)])),
    'openvpn.conf': fileOf(directives),
    'iptables.rules': firewall,
    'ip.batch': fileOf([
      `address replace ${address}/${tunnel.prefix} dev tun0`,
      'link set tun0 up',
      ...routes.map((range) => `route replace ${range} dev tun0`),
    ]),
  };
}

/** What differs between the pods of the two ends. */
export interface PodRole {
  readonly replicas: number;
  /** The checks of probe.sh. */
  readonly readiness: readonly string[];
  readonly liveness: readonly string[];
  readonly ports?: k8s.ContainerPort[];
  /** ConfigMaps beside the pod's own, by their place in `PATHS`. */
  readonly configMaps?: { readonly clients: string; readonly revoked?: string };
  /** The data of all its ConfigMaps. */
  readonly contents: unknown;
}

export function deployment(
  context: ConstructContext,
  config: PodConfig,
  role: PodRole,
): ReturnType<typeof k8s.KubeDeployment.manifest> {
  const {
    name,
    namespace,
    pods: { labels },
  } = config;
  const template = context.podTemplate(
    {
      labels,
      annotations: config.exporter?.scrapeAnnotations
        ? {
            'prometheus.io/scrape': 'true',
            'prometheus.io/port': String(config.exporter.port),
            'prometheus.io/path': '/metrics',
          }
        : {},
      requests: { cpu: '100m', memory: '32Mi' },
      config: role.contents,
      spec: podSpec(config, role),
    },
    config,
  );
  const spec = template.spec!;
  // A ResourceQuota wants them on every container, and an init container that asks for the same costs nothing more.
  const initContainers = spec.initContainers!.map((init) => ({ ...init, resources: spec.containers[0].resources }));
  return k8s.KubeDeployment.manifest({
    metadata: { name, namespace, labels },
    spec: {
      replicas: role.replicas,
      // Two pods at once would split a site from its callers, or fight over a site's address.
      strategy: { type: role.replicas === 1 ? 'Recreate' : 'RollingUpdate' },
      selector: { matchLabels: labels },
      template: { ...template, spec: { ...spec, initContainers } },
    },
  });
}

const RESTRICTED: k8s.SecurityContext = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  readOnlyRootFilesystem: true,
};

function mount(name: keyof typeof PATHS, readOnly: boolean = true): k8s.VolumeMount {
  return { name, mountPath: PATHS[name], readOnly: readOnly || undefined };
}

function script(name: string, ...args: readonly string[]): string[] {
  return ['/bin/sh', `${PATHS.config}/${name}.sh`, ...args];
}

function podSpec(config: PodConfig, role: PodRole): k8s.PodSpec {
  const image = config.network._facts.images.reference('openVpn');
  const configMaps = Object.entries({ config: config.name, ...role.configMaps }).filter(
    ([, name]) => name !== undefined,
  );
  const spread = {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: config.pods.labels },
  };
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
    topologySpreadConstraints: role.replicas > 1 ? [spread] : undefined,
    initContainers: [
      {
        name: 'init',
        image,
        command: script('init'),
        env: unlessEmpty(envVars({ PATH_MTU: config.pathMtu })),
        securityContext: { privileged: true, runAsNonRoot: false, runAsUser: 0, runAsGroup: 0 },
        terminationMessagePolicy: 'FallbackToLogsOnError',
        volumeMounts: [
          mount('config'),
          ...(role.configMaps ? [mount('clients')] : []),
          mount('state', false),
          mount('run', false),
        ],
      },
    ],
    containers: [
      {
        name: 'openvpn',
        image,
        command: script('start'),
        ports: role.ports,
        securityContext: config.privileged ? { privileged: true, readOnlyRootFilesystem: true } : RESTRICTED,
        terminationMessagePolicy: 'FallbackToLogsOnError',
        readinessProbe: {
          exec: { command: script('probe', ...role.readiness) },
          periodSeconds: 5,
          timeoutSeconds: 5,
          failureThreshold: 2,
        },
        livenessProbe: {
          exec: { command: script('probe', ...role.liveness) },
          periodSeconds: 10,
          timeoutSeconds: 5,
          failureThreshold: 2,
        },
        volumeMounts: [
          mount('config'),
          mount('keys'),
          ...(role.configMaps?.revoked ? [mount('revoked')] : []),
          mount('state'),
          mount('run', false),
        ],
      },
      ...exporterContainers(config),
    ],
    volumes: [
      ...configMaps.map(([volume, name]) => ({ name: volume, configMap: { name } })),
      { name: 'keys', projected: { defaultMode: 0o440, sources: keySources(config) } },
      // The kubelet mounts a memory volume without nodev, so the tun node in it can be opened.
      { name: 'state', emptyDir: { medium: 'Memory' } },
      { name: 'run', emptyDir: { medium: 'Memory' } },
    ],
  };
}

/** Single keys, so that a CA's private key stays out of the pod, and no subPath, so that a renewal arrives. */
function keySources({
  credentials: { secretName, certificateKey, privateKeyKey, ca },
  tlsCrypt,
}: PodConfig): k8s.VolumeProjection[] {
  const source = ({ name, key }: SecretKeyRef, path: string): k8s.VolumeProjection => ({
    secret: { name, items: [{ key, path }] },
  });
  return [
    source(ca ?? { name: secretName, key: KEY_FILES.ca }, KEY_FILES.ca),
    source({ name: secretName, key: certificateKey }, KEY_FILES.cert),
    source({ name: secretName, key: privateKeyKey }, KEY_FILES.key),
    ...(tlsCrypt ? [source(tlsCrypt, KEY_FILES['tls-crypt'])] : []),
  ];
}

function exporterContainers({ exporter, network }: PodConfig): k8s.Container[] {
  if (!exporter) return [];
  return [
    {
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
      volumeMounts: [mount('run')],
    },
  ];
}
