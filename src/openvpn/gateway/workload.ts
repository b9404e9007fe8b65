import { ForwardedPorts } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { PeerRegistry } from './peer-registry';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { deployment } from '../deployment';
import { profileConfigMapName, profileTemplate } from './profile';
import { clientFiles, configFiles, revocationFiles } from './server-files';
import { SERVER_PORT } from '../values';

/** Adds a gateway's ConfigMaps, its Deployment and, with several replicas, a PodDisruptionBudget. */
export function addGatewayWorkload(context: ConstructContext, registry: PeerRegistry, forwarded: ForwardedPorts): void {
  const { config } = registry;
  const { name, replicas } = config;
  const files = {
    config: () => configFiles(registry, forwarded.all),
    clients: () => clientFiles(registry),
    revoked: () => revocationFiles(config),
  };
  const configMaps = {
    clients: `${name}-clients`,
    revoked: config.revokedSerials.length > 0 ? `${name}-revoked` : undefined,
  };

  if (config.serverSideApply) config.network.acknowledge('object-needs-server-side-apply', context.construct);
  addFilesConfigMap(context, config, name, files.config);
  addFilesConfigMap(context, config, configMaps.clients, files.clients);
  if (configMaps.revoked) addFilesConfigMap(context, config, configMaps.revoked, files.revoked);
  context.addObject(profileConfigMap(config));
  context.addLazyObject(() =>
    deployment(context, config, {
      replicas,
      // Readiness never waits for a client, which could not reach an unready pod.
      readiness: ['tunnel', 'status'],
      liveness: ['status', 'keys'],
      ports: [{ name: 'openvpn', containerPort: SERVER_PORT, protocol: config.remote.protocol }],
      configMaps,
      contents: { config: files.config(), clients: files.clients(), revoked: files.revoked() },
    }),
  );
  if (replicas > 1) context.addObject(disruptionBudget(config));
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
    metadata: metadataOf(config, profileConfigMapName(config)),
    data: { template: profileTemplate(config) },
  });
}

function disruptionBudget(config: GatewayConfig): Manifest {
  return k8s.KubePodDisruptionBudget.manifest({
    metadata: metadataOf(config, config.name),
    spec: { maxUnavailable: k8s.IntOrString.fromNumber(1), selector: { matchLabels: config.pods.labels } },
  });
}
