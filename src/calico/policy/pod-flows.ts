import { PROTOCOLS } from './protocols';
import { Entity, OWN_END, PEER_END, Rule } from './rule-model';
import { splitRule } from './split';
import { PodFlowClaim, PodSet } from '../../model/claims';
import { ClusterModel } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { cidrsOfPeer } from '../../model/flow-peers';
import { Cidr, IpAddress, outermostCidrs } from '../../values/address';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** The rules that leave a claimed pod flow open, in a policy of the namespace `policyNamespace` or in a global one. */
export function podFlowRules(
  flow: PodFlowClaim,
  facts: ClusterFacts,
  model: ClusterModel,
  policyNamespace?: string,
): Rule[] {
  const { direction, peers, protocol } = flow;
  const podsOf = ({ namespace, labels }: PodSet): Entity => ({
    selector: Selector.ofLabels(labels),
    namespaceSelector: namespace === policyNamespace ? undefined : Selector.ofNamespaces([namespace]),
  });
  const allow = (peer: Entity, ports: Port[] | undefined): Rule[] => {
    const ends = { [OWN_END[direction]]: podsOf(flow.pods), [PEER_END[direction]]: peer };
    const annotations = { purpose: flow.purpose };
    return splitRule({
      action: 'Allow',
      annotations,
      protocol: protocol && PROTOCOLS[protocol],
      source: ends.source,
      destination: { ...ends.destination, ports },
    });
  };
  const ports = portsOf(flow);
  if (peers.includes('anywhere')) return allow({}, ports);

  const nets: Cidr[] = [];
  const rules: Rule[] = [];
  for (const peer of peers) {
    if (peer === 'apiServer') {
      rules.push(...allow({ services: { name: 'kubernetes', namespace: 'default' } }, undefined));
      // The library's pods then go there directly. A name's addresses cannot be known.
      const api = facts.apiServer;
      if (api) {
        rules.push(...allow(api.host instanceof IpAddress ? { nets: [api.host.toCidr()] } : {}, [Port.tcp(api.port)]));
      }
    } else if (typeof peer === 'string' || peer instanceof Cidr) {
      nets.push(...cidrsOfPeer(peer, facts));
      // Where pod routes lead into a mesh, a node speaks to pods from its address there.
      if (peer === 'nodes') nets.push(...model.meshes.flatMap(({ cidrs }) => cidrs));
    } else {
      rules.push(...allow(podsOf(peer), ports));
    }
  }
  return nets.length > 0 ? [...allow({ nets: outermostCidrs(nets) }, ports), ...rules] : rules;
}

function portsOf({ protocol, ports }: PodFlowClaim): Port[] | undefined {
  if (!ports) return undefined;
  const [first, last] = ports;
  const ranges = { TCP: [Port.tcpRange(first, last)], UDP: [Port.udpRange(first, last)] };
  if (protocol === 'SCTP') return Array.from({ length: last - first + 1 }, (_, offset) => Port.sctp(first + offset));
  return protocol ? ranges[protocol] : [...ranges.TCP, ...ranges.UDP];
}
