import { DNS_PORTS } from '../egress';
import { accept, portMatch, renderFirewall } from '../firewall';
import { ForwardedPort, forwardingRules } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { Peer, Route, routesOf, SiteIndex, usesDns } from './peer-config';
import { Cidr } from '../../values/address';
import { gatewayAddress, SERVER_PORT } from '../values';

/**
 * iptables expands a list of sources into one rule for each, which keeps the file small. The list is limited because
 * older versions read lines of at most 1024 characters.
 */
const SOURCES_PER_LINE = 32;

/** Clouds serve a node's credentials from this range. */
const LINK_LOCAL = Cidr.of('169.254.0.0/16');

/** A route, with the source CIDRs that were granted it. */
interface GrantedRoute extends Route {
  readonly sources: readonly string[];
}

/** The gateway's input of iptables-restore. */
export function serverFirewall(
  config: GatewayConfig,
  peers: readonly Peer[],
  sites: SiteIndex,
  forwarded: readonly ForwardedPort[],
): string {
  const forwarding = forwardingRules(forwarded);
  const siteCidrsWithAccess = peers.flatMap(({ cidrs, grants }) => (grants.length > 0 ? cidrs : []));
  return renderFirewall({
    address: gatewayAddress(config.clientCidr),
    forward: [...grantRules(config, peers, sites), ...forwarding.accept.map(accept)],
    translate: forwarding.translate,
    masquerade: [config.clientCidr, ...siteCidrsWithAccess],
    mangle: outerMssRules(config),
  });
}

/** A link-local address is reached only by a grant inside that range, and not by a wider one such as 0.0.0.0/0. */
function grantRules(config: GatewayConfig, peers: readonly Peer[], sites: SiteIndex): string[] {
  const routes = grantedRoutes(config, peers);
  const linkLocal = routes.filter(({ cidr }) => LINK_LOCAL.contains(cidr));
  const others = routes.filter(({ cidr }) => !LINK_LOCAL.contains(cidr));
  const coversLinkLocal = others.some(({ cidr }) => cidr.contains(LINK_LOCAL));
  return [
    ...grantMatches(linkLocal, sites).map(accept),
    ...(coversLinkLocal ? [`-i tun0 -d ${LINK_LOCAL} -j DROP`] : []),
    ...grantMatches(others, sites).map(accept),
  ];
}

function grantedRoutes({ dns }: GatewayConfig, peers: readonly Peer[]): GrantedRoute[] {
  const dnsRoutes: Route[] = (dns?.servers ?? []).map((server) => ({ cidr: server.toCidr(), ports: DNS_PORTS }));
  return peers.flatMap((peer) => {
    const sources = [peer.source, ...peer.cidrs].map(String);
    const routes = usesDns(peer) ? [...routesOf(peer), ...dnsRoutes] : routesOf(peer);
    return routes.map((route) => ({ ...route, sources }));
  });
}

/** The iptables matches for some routes. Peers that may reach the same destination share a line. */
function grantMatches(routes: readonly GrantedRoute[], sites: SiteIndex): string[] {
  const sourcesByDestination = groupSources(routes, sites);
  const matches: string[] = [];
  for (const destination of [...sourcesByDestination.keys()].sort()) {
    const sources = [...sourcesByDestination.get(destination)!];
    for (let start = 0; start < sources.length; start += SOURCES_PER_LINE) {
      const sourceList = sources.slice(start, start + SOURCES_PER_LINE).join(',');
      matches.push(`-i tun0 -s ${sourceList} ${destination}`);
    }
  }
  return matches;
}

/** For each destination match, the source CIDRs that may reach the destination. */
function groupSources(routes: readonly GrantedRoute[], sites: SiteIndex): Map<string, Set<string>> {
  const sourcesByDestination = new Map<string, Set<string>>();
  for (const route of routes) {
    for (const destination of destinationMatches(route, sites)) {
      const sources = sourcesByDestination.get(destination) ?? new Set<string>();
      route.sources.forEach((source) => sources.add(source));
      sourcesByDestination.set(destination, sources);
    }
  }
  return sourcesByDestination;
}

function destinationMatches({ cidr, ports }: Route, sites: SiteIndex): string[] {
  // Matching the output interface keeps 0.0.0.0/0 from granting the sites and the other clients.
  const isBehindSite = sites.overlapping(cidr)?.cidr.contains(cidr);
  const outputInterface = isBehindSite ? '-o tun0' : '! -o tun0';
  const destination = `${outputInterface} -d ${cidr}`;
  if (ports.length === 0) return [destination];
  return ports.map((port) => `${destination} ${portMatch(port)}`);
}

/** The MSS in the client's SYN limits what the gateway sends, and the MSS in the SYN-ACK what the client sends. */
function outerMssRules({ outerMss }: GatewayConfig): string[] {
  if (outerMss === undefined) return [];
  const clampMss = `--tcp-flags SYN,RST SYN -j TCPMSS --set-mss ${outerMss}`;
  return [`-A INPUT -p tcp --dport ${SERVER_PORT} ${clampMss}`, `-A OUTPUT -p tcp --sport ${SERVER_PORT} ${clampMss}`];
}
