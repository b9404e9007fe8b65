import { ConstructContext } from '../../network/construct-context';
import { IpFamily } from '../../values/address';
import { PoolConfig } from '../pools/pool-config';

/** A group of nodes with an AS of its own. */
export interface Rack {
  readonly path: string;
  readonly asNumber: number;
  /** The text of its selector. */
  readonly selector: string;
}

export interface Peering {
  /** The text of the selector of the nodes that peer; undefined for a single node. */
  readonly nodes?: string;
  /** If the peers are route reflectors, the text of their selector. */
  readonly reflectors?: string;
  /** A session with a router carries only the family of the router's address; sessions between nodes carry both. */
  readonly family?: IpFamily;
}

/** Who peers with whom, as far as synth can know it. */
export interface Topology {
  /** The AS of the nodes that are in no rack. */
  readonly asNumber: number;
  readonly racks: readonly Rack[];
  readonly peerings: readonly Peering[];
  /** The pools that get their routes from BGP. */
  readonly routedPools: readonly PoolConfig[];
}

interface Coverage {
  /** Why some nodes certainly get no routes. */
  readonly problems: readonly string[];
  /** Whether some nodes may get no routes. */
  readonly isUncertain?: boolean;
}

/** The peerings of one IP family, by the selector of the nodes that peer. */
interface PeeringIndex {
  /** The nodes that have a peer other than route reflectors. Undefined stands for a single node. */
  readonly peeredDirectly: ReadonlySet<string | undefined>;
  /** The selector of the route reflectors that serve each group of nodes. */
  readonly reflectorsOf: ReadonlyMap<string | undefined, string>;
}

const ALL_NODES = 'all()';
const FAMILIES: readonly IpFamily[] = [4, 6];

/** Refuses, at synth, an install in which some nodes would have no routes to the others' pods. */
export function checkTopology(context: ConstructContext, hasNodeMesh: boolean, readTopology: () => Topology): void {
  if (hasNodeMesh) warnOfMeshBesideReflectors(context, readTopology);
  else checkCoverage(context, readTopology);
}

function warnOfMeshBesideReflectors(context: ConstructContext, readTopology: () => Topology): void {
  context.warn('bgp-mesh-beside-reflectors', () => {
    if (!readTopology().peerings.some(({ reflectors }) => reflectors)) return undefined;
    return (
      'has route reflectors, but still peers every other node with every other; ' +
      'set bgp.nodeMesh to false once their sessions are up'
    );
  });
}

function checkCoverage(context: ConstructContext, readTopology: () => Topology): void {
  const coverages = (): Coverage[] => FAMILIES.map((family) => coverageWithoutMesh(readTopology(), family));
  context.check(() => coverages().flatMap(({ problems }) => problems));
  context.warn('bgp-coverage-unknown', () => {
    if (!coverages().some(({ isUncertain }) => isUncertain)) return undefined;
    return (
      'bgp.nodeMesh is false and no peering covers all(); ' +
      'make sure that every node has a peer, control planes included'
    );
  });
}

function coverageWithoutMesh(topology: Topology, family: IpFamily): Coverage {
  const pool = topology.routedPools.find(({ cidr }) => cidr.family === family);
  if (!pool) return { problems: [] };
  const peerings = topology.peerings.filter((peering) => peering.family === undefined || peering.family === family);
  const noRoutes = `bgp.nodeMesh false leaves the pool ${pool.name} without routes`;
  if (peerings.length === 0) {
    return {
      problems: [`${noRoutes}; add CalicoRouteReflectors or an IPv${family} CalicoBgpPeer, or use Encapsulation.VXLAN`],
    };
  }

  const index = indexPeerings(peerings);
  if (index.peeredDirectly.has(ALL_NODES)) return { problems: [] };
  const hasCentralReflectors = index.reflectorsOf.has(ALL_NODES);
  const racksWithoutRoutes = topology.racks.filter((rack) => !getsRoutes(rack, topology, index));
  if (peersUnknownNodes(topology.racks, index)) {
    return { problems: [], isUncertain: !hasCentralReflectors || racksWithoutRoutes.length > 0 };
  }
  return {
    problems: racksWithoutRoutes.map(
      ({ path }) => `${noRoutes} in the rack ${path}; add an IPv${family} CalicoBgpPeer for that rack's router`,
    ),
    // Without central reflectors, a node that is in no rack has no peer.
    isUncertain: !hasCentralReflectors,
  };
}

function indexPeerings(peerings: readonly Peering[]): PeeringIndex {
  const peeredDirectly = new Set<string | undefined>();
  const reflectorsOf = new Map<string | undefined, string>();
  for (const { nodes, reflectors } of peerings) {
    if (reflectors) reflectorsOf.set(nodes, reflectors);
    else peeredDirectly.add(nodes);
  }
  return { peeredDirectly, reflectorsOf };
}

function getsRoutes(rack: Rack, topology: Topology, { peeredDirectly, reflectorsOf }: PeeringIndex): boolean {
  if (peeredDirectly.has(rack.selector)) return true;
  const hasCentralReflectors = reflectorsOf.has(ALL_NODES);
  const rackReflectors = reflectorsOf.get(rack.selector);
  // A node drops a route that has passed through its own AS, so only reflectors of that AS can join a rack's nodes.
  if (rackReflectors === undefined) return hasCentralReflectors && rack.asNumber === topology.asNumber;
  const isOnlyRack = topology.racks.length === 1;
  return hasCentralReflectors || isOnlyRack || peeredDirectly.has(rackReflectors);
}

/** Whether a peering is for nodes that are neither a rack nor a set of reflectors, and so might cover any node. */
function peersUnknownNodes(racks: readonly Rack[], { peeredDirectly, reflectorsOf }: PeeringIndex): boolean {
  const knownGroups = new Set([...racks.map(({ selector }) => selector), ...reflectorsOf.values()]);
  return [...peeredDirectly].some((nodes) => nodes === undefined || !knownGroups.has(nodes));
}
