import { IConstruct } from 'constructs';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { WorkloadOptions } from '../../kube/workload-options';
import { ClusterNetwork } from '../../network/cluster-network';

/** A WireGuard interface on every node, whether the library makes it or the hosts already have it. */
export interface IWireGuardMesh extends IConstruct {
  /** The range of the nodes' addresses on the mesh. */
  readonly cidr: string;
  /** The IPv6 range of a dual-stack mesh. */
  readonly cidrV6?: string;
  /** The interface's name on every node. */
  readonly interfaceName: string;
  /** The UDP port that it listens on. */
  readonly port: number;
  /** The interface's MTU; undefined where it is found on the node. */
  readonly mtu?: number;
}

/** Which of a Node's addresses its peers send to. */
export enum WireGuardEndpointType {
  /** Its `InternalIP`. */
  INTERNAL_IP = 'InternalIP',
  /** Its `ExternalIP`, or its `InternalIP` if it has none. */
  EXTERNAL_IP = 'ExternalIP',
}

/** A mesh that the hosts already have. */
export interface WireGuardMeshAttributes {
  /** The cluster. */
  readonly network: ClusterNetwork;
  /** The whole range that the hosts route to the interface. It may be the nodes' own. */
  readonly cidr: string;
  /**
   * The IPv6 range, beside an IPv4 `cidr`.
   *
   * @default - none
   */
  readonly cidrV6?: string;
  /**
   * The interface's name on every node.
   *
   * @default "wg0"
   */
  readonly interfaceName?: string;
  /**
   * The UDP port that it listens on, which a host firewall leaves open.
   *
   * @default 51820
   */
  readonly port?: number;
  /**
   * The interface's MTU.
   *
   * @default - the network's `mtu` less 80; without that, it is read on the node
   */
  readonly mtu?: number;
}

/** Props of `WireGuardMesh`. */
export interface WireGuardMeshProps extends WorkloadOptions {
  /** The cluster. Its Nodes need a `spec.podCIDR`, from which their mesh addresses are worked out. */
  readonly network: ClusterNetwork;
  /** An unused range with an address for every node that the pod range can hold: a /23 for a /16 of /24s. */
  readonly cidr: string;
  /**
   * An IPv6 range beside an IPv4 `cidr`, which a dual-stack pod network needs.
   *
   * @default - none
   */
  readonly cidrV6?: string;
  /**
   * The interface to create. One that holds somebody else's key is never taken over.
   *
   * @default "wg0"
   */
  readonly interfaceName?: string;
  /**
   * The UDP port that every node listens on.
   *
   * @default 51820
   */
  readonly port?: number;
  /**
   * The interface's MTU.
   *
   * @default - the network's `mtu` less 80; without that, the MTU of each node's own link less 80
   */
  readonly mtu?: number;
  /**
   * The name of the DaemonSet and the objects beside it.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * A namespace of yours, which must allow privileged pods.
   *
   * @default - the chart's; else `wireguard-<name>`, which is created
   */
  readonly namespace?: string;
  /**
   * Which of a Node's addresses its peers send to. The Node annotation `endpointAnnotation` overrides it.
   *
   * @default WireGuardEndpointType.INTERNAL_IP
   */
  readonly endpointType?: WireGuardEndpointType;
  /**
   * Seconds between keepalives to each peer. Nodes behind NAT need about 25.
   *
   * @default - none are sent
   */
  readonly persistentKeepaliveSeconds?: number;
  /**
   * A Secret with a key from `wg genpsk`, which every pair of nodes mixes into its handshake.
   *
   * @default - none
   */
  readonly presharedKey?: SecretKeyRef;
  /**
   * Seconds between two readings of the cluster's Nodes.
   *
   * @default 10
   */
  readonly syncIntervalSeconds?: number;
  /**
   * Runs `wireguard-go` in a sidecar, for kernels without WireGuard. It is slower, and the interface ends with the pod.
   *
   * @default false
   */
  readonly userspace?: boolean;
  /**
   * Confines each node to its own key with a ValidatingAdmissionPolicy, which needs Kubernetes 1.30.
   *
   * @default - true, unless the network's `kubernetesVersion` is older
   */
  readonly admissionPolicy?: boolean;
  /**
   * Makes the pods remove the interface, the key, the guards and the annotation from their nodes. They turn ready when done.
   *
   * @default false
   */
  readonly uninstall?: boolean;
}
