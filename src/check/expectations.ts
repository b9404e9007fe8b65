import { createHash } from 'crypto';
import { CheckConfig, COMPONENT_LABEL, labelsOf } from './config';
import { programFiles } from './pods';
import { JobSettings, Settings } from './program/protocol';

// Everything here is read from the ledger at synth, so the check may be made before the network that it checks.

export function shortHash(data: unknown): string {
  return createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 10);
}

function workedOutPodMtu({ context }: CheckConfig): number | undefined {
  return context.ledger.list('cni')[0]?.mtuLayers.at(-1)?.mtu;
}

export function podMtuClashes(config: CheckConfig): string[] {
  const workedOut = workedOutPodMtu(config);
  if (config.podMtu === undefined || workedOut === undefined || config.podMtu === workedOut) return [];
  return [`podMtu ${config.podMtu} is not the ${workedOut} that ${config.context.ledger.list('cni')[0].owner} gives the pods; remove it`];
}

export function settingsOf(config: CheckConfig): Settings {
  const { namespace, agents, port, maxPeers, network: { _facts: { clusterDomain, families } } } = config;
  const encryption = config.context.ledger.list('encryption');
  const settings = {
    namespace,
    agents,
    clusterDomain,
    port,
    maxPeers,
    intervalMs: config.intervalSeconds * 1000,
    probeTimeoutMs: config.probeTimeoutSeconds * 1000,
    families,
    podMtu: config.podMtu ?? workedOutPodMtu(config),
    keyFamilies: families.filter((family) => encryption.some((claim) => claim.kind === 'calico' && claim.families.includes(family))),
    tunnels: encryption.flatMap((claim) =>
      (claim.kind === 'interface' ? [{ family: claim.family, interfaceName: claim.interfaceName, overlayDevice: claim.overlayDevice }] : [])),
    skip: [...config.skipChecks].sort(),
  };
  return { revision: shortHash([settings, programFiles()]), ...settings };
}

/** The network's DaemonSets, other than this check's own. */
export function rolloutsOf({ context }: CheckConfig): JobSettings['rollouts'] {
  return context.ledger.objects
    .filter(({ owner, object }) => object.kind === 'DaemonSet' && owner !== context.path)
    .sort((a, b) => (a.identity < b.identity ? -1 : 1))
    .map(({ object }) => ({ namespace: object.metadata.namespace!, name: object.name }));
}

export function jobSettingsOf(config: CheckConfig): JobSettings {
  const labels = Object.entries(labelsOf(config)).map(([key, value]) => `${key}=${value}`);
  // Tunnels between nodes are all UDP or IPIP. One that arrives on a mesh's interface meets no firewall between the nodes.
  const carriers = config.context.ledger.list('hostFlows').filter((flow) => flow.protocol !== 'TCP' && flow.from.includes('nodes') && !flow.interfaceName);
  return {
    timeoutMs: config.timeoutSeconds * 1000,
    agentSelector: [...labels, `${COMPONENT_LABEL}!=job`].join(','),
    rollouts: rolloutsOf(config),
    transports: [...new Set(carriers.map(({ protocol, port }) => (port === undefined ? protocol : `${protocol} ${port}`)))].sort(),
  };
}
