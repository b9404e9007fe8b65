import { NodeAddressDetection, nodeAddressDetection } from './address-detection';
import { bgpOptions, CalicoBgpOptions } from './bgp/options';
import { Encapsulation, encapsulation } from './encapsulation';
import { CalicoInstallProps, INSTALL_FIELDS } from './install-props';
import { CalicoIpamOptions, IPAM_FIELDS } from './pools/ipam-config';
import { workload, WorkloadOptions } from '../kube/workload-options';
import { mtu } from '../values/mtu';
import { absentMeans, bool, integer, memberOf, optional, struct, withDefault } from '../values/parse';

/** Which LoadBalancer Services get an address from Calico's pools. */
export enum LoadBalancerAssignment {
  /** All Services that name no other `loadBalancerClass`. */
  ALL_SERVICES = 'AllServices',
  /** Only Services with the `loadBalancerClass` `calico`, or one of Calico's annotations. */
  REQUESTED_SERVICES_ONLY = 'RequestedServicesOnly',
}

/** Props of `Calico`. */
export interface CalicoProps extends CalicoInstallProps {
  /**
   * Encrypts pod traffic between nodes, for every address family in use.
   *
   * It fails closed: while a node cannot encrypt, a guard on each node drops the pod traffic to and from that node.
   * `false` switches it off in a cluster that has it on.
   *
   * @default - off, unless the cluster that this install takes over has it on
   */
  readonly wireguardEnabled?: boolean;
  /**
   * Lets pod traffic cross the network unencrypted whenever WireGuard does not work between two nodes, as upstream's
   * Calico does. Set it for a cluster with nodes that cannot encrypt, and while switching WireGuard on or off.
   *
   * @default false
   */
  readonly allowUnencryptedFallback?: boolean;
  /**
   * Options of the pods that keep the guard in force and report a node that cannot encrypt.
   *
   * @default - requests of 10m CPU and 16Mi; every taint tolerated
   */
  readonly wireguardGuard?: WorkloadOptions;
  /**
   * Also encrypts the nodes' own traffic. Calico supports this on EKS and AKS only. That traffic is not guarded, so
   * that a fault never cuts a node off from the API server.
   *
   * @default false
   */
  readonly wireguardHostEncryptionEnabled?: boolean;
  /**
   * How pod traffic is carried between nodes.
   *
   * @default Encapsulation.VXLAN
   */
  readonly encapsulation?: Encapsulation;
  /**
   * Overrides `encapsulation` for IPv6 pods.
   *
   * @default - `encapsulation`, or no encapsulation if that is IPIP, which cannot carry IPv6
   */
  readonly encapsulationV6?: Encapsulation;
  /**
   * Creates an IP pool for each of the network's `podCidrs`. If false, add a `CalicoIpPool` for each IP family.
   *
   * @default true
   */
  readonly defaultPools?: boolean;
  /**
   * The prefix length of the default IPv4 pool's blocks, 20 to 32. Cannot be changed once the pool exists.
   *
   * @default 26
   */
  readonly blockSize?: number;
  /**
   * The prefix length of the default IPv6 pool's blocks, 116 to 128. Cannot be changed once the pool exists.
   *
   * @default 122
   */
  readonly blockSizeV6?: number;
  /**
   * Whether the default pools masquerade traffic that leaves them.
   *
   * @default - true, but false for a global IPv6 CIDR
   */
  readonly natOutgoing?: boolean;
  /**
   * How nodes share the pools' blocks.
   *
   * @default - left as it is; on a new cluster, a node may borrow addresses from other nodes' blocks
   */
  readonly ipam?: CalicoIpamOptions;
  /**
   * How each node's address is found.
   *
   * @default NodeAddressDetection.kubernetesInternalIp()
   */
  readonly nodeAddressDetection?: NodeAddressDetection;
  /**
   * Overrides `nodeAddressDetection` for IPv6.
   *
   * @default - `nodeAddressDetection`
   */
  readonly nodeAddressDetectionV6?: NodeAddressDetection;
  /**
   * A lower MTU for the pods than the one that is worked out: to make room before you add a tunnel, or for a node pool
   * on a narrower link. Running pods keep their MTU until they are restarted.
   *
   * @default - the link's MTU less the tunnel's overhead
   */
  readonly podMtu?: number;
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
  /**
   * Lets Calico 3.32 rename the `default` tier's policies that calicoctl or Calico's API server stored under an older
   * line. Set it for one rollout after such an upgrade. While it is set, a kube-controllers that starts while a node is
   * down cleans up no addresses and makes no host endpoints.
   *
   * @default false
   */
  readonly migratePolicyNames?: boolean;
}

export const parseCalicoProps = struct<CalicoProps>()({
  ...INSTALL_FIELDS,
  wireguardEnabled: absentMeans('pod traffic in clear', optional(bool)),
  allowUnencryptedFallback: withDefault(bool, false),
  wireguardGuard: workload,
  wireguardHostEncryptionEnabled: absentMeans("the nodes' own traffic in clear", withDefault(bool, false)),
  encapsulation: withDefault(encapsulation, Encapsulation.VXLAN),
  encapsulationV6: optional(encapsulation),
  defaultPools: withDefault(bool, true),
  blockSize: optional(integer(20, 32)),
  blockSizeV6: optional(integer(116, 128)),
  natOutgoing: optional(bool),
  ipam: optional(struct<CalicoIpamOptions>()(IPAM_FIELDS)),
  nodeAddressDetection: optional(nodeAddressDetection),
  nodeAddressDetectionV6: optional(nodeAddressDetection),
  podMtu: optional(mtu),
  bgp: optional(bgpOptions),
  migratePolicyNames: withDefault(bool, false),
  loadBalancerAssignment: absentMeans(
    'every LoadBalancer Service',
    optional(memberOf(LoadBalancerAssignment, 'LoadBalancerAssignment')),
  ),
});

export type ParsedCalicoProps = ReturnType<typeof parseCalicoProps>;
