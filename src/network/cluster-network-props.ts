import { ImageOverrides } from '../model/catalogue';

/** The pods that answer the cluster's DNS queries. */
export interface ClusterDnsOptions {
  /** The namespace of the pods and their Service, such as `openshift-dns`. */
  readonly namespace: string;
  /** The labels that select the pods. */
  readonly labels: { [key: string]: string };
  /** The name of their Service, such as `dns-default`. */
  readonly serviceName: string;
  /**
   * The port on which the pods listen. Network policy sees this port, and not the Service's.
   *
   * @default 53
   */
  readonly podPort?: number;
}

/** The facts about a cluster that its network depends on. The library guesses none of them. */
export interface ClusterNetworkProps {
  /** The pod CIDRs. Flannel, Canal and a WireGuard mesh take only one for each IP family. */
  readonly podCidrs: string[];
  /** The Service CIDRs. */
  readonly serviceCidrs: string[];
  /**
   * The CIDRs that contain the nodes' addresses.
   *
   * @default - unknown: nothing is checked against them, and a feature that needs them reports an error
   */
  readonly nodeCidrs?: string[];
  /**
   * Whether pods take their addresses from the nodes' own network, as under Amazon's VPC CNI on EKS. `podCidrs` may
   * then overlap `nodeCidrs`.
   *
   * @default false
   */
  readonly podsInNodeCidrs?: boolean;
  /**
   * The prefix length of each Node's IPv4 `podCIDR`.
   *
   * @default 24
   */
  readonly nodeCidrMaskSize?: number;
  /**
   * The prefix length of each Node's IPv6 `podCIDR`.
   *
   * @default 64
   */
  readonly nodeCidrMaskSizeV6?: number;
  /**
   * The MTU of the physical links between nodes. Every other MTU is worked out from it.
   *
   * @default - each component detects it on the node
   */
  readonly mtu?: number;
  /**
   * The cluster's version, such as `1.34` or `v1.34.3`.
   *
   * @default - unknown: nothing is checked against it
   */
  readonly kubernetesVersion?: string;
  /**
   * The API server's real address, not its Service's, such as `https://192.168.0.10:6443`.
   *
   * @default - pods use the `kubernetes` Service, which needs kube-proxy
   */
  readonly apiServer?: string;
  /**
   * The cluster's DNS domain.
   *
   * @default "cluster.local"
   */
  readonly clusterDomain?: string;
  /**
   * The address of the cluster's DNS Service.
   *
   * @default - unknown: a feature that needs the address reports an error
   */
  readonly dnsIp?: string;
  /**
   * The cluster's DNS pods, which `CalicoDefaultDeny` and `CalicoRule.allowDns` keep reachable.
   *
   * @default - the pods labelled `k8s-app: kube-dns` behind the Service `kube-system/kube-dns`, on port 53
   */
  readonly dnsPods?: ClusterDnsOptions;
  /**
   * More namespaces that run the cluster's own pods, which `CalicoDefaultDeny` leaves alone. A final `*` matches any
   * rest of a name, as in `openshift-*`.
   *
   * @default - only kube-system and the namespace of `dnsPods`
   */
  readonly systemNamespaces?: string[];
  /**
   * A mirror that takes the place of each image's registry, such as `registry.example.com/mirror`.
   *
   * @default - each image's own registry
   */
  readonly imageRegistry?: string;
  /**
   * Another repository, tag or digest for single images.
   *
   * @default - the catalogue's pinned tags
   */
  readonly imageOverrides?: ImageOverrides;
  /**
   * The names of pull Secrets for every pod. Each must exist in each namespace that runs one.
   *
   * @default - none
   */
  readonly imagePullSecrets?: string[];
  /**
   * Makes every warning that is not acknowledged an error.
   *
   * @default false
   */
  readonly strict?: boolean;
}
