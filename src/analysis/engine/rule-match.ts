import { Packet, Party, Trip } from './trip';
import { SelectorTree } from '../../values/selector-tree';
import { DeclaredPort, Service, ServicePort, Workload } from '../cluster';
import { PortList, Rule, RuleEnd } from '../policy';
import { RangeSet } from '../sets/range-set';
import {
  ALL_PORTS,
  ALL_TRAFFIC,
  NO_TRAFFIC,
  PORT_PROTOCOLS,
  portTraffic,
  protocolName,
  protocolTraffic,
  Traffic,
  trafficText,
} from '../sets/traffic';

/** The part of `traffic` that the rule matches. What is cheap and known is tested before anything unknown is asked. */
export function matchRule(trip: Trip, rule: Rule, { client, server, isReply }: Packet, traffic: Traffic): Traffic {
  if (!rule.traffic.overlaps(traffic)) return NO_TRAFFIC;
  const clientEnd = isReply ? rule.destination : rule.source;
  const serverEnd = isReply ? rule.source : rule.destination;
  let matched = onPorts(trip, serverEnd, server, rule.traffic.and(traffic));
  if (matched.isEmpty || !isAt(trip, clientEnd, client) || !isAt(trip, serverEnd, server)) return NO_TRAFFIC;
  if (rule.family !== undefined && rule.family !== trip.family) return NO_TRAFFIC;

  // A Service gives its addresses to `source`, and its ports too to `destination`.
  const [sender, receiver] = isReply ? [server, client] : [client, server];
  if (rule.source.service && serviceTraffic(trip, rule.source.service, sender).isEmpty) return NO_TRAFFIC;
  const servicePorts = rule.destination.service ? serviceTraffic(trip, rule.destination.service, receiver) : undefined;
  if (servicePorts && !isReply) matched = matched.and(servicePorts);

  const clientServicePorts = isReply ? servicePorts : undefined;
  if (!clientEnd.ports && !clientEnd.notPorts && !clientServicePorts) return matched;
  const clientTraffic = onPorts(trip, clientEnd, client, clientServicePorts ?? ALL_TRAFFIC);
  const withoutPorts = matched.and(clientTraffic).minus(ALL_PORTS);
  return fromClientPorts(trip, clientTraffic, matched).or(withoutPorts);
}

function isAt(trip: Trip, { selector, notSelector, addresses, domains }: RuleEnd, party: Party): boolean {
  if (selector && !isInAddressSet(trip, selector, party)) return false;
  if (notSelector && isInAddressSet(trip, notSelector, party)) return false;
  if (addresses && !trip.hasAddressIn(party, addresses)) return false;
  if (!domains) return true;
  return party.kind === 'outside' && trip.scene.world.isTrue(`${domains.join(' or ')} resolves to ${party.name}`);
}

/** A rule's selector stands for addresses, so a network set that covers a pod's address matches that pod. */
function isInAddressSet(trip: Trip, selector: SelectorTree, party: Party): boolean {
  if (party.endpoint && trip.selects(selector, party.endpoint, party.name)) return true;
  const { addressSets } = trip.scene.analyzer;
  return addressSets
    .select(selector)
    .some((set) => trip.hasAddressIn(party, set.addresses) && trip.selects(selector, set, set.labels.owner));
}

function onPorts(trip: Trip, end: RuleEnd, party: Party, traffic: Traffic): Traffic {
  const listed = end.ports ? traffic.and(portsAt(trip, end.ports, end, party)) : traffic;
  return end.notPorts ? listed.minus(portsAt(trip, end.notPorts, end, party)) : listed;
}

/** A name stands for the ports of the endpoints that declare it, and that the rule's selector matches. */
function portsAt(trip: Trip, { numbers, names }: PortList, { selector }: RuleEnd, party: Party): Traffic {
  if (names.length === 0) return numbers;
  let ports = numbers;
  for (const owner of party.portOwners) {
    const declared = owner.ports.filter(({ name }) => name !== undefined && names.includes(name));
    const counts = declared.length > 0 && (!selector || trip.selects(selector, owner, party.name));
    if (counts) ports = ports.or(trafficOfPorts(declared));
  }
  return ports;
}

/** No question gives the client's own port, so it is an unknown. */
function fromClientPorts(trip: Trip, clientPorts: Traffic, traffic: Traffic): Traffic {
  const protocols = PORT_PROTOCOLS.filter((protocol) => {
    const domain = protocolTraffic(protocol);
    const unknown = `the client's ${protocolName(protocol)} source port`;
    return traffic.overlaps(domain) && trip.scene.world.isIn(unknown, domain, clientPorts, trafficText);
  });
  return traffic.and(RangeSet.union(protocols.map(protocolTraffic)));
}

export function trafficOfPorts(ports: readonly DeclaredPort[]): Traffic {
  return RangeSet.union(ports.map(({ protocol, port }) => portTraffic(protocol, port)));
}

/** Where a Service's port leads on one of its pods. Empty if the pod does not declare the named port. */
export function targetOf({ protocol, targetPort }: ServicePort, pod: Workload): Traffic {
  if (typeof targetPort === 'number') return portTraffic(protocol, targetPort);
  return trafficOfPorts(pod.ports.filter((port) => port.name === targetPort && port.protocol === protocol).slice(0, 1));
}

export function targetsOf(service: Service, pod: Workload): Traffic {
  return RangeSet.union(service.ports.map((port) => targetOf(port, pod)));
}

/** The ports on which the party is an endpoint of the Service. */
function serviceTraffic(trip: Trip, name: string, party: Party): Traffic {
  const { analyzer, world, options } = trip.scene;
  if (party.backendOf === name) return ALL_TRAFFIC;
  const isBehind = (): boolean =>
    !options.notBehind?.has(name) && world.isTrue(`${party.name} is behind Service ${name}`);

  const service = analyzer.cluster.services.get(name);
  if (!service) return name.startsWith(`${party.workload?.namespace}/`) && isBehind() ? ALL_PORTS : NO_TRAFFIC;
  if (service.selector) {
    const { workload } = party;
    if (workload && trip.selects(analyzer.selectorOf(service), workload, party.name)) {
      return targetsOf(service, workload);
    }
    const onHosts = party.kind === 'node' ? analyzer.backendsOf(service).filter((pod) => pod.hostNetwork) : [];
    return onHosts.length > 0 && isBehind()
      ? RangeSet.union(onHosts.map((pod) => targetsOf(service, pod)))
      : NO_TRAFFIC;
  }
  if (service.endpoints.length > 0) {
    const atParty = service.endpoints.filter(({ addresses }) => trip.hasAddressIn(party, addresses));
    return trafficOfPorts(atParty.flatMap(({ ports }) => ports));
  }
  const anyPort = RangeSet.union(service.ports.map(({ protocol }) => protocolTraffic(protocol)));
  return party.kind !== 'pod' && isBehind() ? anyPort : NO_TRAFFIC;
}
