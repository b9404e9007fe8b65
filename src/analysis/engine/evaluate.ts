import { Analyzer } from './analyzer';
import { addressesOfEnd, chooseBackend, DirectPeer, endOf, outsideParty } from './ends';
import { overruleByUnread } from './pod-checks';
import { End, Entry, travel } from './routes';
import { trafficOfPorts } from './rule-match';
import { clientBehindLoadBalancer, clusterIpParty, entryOf, targetTraffic } from './service-entry';
import { FAMILY_UNKNOWN, Party, record, Scene, Trip, TripOptions } from './trip';
import { Exploration, explore, NO_OUTCOME, Outcome } from './worlds';
import { IpFamily } from '../../values/address';
import { unique } from '../../values/lists';
import { Peer, Service, VpnClient, VpnGrant } from '../cluster';
import { sharedFamilies } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { NO_TRAFFIC, portTraffic, PROTOCOL_NUMBERS, protocolTraffic, Traffic, trafficText } from '../sets/traffic';

/** Whether one peer may open a connection to another. The traffic for a Service is in the Service's ports. */
export interface Question {
  readonly source: Peer;
  readonly destination: Exclude<Peer, VpnClient>;
  readonly traffic: Traffic;
}

const ICMP_OF_OTHER_FAMILY: Readonly<Record<IpFamily, Traffic>> = {
  4: protocolTraffic(PROTOCOL_NUMBERS.ICMPv6),
  6: protocolTraffic(PROTOCOL_NUMBERS.ICMP),
};

/** The tunnel carries IPv4 alone. */
const VPN_FAMILIES: readonly IpFamily[] = [4];

/** The answer over all possible worlds. */
export function evaluate(analyzer: Analyzer, question: Question, options: TripOptions = {}): Exploration {
  return explore(question.traffic, (world) => evaluateIn({ analyzer, world, options }, question));
}

export function evaluateIn(scene: Scene, { source, destination, traffic }: Question): Outcome {
  const client = clientOf(scene, source, destination);
  const allowed =
    destination.type === 'service'
      ? callService(scene, client, destination, traffic)
      : callDirectly(scene, client, endOf(scene, destination, destination.name), traffic);
  if (!allowed) return NO_OUTCOME;

  const family = scene.world.valueOf<IpFamily>(FAMILY_UNKNOWN);
  const possible = family ? traffic.minus(ICMP_OF_OTHER_FAMILY[family]) : traffic;
  return { allowed: allowed.and(possible), denied: possible.minus(allowed) };
}

interface Client {
  readonly end: End;
  /** Set if the end is a gateway's pod that forwards for this client. */
  readonly vpn?: VpnClient;
}

function clientOf(scene: Scene, source: Peer, destination: Peer): Client {
  let peer: DirectPeer;
  if (source.type === 'vpnClient') peer = source.gateway;
  else peer = source.type === 'service' ? chooseBackend(scene, source) : source;
  const mayBeServerToo =
    peer.name === destination.name ||
    (destination.type === 'service' && scene.analyzer.backendsOf(destination).some((backend) => backend === peer));
  const name = mayBeServerToo ? `${peer.name} as the client` : peer.name;
  const end = endOf(scene, peer, name, source.type === 'service' ? source.name : undefined);
  return { end, vpn: source.type === 'vpnClient' ? source : undefined };
}

/** What gets through, or undefined if a survey leaves this world out. */
function callDirectly(scene: Scene, client: Client, server: End, traffic: Traffic): Traffic | undefined {
  const { vpn } = client;
  if (!vpn) return send(scene, client, server, traffic);

  const party = server.kind === 'node' ? outsideParty(server.hostName, addressesOfEnd(server)) : server.party;
  const trip = new Trip(scene, traffic, VPN_FAMILIES);
  const isBehindSite = server.kind === 'outside' && trip.hasAddressIn(party, vpn.siteAddresses);
  const granted = checkGrants(trip, vpn, party, isBehindSite);
  if (isBehindSite) return granted;
  return send(scene, client, server, scene.steps ? traffic : granted)?.and(granted);
}

function callService(scene: Scene, client: Client, service: Service, traffic: Traffic): Traffic | undefined {
  const backend = scene.options.backend ?? chooseBackend(scene, service);
  const server = endOf(scene, backend, backend.name, service.name);
  const sender = { ...client, end: clientBehindLoadBalancer(scene, client.end, service) };
  const place = `Service ${service.name}`;
  record(scene, place, 'Deny', traffic.minus(trafficOfPorts(service.ports)), 'default, as it has no such port');

  let allowed = NO_TRAFFIC;
  for (const port of service.ports) {
    const dialled = portTraffic(port.protocol, port.port);
    if (!traffic.contains(dialled)) continue;
    const target = targetTraffic(service, port, backend);
    if (target.isEmpty) record(scene, place, 'Deny', dialled, `its targetPort, which ${backend.name} does not declare`);

    const isGranted = mayDialClusterIp(scene, client, service, dialled);
    const arrived = service.hasClusterIp
      ? send(scene, sender, server, target, entryOf(scene, sender.end, service, port))
      : callDirectly(scene, sender, server, target);
    if (!arrived) return undefined;
    const hasArrived = scene.world.isIn(
      `the port behind ${trafficText(dialled)} of ${place}`,
      target,
      arrived,
      trafficText,
    );
    if (isGranted && hasArrived) allowed = allowed.or(dialled);
  }
  return allowed;
}

function mayDialClusterIp(scene: Scene, { vpn }: Client, service: Service, dialled: Traffic): boolean {
  if (!vpn || !service.hasClusterIp) return true;
  const trip = new Trip(scene, dialled, VPN_FAMILIES);
  const byName = vpn.grants.filter((grant) => grant.service === service.name && grant.traffic.contains(dialled));
  const granted =
    byName.length > 0 ? recordGrants(trip, vpn, byName) : checkGrants(trip, vpn, clusterIpParty(scene, service), false);
  return !granted.isEmpty;
}

/** The gateway's firewall sees the address that the client dialled. A grant outside the sites never covers a site. */
function checkGrants(trip: Trip, client: VpnClient, server: Party, isBehindSite: boolean): Traffic {
  const grants = client.grants.filter(
    ({ addresses, service, traffic }) =>
      service === undefined &&
      traffic.overlaps(trip.open) &&
      client.siteAddresses.contains(addresses) === isBehindSite &&
      trip.hasAddressIn(server, addresses),
  );
  return recordGrants(trip, client, grants);
}

/** What these grants let through. */
function recordGrants(trip: Trip, client: VpnClient, grants: readonly VpnGrant[]): Traffic {
  const asked = trip.open;
  const holders = unique(grants.map(({ group }) => (group ? `group ${group}` : client.clientName)));
  const granted = asked.and(RangeSet.union(grants.map(({ traffic }) => traffic)));
  const place = `gateway ${client.gateway.name}`;
  trip.record(place, 'Allow', granted, `the access of ${holders.join(' and ')} (${client.gatewayPath})`);
  trip.record(
    place,
    'Deny',
    asked.minus(granted),
    `default, as ${client.clientName} has no such access (${client.gatewayPath})`,
  );
  return granted;
}

function send(scene: Scene, { end, vpn }: Client, server: End, traffic: Traffic, entry?: Entry): Traffic | undefined {
  const shared = sharedFamilies(addressesOfEnd(end), addressesOfEnd(server));
  const families = shared.filter((family) => !vpn || VPN_FAMILIES.includes(family));
  const trip = new Trip(scene, traffic, families);
  if (families.length === 0) {
    trip.record('the network', 'Deny', traffic, 'default, as the two have no IP family in common');
    return NO_TRAFFIC;
  }
  const overruled = overruleByUnread(scene, undefined, 'connection', traffic);
  if (overruled) return overruled;
  return travel(trip, end, server, entry) ? trip.open : undefined;
}
