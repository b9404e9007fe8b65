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
   * The UDP port.
   *
   * @default 8472
   */
  readonly port?: number;
  /**
   * The MTU of the path between nodes, where that is smaller than their interfaces'. It is not the pods' MTU.
   *
   * @default - the interface's
   */
  readonly mtu?: number;
  /**
   * Routes without VXLAN to nodes on the same link. flanneld never repairs those routes.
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
   * Lets the device learn where MAC addresses are from the packets that it gets.
   *
   * @default false
   */
  readonly learning?: boolean;
}

/** Which tunnels the wireguard backend uses in a dual-stack cluster. */
export enum FlannelWireGuardMode {
  /** One tunnel for each family. */
  SEPARATE = 'separate',
  /** One tunnel, over the family that flanneld picks for each peer. */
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
   * The MTU of the path between nodes, where that is smaller than their interfaces'. It is not the pods' MTU.
   *
   * @default - the interface's
   */
  readonly mtu?: number;
  /**
   * A Secret with a key from `wg genpsk`. It is read when the pod starts.
   *
   * @default - none
   */
  readonly presharedKey?: SecretKeyRef;
  /**
   * Seconds between keepalives to each peer. Nodes behind NAT need about 25.
   *
   * @default - none are sent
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
   * Routes without IPIP to nodes on the same link.
   *
   * @default false
   */
  readonly directRouting?: boolean;
}
