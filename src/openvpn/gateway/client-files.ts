import { createHash } from 'crypto';
import { AccessSets, DNS, NO_DNS } from './access-sets';
import { GatewayConfig } from './gateway-config';
import { Grant, hasFullTunnel, Peer, poolOf, serviceHostOf } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { serverFirewall } from './server-firewall';
import { Cidr, IpAddress } from '../../values/address';
import { unique } from '../../values/lists';
import { fileOf, push, routeOption } from '../directives';
import { ForwardedPort } from '../forwarded-ports';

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

/** Most clients get the DNS settings, so the server's configuration pushes them to all, and the others undo that. */
const NO_DNS_LINES = ['push-remove "route "', 'push-remove dhcp-option', 'push-remove "dns "'];

/**
 * The data of the ConfigMap that the updater follows while the pod runs. assets/openvpn/gateway/render.awk describes
 * the files. They share one ConfigMap, because the kubelet switches all files of a volume in one step.
 */
export function clientFiles(
  { config, peers }: PeerRegistry,
  forwarded: readonly ForwardedPort[],
): Record<string, string> {
  const sets = new AccessSets(config, peers);
  const grants = sets.all.flatMap((set) => set.grants);
  const directives = sets.all.flatMap(({ name, grants: ofSet }) =>
    directivesOf(config, name, ofSet).map((line) => `${name} ${line}`),
  );
  return {
    'tunnel': fileOf([describeTunnel(config, peers)]),
    'peers': fileOf(peers.map((peer) => [peer.commonName, addressOf(config, peer), ...sets.namesFor(peer)].join(' '))),
    'sites': fileOf(peers.flatMap(({ commonName, cidrs }) => cidrs.map((cidr) => `${commonName} ${cidr}`))),
    'services': fileOf(unique(grants.flatMap((grant) => serviceHostOf(config, grant) ?? [])).sort()),
    'directives': fileOf(directives),
    'iptables.rules': serverFirewall(config, peers, sets, forwarded),
  };
}

/** OpenVPN's `crl-verify` directory: an empty file for each revoked serial. */
export function revocationFiles({ revokedSerials }: GatewayConfig): Record<string, string> {
  return Object.fromEntries([...revokedSerials].sort().map((serial) => [serial, '']));
}

/** The ranges that OpenVPN reads only when it starts. The updater refuses files that were made for others. */
export function describeTunnel({ clientCidr }: GatewayConfig, peers: readonly Peer[]): string {
  const pool = poolOf(peers);
  return pool ? `${clientCidr} ${pool}` : String(clientCidr);
}

function addressOf({ clientCidr }: GatewayConfig, { kind, name, source }: Peer): string {
  if (!source) return `~${preferredAddress(clientCidr, name)}`;
  return String(kind === 'shared' ? source : source.first);
}

/**
 * The address that the gateway tries first, which depends on nothing but the name. Only the running gateway can settle
 * a collision without moving someone, since a synth does not know who came first. The lowest eighth of the tunnel is
 * left for fixed addresses.
 */
function preferredAddress(tunnel: Cidr, name: string): IpAddress {
  const lowest = tunnel.size / 8n + 1n;
  const hash = BigInt(createHash('sha256').update(name).digest().readUInt32BE());
  return tunnel.addressAt(lowest + (hash % (tunnel.size - 1n - lowest)));
}

/** The lines that a set adds to the file of each of its peers in OpenVPN's `client-config-dir`. */
function directivesOf(config: GatewayConfig, setName: string, grants: readonly Grant[]): string[] {
  if (setName === NO_DNS) return NO_DNS_LINES;
  if (setName === DNS) return [];
  const routes = unique(grants.flatMap(({ cidrs }) => cidrs.map(routeOption))).sort();
  // A Service's route is that of all Services, so that it still holds when the Service gets another address.
  const routesGateway = grants.some(({ target }) => target.kind === 'service') && isDialledAtClusterIp(config);
  return [
    ...routes.map(push),
    ...(routesGateway ? [push('route remote_host 255.255.255.255 net_gateway')] : []),
    ...(hasFullTunnel(grants) ? FULL_TUNNEL_LINES : []),
  ];
}

function isDialledAtClusterIp({ exposure: { host }, network }: GatewayConfig): boolean {
  if (host === undefined) return true;
  return host instanceof IpAddress && network._facts.serviceCidrs.some((cidr) => cidr.contains(host));
}
