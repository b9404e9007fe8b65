import { ImageOverrides } from '../model/catalogue';

/** The facts about a cluster that its network depends on. The library guesses none of them. */
export interface ClusterNetworkProps {
  /** The pod CIDR, or one for each IP family, as the controller manager and kube-proxy know it. */
  readonly podCidrs: string[];
  /** The Service CIDR, or one for each IP family. */
  readonly serviceCidrs: string[];
  /**
   * The CIDRs that contain the nodes' addresses.
   *
   * @default - unknown: nothing is checked against them, and a feature that needs them reports an error
   */
  readonly nodeCidrs?: string[];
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
