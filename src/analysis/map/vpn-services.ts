import { Pair } from './pairs';
import { Reach } from './reach';
import { Service, VpnClient, VpnGrant, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { evaluate } from '../engine/evaluate';
import { targetTraffic } from '../engine/service-entry';
import { TripOptions } from '../engine/trip';
import { matches } from '../labels';
import { findService } from '../peers';
import { Addresses, addressesOf, FAMILY_ADDRESSES, NO_ADDRESSES } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { NO_TRAFFIC, PORT_PROTOCOLS, portTraffic, protocolTraffic } from '../sets/traffic';

// A gateway judges the address that its client dials. So the grant of a Service opens what is behind the Service, on
// the target ports, though no grant names that. For a pod there is no such difference: its policy sees the backend.

type Destination = Pair[1];

/** One way from a Service to a destination. */
interface Route {
  readonly service: Service;
  /** Set if the Service has no selector. */
  readonly addresses?: Addresses;
  /** Set if the Service may lead elsewhere instead. */
  readonly unknown?: string;
}

/** The Services that do, or may, lead to a peer. */
export function servicesLeadingTo(analyzer: Analyzer, destination: Destination): Service[] {
  return routesTo(analyzer, destination).map(({ service }) => service);
}

/** What passes from a client to a peer through Services, one entry for each port of theirs. */
export function reachesThroughServices(
  analyzer: Analyzer,
  source: VpnClient,
  destination: Destination,
  options: TripOptions,
): Reach[] {
  const routes = routesTo(analyzer, destination).filter(({ service }) => !options.notThrough?.has(service.name));
  return routes.flatMap(({ service, addresses, unknown }) => {
    const behind: Destination = addresses ? { type: 'outside', name: service.name, addresses } : destination;
    const backend = service.selector && destination.type === 'workload' ? destination : undefined;
    return service.ports.flatMap((port): Reach[] => {
      const question = { source, destination: service, traffic: portTraffic(port.protocol, port.port) };
      const { allowed, denied, unknowns } = evaluate(analyzer, question, { ...options, backend });
      if (allowed.isEmpty) return [];
      const target = targetTraffic(service, port, behind);
      if (denied.isEmpty && !unknown) return [{ addresses, allowed: target, depends: NO_TRAFFIC, unknowns: [] }];
      return [{ addresses, allowed: NO_TRAFFIC, depends: target, unknowns: unknown ? [unknown] : unknowns }];
    });
  });
}

function routesTo(analyzer: Analyzer, destination: Destination): Route[] {
  const byAddress = analyzer.servicesWithoutSelector.flatMap((service) => routesByAddress(service, destination));
  const bySelector = destination.type === 'workload' ? routesBySelector(analyzer, destination) : [];
  return [...bySelector, ...byAddress].filter(({ service }) => service.hasClusterIp);
}

function routesBySelector(analyzer: Analyzer, pod: Workload): Route[] {
  return analyzer
    .servicesIn(pod.namespace)
    .filter((service) => service.selector && matches(analyzer.selectorOf(service), pod) !== false)
    .map((service) => ({ service }));
}

function routesByAddress(service: Service, destination: Destination): Route[] {
  const unknown = `the backend of ${service.name}`;
  // As with the API server, which is a node or an outside address.
  if (service.endpoints.length === 0) {
    return destination.type === 'workload' ? [] : [{ service, addresses: FAMILY_ADDRESSES[4], unknown }];
  }
  const possible = destination.type === 'nodes' ? destination.nodes[0].addresses : destination.addresses;
  const isCertain =
    destination.type === 'outside' || (destination.type === 'nodes' && destination.nodes[0].hasKnownAddresses);
  return service.endpoints
    .filter(({ addresses }) => addresses.overlaps(possible))
    .map(({ addresses }) => ({ service, addresses, unknown: isCertain ? undefined : unknown }));
}

/** Throws unless the input tells where each Service that is granted by name leads. */
export function requireGrantedServices(analyzer: Analyzer, client: VpnClient): void {
  for (const name of client.grants.flatMap(({ service }) => service ?? [])) {
    if (!analyzer.cluster.services.has(name)) {
      throw new Error(`${client.name} may call Service ${name}, which is not in the input; add it and its workload`);
    }
    findService(analyzer, ...(name.split('/') as [string, string]));
  }
}

/** The client as a pod of another app meets it: a granted cluster IP of no known Service may lead to any port there. */
export function withUnseenServices({ cluster }: Analyzer, client: VpnClient): VpnClient {
  const { plan, podAddresses, services } = cluster;
  const known = [...services.values()].flatMap(({ clusterIps }) => clusterIps ?? []);
  const dnsIp = addressesOf(plan.dnsIp ? [plan.dnsIp.toCidr()] : []);
  const unseen = (plan.services ?? NO_ADDRESSES).minus(RangeSet.union([...known, dnsIp]));
  const toPods = client.grants
    .filter(({ addresses }) => addresses.overlaps(unseen))
    .map((grant): VpnGrant => {
      const protocols = PORT_PROTOCOLS.map((each) => protocolTraffic(each));
      const traffic = RangeSet.union(protocols.filter((protocol) => protocol.overlaps(grant.traffic)));
      return { ...grant, addresses: podAddresses, traffic };
    });
  return { ...client, grants: [...client.grants, ...toPods] };
}
