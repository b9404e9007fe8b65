import { DirectPeer, outsideParty } from './ends';
import { Front } from './host-checks';
import { Host, partyOf } from './placement';
import { End, Entry } from './routes';
import { targetOf, trafficOfPorts } from './rule-match';
import { Party, Scene } from './trip';
import { NODE_PORTS } from '../../values/port';
import { Service, ServicePort } from '../cluster';
import { addressesOf, UNICAST_ADDRESSES } from '../sets/addresses';
import { portTraffic, protocolTraffic, Traffic } from '../sets/traffic';

/** The Service at its cluster IP. */
export function clusterIpParty({ analyzer }: Scene, service: Service): Party {
  const { plan, system } = analyzer.cluster;
  // A `dnsIp` outside the Service range is a node-local cache's, and not the DNS Service's.
  const dnsIp = service === system.dnsService && plan.dnsIp ? addressesOf([plan.dnsIp.toCidr()]) : undefined;
  const statedIp = dnsIp && plan.services?.contains(dnsIp) ? dnsIp : undefined;
  const addresses = service.clusterIps ?? statedIp ?? plan.services ?? UNICAST_ADDRESSES;
  return outsideParty(`Service ${service.name}`, addresses);
}

/** The port of the backend to which a Service's port leads, or all those to which it may. */
export function targetTraffic(service: Service, port: ServicePort, backend: DirectPeer): Traffic {
  if (backend.type === 'workload') return targetOf(port, backend);
  const endpoints = service.endpoints.find(
    ({ addresses }) => backend.type === 'outside' && addresses === backend.addresses,
  );
  if (!endpoints) return protocolTraffic(port.protocol);
  return trafficOfPorts(endpoints.ports.filter(({ name }) => name === port.name));
}

export function entryOf(scene: Scene, client: End, service: Service, port: ServicePort): Entry {
  const servicePort = portTraffic(port.protocol, port.port);
  const isFromOutside = client.kind === 'outside';
  const front = (host: Host): Front => {
    if (!isFromOutside || service.serviceType === 'ClusterIP') {
      return { server: clusterIpParty(scene, service), traffic: servicePort };
    }
    if (service.serviceType === 'LoadBalancer' && !scene.world.isTrue('the load balancer dials a node port')) {
      return { server: outsideParty(`the load balancer of ${service.name}`, UNICAST_ADDRESSES), traffic: servicePort };
    }
    const traffic = port.nodePort
      ? portTraffic(port.protocol, port.nodePort)
      : portTraffic(port.protocol, ...NODE_PORTS);
    return { server: partyOf(host), traffic };
  };
  return { front, masquerades: isFromOutside && !service.keepsSource };
}

/** A load balancer that ends the connection makes a new one from an address of its own. */
export function clientBehindLoadBalancer({ analyzer, world }: Scene, client: End, service: Service): End {
  const isBalanced = client.kind === 'outside' && service.serviceType === 'LoadBalancer';
  if (!isBalanced || !world.isTrue("the load balancer replaces the client's address")) return client;
  const { pods } = analyzer.cluster.plan;
  const addresses = pods ? UNICAST_ADDRESSES.minus(pods) : UNICAST_ADDRESSES;
  return { kind: 'outside', party: outsideParty(`the proxy of ${service.name}`, addresses) };
}
