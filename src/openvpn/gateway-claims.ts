import { DNS_PORTS, Egress } from './egress';
import { GatewayConfig } from './gateway-config';
import { Grant, Peer, titleOf, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { GrantClaim, NeighbourClaim, PodFlowClaim, RangeClaim } from '../model/claims';
import { ConstructContext } from '../network/construct-context';

/** Claims what follows from a gateway's clients and sites, whenever they are added. */
export function claimPeers(context: ConstructContext, registry: PeerRegistry): void {
  const { config } = registry;
  context.claim('ranges', () => registry.peers.flatMap(siteRanges));
  context.claim('neighbours', () => registry.peers.map(neighbourOf));
  context.claim('grants', () =>
    registry.peers.flatMap((peer) =>
      grantsWithDns(config, peer).map((grant): GrantClaim => ({
        ...grant,
        grantee: { kind: 'peer', name: peer.name },
      })),
    ),
  );
  context.claim('podFlows', () => egressOf(config, registry.peers));
}

function siteRanges(peer: Peer): RangeClaim[] {
  return peer.cidrs.map((cidr, index) => ({
    prop: `${titleOf(peer)}.cidrs[${index}]`,
    cidr,
    role: 'remote',
    podLocal: true,
  }));
}

function neighbourOf({ kind, name, source }: Peer): NeighbourClaim {
  return {
    kind: kind === 'site' ? 'vpnSite' : 'vpnClient',
    name,
    tunnelAddress: kind === 'shared' ? source : source.first,
  };
}

function grantsWithDns({ dns }: GatewayConfig, peer: Peer): Grant[] {
  const servers = dns && usesDns(peer) ? dns.servers : [];
  return [
    ...peer.grants,
    ...servers.map((server): Grant => ({ target: { kind: 'dns' }, cidrs: [server.toCidr()], ports: DNS_PORTS })),
  ];
}

function egressOf(config: GatewayConfig, peers: readonly Peer[]): PodFlowClaim[] {
  const egress = new Egress(config);
  for (const { target, cidrs, ports } of peers.flatMap((peer) => grantsWithDns(config, peer))) {
    // Traffic for a site stays inside the pod.
    if (target.kind !== 'site') cidrs.forEach((cidr) => egress.to(cidr, ports));
  }
  return egress.flows;
}
