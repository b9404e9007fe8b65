import { Images } from './images';
import { Cidr, IpAddress, IpFamily } from '../values/address';
import { HostAndPort } from '../values/host-and-port';

/** What the user has stated about a cluster: `ClusterNetworkProps`, parsed and with its defaults. */
export interface ClusterFacts {
  readonly podCidrs: readonly Cidr[];
  readonly serviceCidrs: readonly Cidr[];
  readonly nodeCidrs?: readonly Cidr[];
  /** The pods' address families, IPv4 first. */
  readonly families: readonly IpFamily[];
  readonly nodeCidrMaskSize: Readonly<Record<IpFamily, number>>;
  readonly mtu?: number;
  /** 34 for Kubernetes 1.34. */
  readonly kubernetesMinor?: number;
  readonly apiServer?: Required<HostAndPort>;
  readonly clusterDomain: string;
  readonly dnsIp?: IpAddress;
  readonly images: Images;
  readonly pullSecrets: readonly string[];
  readonly strict: boolean;
}
