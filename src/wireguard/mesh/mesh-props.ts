import { IConstruct } from 'constructs';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { WorkloadOptions } from '../../kube/workload-options';
import { ClusterNetwork } from '../../network/cluster-network';
import { TunnelExporterOptions } from '../exporter/options';

/** A WireGuard interface on every node, whether `WireGuardMesh` creates it or the hosts already have it. */
export interface IWireGuardMesh extends IConstruct {
  /** The CIDR of the nodes' addresses on the mesh. */
  readonly cidr: string;
  /** The IPv6 CIDR of a dual-stack mesh. */
  readonly cidrV6?: string;
  /** The interface's name on every node. */
  readonly interfaceName: string;
  /** The UDP port that the interface listens on. */
  readonly port: number;
  /** The interface's MTU. Undefined if the MTU is detected on each node. */
  readonly mtu?: number;
}

/** Which of a Node's addresses its peers send to. */
export enum WireGuardEndpointType {
  /** The Node's `InternalIP`. */
  INTERNAL_IP = 'InternalIP',
  /** The Node's `ExternalIP`, or its `InternalIP` if it has none. */
  EXTERNAL_IP = 'ExternalIP',
}

/** Describes a mesh that the hosts already have, for `WireGuardMesh.fromExisting`. */
export interface WireGuardMeshAttributes {
  /** The cluster whose nodes are on the mesh. */
  readonly network: ClusterNetwork;
  /** The whole CIDR that the hosts route to the interface. This may be the nodes' own CIDR. */
  readonly cidr: string;
  /**
   * The IPv6 CIDR of a dual-stack mesh. `cidr` must then be IPv4.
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
   * The UDP port that the interface listens on. A host firewall leaves this port open.
   *
   * @default 51820
   */
  readonly port?: number;
  /**
   * The interface's MTU.
   *
   * @default - the network's `mtu` minus 80; if the network has no `mtu`, the MTU is read on each node
   */
  readonly mtu?: number;
}

/** Props of `WireGuardMesh`. */
export interface WireGuardMeshProps extends WorkloadOptions {
  /**
   * The cluster to run in, with its `kubernetesVersion`. Each Node needs a `spec.podCIDR`, from which its mesh address
   * is derived.
   */
  readonly network: ClusterNetwork;
  /**
   * An unused CIDR for the nodes' mesh addresses. It needs an address for every node that the pod CIDR has room for: a
   * /16 pod CIDR with a /24 for each node needs a /23.
   */
  readonly cidr: string;
  /**
   * An IPv6 CIDR in addition to an IPv4 `cidr`. A dual-stack pod network needs both.
   *
   * @default - none
   */
  readonly cidrV6?: string;
  /**
   * The name of the interface to create. An existing interface with somebody else's key is never taken over.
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
   * @default - the network's `mtu` minus 80; if the network has no `mtu`, the MTU of each node's link minus 80
   */
  readonly mtu?: number;
  /**
   * The name of the DaemonSet and its related objects.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * An existing namespace for the pods. The namespace must allow privileged pods.
   *
   * @default - the chart's namespace, or else `wireguard-<name>`, which is created
   */
  readonly namespace?: string;
  /**
   * Which of a Node's addresses its peers send to. The annotation named by `endpointAnnotation` overrides this for one
   * Node.
   *
   * @default WireGuardEndpointType.INTERNAL_IP
   */
  readonly endpointType?: WireGuardEndpointType;
  /**
   * Seconds between keepalives to each peer. Nodes behind NAT need about 25.
   *
   * @default - no keepalives are sent
   */
  readonly persistentKeepaliveSeconds?: number;
  /**
   * A Secret with a key from `wg genpsk`, which every pair of nodes mixes into its handshake.
   *
   * @default - none
   */
  readonly presharedKey?: SecretKeyRef;
  /**
   * The longest back-off after a failed request to the API server, in seconds. Nodes are watched, so this does not
   * delay a new peer.
   *
   * @default 10
   */
  readonly syncIntervalSeconds?: number;
  /**
   * Runs `wireguard-go` in a sidecar, for kernels without WireGuard. This is slower, and the interface disappears when
   * the pod stops.
   *
   * @default false
   */
  readonly userspace?: boolean;
  /**
   * Adds a ValidatingAdmissionPolicy that lets each node change only its own public key. Needs Kubernetes 1.30.
   *
   * @default - true, unless the network's `kubernetesVersion` is older
   */
  readonly admissionPolicy?: boolean;
  /**
   * Runs the tunnel exporter, which serves the metrics of the mesh and the guards on every node, and annotates its pods
   * for scraping; `{}` takes the defaults.
   *
   * @default - no exporter, unless a `NetworkMonitoring` runs one
   */
  readonly metrics?: TunnelExporterOptions;
  /**
   * Makes the pods remove the interface, the key, the guards and the annotation from their nodes. Each pod becomes
   * ready when its node is clean.
   *
   * @default false
   */
  readonly uninstall?: boolean;
}
