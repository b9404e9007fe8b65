import { FlannelBackend, flannelBackend } from './backend';
import { IpAddress, ipAddress } from '../values/address';
import { mtu } from '../values/mtu';
import { goRegex, interfaceName } from '../values/names';
import { bool, integer, optional, Parsed, Parser, rawText, withDefault } from '../values/parse';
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
   * re-created.
   *
   * @default - the interface of the default route
   */
  readonly iface?: string;
  /**
   * Picks the interface by a Go regular expression, tried on addresses and then on names.
   *
   * @default - the interface of the default route
   */
  readonly ifaceRegex?: string;
  /**
   * Picks the interface that routes to this address.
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
   * flanneld's log level, `-v`.
   *
   * @default 0
   */
  readonly verbosity?: number;
  /**
   * Removes the guards (unreachable routes and nftables rules) that an earlier, encrypted install left on the nodes, so
   * that traffic can flow unencrypted.
   *
   * @default false
   */
  readonly removeGuards?: boolean;
}

const iface: Parser<string> = (value, propPath) => {
  if (IpAddress.tryParse(rawText(value, propPath))) {
    propPath.invalid(value, 'is an address, which only one node has; give a name, or use ifaceCanReach');
  }
  return interfaceName(value, propPath);
};

/** The parsers of `FlanneldProps`, to spread into the fields of props that extend it. */
export const FLANNELD_FIELDS = {
  backend: withDefault(flannelBackend, FlannelBackend.vxlan()),
  mesh: optional(meshLink),
  iface: optional(iface),
  ifaceRegex: optional(goRegex),
  ifaceCanReach: optional(ipAddress),
  ifaceMtu: optional(mtu),
  ipMasq: withDefault(bool, true),
  ipMasqFullyRandom: withDefault(bool, true),
  nftables: withDefault(bool, false),
  healthPort: withDefault(portNumber, 8081),
  verbosity: withDefault(integer(0, 10), 0),
  removeGuards: withDefault(bool, false),
};

/** `FlanneldProps`, parsed. */
export type ParsedFlanneldProps = Parsed<typeof FLANNELD_FIELDS>;
