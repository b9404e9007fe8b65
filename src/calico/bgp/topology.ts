import { ConstructContext } from '../../network/construct-context';
import { defineWarning } from '../../network/warnings';
import { IpFamily } from '../../values/address';

const COVERAGE_UNKNOWN = defineWarning('bgp-coverage-unknown', 'The node mesh is off, and the peers are chosen by racks, names or labels, so synth cannot tell whether every node gets routes.');
const MESH_STILL_ON = defineWarning('bgp-mesh-beside-reflectors', 'There are route reflectors while the node mesh is still on, which is right only during a move to them.');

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

interface Settings {
  readonly mesh: boolean;
  readonly asNumber: number;
  /** The name of a pool of this family that gets its routes from BGP, if there is one. */
  readonly routedPool: (family: IpFamily) => string | undefined;
}

const ALL = 'all()';
const FAMILIES: readonly IpFamily[] = [4, 6];

/** Who peers with whom, as far as synth can know it. */
export class BgpTopology {
  public readonly racks: Rack[] = [];
  public readonly peerings: Peering[] = [];

  /** Refuses, at synth, an install in which some nodes would have no routes to the others' pods. */
  public watch(context: ConstructContext, settings: Settings): void {
    if (settings.mesh) {
      context.warn(MESH_STILL_ON, () => (this.peerings.some(({ reflectors }) => reflectors)
        ? 'has route reflectors, but still peers every other node with every other; set bgp.nodeMesh to false once their sessions are up'
        : undefined));
      return;
    }
    context.check(() => FAMILIES.flatMap((family) => this.assess(settings, family).problems));
    context.warn(COVERAGE_UNKNOWN, () => (FAMILIES.some((family) => this.assess(settings, family).unknown)
      ? 'bgp.nodeMesh is false and no peering covers all(); make sure that every node has a peer, control planes included'
      : undefined));
  }

  private assess({ asNumber, routedPool }: Settings, family: IpFamily): { problems: string[]; unknown?: boolean } {
    const pool = routedPool(family);
    if (pool === undefined) return { problems: [] };
    const peerings = this.peerings.filter((peering) => (peering.family ?? family) === family);
    const noRoutes = `bgp.nodeMesh false leaves the pool ${pool} without routes`;
    if (peerings.length === 0) return { problems: [`${noRoutes}; add CalicoRouteReflectors or an IPv${family} CalicoBgpPeer, or use Encapsulation.VXLAN`] };

    const peered = new Set(peerings.filter(({ reflectors }) => !reflectors).map(({ nodes }) => nodes));
    const reflectorsOf = new Map(peerings.filter(({ reflectors }) => reflectors).map(({ nodes, reflectors }) => [nodes, reflectors!]));
    if (peered.has(ALL)) return { problems: [] };
    // A peering whose nodes are no rack and no set of reflectors might cover anything.
    const understood = new Set([...this.racks.map(({ selector }) => selector), ...reflectorsOf.values()]);
    const unknown = [...peered].some((nodes) => nodes === undefined || !understood.has(nodes));

    const central = reflectorsOf.has(ALL);
    const stranded = this.racks.filter(({ selector, asNumber: own }) => {
      const local = reflectorsOf.get(selector);
      if (peered.has(selector)) return false;
      // A node drops a route that has passed through its own AS, so only reflectors of that AS can join a rack's nodes.
      if (local === undefined) return !(central && own === asNumber);
      return !central && this.racks.length > 1 && !peered.has(local);
    });
    if (unknown) return { problems: [], unknown: !central || stranded.length > 0 };
    // Without central reflectors, a node that is in no rack has no peer.
    return { problems: stranded.map(({ path }) => `${noRoutes} in the rack ${path}; add an IPv${family} CalicoBgpPeer for that rack's router`), unknown: !central };
  }
}
