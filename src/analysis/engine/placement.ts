import { Analyzer, mayRunOn } from './analyzer';
import { Party, Scene } from './trip';
import { grouped } from '../../values/lists';
import { Node, Workload } from '../cluster';
import { matches } from '../labels';
import { Addresses } from '../sets/addresses';

/** A node in one world. */
export interface Host {
  /** Such as `the node of shop/api`. */
  readonly name: string;
  readonly node: Node;
}

/** Something that is on one of some nodes. */
export interface Placeable {
  /** What to call its node. */
  readonly hostName: string;
  readonly nodes: readonly Node[];
  readonly workload?: Workload;
}

export function place({ analyzer, world }: Scene, { hostName: name, nodes }: Placeable): Host {
  const describe = (node: Node): string => `${name} is ${node.name ?? 'one that is not in the input'}`;
  return { name, node: world.choose(`which node is ${name}`, distinctNodes(analyzer, nodes), describe) };
}

/** The nodes of two ends. They are one and the same object if both ends are on one node. */
export function placeBoth(scene: Scene, a: Placeable, b: Placeable): readonly [Host, Host] {
  const nameOfA = onlyNodeOf(a);
  const nameOfB = onlyNodeOf(b);
  const [guest, other] = b.workload ? [b, a] : [a, b];
  const shared = other.nodes.filter((node) => guest.nodes.includes(node) || mayRunOn(guest.workload!, node));
  const areBothPinned = nameOfA !== undefined && nameOfB !== undefined;
  const isSame = areBothPinned ? nameOfA === nameOfB : shared.length > 0 && scene.world.isTrue('both are on one node');
  if (isSame) {
    const host = place(scene, { ...other, nodes: shared.length > 0 ? shared : other.nodes });
    return [host, host];
  }
  return placeApart(scene, a, b);
}

/** For ends that are taken to be on two nodes. */
export function placeApart(scene: Scene, a: Placeable, b: Placeable): readonly [Host, Host] {
  return [place(scene, without(a, onlyNodeOf(b))), place(scene, without(b, onlyNodeOf(a)))];
}

function onlyNodeOf({ workload, nodes }: Placeable): string | undefined {
  return workload?.nodeName ?? (nodes.length === 1 ? nodes[0].name : undefined);
}

function without(end: Placeable, nodeName: string | undefined): Placeable {
  if (nodeName === undefined) return end;
  const nodes = end.nodes.filter(({ name }) => name !== nodeName);
  return nodes.length > 0 ? { ...end, nodes } : end;
}

/** The node at its own address. */
export function partyOf({ name, node }: Host, workload?: Workload): Party {
  const endpoint = node.hostEndpoints.find(({ expectedAddresses }) => expectedAddresses === undefined);
  return { name, kind: 'node', addresses: node.addresses, endpoint, portOwners: node.hostEndpoints, workload };
}

/** One node of each kind that the policies can tell apart, so that a large cluster gives few worlds. */
function distinctNodes(analyzer: Analyzer, nodes: readonly Node[]): readonly Node[] {
  if (nodes.length === 1) return nodes;
  const signatures = analyzer.nodeSignatures;
  const signatureOfNode = (node: Node): string => {
    if (!signatures.has(node)) signatures.set(node, signatureOf(analyzer, node));
    return signatures.get(node)!;
  };
  return grouped(nodes, signatureOfNode).map(([first]) => first);
}

function signatureOf(analyzer: Analyzer, node: Node): string {
  const { datapath, services, vpnClients } = analyzer.cluster;
  const ends = analyzer.rules.flatMap(({ source, destination }) => [source, destination]);
  const selectors = ends.flatMap(({ selector, notSelector }) => selector ?? notSelector ?? []);
  const testedAddresses: Addresses[] = [
    ...ends.flatMap(({ addresses }) => addresses ?? []),
    ...selectors.flatMap((selector) => analyzer.addressSets.select(selector)).map(({ addresses }) => addresses),
    ...[...services.values()].flatMap(({ endpoints }) => endpoints).map(({ addresses }) => addresses),
    ...vpnClients.flatMap(({ grants }) => grants).map(({ addresses }) => addresses),
    ...datapath.felix.flatMap(({ failsafes }) => Object.values(failsafes).flat()).map(({ peers }) => peers),
  ];
  const overlaps = [node.addresses, node.tunnelAddresses].map((own) =>
    testedAddresses.flatMap((addresses, index) => {
      if (!addresses.overlaps(own)) return [];
      return addresses.contains(own) ? index : `${index} in part, ${own.key}`;
    }),
  );
  const endpoints = node.hostEndpoints.map((endpoint) => [
    [endpoint.isWildcard, endpoint.allowsByProfile, endpoint.ports, endpoint.expectedAddresses === undefined],
    analyzer.chains.policiesOf(endpoint).map(({ policy, isCertain }) => [policy.origin, isCertain]),
    selectors.flatMap((selector, index) => {
      const isSelected = matches(selector, endpoint);
      return isSelected === false ? [] : [index, isSelected];
    }),
  ]);
  return JSON.stringify([overlaps, endpoints]);
}
