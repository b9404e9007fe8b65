import { AccessSets } from './access-sets';
import { GatewayConfig } from './gateway-config';
import { Grant, Peer, serviceHostOf, SiteIndex } from './peer-config';
import { Cidr } from '../../values/address';
import { unique } from '../../values/lists';
import { Port } from '../../values/port';
import { portMatch, renderFirewall } from '../firewall';
import { ForwardedPort, forwardingRules } from '../forwarded-ports';
import { gatewayAddress, SERVER_PORT } from '../values';

/** Clouds serve a node's credentials from this range. */
export const LINK_LOCAL = Cidr.of('169.254.0.0/16');

const BETWEEN_TUNNELS = '-i tun0 -o tun0';

/**
 * A connection that the rules allow is marked with the number of their version, and its later packets pass by that mark
 * alone. After an update, the next packet of each open connection therefore meets the new rules, in whichever direction
 * it travels. That is why the grants match the connection's first packet (`--ctorig...`), and not the packet at hand.
 */
const FORWARD_RULES = [
  '-j HELD',
  '-m connmark --mark @MARK@ -j ACCEPT',
  // NAT skips an invalid packet, which would then leave with its tunnel address.
  '-m conntrack --ctstate INVALID -j DROP',
  '-i tun0 -m conntrack --ctdir ORIGINAL -j PEERS',
  '-o tun0 -m conntrack --ctdir REPLY -j PEERS',
  '! -i tun0 -o tun0 -m conntrack --ctdir ORIGINAL -j PORTS',
  '-i tun0 ! -o tun0 -m conntrack --ctdir REPLY -j PORTS',
];

/** The firewall that the init container loads. It forwards nothing. */
export function closedFirewall(config: GatewayConfig): string {
  const address = gatewayAddress(config.clientCidr);
  return renderFirewall({ address, forward: [], translate: [], masquerade: [], mangle: outerMssRules(config) });
}

/** The firewall that the updater loads, once it has filled in the placeholders between `@` signs. */
export function serverFirewall(
  config: GatewayConfig,
  peers: readonly Peer[],
  sets: AccessSets,
  forwarded: readonly ForwardedPort[],
): string {
  const sites = new SiteIndex(peers);
  const siteCidrsWithAccess = peers.flatMap(({ cidrs, grants }) => (grants.length > 0 ? cidrs : []));
  const setChains = sets.all.map(({ name, grants }) => [name, grantRules(config, grants, sites)]);
  return renderFirewall({
    address: gatewayAddress(config.clientCidr),
    forward: FORWARD_RULES,
    chains: {
      HELD: [],
      PEERS: ['@PEERS@'],
      PORTS: forwarded.map(forwardedPortRule),
      PASS: ['-j CONNMARK --set-mark @MARK@', '-j ACCEPT'],
      ...Object.fromEntries(setChains),
    },
    translate: forwardingRules(forwarded).translate,
    masquerade: [config.clientCidr, ...siteCidrsWithAccess],
  });
}

/**
 * A range that is wide enough to hold the tunnel, the sites or link-local addresses does not grant them. Its rule comes
 * after one that leaves the chain for those.
 */
function grantRules(config: GatewayConfig, grants: readonly Grant[], sites: SiteIndex): string[] {
  const narrow: string[] = [];
  const wide: string[] = [];
  for (const grant of grants) {
    const serviceHost = serviceHostOf(config, grant);
    if (serviceHost) {
      narrow.push(...passRules(`@${serviceHost}@`, grant.ports));
      continue;
    }
    for (const cidr of grant.cidrs) {
      const rules = passRules(String(cidr), grant.ports);
      const isBehindSite = sites.overlapping(cidr)?.cidr.contains(cidr);
      if (isBehindSite) narrow.push(...rules.map((rule) => `${BETWEEN_TUNNELS} ${rule}`));
      else (isWide(cidr) ? wide : narrow).push(...rules);
    }
  }
  const exceptions = [`${BETWEEN_TUNNELS} -j RETURN`, `-m conntrack --ctorigdst ${LINK_LOCAL} -j RETURN`];
  return [...unique(narrow).sort(), ...(wide.length > 0 ? exceptions : []), ...unique(wide).sort()];
}

export function isWide(cidr: Cidr): boolean {
  return cidr.contains(LINK_LOCAL) && !LINK_LOCAL.contains(cidr);
}

function passRules(destination: string, ports: readonly Port[]): string[] {
  const match = `-m conntrack --ctorigdst ${destination}`;
  if (ports.length === 0) return [`${match} -j PASS`];
  return ports.map((port) => `${match} ${portMatch(port, '--ctorigdstport')} -j PASS`);
}

/** Requiring DNAT keeps out a packet that was routed to the pod with the target's own address. */
function forwardedPortRule({ address, port }: ForwardedPort): string {
  return `-m conntrack --ctstate DNAT --ctreplsrc ${address} ${portMatch(port, '--ctreplsrcport')} -j PASS`;
}

/** The MSS in the client's SYN limits what the gateway sends, and the MSS in the SYN-ACK what the client sends. */
function outerMssRules({ outerMss }: GatewayConfig): string[] {
  if (outerMss === undefined) return [];
  const clampMss = `--tcp-flags SYN,RST SYN -j TCPMSS --set-mss ${outerMss}`;
  return [`-A INPUT -p tcp --dport ${SERVER_PORT} ${clampMss}`, `-A OUTPUT -p tcp --sport ${SERVER_PORT} ${clampMss}`];
}
