import { ForwardedPort } from '../forwarded-ports';
import { grantKeys } from './access-sets';
import { GatewayConfig } from './gateway-config';
import { allGrantsOf, Grantee, Peer, poolOf, SiteIndex, titleOf, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { poolBounds } from '../values';

/** What is wrong with a gateway once all its clients, sites and forwarded ports are known. */
export function gatewayProblems(registry: PeerRegistry, forwarded: readonly ForwardedPort[]): string[] {
  const { peers } = registry;
  const sites = new SiteIndex(peers);
  return [
    ...poolProblems(registry.config, peers),
    ...capacityProblems(registry.config, peers),
    ...[...peers, ...registry.groupsInUse].flatMap((grantee) => grantProblems(sites, grantee)),
    ...forwardedPortProblems(registry, sites, forwarded),
  ];
}

/** Equal for two shared clients exactly if they have the same pool and the same access. */
function poolAndAccessKey(config: GatewayConfig, peer: Peer): string {
  return JSON.stringify([String(peer.source), config.dns && usesDns(peer), grantKeys(allGrantsOf(peer))]);
}

/** OpenVPN has one address pool, which all shared clients use and no fixed address may be in. */
function poolProblems(config: GatewayConfig, peers: readonly Peer[]): string[] {
  const sharedClients = peers.filter(({ kind }) => kind === 'shared');
  if (sharedClients.length === 0) return [];
  const firstClient = sharedClients[0];
  const pool = firstClient.source!;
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
    if (peer.kind === 'shared' || !peer.source || !pool.contains(peer.source)) continue;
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

/** Each client and site needs an address of its own outside the shared clients' pool. */
function capacityProblems({ clientCidr }: GatewayConfig, peers: readonly Peer[]): string[] {
  const pool = poolOf(peers);
  const available = poolBounds(clientCidr, clientCidr).size - (pool ? poolBounds(pool, clientCidr).size : 0);
  const needed = peers.filter(({ kind }) => kind !== 'shared').length;
  if (needed <= available || peers.every(({ source }) => source)) return [];
  return [
    `clientCidr ${clientCidr} has ${available} addresses${pool ? ` outside poolCidr ${pool}` : ''} for ${needed} ` +
      'clients and sites; give a larger one, up to a /16',
  ];
}

/** A granted CIDR must lie either wholly behind a site or wholly outside all sites. */
function grantProblems(sites: SiteIndex, grantee: Grantee): string[] {
  const granted = grantee.grants.flatMap(({ cidrs }) => cidrs);
  return granted.flatMap((cidr) => {
    const overlap = cidr.prefix === 0 ? undefined : sites.overlapping(cidr);
    if (!overlap || overlap.cidr.contains(cidr)) return [];
    return [
      `${titleOf(grantee)} is granted ${cidr}, of which ${overlap.cidr} lies behind ${titleOf(overlap.site)}; ` +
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
