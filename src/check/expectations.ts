import { createHash } from 'crypto';
import { CheckConfig, COMPONENT_LABEL, labelsOf } from './config';
import { programFiles } from './pods';
import { JobSettings, Settings } from './program/protocol';
import { ClusterModel, describeObject, podMtuOf, podNetworkOf } from '../model/cluster-model';
import { IpFamily } from '../values/address';
import { sortedBy, unique, unlessEmpty } from '../values/lists';

// Everything here is read from the model at synth, so the check may be made before the network that it checks.

export function shortHash(data: unknown): string {
  return createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 10);
}

export function podMtuClashes({ podMtu }: CheckConfig, model: ClusterModel): string[] {
  const computedMtu = podMtuOf(model);
  if (podMtu === undefined || computedMtu === undefined || podMtu === computedMtu) return [];
  return [`podMtu ${podMtu} is not the ${computedMtu} that ${podNetworkOf(model)!.owner} gives the pods; remove it`];
}

/** The settings that the agents and the Job share. Their order matters, because `revision` is a hash of them. */
export function settingsOf(config: CheckConfig, model: ClusterModel): Settings {
  const { namespace, agents, port, maxPeers } = config;
  const { clusterDomain, families } = config.network._facts;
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
    keyFamilies: families.filter((family) => usesNodeKeys(model, family)),
    keylessNodes: keylessNodesOf(model),
    tunnels: tunnelsOf(model),
    skip: [...config.skipChecks].sort(),
  };
  return { revision: shortHash([settings, programFiles()]), ...settings };
}

function usesNodeKeys({ encryption }: ClusterModel, family: IpFamily): boolean {
  return encryption.some((claim) => claim.kind === 'nodeKeys' && claim.family === family);
}

/** The program cannot evaluate Calico's selectors, so a node that one of those takes out still fails the check. */
function keylessNodesOf({ encryption }: ClusterModel): Settings['keylessNodes'] {
  const nodes = encryption
    .filter((claim) => claim.kind === 'nodeKeys')
    .flatMap(({ family, exceptNodes }) =>
      exceptNodes.filter((name) => typeof name === 'string').map((name) => ({ name, family })),
    );
  return unlessEmpty(sortedBy(nodes, ({ name, family }) => `${name} ${family}`));
}

function tunnelsOf({ encryption }: ClusterModel): Settings['tunnels'] {
  return encryption
    .filter((claim) => claim.kind === 'interface')
    .map(({ family, interfaceName, overlayDevice }) => ({ family, interfaceName, overlayDevice }));
}

/** The network's DaemonSets, other than this check's agents and those that only watch. */
export function rolloutsOf({ context }: CheckConfig, model: ClusterModel): JobSettings['rollouts'] {
  const ignored = [context.path, ...model.observers.map(({ owner }) => owner)];
  const daemonSets = model.objects.filter(({ owner, kind }) => kind === 'DaemonSet' && !ignored.includes(owner));
  return sortedBy(daemonSets, describeObject).map(({ namespace, name }) => ({ namespace: namespace!, name }));
}

export function jobSettingsOf(config: CheckConfig, model: ClusterModel): JobSettings {
  const labels = Object.entries(labelsOf(config)).map(([key, value]) => `${key}=${value}`);
  return {
    timeoutMs: config.timeoutSeconds * 1000,
    agentSelector: [...labels, `${COMPONENT_LABEL}!=job`].join(','),
    rollouts: rolloutsOf(config, model),
    transports: tunnelTransportsOf(model),
  };
}

/** What a firewall between the nodes must let through for their tunnels, such as `UDP 4789` or `IPIP`. */
function tunnelTransportsOf({ hostFlows }: ClusterModel): string[] {
  // Tunnels between nodes are all UDP or IPIP. No such firewall sees a tunnel that arrives on a mesh's interface.
  const tunnelFlows = hostFlows.filter(
    (flow) => flow.protocol !== 'TCP' && flow.from.includes('nodes') && !flow.interfaceName,
  );
  const transports = tunnelFlows.map(({ protocol, port }) => (port === undefined ? protocol : `${protocol} ${port}`));
  return unique(transports).sort();
}
