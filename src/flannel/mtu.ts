import { Transport } from './transports';
import { Underlay } from './underlay';
import { MtuLayer } from '../model/claims';
import { ClusterFacts } from '../model/facts';
import { ConstructContext } from '../network/construct-context';
import { choosePodMtu, MIN_MTU } from '../values/mtu';
import { describeMtuLayer } from '../views/mtu-layers';
import { WIREGUARD_OVERHEAD } from '../wireguard/protocol';

const ETHERNET_MTU = 1500;

export interface FlannelMtu {
  /** The MTU at each layer, from the physical link to the pods. */
  readonly layers: readonly MtuLayer[];
  /** The pods' MTU. Undefined if flanneld detects the MTU on each node. */
  readonly pods?: number;
  /** `Backend.MTU` in `net-conf.json`. flanneld subtracts `Transport.flanneldOverhead` from it to get the pods' MTU. */
  readonly backendField?: number;
}

export interface MtuInputs {
  readonly facts: ClusterFacts;
  readonly underlay: Underlay;
  readonly ifaceMtu?: number;
  readonly podMtu?: number;
  readonly transport: Transport;
  /** Whether the CNI configuration must state the pods' MTU. */
  readonly needsPodMtu: boolean;
}

export function resolveMtu(context: ConstructContext, inputs: MtuInputs): FlannelMtu {
  const { name, overhead, flanneldOverhead } = inputs.transport;
  const layers = underlayLayers(context, inputs);
  const underlayMtu = layers[layers.length - 1].mtu;
  if (underlayMtu !== undefined) checkPodMtu(context, inputs, underlayMtu);
  const derivedMtu = underlayMtu && underlayMtu - overhead;
  const podMtu = choosePodMtu(inputs.podMtu, derivedMtu, inputs.facts.families, context.propPath.at('podMtu'));
  if (podMtu === undefined) return { layers: [...layers, { kind: 'pods', name, overhead }] };
  return {
    layers: [...layers, { kind: 'pods', name, overhead, mtu: podMtu }],
    pods: podMtu,
    backendField: flanneldOverhead === undefined ? undefined : podMtu + flanneldOverhead,
  };
}

/** The layers below the backend. The last one has no MTU if flanneld can be left to detect it. */
function underlayLayers(context: ConstructContext, inputs: MtuInputs): MtuLayer[] {
  const { overhead, flanneldOverhead, pathMtu } = inputs.transport;
  const layers = interfaceLayers(inputs);
  const interfaceLayer = layers[layers.length - 1];
  if (pathMtu !== undefined) return [...layers, pathLayer(context, interfaceLayer, pathMtu)];

  const flanneldSubtractsTooLittle = flanneldOverhead !== undefined && flanneldOverhead < overhead;
  const mustStateMtu = inputs.needsPodMtu || flanneldSubtractsTooLittle;
  if (interfaceLayer.mtu !== undefined || inputs.podMtu !== undefined || !mustStateMtu) return layers;

  const assumedMtu = ETHERNET_MTU - interfaceLayer.overhead;
  context.warn(
    'flannel-mtu-assumed',
    "the pods' MTU cannot be detected here, " +
      `so ${describeMtuLayer(interfaceLayer)} is assumed to carry ${assumedMtu}, ` +
      `which leaves pods ${assumedMtu - overhead}; set ${interfaceMtuProp(inputs)}`,
  );
  return layers.map((layer) => ({ ...layer, mtu: ETHERNET_MTU - layer.overhead }));
}

/** The layers up to and including the interface that flanneld uses. */
function interfaceLayers({ facts, underlay, ifaceMtu }: MtuInputs): MtuLayer[] {
  const { mesh } = underlay;
  const physicalLink: MtuLayer = { kind: 'link', overhead: 0, mtu: facts.mtu };
  if (mesh) {
    const overhead = facts.mtu === undefined || mesh.mtu === undefined ? WIREGUARD_OVERHEAD : facts.mtu - mesh.mtu;
    return [physicalLink, { kind: 'mesh', name: mesh.interfaceName, overhead, mtu: mesh.mtu }];
  }
  if (underlay.flag) return [{ kind: 'interface', name: underlay.interfaceName, overhead: 0, mtu: ifaceMtu }];
  return [physicalLink];
}

/** How messages name the prop that sets the MTU of flanneld's interface. */
function interfaceMtuProp({ underlay }: MtuInputs): string {
  if (underlay.mesh) return "the network's or the mesh's mtu";
  return underlay.flag ? 'ifaceMtu' : "the network's mtu";
}

/** The layer for the backend's `mtu` option, which may lower the interface's MTU but not raise it. */
function pathLayer(context: ConstructContext, interfaceLayer: MtuLayer, pathMtu: number): MtuLayer {
  const interfaceMtu = interfaceLayer.mtu ?? pathMtu;
  if (pathMtu > interfaceMtu) {
    const problem = `is above the ${interfaceMtu} of ${describeMtuLayer(interfaceLayer)}; lower it, or leave it out`;
    context.propPath.at('backend').at('mtu').invalid(pathMtu, problem);
  }
  return { kind: 'path', overhead: interfaceMtu - pathMtu, mtu: pathMtu };
}

function checkPodMtu(context: ConstructContext, inputs: MtuInputs, underlayMtu: number): void {
  const { facts, transport } = inputs;
  const podMtu = underlayMtu - transport.overhead;
  // IPv6 comes last, and has the higher minimum.
  const family = facts.families[facts.families.length - 1];
  if (podMtu >= MIN_MTU[family]) return;
  const propToRaise = transport.pathMtu ? "the backend's mtu" : interfaceMtuProp(inputs);
  const problem =
    `leaves pods ${podMtu} of an MTU of ${underlayMtu}, but IPv${family} needs ${MIN_MTU[family]}; ` +
    `raise ${propToRaise}`;
  context.propPath.at('backend').invalid(transport.name, problem);
}
