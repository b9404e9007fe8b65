import { FlannelBackend, flannelBackend } from './backend';
import { IpAddress, ipAddress } from '../values/address';
import { goRegex } from '../values/go-regex';
import { mtu } from '../values/mtu';
import { interfaceName } from '../values/names';
import { absentMeans, bool, integer, optional, Parsed, Parser, text, withDefault } from '../values/parse';
import { portNumber } from '../values/port';
import { meshLink } from '../wireguard/mesh/mesh';
import { IWireGuardMesh } from '../wireguard/mesh/mesh-props';

/** The props of flanneld, which `Flannel` and `Canal` both run. */
export interface FlanneldProps {
  /**
   * How Flannel carries packets between nodes.
   *
   * @default FlannelBackend.vxlan()
   */
  readonly backend?: FlannelBackend;
  /**
   * Sends all pod traffic between nodes through this WireGuard mesh. Guards (unreachable routes and nftables rules)
   * drop that traffic while the mesh is broken.
   *
   * @default - no mesh
   */
  readonly mesh?: IWireGuardMesh;
  /**
   * The name of the interface between nodes. flanneld waits for the interface, and restarts when the interface is
   * re-created. If the interface is a tunnel, guards drop pod traffic that would leave by any other.
   *
   * @default - the interface of the default route
   */
  readonly iface?: string;
  /**
   * Picks the interface by a Go regular expression, tried on addresses and then on names. A tunnel is guarded as with
   * `iface`. Flags, and escapes such as `\b`, are refused.
   *
   * @default - the interface of the default route
   */
  readonly ifaceRegex?: string;
  /**
   * Picks the interface that routes to this address, which must be no node's own. A tunnel is guarded as with `iface`,
   * once the node has seen it.
   *
   * @default - the interface of the default route
   */
  readonly ifaceCanReach?: string;
  /**
   * The MTU of the interface that `iface`, `ifaceRegex` or `ifaceCanReach` picks. The network's `mtu` does not apply to
   * that interface.
   *
   * @default - the MTU is read on each node
   */
  readonly ifaceMtu?: number;
  /**
   * A lower MTU for the pods than the one that is worked out: to make room before you add a tunnel, or for a node pool
   * on a narrower link. Running pods keep their MTU until they are restarted.
   *
   * @default - the link's MTU less the tunnel's overhead
   */
  readonly podMtu?: number;
  /**
   * Masquerades traffic that leaves the pod CIDR.
   *
   * @default true
   */
  readonly ipMasq?: boolean;
  /**
   * Gives masqueraded connections random source ports.
   *
   * @default true
   */
  readonly ipMasqFullyRandom?: boolean;
  /**
   * Writes flanneld's rules with nftables instead of iptables. Upstream calls this experimental.
   *
   * @default false
   */
  readonly nftables?: boolean;
  /**
   * The host port of flanneld's health server. kubespray's API proxy also uses 8081.
   *
   * @default 8081
   */
  readonly healthPort?: number;
  /**
   * The log level, `-v`, of flanneld and of Flannel's network policy controller.
   *
   * @default 0
   */
  readonly verbosity?: number;
  /**
   * Removes the guards (unreachable routes and nftables rules) that an earlier, encrypted install left on the nodes, so
   * that traffic can flow unencrypted. The nodes also forget a tunnel that is gone. One that is there stays guarded.
   *
   * @default false
   */
  readonly removeGuards?: boolean;
}

const iface: Parser<string> = (value, propPath) => {
  if (IpAddress.tryParse(text(value, propPath))) {
    propPath.invalid(value, 'is an address, which only one node has; give a name, or use ifaceCanReach');
  }
  return interfaceName(value, propPath);
};

const DEFAULT_INTERFACE = "the default route's interface, with no guards";

/** The parsers of `FlanneldProps`, to spread into the fields of props that extend it. */
export const FLANNELD_FIELDS = {
  backend: absentMeans('VXLAN, which does not encrypt', withDefault(flannelBackend, FlannelBackend.vxlan())),
  mesh: absentMeans('pod traffic in clear', optional(meshLink)),
  iface: absentMeans(DEFAULT_INTERFACE, optional(iface)),
  ifaceRegex: absentMeans(DEFAULT_INTERFACE, optional(goRegex)),
  ifaceCanReach: absentMeans(DEFAULT_INTERFACE, optional(ipAddress)),
  ifaceMtu: optional(mtu),
  podMtu: optional(mtu),
  ipMasq: withDefault(bool, true),
  ipMasqFullyRandom: withDefault(bool, true),
  nftables: withDefault(bool, false),
  healthPort: withDefault(portNumber, 8081),
  verbosity: withDefault(integer(0, 10), 0),
  removeGuards: withDefault(bool, false),
};

/** `FlanneldProps`, parsed. */
export type ParsedFlanneldProps = Parsed<typeof FLANNELD_FIELDS>;
