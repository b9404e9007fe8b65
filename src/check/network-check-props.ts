import { WorkloadOptions } from '../kube/workload-options';
import { ClusterNetwork } from '../network/cluster-network';

/** One of the checks that `NetworkCheck` runs, for `skipChecks`. */
export enum NetworkCheckKind {
  /** The network's DaemonSets have finished their rollout. */
  ROLLOUT = 'rollout',
  /** A pod reaches a pod on another node, and keeps its source address. */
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
  /** A packet as large as the pod MTU reaches a pod on another node without fragmentation. */
  FULL_SIZE = 'full-size',
  /** Every node has published its Calico WireGuard keys. */
  WIREGUARD_KEY = 'wireguard-key',
  /** Traffic to another node's pods goes through the WireGuard mesh, or through Flannel's WireGuard interface. */
  TUNNEL = 'tunnel',
}

/** Props of `NetworkCheck`. The inherited `WorkloadOptions` apply to both DaemonSets of agents. */
export interface NetworkCheckProps extends WorkloadOptions {
  /** The cluster to check. The expected results come from the other constructs of this network. */
  readonly network: ClusterNetwork;
  /**
   * The base name of the check's objects, of at most 40 characters.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The namespace of the check's pods. It must allow pods on the host network.
   *
   * @default - the chart's namespace, or else `netfabric-<name>`, which is created
   */
  readonly namespace?: string;
  /**
   * The agents' port: TCP on the nodes, TCP and UDP in the pods.
   *
   * @default 9779
   */
  readonly port?: number;
  /**
   * How many other nodes each agent probes, up to 50. Each node is probed by the same number of nodes.
   *
   * @default 10
   */
  readonly maxPeers?: number;
  /**
   * The longest time between an agent's rounds of probes, which feed its metrics. The Job always asks for a new round.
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
   * The time within which the Job gives its verdict, retrying until then. With 0, the Job tries once, for up to 300
   * seconds. One attempt always gets ten times `probeTimeoutSeconds`.
   *
   * @default 300
   */
  readonly timeoutSeconds?: number;
  /**
   * A cron schedule on which the Job also runs, such as `0 * * * *`.
   *
   * @default - the Job runs when the network's YAML changes, and on request
   */
  readonly schedule?: string;
  /**
   * The MTU that pods should have.
   *
   * Set this if the pod network is installed elsewhere or detects its MTU on the node, so that the app cannot know it.
   *
   * @default - the MTU that the app's pod network computes; if there is none, the MTU check is skipped
   */
  readonly podMtu?: number;
  /**
   * Checks to skip, such as DNS in a cluster that gets its DNS later. They are reported as skipped.
   *
   * @default - none
   */
  readonly skipChecks?: NetworkCheckKind[];
  /**
   * Options for the Job's pod.
   *
   * @default - the pod runs on any Linux node that is untainted or a control plane
   */
  readonly job?: WorkloadOptions;
}
