import { prose, table } from './markdown';
import { Subject } from './subject';
import { podNetworkOf } from '../../model/cluster-model';
import { describeMtuLayer } from '../mtu-layers';

export function mtuPath({ model }: Subject): string[] {
  const layers = podNetworkOf(model)?.datapath?.mtuLayers ?? [];
  const rows = layers.map((layer, index) => [
    prose(describeMtuLayer(layer)),
    index === 0 ? '-' : String(layer.overhead),
    layer.mtu === undefined ? 'detected on the node' : String(layer.mtu),
  ]);
  const whenEmpty = 'The app does not install the pod network, so its MTU is not known.';
  return [table(['Layer', 'Overhead', 'MTU'], rows, whenEmpty)];
}
