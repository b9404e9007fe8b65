import { WorkloadOptions } from '../kube/workload-options';
import { ClusterNetwork } from '../network/cluster-network';

/** A check that can be left out. */
export enum NetworkCheckKind {
  /** The network's DaemonSets run what was applied. */
  ROLLOUT = 'rollout',
  /** A pod reaches a pod on another node, under its own address. */
  POD_TO_POD = 'pod-to-pod',
  /** A pod reaches another node. */
  POD_TO_HOST = 'pod-to-host',
  /** A node reaches a pod on another node. */
  HOST_TO_POD = 'host-to-pod',
  /** A ClusterIP leads to a pod on another node. */
  SERVICE = 'service',
  /** A Service's name resolves to its address. */
  DNS = 'dns',
  /** The API server answers. */
  API_SERVER = 'api-server',
  /** A pod's interface has the expected MTU. */
  POD_MTU = 'pod-mtu',
  /** A packet as large as that MTU reaches a pod on another node in one piece. */
  FULL_SIZE = 'full-size',
  /** Every node has published its Calico WireGuard keys. */
  WIREGUARD_KEY = 'wireguard-key',
  /** Traffic to another node's pods takes the mesh, or Flannel's WireGuard interface. */
  TUNNEL = 'tunnel',
}

/** The options of `WorkloadOptions` apply to both DaemonSets of agents. */
export interface NetworkCheckProps extends WorkloadOptions {
  /** The cluster, whose other constructs say what to expect. */
  readonly network: ClusterNetwork;
  /**
   * The name of its objects, of at most 40 characters.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The namespace, which has to allow pods on the host network.
   *
   * @default - the chart's, or else `netfabric-<name>`, which is created
   */
  readonly namespace?: string;
  /**
   * The agents' port: TCP on the nodes, TCP and UDP in the pods.
   *
   * @default 9779
   */
  readonly port?: number;
  /**
   * How many other nodes each agent probes, up to 50. Each node is probed by as many.
   *
   * @default 10
   */
  readonly maxPeers?: number;
  /**
   * The longest time between an agent's rounds, which feed its metrics. The Job always asks for a new round.
   *
   * @default 30
   */
  readonly intervalSeconds?: number;
  /**
   * How long one probe waits for its answer.
   *
   * @default 2
   */
  readonly probeTimeoutSeconds?: number;
  /**
   * How long the Job goes on trying before it fails. With 0 it tries once.
   *
   * @default 300
   */
  readonly timeoutSeconds?: number;
  /**
   * A cron schedule on which the Job also runs, such as `0 * * * *`.
   *
   * @default - it runs when the network's YAML changes, and on request
   */
  readonly schedule?: string;
  /**
   * The MTU that pods should have, where the app cannot tell: the pod network is installed elsewhere, or detects it.
   *
   * @default - the one that the app's pod network works out; without one, that check is skipped
   */
  readonly podMtu?: number;
  /**
   * Checks to leave out, such as DNS in a cluster that gets its DNS later. They are reported as skipped.
   *
   * @default - none
   */
  readonly skipChecks?: NetworkCheckKind[];
  /**
   * Options for the Job's pod.
   *
   * @default - any Linux node that is untainted or a control plane
   */
  readonly job?: WorkloadOptions;
}
