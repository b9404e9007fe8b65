import { DNS_PORTS, EgressFlows } from '../egress';
import { GatewayConfig } from './gateway-config';
import { Grant, Peer, titleOf, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { GrantClaim, NeighbourClaim, PodFlowClaim, RangeClaim } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';

/** Claims what follows from a gateway's clients and sites, including those that are added later. */
export function claimPeers(context: ConstructContext, registry: PeerRegistry): void {
  const { config } = registry;
  context.claim('ranges', () => registry.peers.flatMap(siteRanges));
  context.claim('neighbours', () => registry.peers.map(neighbourOf));
  context.claim('grants', () => registry.peers.flatMap((peer) => grantClaims(config, peer)));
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

/** The peer's own grants, and one for each DNS server that the peer is told to use. */
function grantsWithDns({ dns }: GatewayConfig, peer: Peer): Grant[] {
  const servers = dns && usesDns(peer) ? dns.servers : [];
  const dnsGrants = servers.map((server): Grant => ({
    target: { kind: 'dns' },
    cidrs: [server.toCidr()],
    ports: DNS_PORTS,
  }));
  return [...peer.grants, ...dnsGrants];
}

function grantClaims(config: GatewayConfig, peer: Peer): GrantClaim[] {
  return grantsWithDns(config, peer).map((grant) => ({ ...grant, grantee: { kind: 'peer', name: peer.name } }));
}

function egressOf(config: GatewayConfig, peers: readonly Peer[]): PodFlowClaim[] {
  const egress = new EgressFlows(config);
  const grants = peers.flatMap((peer) => grantsWithDns(config, peer));
  for (const { target, cidrs, ports } of grants) {
    // Traffic for a site goes from one tunnel into another, and never leaves the pod.
    if (target.kind !== 'site') cidrs.forEach((cidr) => egress.addCidr(cidr, ports));
  }
  return egress.flows;
}
