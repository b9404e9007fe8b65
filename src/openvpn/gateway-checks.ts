import { ForwardedPort } from './forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { Peer, routesOf, SiteIndex, titleOf, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { poolBounds } from './server-files';

/** What is wrong with a gateway once all its clients, sites and forwarded ports are known. */
export function gatewayProblems(registry: PeerRegistry, forwarded: readonly ForwardedPort[]): string[] {
  const { peers } = registry;
  const sites = new SiteIndex(peers);
  return [
    ...poolProblems(registry.config, peers),
    ...peers.flatMap((peer) => grantProblems(sites, peer)),
    ...targetProblems(registry, sites, forwarded),
  ];
}

function poolProblems(config: GatewayConfig, peers: readonly Peer[]): string[] {
  const shared = peers.filter(({ kind }) => kind === 'shared');
  if (shared.length === 0) return [];
  const [first] = shared;
  const pool = first.source;
  const rights = (peer: Peer): string =>
    JSON.stringify([
      String(peer.source),
      config.dns && usesDns(peer),
      [...new Set(routesOf(peer).map(({ cidr, ports }) => `${cidr} ${ports.map(String).sort()}`))].sort(),
    ]);
  const expected = rights(first);
  const { size } = poolBounds(pool, config.clientCidr);
  return [
    ...shared
      .filter((peer) => rights(peer) !== expected)
      .map(
        (peer) =>
          `${titleOf(peer)} differs from ${titleOf(first)} in poolCidr or access, but OpenVPN has one pool; make them the same, or use addClient`,
      ),
    ...peers
      .filter(({ kind, source }) => kind !== 'shared' && pool.contains(source))
      .map(
        (peer) =>
          `${titleOf(peer)}.address ${peer.source.first} lies in poolCidr ${pool} of ${titleOf(first)}; pick an address outside it`,
      ),
    ...(shared.length > size
      ? [`poolCidr ${pool} has ${size} addresses for ${shared.length} shared clients; give a larger one`]
      : []),
  ];
}

function grantProblems(sites: SiteIndex, peer: Peer): string[] {
  return routesOf(peer).flatMap(({ cidr }) => {
    const behind = cidr.prefix === 0 ? undefined : sites.overlapping(cidr);
    if (!behind || behind.cidr.contains(cidr)) return [];
    return [
      `${titleOf(peer)} is granted ${cidr}, of which ${behind.cidr} lies behind ${titleOf(behind.site)}; grant the site and the rest apart`,
    ];
  });
}

function targetProblems(registry: PeerRegistry, sites: SiteIndex, forwarded: readonly ForwardedPort[]): string[] {
  return forwarded
    .filter(({ address }) => !registry.peerAt(address) && !sites.overlapping(address.toCidr()))
    .map(
      ({ name, address }) =>
        `forwarded port "${name}".address ${address} belongs to no client and lies behind no site; add the site, or correct the address`,
    );
}

const KIB = 1024;
/** Room for the rest of the object, which kubectl copies into the annotation with the data. */
const METADATA_BYTES = 4 * KIB;

/** Kubernetes takes 1 MiB of data, but a client-side apply also keeps a copy in an annotation, and those hold 256 KiB. */
export function sizeProblems(
  { serverSideApply }: GatewayConfig,
  name: string,
  data: Readonly<Record<string, string>>,
): string[] {
  const refuse = (bytes: number, limit: string, fix: string): string[] => [
    `ConfigMap ${name} would take ${Math.ceil(bytes / KIB)} KiB, more than the ${limit}; ${fix}spread the clients over several gateways`,
  ];
  const stored = Object.entries(data).reduce((sum, [key, value]) => sum + key.length + value.length, 0);
  if (stored > KIB * KIB) return refuse(stored, '1 MiB that Kubernetes stores', '');
  const copied = JSON.stringify(data).length + METADATA_BYTES;
  return serverSideApply || copied <= 256 * KIB
    ? []
    : refuse(
        copied,
        '256 KiB that a client-side "kubectl apply" can record',
        'apply with --server-side and set serverSideApply, or ',
      );
}
