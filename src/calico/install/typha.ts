import { InstallConfig } from './config';
import { apiServerAccess, settingsEnv, TYPHA } from './settings';
import {
  addDisruptionBudget,
  appLabels,
  appMetadata,
  scrapeAnnotations,
  scrapers,
  SECCOMP,
  SECRET_GROUP,
  TOLERATE_ALL,
} from './shared';
import { addCertificate, addCertificateAuthority } from '../../kube/certificates';
import { k8s } from '../../kube/k8s';
import { envVars } from '../../kube/pod';
import { ConstructContext } from '../../network/construct-context';
import { unlessEmpty } from '../../values/lists';
import { TYPHA_PORT } from '../ports';
import { TyphaConfig, TyphaTlsConfig } from '../typha-options';

const HEALTH_PORT = 9098;
const GRACE_SECONDS = 300;
const TLS_DIR = '/typha-tls';
/** Five years. Typha reads its certificate only at its start, so a renewed one needs long to be picked up. */
const CERTIFICATE_LIFE = '43800h';

interface PodParts {
  readonly env: k8s.EnvVar[];
  readonly volumes: k8s.Volume[];
  readonly mounts: k8s.VolumeMount[];
}

/** One end of the mutual TLS: its Secret, and its variables for the CA, certificate, key and the other end's name. */
function tlsEnd(
  secretName: string | undefined,
  variables: [string, string, string, string],
  peerName?: string,
): PodParts {
  if (secretName === undefined) return { env: [], volumes: [], mounts: [] };
  const [ca, cert, key, peer] = variables;
  return {
    env: envVars({
      [ca]: `${TLS_DIR}/ca.crt`,
      [cert]: `${TLS_DIR}/tls.crt`,
      [key]: `${TLS_DIR}/tls.key`,
      [peer]: peerName,
    }),
    volumes: [{ name: 'typha-tls', secret: { secretName, defaultMode: 0o440 } }],
    mounts: [{ name: 'typha-tls', mountPath: TLS_DIR, readOnly: true }],
  };
}

/** What calico-node needs to use Typha, if there is one. */
export function typhaClient(config: InstallConfig): PodParts {
  const tls = config.typha?.tls;
  const end = tlsEnd(
    tls?.clientSecretName,
    ['FELIX_TYPHACAFILE', 'FELIX_TYPHACERTFILE', 'FELIX_TYPHAKEYFILE', 'FELIX_TYPHACN'],
    tls?.serverCommonName,
  );
  if (!config.typha) return end;
  const discovery = [
    ...settingsEnv(config, { FELIX_TYPHAK8SSERVICENAME: 'typha_service_name' }),
    ...envVars({ FELIX_TYPHAK8SNAMESPACE: config.namespace }),
  ];
  return { ...end, env: [...discovery, ...end.env] };
}

export function addTypha(context: ConstructContext, config: InstallConfig, typha: TyphaConfig): void {
  const { namespace, metrics } = config;
  const { replicas, nodeCount, tls } = typha;
  if (!tls) {
    context.warn(
      'typha-without-tls',
      `typha has no tls, so whoever reaches port ${TYPHA_PORT} of a node can read all of Calico's data; give it TyphaTls.fromSecrets or TyphaTls.certManager`,
    );
  }
  if (tls?.certManager) addCertificates(context, namespace, tls);
  if (nodeCount !== undefined && replicas > nodeCount) {
    context.warn(
      'typha-more-replicas-than-nodes',
      `typha.replicas ${replicas} is more than nodeCount ${nodeCount}, so some would stay pending; lower it`,
    );
  }

  const metadata = appMetadata(TYPHA, namespace);
  // calico-node finds Typha by this port's name.
  const ports = [{ name: TYPHA, port: TYPHA_PORT, protocol: 'TCP', targetPort: k8s.IntOrString.fromString(TYPHA) }];
  context.addObject(k8s.KubeService.manifest({ metadata, spec: { selector: appLabels(TYPHA), ports } }));
  // A new pod cannot share a node with an old one, so on a single node the old one has to go first.
  const rollingUpdate = { maxSurge: k8s.IntOrString.fromString('100%'), maxUnavailable: k8s.IntOrString.fromNumber(1) };
  context.addObject(
    k8s.KubeDeployment.manifest({
      metadata,
      spec: {
        replicas,
        revisionHistoryLimit: 2,
        strategy: { type: 'RollingUpdate', rollingUpdate },
        selector: { matchLabels: appLabels(TYPHA) },
        template: typhaPod(context, config, typha),
      },
    }),
  );
  addDisruptionBudget(context, TYPHA, namespace);

  context.claimListener({ protocol: 'TCP', port: TYPHA_PORT, purpose: 'Typha', from: ['nodes'] });
  context.claim('hostPorts', { protocol: 'TCP', port: HEALTH_PORT, purpose: 'Typha health' });
  if (metrics) {
    context.claimListener({
      protocol: 'TCP',
      port: metrics.typhaPort,
      purpose: 'Typha metrics',
      prop: 'metrics.typhaPort',
      from: scrapers(config),
    });
  }
}

function addCertificates(context: ConstructContext, namespace: string, tls: TyphaTlsConfig): void {
  context.warn(
    'typha-cert-manager-bootstrap',
    'calico-node waits for cert-manager, which on a new cluster waits for a pod network; run cert-manager with hostNetwork, or use TyphaTls.fromSecrets',
  );
  const shared = {
    namespace,
    duration: CERTIFICATE_LIFE,
    issuer: tls.certManager?.issuer ?? addCertificateAuthority(context, `${TYPHA}-ca`, namespace),
  };
  addCertificate(context, {
    ...shared,
    name: tls.serverSecretName,
    commonName: tls.serverCommonName,
    usage: 'server auth',
  });
  addCertificate(context, {
    ...shared,
    name: tls.clientSecretName,
    commonName: tls.clientCommonName,
    usage: 'client auth',
  });
}

function typhaPod(context: ConstructContext, config: InstallConfig, typha: TyphaConfig): k8s.PodTemplateSpec {
  const { metrics, facts } = config;
  const api = apiServerAccess(config);
  const tls = tlsEnd(
    typha.tls?.serverSecretName,
    ['TYPHA_CAFILE', 'TYPHA_SERVERCERTFILE', 'TYPHA_SERVERKEYFILE', 'TYPHA_CLIENTCN'],
    typha.tls?.clientCommonName,
  );
  const check = (path: string): k8s.Probe => ({
    httpGet: { host: 'localhost', path, port: k8s.IntOrString.fromNumber(HEALTH_PORT) },
    timeoutSeconds: 10,
  });
  return context.podTemplate(
    {
      labels: appLabels(TYPHA),
      annotations: {
        'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
        ...scrapeAnnotations(metrics?.typhaPort),
      },
      config: facts.apiServer && [String(facts.apiServer.host), facts.apiServer.port],
      spec: {
        hostNetwork: true,
        terminationGracePeriodSeconds: GRACE_SECONDS,
        tolerations: TOLERATE_ALL,
        serviceAccountName: config.names.node,
        priorityClassName: 'system-cluster-critical',
        securityContext: { ...SECCOMP, fsGroup: SECRET_GROUP },
        containers: [
          {
            name: TYPHA,
            image: facts.images.reference('calicoTypha'),
            ports: [{ name: TYPHA, containerPort: TYPHA_PORT, protocol: 'TCP' }],
            envFrom: api.envFrom,
            env: [
              ...api.env,
              ...tls.env,
              ...envVars({
                TYPHA_DATASTORETYPE: 'kubernetes',
                TYPHA_K8SNAMESPACE: config.namespace,
                TYPHA_CONNECTIONREBALANCINGMODE: 'kubernetes',
                TYPHA_HEALTHENABLED: true,
                TYPHA_SHUTDOWNTIMEOUTSECS: GRACE_SECONDS,
                TYPHA_LOGFILEPATH: 'none',
                TYPHA_LOGSEVERITYSYS: 'none',
                TYPHA_PROMETHEUSMETRICSENABLED: metrics && true,
                TYPHA_PROMETHEUSMETRICSPORT: metrics?.typhaPort,
                USE_POD_CIDR: config.routing ? undefined : true,
              }),
            ],
            livenessProbe: { ...check('/liveness'), initialDelaySeconds: 30, periodSeconds: 30 },
            readinessProbe: { ...check('/readiness'), periodSeconds: 10 },
            securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
            volumeMounts: unlessEmpty(tls.mounts),
          },
        ],
        volumes: unlessEmpty(tls.volumes),
      },
    },
    typha,
    'typha',
  );
}
