import { CalicoBgpFilter } from './filter';
import { CalicoRack } from './rack';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { ICalico } from '../calico-base';

/** The next hop of the routes sent to a peer. */
export enum BgpNextHopMode {
  /** BGP's standard behaviour: the node itself if the peer is in another AS. */
  AUTO = 'Auto',
  /** Always the node itself. */
  SELF = 'Self',
  /** The route's original next hop. */
  KEEP = 'Keep',
}

/** Props of `CalicoBgpPeer`. */
export interface CalicoBgpPeerProps {
  /** The Calico whose nodes peer. */
  readonly calico: ICalico;
  /**
   * The name of the BGPPeer.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * A router's address, with its port if that is not 179: `192.168.10.1` or `[2001:db8::1]:180`.
   *
   * @default - the peers are the nodes of `peerSelector`; give one of the two
   */
  readonly peerIp?: string;
  /**
   * The router's AS number; required with `peerIp`.
   *
   * @default - with `peerSelector`, the AS number of each selected node
   */
  readonly asNumber?: number;
  /**
   * Selects other nodes to peer with, in place of a router.
   *
   * @default - the peer is `peerIp`
   */
  readonly peerSelector?: string;
  /**
   * The Kubernetes name of a single node that gets this peer.
   *
   * @default - the nodes of `nodeSelector` or `rack`
   */
  readonly node?: string;
  /**
   * Selects the nodes that get this peer.
   *
   * @default - every node
   */
  readonly nodeSelector?: string;
  /**
   * The rack whose nodes get this peer.
   *
   * @default - every node
   */
  readonly rack?: CalicoRack;
  /**
   * The session's password: at most 80 characters, with no `"` or line break. calico-node is granted read access to
   * this Secret only, and does not start without it.
   *
   * @default - none
   */
  readonly password?: SecretKeyRef;
  /**
   * Filters for the session's routes, tried in order.
   *
   * @default - none
   */
  readonly filters?: CalicoBgpFilter[];
  /**
   * The AS number that the nodes present to this peer.
   *
   * @default - each node's own AS number
   */
  readonly localAsNumber?: number;
  /**
   * How often the nodes' own AS may occur in the path of an accepted route. A count, not an AS number.
   *
   * @default 0
   */
  readonly numAllowedLocalAsNumbers?: number;
  /**
   * The next hop of the routes sent to this peer.
   *
   * @default BgpNextHopMode.AUTO
   */
  readonly nextHopMode?: BgpNextHopMode;
  /**
   * Connects from the node's own address. If false, the kernel picks the source address, which suits a router on a
   * second interface.
   *
   * @default true
   */
  readonly useNodeIp?: boolean;
  /**
   * A gateway for a static route to `peerIp`.
   *
   * @default - none
   */
  readonly reachableBy?: string;
  /**
   * Refuses packets that have come more than this many hops.
   *
   * @default - no limit
   */
  readonly ttlSecurity?: number;
  /**
   * The time between keepalives, such as `10s`.
   *
   * @default - BIRD's default
   */
  readonly keepaliveTime?: string;
  /**
   * How long the peer keeps the routes of a restarting node, such as `2m`.
   *
   * @default - BIRD's 120 seconds
   */
  readonly maxRestartTime?: string;
}
