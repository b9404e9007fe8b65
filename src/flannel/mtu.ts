import { Transport } from './transports';
import { Underlay } from './underlay';
import { MtuLayer } from '../model/claims';
import { ClusterFacts } from '../model/facts';
import { ConstructContext } from '../network/construct-context';
import { MIN_MTU } from '../values/mtu';
import { describeMtuLayer } from '../views/mtu-layers';
import { WIREGUARD_OVERHEAD } from '../wireguard/protocol';

const ETHERNET_MTU = 1500;

export interface FlannelMtu {
  /** From the physical link inwards. */
  readonly layers: readonly MtuLayer[];
  /** Undefined where flanneld detects it. */
  readonly pods?: number;
  /** `Backend.MTU`, from which flanneld takes its own idea of the overhead. */
  readonly backendField?: number;
}

export interface MtuInputs {
  readonly facts: ClusterFacts;
  readonly underlay: Underlay;
  readonly ifaceMtu?: number;
  readonly transport: Transport;
  /** Whether the CNI configuration must state the pods' MTU. */
  readonly needsFigure: boolean;
}

/** The layers up to the interface that flanneld uses, and the prop that states its MTU. */
function interfaceLayers({ facts, underlay: { mesh, flag, interfaceName }, ifaceMtu }: MtuInputs): {
  layers: MtuLayer[];
  prop: string;
} {
  const physical: MtuLayer = { kind: 'link', overhead: 0, mtu: facts.mtu };
  if (!mesh) {
    return flag
      ? { layers: [{ kind: 'interface', name: interfaceName, overhead: 0, mtu: ifaceMtu }], prop: 'ifaceMtu' }
      : { layers: [physical], prop: "the network's mtu" };
  }
  const overhead = facts.mtu === undefined || mesh.mtu === undefined ? WIREGUARD_OVERHEAD : facts.mtu - mesh.mtu;
  return {
    layers: [physical, { kind: 'mesh', name: mesh.interfaceName, overhead, mtu: mesh.mtu }],
    prop: "the network's or the mesh's mtu",
  };
}

export function resolveMtu(context: ConstructContext, inputs: MtuInputs): FlannelMtu {
  const { overhead, flanneldOverhead, pathMtu, name } = inputs.transport;
  const { layers: known, prop } = interfaceLayers(inputs);
  let layers = known;
  const carrier = layers[layers.length - 1];
  if (pathMtu !== undefined) {
    if (pathMtu > (carrier.mtu ?? pathMtu)) {
      context.propPath
        .at('backend')
        .at('mtu')
        .invalid(pathMtu, `is above the ${carrier.mtu} of ${describeMtuLayer(carrier)}; lower it, or leave it out`);
    }
    layers = [...layers, { kind: 'path', overhead: (carrier.mtu ?? pathMtu) - pathMtu, mtu: pathMtu }];
  } else if (carrier.mtu === undefined && (inputs.needsFigure || overhead > (flanneldOverhead ?? overhead))) {
    layers = layers.map((layer) => ({ ...layer, mtu: ETHERNET_MTU - layer.overhead }));
    const assumed = ETHERNET_MTU - carrier.overhead;
    context.warn(
      'flannel-mtu-assumed',
      `the pods' MTU cannot be detected here, so ${describeMtuLayer(carrier)} is assumed to carry ${assumed}, which leaves pods ${assumed - overhead}; set ${prop}`,
    );
  }
  const base = layers[layers.length - 1].mtu;
  const pods = base === undefined ? undefined : base - overhead;
  const family = inputs.facts.families[inputs.facts.families.length - 1];
  if (pods !== undefined && pods < MIN_MTU[family]) {
    context.propPath
      .at('backend')
      .invalid(
        name,
        `leaves pods ${pods} of an MTU of ${base}, but IPv${family} needs ${MIN_MTU[family]}; raise ${pathMtu ? "the backend's mtu" : prop}`,
      );
  }
  return {
    layers: [...layers, { kind: 'pods', name, overhead, mtu: pods }],
    pods,
    backendField: pods === undefined || flanneldOverhead === undefined ? undefined : pods + flanneldOverhead,
  };
}
