import { fileOf } from './directives';
import { DNS_PORTS } from './egress';
import { portMatch, renderFirewall } from './firewall';
import { ForwardedPort, forwardingRules } from './forwarded-ports';
import { Dns, GatewayConfig } from './gateway-config';
import { Peer, Route, routesOf, SiteIndex, usesDns } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { PATHS, podDirectives, podFiles } from './pod';
import { clientAddresses, SERVER_PORT } from './values';
import { Cidr, IpAddress } from '../values/address';

const DEFAULT_MAX_CLIENTS = 1024;
/** iptables makes a rule of each source in a list, which keeps the file small. Older versions read lines of 1024 characters. */
const SOURCES_PER_LINE = 32;

/** The data of the ConfigMap that the gateway's pod starts from. */
export function configFiles(
  { config, peers }: PeerRegistry,
  forwarded: readonly ForwardedPort[],
): Record<string, string> {
  const address = config.clientCidr.addressAt(1);
  const sites = new SiteIndex(peers);
  const forwarding = forwardingRules(forwarded);
  const firewall = renderFirewall({
    address,
    accept: [...grantMatches(config, peers, sites), ...forwarding.accept],
    translate: forwarding.translate,
    masquerade: [config.clientCidr, ...peers.flatMap(({ cidrs, grants }) => (grants.length > 0 ? cidrs : []))],
    mangle: outerMssRules(config),
  });
  const routes = sites.ranges.map(({ cidr }) => cidr);
  return podFiles(serverDirectives(config, peers), { address, tunnel: config.clientCidr, routes, firewall });
}

/** OpenVPN's `client-config-dir`: a file for each name that is admitted. */
export function clientFiles({ config, peers }: PeerRegistry): Record<string, string> {
  return Object.fromEntries(peers.map((peer) => [peer.name, fileOf(clientFile(config, peer))]));
}

/** OpenVPN's `crl-verify` directory: an empty file for each revoked serial. */
export function revocationFiles({ revokedSerials }: GatewayConfig): Record<string, string> {
  return Object.fromEntries([...revokedSerials].sort().map((serial) => [serial, '']));
}

/** The addresses of a pool that clients can have. */
export function poolBounds(pool: Cidr, tunnel: Cidr): { first: IpAddress; last: IpAddress; size: number } {
  const [lowest, highest] = clientAddresses(tunnel);
  const first = pool.first.value > lowest.value ? pool.first : lowest;
  const last = pool.last.value < highest.value ? pool.last : highest;
  return { first, last, size: Number(last.value - first.value) + 1 };
}

const dotted = (range: Cidr): string => `${range.first} ${range.netmask}`;
const push = (option: string): string => `push "${option}"`;

function serverDirectives(config: GatewayConfig, peers: readonly Peer[]): string[] {
  const {
    clientCidr,
    remote: { protocol },
  } = config;
  const shared = peers.find(({ kind }) => kind === 'shared');
  const pool = shared && poolBounds(shared.source, clientCidr);
  // A client that reconnects holds two places until the gateway gives up on the first.
  const places = 2 * peers.length + (pool?.size ?? 0);
  return [
    ...(protocol === 'UDP' ? ['proto udp', 'explicit-exit-notify 1'] : ['proto tcp-server']),
    `port ${SERVER_PORT}`,
    'topology subnet',
    `server ${dotted(clientCidr)} nopool`,
    ...(pool ? [`ifconfig-pool ${pool.first} ${pool.last} ${clientCidr.netmask}`, 'duplicate-cn'] : []),
    ...(places > DEFAULT_MAX_CLIENTS ? [`max-clients ${places}`] : []),
    // Each host that is called behind a site counts as a route, and the default allows 256.
    ...(peers.some(({ kind }) => kind === 'site') ? ['max-routes-per-client 65536'] : []),
    ...podDirectives(config),
    'persist-tun',
    'dh none',
    'remote-cert-tls client',
    'tls-version-min 1.2',
    `data-ciphers ${config.dataCiphers.join(':')}`,
    'allow-compression no',
    `keepalive ${config.keepalive.join(' ')}`,
    `client-config-dir ${PATHS.state}/clients`,
    'ccd-exclusive',
    ...(config.revokedSerials.length > 0 ? [`crl-verify ${PATHS.revoked} dir`] : []),
    ...(config.dns ? dnsOptions(config.dns).map(push) : []),
    ...config.extraDirectives,
  ];
}

/** Both forms: a client that knows `dns` prefers it, and can then keep its own resolver for other domains. */
function dnsOptions({ servers, searchDomains, resolveDomains }: Dns): string[] {
  return [
    ...servers.map((server) => `route ${dotted(server.toCidr())}`),
    ...servers.map((server) => `dhcp-option DNS ${server}`),
    ...searchDomains.map((domain) => `dhcp-option DOMAIN-SEARCH ${domain}`),
    `dns server 0 address ${servers.join(' ')}`,
    ...resolveDomains.map((domain) => `dns server 0 resolve-domains ${domain}`),
    ...searchDomains.map((domain) => `dns search-domains ${domain}`),
  ];
}

function clientFile({ clientCidr, dns }: GatewayConfig, peer: Peer): string[] {
  const pushedToAll = new Set(
    dns && usesDns(peer) ? dns.servers.map((server) => `route ${dotted(server.toCidr())}`) : [],
  );
  const routes = new Set(
    routesOf(peer).map(({ cidr }) => (cidr.prefix === 0 ? 'redirect-gateway def1' : `route ${dotted(cidr)}`)),
  );
  return [
    ...(peer.kind === 'shared' ? [] : [`ifconfig-push ${peer.source.first} ${clientCidr.netmask}`]),
    ...peer.cidrs.map((cidr) => `iroute ${dotted(cidr)}`),
    // The DNS settings are pushed to all, as most clients have them and this file is kept once for each.
    ...(dns && !usesDns(peer) ? ['push-remove "route "', 'push-remove dhcp-option', 'push-remove "dns "'] : []),
    ...[...routes]
      .filter((route) => !pushedToAll.has(route))
      .sort()
      .map(push),
  ];
}

function grantMatches(config: GatewayConfig, peers: readonly Peer[], sites: SiteIndex): string[] {
  const dnsGrants: Route[] = (config.dns?.servers ?? []).map((server) => ({ cidr: server.toCidr(), ports: DNS_PORTS }));
  const sourcesByTarget = new Map<string, Set<string>>();
  for (const peer of peers) {
    const sources = [peer.source, ...peer.cidrs].map(String);
    for (const { cidr, ports } of [...routesOf(peer), ...(usesDns(peer) ? dnsGrants : [])]) {
      // Naming the way out keeps 0.0.0.0/0 from opening the sites and the other clients.
      const destination = `${sites.overlapping(cidr)?.cidr.contains(cidr) ? '' : '! '}-o tun0 -d ${cidr}`;
      for (const target of ports.length > 0
        ? ports.map((port) => `${destination} ${portMatch(port)}`)
        : [destination]) {
        if (!sourcesByTarget.has(target)) sourcesByTarget.set(target, new Set());
        sources.forEach((source) => sourcesByTarget.get(target)!.add(source));
      }
    }
  }
  return [...sourcesByTarget.keys()].sort().flatMap((target) => {
    const sources = [...sourcesByTarget.get(target)!];
    return Array.from(
      { length: Math.ceil(sources.length / SOURCES_PER_LINE) },
      (_, line) =>
        `-i tun0 -s ${sources.slice(line * SOURCES_PER_LINE, (line + 1) * SOURCES_PER_LINE).join(',')} ${target}`,
    );
  });
}

/** The client's SYN limits what the gateway sends, and the answer to it what the client sends. */
function outerMssRules({ outerMss }: GatewayConfig): string[] {
  if (outerMss === undefined) return [];
  return ['INPUT -p tcp --dport', 'OUTPUT -p tcp --sport'].map(
    (match) => `-A ${match} ${SERVER_PORT} --tcp-flags SYN,RST SYN -j TCPMSS --set-mss ${outerMss}`,
  );
}
