import { EgressFlows } from '../egress';
import { GatewayConfig } from './gateway-config';
import { bringDns, dnsGrants, Grant, Peer, titleOf } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { isWide, LINK_LOCAL } from './server-firewall';
import { GrantClaim, NeighbourClaim, PodFlowClaim, RangeClaim } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';

/** Claims what follows from a gateway's clients and sites, including those that are added later. */
export function claimPeers(context: ConstructContext, registry: PeerRegistry): void {
  const { config } = registry;
  context.claim('ranges', () => registry.peers.flatMap(siteRanges));
  context.claim('neighbours', () => registry.peers.map((peer) => neighbourOf(config, peer)));
  context.claim('grants', () => grantClaims(registry));
  context.claim('podFlows', () => egressOf(config, grantClaims(registry)));
}

function siteRanges(peer: Peer): RangeClaim[] {
  return peer.cidrs.map((cidr, index) => ({
    prop: `${titleOf(peer)}.cidrs[${index}]`,
    cidr,
    role: 'remote',
    podLocal: true,
  }));
}

function neighbourOf({ clientCidr }: GatewayConfig, { kind, name, commonName, source, groups }: Peer): NeighbourClaim {
  return {
    kind: kind === 'site' ? 'vpnSite' : 'vpnClient',
    name,
    commonName,
    tunnelAddress: source && kind !== 'shared' ? source.first : (source ?? clientCidr),
    groups: groups.map((group) => group.name).sort(),
  };
}

/** Each peer's own grants, and each group's once. Those that bring DNS settings are followed by the DNS servers. */
function grantClaims({ config, peers, groupsInUse }: PeerRegistry): GrantClaim[] {
  return [...peers, ...groupsInUse].flatMap(({ kind, name, grants }) => {
    const dns = config.dns && kind !== 'site' && bringDns(grants) ? dnsGrants(config.dns) : [];
    const grantee = { kind: kind === 'group' ? kind : 'peer', name } as const;
    return [...grants, ...dns].map((grant) => {
      const except = grant.cidrs.some(isWide) ? [LINK_LOCAL, config.clientCidr] : undefined;
      return { ...grant, grantee, except };
    });
  });
}

function egressOf(config: GatewayConfig, grants: readonly Grant[]): PodFlowClaim[] {
  const egress = new EgressFlows(config);
  for (const { target, cidrs, ports } of grants) {
    if (target.kind === 'service') egress.addService(target.namespace, target.name, ports);
    // Traffic for a site goes from one tunnel into another, and never leaves the pod.
    else if (target.kind !== 'site') cidrs.forEach((cidr) => egress.addCidr(cidr, ports));
  }
  return egress.flows;
}
