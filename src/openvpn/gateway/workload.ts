import { ForwardedPorts } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { PeerRegistry } from './peer-registry';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { claimMetricsTarget } from '../../network/metrics';
import { gatewayConfigMaps } from '../../values/vpn-names';
import { callerFlows } from '../callers';
import { deployment } from '../deployment';
import { metricsPort } from '../pod-config';
import { clientFiles, revocationFiles } from './client-files';
import { profileTemplate, sharedSecretNames } from './profile';
import { CLIENT_CONFIG_DIR, configFiles } from './server-files';
import { updaterContainers, updaterVolumes } from './updater';
import { SERVER_PORT } from '../values';

/** Adds a gateway's ConfigMaps, its Deployment and, with several replicas, a PodDisruptionBudget. */
export function addGatewayWorkload(context: ConstructContext, registry: PeerRegistry, forwarded: ForwardedPorts): void {
  const { config } = registry;
  const { name, replicas } = config;
  const configMaps = gatewayConfigMaps(name);

  if (config.serverSideApply) config.network.acknowledge('object-needs-server-side-apply', context.construct);
  addFilesConfigMap(context, config, name, () => configFiles(registry));
  addFilesConfigMap(context, config, configMaps.clients, () => clientFiles(registry, forwarded.all));
  addFilesConfigMap(context, config, configMaps.revoked, () => revocationFiles(config));
  context.addObject(profileConfigMap(config));
  context.addLazyObject(() =>
    deployment(context, config, {
      replicas,
      // Readiness never waits for a client, which could not reach an unready pod.
      readiness: ['tunnel', 'status'],
      liveness: ['status', 'keys'],
      ports: [{ name: 'openvpn', containerPort: SERVER_PORT, protocol: config.remote.protocol }],
      waitsFor: CLIENT_CONFIG_DIR,
      sidecars: updaterContainers(registry),
      volumes: updaterVolumes(config),
      mounts: ['revoked'],
      contents: configFiles(registry),
    }),
  );
  if (replicas > 1) context.addObject(disruptionBudget(config));
  claimUpdateMetrics(context, config);
}

function claimUpdateMetrics(context: ConstructContext, { pods, exporter, updateMetricsPort }: GatewayConfig): void {
  if (!exporter) return;
  const metrics = metricsPort('OpenVPN update metrics', pods, updateMetricsPort!, exporter);
  context.claim('podFlows', () => callerFlows(metrics));
  const port = { port: updateMetricsPort!, portName: 'update-metrics' };
  claimMetricsTarget(context, { kind: 'vpn-updater', pods, ...port, hostNetwork: false });
}

function metadataOf({ namespace, pods }: GatewayConfig, name: string): k8s.ObjectMeta {
  return { name, namespace, labels: pods.labels };
}

function addFilesConfigMap(
  context: ConstructContext,
  config: GatewayConfig,
  name: string,
  renderFiles: () => Record<string, string>,
): void {
  // The data bypasses the generated class, which copies the whole map once for each of its keys.
  context.addLazyObject(() => ({
    ...k8s.KubeConfigMap.manifest({ metadata: metadataOf(config, name) }),
    data: renderFiles(),
  }));
}

function profileConfigMap(config: GatewayConfig): Manifest {
  return k8s.KubeConfigMap.manifest({
    metadata: metadataOf(config, gatewayConfigMaps(config.name).profile),
    data: { template: profileTemplate(config), secrets: sharedSecretNames(config).join(' ') },
  });
}

function disruptionBudget(config: GatewayConfig): Manifest {
  return k8s.KubePodDisruptionBudget.manifest({
    metadata: metadataOf(config, config.name),
    spec: { maxUnavailable: k8s.IntOrString.fromNumber(1), selector: { matchLabels: config.pods.labels } },
  });
}
