import { ForwardedPort } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { Peer, routesOf, SiteIndex, titleOf, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { unique } from '../../values/lists';
import { poolBounds } from '../values';

/** What is wrong with a gateway once all its clients, sites and forwarded ports are known. */
export function gatewayProblems(registry: PeerRegistry, forwarded: readonly ForwardedPort[]): string[] {
  const { peers } = registry;
  const sites = new SiteIndex(peers);
  return [
    ...poolProblems(registry.config, peers),
    ...peers.flatMap((peer) => grantProblems(sites, peer)),
    ...forwardedPortProblems(registry, sites, forwarded),
  ];
}

/** Equal for two shared clients exactly if they have the same pool and the same access. */
function poolAndAccessKey(config: GatewayConfig, peer: Peer): string {
  const routes = routesOf(peer).map(({ cidr, ports }) => `${cidr} ${ports.map(String).sort()}`);
  return JSON.stringify([String(peer.source), config.dns && usesDns(peer), unique(routes).sort()]);
}

/** OpenVPN has one address pool, which all shared clients use and no fixed address may be in. */
function poolProblems(config: GatewayConfig, peers: readonly Peer[]): string[] {
  const sharedClients = peers.filter(({ kind }) => kind === 'shared');
  if (sharedClients.length === 0) return [];
  const firstClient = sharedClients[0];
  const pool = firstClient.source;
  const problems: string[] = [];

  const expectedKey = poolAndAccessKey(config, firstClient);
  for (const client of sharedClients) {
    if (poolAndAccessKey(config, client) === expectedKey) continue;
    problems.push(
      `${titleOf(client)} differs from ${titleOf(firstClient)} in poolCidr or access, but OpenVPN has one pool; ` +
        'make them the same, or use addClient',
    );
  }
  for (const peer of peers) {
    if (peer.kind === 'shared' || !pool.contains(peer.source)) continue;
    problems.push(
      `${titleOf(peer)}.address ${peer.source.first} lies in poolCidr ${pool} of ${titleOf(firstClient)}; ` +
        'pick an address outside it',
    );
  }
  const { size } = poolBounds(pool, config.clientCidr);
  if (sharedClients.length > size) {
    problems.push(
      `poolCidr ${pool} has ${size} addresses for ${sharedClients.length} shared clients; give a larger one`,
    );
  }
  return problems;
}

/** A granted CIDR must lie either wholly behind a site or wholly outside all sites. */
function grantProblems(sites: SiteIndex, peer: Peer): string[] {
  return routesOf(peer).flatMap(({ cidr }) => {
    const overlap = cidr.prefix === 0 ? undefined : sites.overlapping(cidr);
    if (!overlap || overlap.cidr.contains(cidr)) return [];
    return [
      `${titleOf(peer)} is granted ${cidr}, of which ${overlap.cidr} lies behind ${titleOf(overlap.site)}; ` +
        'grant the site and the rest apart',
    ];
  });
}

function forwardedPortProblems(
  registry: PeerRegistry,
  sites: SiteIndex,
  forwarded: readonly ForwardedPort[],
): string[] {
  const unreachable = forwarded.filter(
    ({ address }) => !registry.peerAt(address) && !sites.overlapping(address.toCidr()),
  );
  return unreachable.map(
    ({ name, address }) =>
      `forwarded port "${name}".address ${address} belongs to no client and lies behind no site; ` +
      'add the site, or correct the address',
  );
}
