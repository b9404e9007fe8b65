import { createHash } from 'crypto';
import { CheckConfig, COMPONENT_LABEL, labelsOf } from './config';
import { programFiles } from './pods';
import { JobSettings, Settings } from './program/protocol';
import { ClusterModel, describeObject, podMtuOf, podNetworkOf } from '../model/cluster-model';
import { sortedBy } from '../values/lists';

// Everything here is read from the model at synth, so the check may be made before the network that it checks.

export function shortHash(data: unknown): string {
  return createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 10);
}

export function podMtuClashes({ podMtu }: CheckConfig, model: ClusterModel): string[] {
  const workedOut = podMtuOf(model);
  if (podMtu === undefined || workedOut === undefined || podMtu === workedOut) return [];
  return [`podMtu ${podMtu} is not the ${workedOut} that ${podNetworkOf(model)!.owner} gives the pods; remove it`];
}

export function settingsOf(config: CheckConfig, model: ClusterModel): Settings {
  const { namespace, agents, port, maxPeers } = config;
  const { clusterDomain, families } = config.network._facts;
  const { encryption } = model;
  const settings = {
    namespace,
    agents,
    clusterDomain,
    port,
    maxPeers,
    intervalMs: config.intervalSeconds * 1000,
    probeTimeoutMs: config.probeTimeoutSeconds * 1000,
    families,
    podMtu: config.podMtu ?? podMtuOf(model),
    keyFamilies: families.filter((family) =>
      encryption.some((claim) => claim.kind === 'nodeKeys' && claim.family === family),
    ),
    tunnels: encryption.flatMap((claim) =>
      claim.kind === 'interface'
        ? [{ family: claim.family, interfaceName: claim.interfaceName, overlayDevice: claim.overlayDevice }]
        : [],
    ),
    skip: [...config.skipChecks].sort(),
  };
  return { revision: shortHash([settings, programFiles()]), ...settings };
}

/** The network's DaemonSets, other than this check's own. */
export function rolloutsOf({ context }: CheckConfig, model: ClusterModel): JobSettings['rollouts'] {
  const daemonSets = model.objects.filter(({ owner, kind }) => kind === 'DaemonSet' && owner !== context.path);
  return sortedBy(daemonSets, describeObject).map(({ namespace, name }) => ({ namespace: namespace!, name }));
}

export function jobSettingsOf(config: CheckConfig, model: ClusterModel): JobSettings {
  const labels = Object.entries(labelsOf(config)).map(([key, value]) => `${key}=${value}`);
  // Tunnels between nodes are all UDP or IPIP. One that arrives on a mesh's interface meets no firewall between the nodes.
  const carriers = model.hostFlows.filter(
    (flow) => flow.protocol !== 'TCP' && flow.from.includes('nodes') && !flow.interfaceName,
  );
  return {
    timeoutMs: config.timeoutSeconds * 1000,
    agentSelector: [...labels, `${COMPONENT_LABEL}!=job`].join(','),
    rollouts: rolloutsOf(config, model),
    transports: [
      ...new Set(carriers.map(({ protocol, port }) => (port === undefined ? protocol : `${protocol} ${port}`))),
    ].sort(),
  };
}
