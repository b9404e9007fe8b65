import { fileOf } from './directives';
import { DNS_PORTS } from './egress';
import { portMatch, renderFirewall } from './firewall';
import { ForwardedPort, forwardingRules } from './forwarded-ports';
import { Dns, GatewayConfig } from './gateway-config';
import { PATHS, podDirectives, podFiles } from './pod';
import { Grant, Peer, PeerRegistry } from './peer-registry';
import { clientAddresses, SERVER_PORT } from './values';
import { Cidr, IpAddress } from '../values/address';

/** The data of a gateway's ConfigMaps. */
export interface ServerFiles {
  readonly config: Record<string, string>;
  readonly clients: Record<string, string>;
  readonly revoked: Record<string, string>;
}

const DEFAULT_MAX_CLIENTS = 1024;
/** iptables makes a rule of each source in a list, which keeps the file small. Older versions read lines of 1024 characters. */
const SOURCES_PER_LINE = 32;

export function serverFiles(registry: PeerRegistry, forwarded: readonly ForwardedPort[]): ServerFiles {
  const { config, peers } = registry;
  const address = config.clientCidr.addressAt(1);
  const forwarding = forwardingRules(forwarded);
  const firewall = renderFirewall({
    address,
    accept: [...grantMatches(registry, peers), ...forwarding.accept],
    translate: forwarding.translate,
    masquerade: [config.clientCidr, ...peers.flatMap(({ cidrs, grants }) => (grants.length > 0 ? cidrs : []))],
    mangle: outerMssRules(config),
  });
  const routes = registry.siteRanges.map(({ cidr }) => cidr);
  return {
    config: podFiles(serverDirectives(config, peers), { address, tunnel: config.clientCidr, routes, firewall }),
    clients: Object.fromEntries(peers.map((peer) => [peer.name, fileOf(clientFile(config, peer))])),
    revoked: Object.fromEntries([...config.revokedSerials].sort().map((serial) => [serial, ''])),
  };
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
  const { clientCidr, remote: { protocol } } = config;
  const shared = peers.find(({ kind }) => kind === 'shared');
  const pool = shared && poolBounds(shared.source, clientCidr);
  // A client that reconnects holds two places until the gateway gives up on the first.
  const places = 2 * peers.length + (pool?.size ?? 0);
  return [
    ...protocol === 'UDP' ? ['proto udp', 'explicit-exit-notify 1'] : ['proto tcp-server'],
    `port ${SERVER_PORT}`,
    'topology subnet',
    `server ${dotted(clientCidr)} nopool`,
    ...pool ? [`ifconfig-pool ${pool.first} ${pool.last} ${clientCidr.netmask}`, 'duplicate-cn'] : [],
    ...places > DEFAULT_MAX_CLIENTS ? [`max-clients ${places}`] : [],
    // Each host that is called behind a site counts as a route, and the default allows 256.
    ...peers.some(({ kind }) => kind === 'site') ? ['max-routes-per-client 65536'] : [],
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
    ...config.revokedSerials.length > 0 ? [`crl-verify ${PATHS.revoked} dir`] : [],
    ...config.dns ? dnsOptions(config.dns).map(push) : [],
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
  const pushedToAll = new Set(peer.usesDns ? dns!.servers.map((server) => `route ${dotted(server.toCidr())}`) : []);
  const routes = new Set(peer.grants.map(({ cidr }) => (cidr.prefix === 0 ? 'redirect-gateway def1' : `route ${dotted(cidr)}`)));
  return [
    ...peer.kind === 'shared' ? [] : [`ifconfig-push ${peer.source.first} ${clientCidr.netmask}`],
    ...peer.cidrs.map((cidr) => `iroute ${dotted(cidr)}`),
    // The DNS settings are pushed to all, as most clients have them and this file is kept once for each.
    ...dns && !peer.usesDns ? ['push-remove "route "', 'push-remove dhcp-option', 'push-remove "dns "'] : [],
    ...[...routes].filter((route) => !pushedToAll.has(route)).sort().map(push),
  ];
}

function grantMatches(registry: PeerRegistry, peers: readonly Peer[]): string[] {
  const dnsGrants: Grant[] = (registry.config.dns?.servers ?? []).map((server) => ({ cidr: server.toCidr(), ports: DNS_PORTS }));
  const sourcesByTarget = new Map<string, Set<string>>();
  for (const peer of peers) {
    const sources = [peer.source, ...peer.cidrs].map(String);
    for (const { cidr, ports } of [...peer.grants, ...peer.usesDns ? dnsGrants : []]) {
      // Naming the way out keeps 0.0.0.0/0 from opening the sites and the other clients.
      const destination = `${registry.siteOverlapping(cidr)?.cidr.contains(cidr) ? '' : '! '}-o tun0 -d ${cidr}`;
      for (const target of ports.length > 0 ? ports.map((port) => `${destination} ${portMatch(port)}`) : [destination]) {
        if (!sourcesByTarget.has(target)) sourcesByTarget.set(target, new Set());
        sources.forEach((source) => sourcesByTarget.get(target)!.add(source));
      }
    }
  }
  return [...sourcesByTarget.keys()].sort().flatMap((target) => {
    const sources = [...sourcesByTarget.get(target)!];
    return Array.from({ length: Math.ceil(sources.length / SOURCES_PER_LINE) }, (_, line) =>
      `-i tun0 -s ${sources.slice(line * SOURCES_PER_LINE, (line + 1) * SOURCES_PER_LINE).join(',')} ${target}`);
  });
}

/** The client's SYN limits what the gateway sends, and the answer to it what the client sends. */
function outerMssRules({ outerMss }: GatewayConfig): string[] {
  if (outerMss === undefined) return [];
  return ['INPUT -p tcp --dport', 'OUTPUT -p tcp --sport'].map((match) => `-A ${match} ${SERVER_PORT} --tcp-flags SYN,RST SYN -j TCPMSS --set-mss ${outerMss}`);
}
