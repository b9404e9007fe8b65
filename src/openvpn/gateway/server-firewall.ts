import { DNS_PORTS } from '../egress';
import { portMatch, renderFirewall } from '../firewall';
import { ForwardedPort, forwardingRules } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { Peer, Route, routesOf, SiteIndex, usesDns } from './peer-config';
import { gatewayAddress, SERVER_PORT } from '../values';

/**
 * iptables expands a list of sources into one rule for each, which keeps the file small. The list is limited because
 * older versions read lines of at most 1024 characters.
 */
const SOURCES_PER_LINE = 32;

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
    accept: [...grantMatches(config, peers, sites), ...forwarding.accept],
    translate: forwarding.translate,
    masquerade: [config.clientCidr, ...siteCidrsWithAccess],
    mangle: outerMssRules(config),
  });
}

/** The iptables matches for all grants. Peers that may reach the same destination share a line. */
function grantMatches(config: GatewayConfig, peers: readonly Peer[], sites: SiteIndex): string[] {
  const sourcesByDestination = groupSources(config, peers, sites);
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
function groupSources(config: GatewayConfig, peers: readonly Peer[], sites: SiteIndex): Map<string, Set<string>> {
  const dnsRoutes: Route[] = (config.dns?.servers ?? []).map((server) => ({ cidr: server.toCidr(), ports: DNS_PORTS }));
  const sourcesByDestination = new Map<string, Set<string>>();
  for (const peer of peers) {
    const peerSources = [peer.source, ...peer.cidrs].map(String);
    const routes = usesDns(peer) ? [...routesOf(peer), ...dnsRoutes] : routesOf(peer);
    for (const route of routes) {
      for (const destination of destinationMatches(route, sites)) {
        const sources = sourcesByDestination.get(destination) ?? new Set<string>();
        peerSources.forEach((source) => sources.add(source));
        sourcesByDestination.set(destination, sources);
      }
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
