import { End } from './routes';
import { addressUnknown, Party, Scene } from './trip';
import { Node, NodeGroup, Outside, Service, Workload } from '../cluster';
import { Addresses, describeAddresses, UNICAST_ADDRESSES } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';

/** A peer that has addresses of its own. */
export type DirectPeer = Workload | NodeGroup | Outside;

export function outsideParty(name: string, addresses: Addresses, backendOf?: string): Party {
  return { name, kind: 'outside', addresses, portOwners: [], backendOf };
}

export function podParty(pod: Workload, name: string = pod.name, backendOf?: string): Party {
  return { name, kind: 'pod', addresses: pod.addresses, endpoint: pod, portOwners: [pod], workload: pod, backendOf };
}

/** @param name differs from the other end's */
export function endOf(scene: Scene, peer: DirectPeer, name: string, backendOf?: string): End {
  if (peer.type === 'nodes') return { kind: 'node', hostName: name, nodes: peer.nodes, backendOf };
  if (peer.type === 'outside') {
    const node = scene.options.isSurvey ? undefined : nodeAt(scene, peer.addresses, name);
    if (node) return { kind: 'node', hostName: name, nodes: [node], backendOf };
    return { kind: 'outside', party: outsideParty(name, peer.addresses, backendOf) };
  }
  const placeable = { hostName: `the node of ${name}`, nodes: scene.analyzer.nodesOf(peer), workload: peer };
  if (peer.hostNetwork) return { kind: 'node', ...placeable, backendOf };
  return { kind: 'pod', ...placeable, party: podParty(peer, name, backendOf) };
}

/** The node that has one of the addresses, in the worlds where one does. */
function nodeAt({ analyzer, world }: Scene, addresses: Addresses, name: string): Node | undefined {
  const { nodes, plan } = analyzer.cluster;
  const isIn = (set: Addresses): boolean => world.isIn(addressUnknown(name), addresses, set, describeAddresses);
  const known = nodes.find((node) => node.hasKnownAddresses && isIn(node.addresses));
  if (known) return { ...known, addresses: known.addresses.and(addresses) };

  const unlisted = nodes.find((node) => !node.hasKnownAddresses);
  const isNode = unlisted && plan.nodes && isIn(plan.nodes) && world.isTrue(`${name} is a node`);
  return isNode ? { ...unlisted, addresses: addresses.and(plan.nodes!) } : undefined;
}

export function addressesOfEnd(end: End): Addresses {
  return end.kind === 'node' ? RangeSet.union(end.nodes.map(({ addresses }) => addresses)) : end.party.addresses;
}

/** The backend that the Service picks in this world. */
export function chooseBackend({ analyzer, world }: Scene, service: Service): DirectPeer {
  const { nodes, plan } = analyzer.cluster;
  const name = `the backend of ${service.name}`;
  let backends: readonly DirectPeer[] = analyzer.backendsOf(service);
  if (!service.selector && service.endpoints.length > 0) {
    backends = service.endpoints.map(({ addresses }) => ({ type: 'outside', name, addresses }));
  } else if (!service.selector) {
    const elsewhere = plan.pods ? UNICAST_ADDRESSES.minus(plan.pods) : UNICAST_ADDRESSES;
    backends = [
      { type: 'nodes', name, nodes },
      { type: 'outside', name, addresses: elsewhere },
    ];
  }
  const describe = (backend: DirectPeer): string =>
    `${name} is ${{ workload: backend.name, nodes: 'a node', outside: 'an address' }[backend.type]}`;
  return world.choose(name, backends, describe);
}
