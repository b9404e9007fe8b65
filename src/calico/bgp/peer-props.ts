import { CalicoBgpFilter } from './filter';
import { CalicoRack } from './rack';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { ICalico } from '../calico-base';

/** The next hop of the routes sent to a peer. */
export enum BgpNextHopMode {
  /** BGP's own rule: the node itself towards another AS. */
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
   * The object's name.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * A router's address, with its port if that is not 179: `192.168.10.1` or `[2001:db8::1]:180`.
   *
   * @default - the far side is `peerSelector`; give one of the two
   */
  readonly peerIp?: string;
  /**
   * The router's AS; required with `peerIp`.
   *
   * @default - with `peerSelector`, each node's own
   */
  readonly asNumber?: number;
  /**
   * Other nodes as the far side.
   *
   * @default - the far side is `peerIp`
   */
  readonly peerSelector?: string;
  /**
   * The one node that peers, by its Kubernetes name.
   *
   * @default - those of `nodeSelector` or `rack`
   */
  readonly node?: string;
  /**
   * The nodes that peer.
   *
   * @default - every node
   */
  readonly nodeSelector?: string;
  /**
   * The rack whose nodes peer.
   *
   * @default - every node
   */
  readonly rack?: CalicoRack;
  /**
   * The session's password: at most 80 characters, with no `"` or line break. calico-node may read that Secret alone.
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
   * The AS that the nodes show to this peer.
   *
   * @default - each node's own
   */
  readonly localAsNumber?: number;
  /**
   * How often the nodes' own AS may occur in the path of an accepted route. A count, not an AS number.
   *
   * @default 0
   */
  readonly numAllowedLocalAsNumbers?: number;
  /**
   * The next hop of the routes sent.
   *
   * @default BgpNextHopMode.AUTO
   */
  readonly nextHopMode?: BgpNextHopMode;
  /**
   * Connects from the node's own address. If false, the kernel picks one, as for a router on a second interface.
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
   * @default - BIRD's
   */
  readonly keepaliveTime?: string;
  /**
   * How long the peer keeps the routes of a restarting node, such as `2m`.
   *
   * @default - BIRD's 120 seconds
   */
  readonly maxRestartTime?: string;
}
