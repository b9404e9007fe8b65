import { fileOf } from '../directives';
import { Dns } from './dns';
import { ForwardedPort } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { hasFullTunnel, Peer, routesOf, SiteIndex, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { PATHS, podDirectives, podFiles } from '../pod-files';
import { serverFirewall } from './server-firewall';
import { Cidr } from '../../values/address';
import { unique } from '../../values/lists';
import { gatewayAddress, poolBounds, SERVER_PORT } from '../values';

const DEFAULT_MAX_CLIENTS = 1024;

/** What keeps a full tunnel's IPv6 and DNS from going round it. */
const FULL_TUNNEL_LINES = [
  // A client routes IPv6 into the tunnel only if it has an address there. It then rejects those packets itself.
  push('ifconfig-ipv6 fd6e:6574:6661::2/64 fd6e:6574:6661::1'),
  push('block-ipv6'),
  // With no list of domains, a client asks the pushed servers about all of them.
  'push-remove "dns server 0 resolve-domains"',
  // The same for systemd-resolved under an older client, and for Windows, which asks every adapter's resolver.
  push('dhcp-option DOMAIN-ROUTE .'),
  push('block-outside-dns'),
];

/** The data of the ConfigMap that the gateway's pod starts from. */
export function configFiles(
  { config, peers }: PeerRegistry,
  forwarded: readonly ForwardedPort[],
): Record<string, string> {
  const sites = new SiteIndex(peers);
  return podFiles(serverDirectives(config, peers), {
    address: gatewayAddress(config.clientCidr),
    tunnel: config.clientCidr,
    routes: sites.ranges.map(({ cidr }) => cidr),
    firewall: serverFirewall(config, peers, sites, forwarded),
  });
}

/** OpenVPN's `client-config-dir`: a file for each common name that may connect. */
export function clientFiles({ config, peers }: PeerRegistry): Record<string, string> {
  return Object.fromEntries(peers.map((peer) => [peer.name, fileOf(clientFile(config, peer))]));
}

/** OpenVPN's `crl-verify` directory: an empty file for each revoked serial. */
export function revocationFiles({ revokedSerials }: GatewayConfig): Record<string, string> {
  return Object.fromEntries([...revokedSerials].sort().map((serial) => [serial, '']));
}

/** A CIDR as OpenVPN's directives take it: `10.20.0.0 255.255.255.0`. */
function withNetmask(cidr: Cidr): string {
  return `${cidr.first} ${cidr.netmask}`;
}

function push(option: string): string {
  return `push "${option}"`;
}

function routeOption(cidr: Cidr): string {
  return cidr.prefix === 0 ? 'redirect-gateway def1 ipv6' : `route ${withNetmask(cidr)}`;
}

/** The directives that depend on the gateway's clients and sites: the address pool, and OpenVPN's limits. */
function peerDirectives({ clientCidr }: GatewayConfig, peers: readonly Peer[]): string[] {
  const directives: string[] = [];
  const sharedClient = peers.find(({ kind }) => kind === 'shared');
  const pool = sharedClient && poolBounds(sharedClient.source, clientCidr);
  if (pool) directives.push(`ifconfig-pool ${pool.first} ${pool.last} ${clientCidr.netmask}`, 'duplicate-cn');

  // A client that reconnects counts twice until its first connection times out.
  const maxClients = 2 * peers.length + (pool?.size ?? 0);
  if (maxClients > DEFAULT_MAX_CLIENTS) directives.push(`max-clients ${maxClients}`);

  // Each host that is reached behind a site counts as a route, and the default allows 256.
  if (peers.some(({ kind }) => kind === 'site')) directives.push('max-routes-per-client 65536');
  return directives;
}

function serverDirectives(config: GatewayConfig, peers: readonly Peer[]): string[] {
  return [
    ...(config.remote.protocol === 'UDP' ? ['proto udp', 'explicit-exit-notify 1'] : ['proto tcp-server']),
    `port ${SERVER_PORT}`,
    'topology subnet',
    `server ${withNetmask(config.clientCidr)} nopool`,
    ...peerDirectives(config, peers),
    ...podDirectives(config),
    'persist-tun',
    'dh none',
    'remote-cert-tls client',
    'tls-version-min 1.2',
    `data-ciphers ${config.dataCiphers.join(':')}`,
    'allow-compression no',
    `keepalive ${config.keepaliveIntervalSeconds} ${config.keepaliveTimeoutSeconds}`,
    `client-config-dir ${PATHS.state}/clients`,
    'ccd-exclusive',
    ...(config.revokedSerials.length > 0 ? [`crl-verify ${PATHS.revoked} dir`] : []),
    ...(config.dns ? dnsOptions(config.dns).map(push) : []),
    ...config.extraDirectives,
  ];
}

/**
 * The settings as both `dhcp-option` and `dns`. A client that knows `dns` prefers that, and can then keep its own
 * resolver for other domains.
 */
function dnsOptions({ servers, searchDomains, resolveDomains }: Dns): string[] {
  return [
    ...servers.map((server) => routeOption(server.toCidr())),
    ...servers.map((server) => `dhcp-option DNS ${server}`),
    ...searchDomains.map((domain) => `dhcp-option DOMAIN-SEARCH ${domain}`),
    `dns server 0 address ${servers.join(' ')}`,
    ...resolveDomains.map((domain) => `dns server 0 resolve-domains ${domain}`),
    ...searchDomains.map((domain) => `dns search-domains ${domain}`),
  ];
}

function clientFile({ clientCidr, dns }: GatewayConfig, peer: Peer): string[] {
  const lines: string[] = [];
  if (peer.kind !== 'shared') lines.push(`ifconfig-push ${peer.source.first} ${clientCidr.netmask}`);
  for (const cidr of peer.cidrs) lines.push(`iroute ${withNetmask(cidr)}`);

  // Most clients get the DNS settings, so the server's configuration pushes them to all. That keeps these files small.
  const getsDns = dns !== undefined && usesDns(peer);
  if (dns && !getsDns) lines.push('push-remove "route "', 'push-remove dhcp-option', 'push-remove "dns "');

  const alreadyPushed = getsDns ? dns.servers.map((server) => routeOption(server.toCidr())) : [];
  const routes = unique(routesOf(peer).map(({ cidr }) => routeOption(cidr)));
  const routesToPush = routes.filter((route) => !alreadyPushed.includes(route)).sort();
  return [...lines, ...routesToPush.map(push), ...(hasFullTunnel(peer) ? FULL_TUNNEL_LINES : [])];
}
