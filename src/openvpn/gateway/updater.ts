import { describeTunnel } from './client-files';
import { PeerRegistry } from './peer-registry';
import { k8s } from '../../kube/k8s';
import { containerResources, envVars } from '../../kube/pod';
import { gatewayConfigMaps } from '../../values/vpn-names';
import { probe, readOnlyMount, RESTRICTED, scriptCommand, writableMount } from '../deployment';
import { MANAGEMENT_PORT } from '../values';
import { GatewayConfig } from './gateway-config';

/** The container that applies changes to a running gateway and, beside an exporter, the one that serves its gauge. */
export function updaterContainers({ config, peers }: PeerRegistry): k8s.Container[] {
  const { images, serviceCidrs } = config.network._facts;
  const updater: k8s.Container = {
    name: 'updater',
    image: images.reference('openVpn'),
    command: scriptCommand('update.sh'),
    env: envVars({
      TUNNEL: describeTunnel(config, peers),
      SERVICE_CIDRS: serviceCidrs.filter(({ family }) => family === 4).join(' '),
      MANAGEMENT_PORT,
    }),
    resources: containerResources({ cpu: '20m', memory: '16Mi' }, { resources: config.updaterResources }),
    securityContext: {
      ...RESTRICTED,
      // Only root gets the capabilities that are added. Legacy iptables needs NET_RAW.
      runAsNonRoot: false,
      runAsUser: 0,
      capabilities: { drop: ['ALL'], add: ['NET_ADMIN', 'NET_RAW'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    livenessProbe: { ...probe(['updater'], 30), initialDelaySeconds: 60 },
    volumeMounts: [
      readOnlyMount('config'),
      readOnlyMount('clients'),
      readOnlyMount('revoked'),
      readOnlyMount('run'),
      writableMount('state'),
      writableMount('updater'),
    ],
  };
  return [updater, ...metricsContainers(config)];
}

/** A container of its own, so that nothing with a capability listens on the network. */
function metricsContainers({ exporter, updateMetricsPort, network }: GatewayConfig): k8s.Container[] {
  if (!exporter) return [];
  const container: k8s.Container = {
    name: 'update-metrics',
    image: network._facts.images.reference('openVpn'),
    command: scriptCommand('metrics.sh'),
    env: envVars({ PORT: updateMetricsPort }),
    ports: [{ name: 'update-metrics', containerPort: updateMetricsPort!, protocol: 'TCP' }],
    resources: containerResources({ cpu: '5m', memory: '8Mi' }, exporter),
    securityContext: RESTRICTED,
    volumeMounts: [readOnlyMount('config'), readOnlyMount('updater')],
  };
  return [container];
}

export function updaterVolumes({ name }: GatewayConfig): k8s.Volume[] {
  const { clients, revoked } = gatewayConfigMaps(name);
  return [
    { name: 'clients', configMap: { name: clients } },
    { name: 'revoked', configMap: { name: revoked } },
    { name: 'updater', emptyDir: { medium: 'Memory' } },
  ];
}
