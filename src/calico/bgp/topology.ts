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
  /** Whether the far side are route reflectors, and then the text of their selector. */
  readonly reflectors?: string;
  /** A session with a router carries its address's family alone; those between nodes carry both. */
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
  /** Whether some nodes may get none. */
  readonly isUncertain?: boolean;
}

const ALL_NODES = 'all()';
const FAMILIES: readonly IpFamily[] = [4, 6];

/** Refuses, at synth, an install in which some nodes would have no routes to the others' pods. */
export function checkTopology(context: ConstructContext, hasNodeMesh: boolean, readTopology: () => Topology): void {
  if (hasNodeMesh) {
    context.warn('bgp-mesh-beside-reflectors', () =>
      readTopology().peerings.some(({ reflectors }) => reflectors)
        ? 'has route reflectors, but still peers every other node with every other; set bgp.nodeMesh to false once their sessions are up'
        : undefined,
    );
    return;
  }
  const coverages = (): Coverage[] => FAMILIES.map((family) => coverageWithoutMesh(readTopology(), family));
  context.check(() => coverages().flatMap(({ problems }) => problems));
  context.warn('bgp-coverage-unknown', () =>
    coverages().some(({ isUncertain }) => isUncertain)
      ? 'bgp.nodeMesh is false and no peering covers all(); make sure that every node has a peer, control planes included'
      : undefined,
  );
}

function coverageWithoutMesh(
  { asNumber, racks, peerings: allPeerings, routedPools }: Topology,
  family: IpFamily,
): Coverage {
  const pool = routedPools.find(({ cidr }) => cidr.family === family);
  if (!pool) return { problems: [] };
  const peerings = allPeerings.filter((peering) => (peering.family ?? family) === family);
  const noRoutes = `bgp.nodeMesh false leaves the pool ${pool.name} without routes`;
  if (peerings.length === 0) {
    return {
      problems: [`${noRoutes}; add CalicoRouteReflectors or an IPv${family} CalicoBgpPeer, or use Encapsulation.VXLAN`],
    };
  }

  const peeredDirectly = new Set(peerings.filter(({ reflectors }) => !reflectors).map(({ nodes }) => nodes));
  if (peeredDirectly.has(ALL_NODES)) return { problems: [] };
  const reflectorsOf = new Map(
    peerings.filter(({ reflectors }) => reflectors).map(({ nodes, reflectors }) => [nodes, reflectors!]),
  );
  const hasCentralReflectors = reflectorsOf.has(ALL_NODES);
  const strandedRacks = racks.filter((rack) => {
    if (peeredDirectly.has(rack.selector)) return false;
    const ownReflectors = reflectorsOf.get(rack.selector);
    // A node drops a route that has passed through its own AS, so only reflectors of that AS can join a rack's nodes.
    if (ownReflectors === undefined) return !(hasCentralReflectors && rack.asNumber === asNumber);
    return !hasCentralReflectors && racks.length > 1 && !peeredDirectly.has(ownReflectors);
  });

  // A peering whose nodes are no rack and no set of reflectors might cover anything.
  const knownGroups = new Set([...racks.map(({ selector }) => selector), ...reflectorsOf.values()]);
  if ([...peeredDirectly].some((nodes) => nodes === undefined || !knownGroups.has(nodes))) {
    return { problems: [], isUncertain: !hasCentralReflectors || strandedRacks.length > 0 };
  }
  return {
    problems: strandedRacks.map(
      ({ path }) => `${noRoutes} in the rack ${path}; add an IPv${family} CalicoBgpPeer for that rack's router`,
    ),
    // Without central reflectors, a node that is in no rack has no peer.
    isUncertain: !hasCentralReflectors,
  };
}
