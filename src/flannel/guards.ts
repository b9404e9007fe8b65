import { Transport } from './transports';
import { Underlay } from './underlay';
import { Cidr } from '../values/address';
import { deviceGuards, GuardedPods, Guards, podGuards, unknownTunnelGuards } from '../wireguard/guards/guards';

export interface FlannelGuards extends Guards {
  /** True if only the node can tell whether the interface is a tunnel, and so whether the guards apply. */
  readonly dependOnNode?: boolean;
}

/**
 * The guards that keep pod traffic in its tunnel. Undefined on the default route's interface with no encryption.
 * `podInterfaces` are the node's interfaces to its own pods.
 */
export function resolveGuards(
  podCidrs: readonly Cidr[],
  podInterfaces: readonly string[],
  { mesh, flag }: Underlay,
  transport: Transport,
): FlannelGuards | undefined {
  const pods: GuardedPods = {
    cidrs: podCidrs,
    interfaces: [...new Set(Object.values(transport.devices)), ...podInterfaces],
    overlayMatch: overlayMatch(transport),
  };
  if (mesh) return podGuards(mesh, mesh.agent ? 'agent' : 'hosts', pods);
  // flanneld deletes flannel-wg whenever it stops, and pod traffic would then follow the default route.
  if (transport.encrypts) return deviceGuards(pods);
  return flag ? { ...unknownTunnelGuards(pods), dependOnNode: true } : undefined;
}

/** The nftables match for the backend's encapsulated packets. host-gw has none. */
function overlayMatch({ flows }: Transport): string | undefined {
  if (flows.length === 0) return undefined;
  const { protocol, port } = flows[0];
  // IPIP is IP protocol 4.
  return protocol === 'UDP' ? `udp dport ${port}` : 'meta l4proto 4';
}
