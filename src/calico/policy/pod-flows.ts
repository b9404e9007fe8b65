import { PROTOCOLS } from './protocols';
import { Entity, Rule } from './rule-model';
import { splitRule } from './split';
import { PodFlowClaim, PodSet } from '../../model/claims';
import { ClusterModel } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { cidrsOfPeer } from '../../model/flow-peers';
import { Cidr, IpAddress, outermostCidrs } from '../../values/address';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** The other end of a flow, and the destination ports on which the flow is allowed. */
interface AllowedPeer {
  readonly entity: Entity;
  readonly ports?: readonly Port[];
}

/**
 * The rules that allow a pod flow that a construct has claimed.
 *
 * @param policyNamespace undefined for a global policy
 */
export function podFlowRules(
  flow: PodFlowClaim,
  facts: ClusterFacts,
  model: ClusterModel,
  policyNamespace?: string,
): Rule[] {
  const pods = podSetEntity(flow.pods, policyNamespace);
  const peers = allowedPeers(flow, facts, model, policyNamespace);
  return peers.flatMap((peer) => splitRule(allowRule(flow, pods, peer)));
}

function allowRule({ direction, purpose, protocol }: PodFlowClaim, pods: Entity, peer: AllowedPeer): Rule {
  const source = direction === 'ingress' ? peer.entity : pods;
  const destination = direction === 'ingress' ? pods : peer.entity;
  return {
    action: 'Allow',
    annotations: { purpose },
    protocol: protocol && PROTOCOLS[protocol],
    source,
    destination: { ...destination, ports: peer.ports },
  };
}

/** The peers of a flow. All that are matched by address are merged into one, which comes first. */
function allowedPeers(
  flow: PodFlowClaim,
  facts: ClusterFacts,
  model: ClusterModel,
  policyNamespace: string | undefined,
): AllowedPeer[] {
  const ports = destinationPorts(flow);
  if (flow.peers.includes('anywhere')) return [{ entity: {}, ports }];

  const cidrs: Cidr[] = [];
  const peers: AllowedPeer[] = [];
  for (const peer of flow.peers) {
    if (peer === 'apiServer') {
      peers.push(...apiServerPeers(facts));
    } else if (typeof peer === 'string' || peer instanceof Cidr) {
      cidrs.push(...cidrsOfPeer(peer, facts));
      // Where pod routes lead into a mesh, a node connects to pods from its mesh address.
      if (peer === 'nodes') cidrs.push(...model.meshes.flatMap((mesh) => mesh.cidrs));
    } else if ('service' in peer) {
      peers.push({ entity: { services: peer.service } });
    } else {
      peers.push({ entity: podSetEntity(peer, policyNamespace), ports });
    }
  }
  if (cidrs.length > 0) peers.unshift({ entity: { nets: outermostCidrs(cidrs) }, ports });
  return peers;
}

function apiServerPeers({ apiServer }: ClusterFacts): AllowedPeer[] {
  const service: AllowedPeer = { entity: { services: { name: 'kubernetes', namespace: 'default' } } };
  if (!apiServer) return [service];

  // If the network names an API server, the library's pods connect to it directly.
  // The addresses behind a DNS name are unknown at synth, so the port is then allowed to any address.
  const entity = apiServer.host instanceof IpAddress ? { nets: [apiServer.host.toCidr()] } : {};
  return [service, { entity, ports: [Port.tcp(apiServer.port)] }];
}

/** @param policyNamespace undefined for a global policy */
export function podSetEntity({ namespace, labels }: PodSet, policyNamespace?: string): Entity {
  return {
    selector: Selector.ofLabels(labels),
    namespaceSelector: namespace === policyNamespace ? undefined : Selector.ofNamespaces([namespace]),
  };
}

function destinationPorts({ protocol, ports }: PodFlowClaim): Port[] | undefined {
  if (!ports) return undefined;
  const [first, last] = ports;
  switch (protocol) {
    case 'TCP':
      return [Port.tcpRange(first, last)];
    case 'UDP':
      return [Port.udpRange(first, last)];
    case 'SCTP':
      return Array.from({ length: last - first + 1 }, (_, offset) => Port.sctp(first + offset));
    default:
      return [Port.tcpRange(first, last), Port.udpRange(first, last)];
  }
}
