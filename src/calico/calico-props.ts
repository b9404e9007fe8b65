import { NodeAddressDetection, nodeAddressDetection } from './address-detection';
import { CalicoBgpOptions, bgpOptions } from './bgp/options';
import { Encapsulation, encapsulation } from './encapsulation';
import { CalicoInstallProps, INSTALL_FIELDS } from './install-props';
import { bool, integer, memberOf, optional, struct, withDefault } from '../values/parse';

/** Which LoadBalancer Services get an address from Calico's pools. */
export enum LoadBalancerAssignment {
  /** All that name no other `loadBalancerClass`. */
  ALL_SERVICES = 'AllServices',
  /** Those with the `loadBalancerClass` `calico`, or one of Calico's annotations. */
  REQUESTED_SERVICES_ONLY = 'RequestedServicesOnly',
}

/** Props of `Calico`. */
export interface CalicoProps extends CalicoInstallProps {
  /**
   * Encrypts pod traffic between nodes, for every address family in use.
   *
   * Calico fails open: traffic to and from a node whose kernel lacks WireGuard goes in clear. `NetworkCheck` names such nodes.
   *
   * @default false
   */
  readonly wireguardEnabled?: boolean;
  /**
   * Also encrypts the nodes' own traffic. Calico supports it on EKS and AKS only.
   *
   * @default false
   */
  readonly wireguardHostEncryptionEnabled?: boolean;
  /**
   * How pods' packets cross between nodes.
   *
   * @default Encapsulation.VXLAN
   */
  readonly encapsulation?: Encapsulation;
  /**
   * The same for IPv6 pods alone.
   *
   * @default - `encapsulation`; or none beside IPIP, which cannot carry IPv6
   */
  readonly encapsulationV6?: Encapsulation;
  /**
   * Makes one pool of each of the network's `podCidrs`. Without them, add a `CalicoIpPool` for each family.
   *
   * @default true
   */
  readonly defaultPools?: boolean;
  /**
   * The block size of the default IPv4 pool, 20 to 32. It can never change.
   *
   * @default 26
   */
  readonly blockSize?: number;
  /**
   * The block size of the default IPv6 pool, 116 to 128. It can never change.
   *
   * @default 122
   */
  readonly blockSizeV6?: number;
  /**
   * Whether the default pools masquerade traffic that leaves them.
   *
   * @default - true, but false for a global IPv6 range
   */
  readonly natOutgoing?: boolean;
  /**
   * How each node's address is found.
   *
   * @default NodeAddressDetection.kubernetesInternalIp()
   */
  readonly nodeAddressDetection?: NodeAddressDetection;
  /**
   * The same for IPv6 alone.
   *
   * @default - `nodeAddressDetection`
   */
  readonly nodeAddressDetectionV6?: NodeAddressDetection;
  /**
   * Runs BGP with these settings; `{}` takes the defaults.
   *
   * @default - BGP runs, as a full mesh, only if the encapsulation needs it
   */
  readonly bgp?: CalicoBgpOptions;
  /**
   * Which Services get an address from a LoadBalancer pool.
   *
   * @default LoadBalancerAssignment.ALL_SERVICES
   */
  readonly loadBalancerAssignment?: LoadBalancerAssignment;
}

export const parseCalicoProps = struct<CalicoProps>()({
  ...INSTALL_FIELDS,
  wireguardEnabled: withDefault(bool, false),
  wireguardHostEncryptionEnabled: withDefault(bool, false),
  encapsulation: withDefault(encapsulation, Encapsulation.VXLAN),
  encapsulationV6: optional(encapsulation),
  defaultPools: withDefault(bool, true),
  blockSize: optional(integer(20, 32)),
  blockSizeV6: optional(integer(116, 128)),
  natOutgoing: optional(bool),
  nodeAddressDetection: optional(nodeAddressDetection),
  nodeAddressDetectionV6: optional(nodeAddressDetection),
  bgp: optional(bgpOptions),
  loadBalancerAssignment: optional(memberOf(LoadBalancerAssignment, 'LoadBalancerAssignment')),
});

export type ParsedCalicoProps = ReturnType<typeof parseCalicoProps>;
