import { SecretKeyRef } from '../kube/secret-key-ref';

/** Options of `FlannelBackend.vxlan`. */
export interface FlannelVxlanOptions {
  /**
   * The VXLAN network identifier, which also names the device `flannel.<vni>`.
   *
   * @default 1
   */
  readonly vni?: number;
  /**
   * The UDP port of the VXLAN packets.
   *
   * @default 8472
   */
  readonly port?: number;
  /**
   * The MTU of the path between nodes, if that is smaller than the MTU of their interfaces. This is not the pods' MTU.
   *
   * @default - the interface's MTU
   */
  readonly mtu?: number;
  /**
   * Uses direct routes instead of VXLAN to nodes on the same link. flanneld never repairs those routes.
   *
   * @default false
   */
  readonly directRouting?: boolean;
  /**
   * Turns on VXLAN's group based policy extension.
   *
   * @default false
   */
  readonly gbp?: boolean;
  /**
   * Lets the VXLAN device learn the location of MAC addresses from incoming packets.
   *
   * @default false
   */
  readonly learning?: boolean;
}

/** Which tunnels the wireguard backend uses in a dual-stack cluster. */
export enum FlannelWireGuardMode {
  /** One tunnel for each IP family. */
  SEPARATE = 'separate',
  /** One tunnel, over the IP family that flanneld picks for each peer. */
  AUTO = 'auto',
  /** One tunnel, over IPv4. */
  IPV4 = 'ipv4',
  /** One tunnel, over IPv6. */
  IPV6 = 'ipv6',
}

/** Options of `FlannelBackend.wireguard`. */
export interface FlannelWireGuardOptions {
  /**
   * The UDP port of `flannel-wg`.
   *
   * @default 51820
   */
  readonly listenPort?: number;
  /**
   * The UDP port of `flannel-wg-v6`.
   *
   * @default 51821
   */
  readonly listenPortV6?: number;
  /**
   * The MTU of the path between nodes, if that is smaller than the MTU of their interfaces. This is not the pods' MTU.
   *
   * @default - the interface's MTU
   */
  readonly mtu?: number;
  /**
   * A Secret with a key from `wg genpsk`. The key is read when the pod starts.
   *
   * @default - none
   */
  readonly presharedKey?: SecretKeyRef;
  /**
   * Seconds between keepalives to each peer. Nodes behind NAT need about 25.
   *
   * @default - no keepalives are sent
   */
  readonly persistentKeepaliveSeconds?: number;
  /**
   * Which tunnels a dual-stack cluster uses.
   *
   * @default FlannelWireGuardMode.SEPARATE
   */
  readonly mode?: FlannelWireGuardMode;
}

/** Options of `FlannelBackend.ipip`. */
export interface FlannelIpipOptions {
  /**
   * Uses direct routes instead of IPIP to nodes on the same link.
   *
   * @default false
   */
  readonly directRouting?: boolean;
}
