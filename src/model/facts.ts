import { Images } from './images';
import { Cidr, IpAddress, IpFamily } from '../values/address';
import { HostAndPort } from '../values/host-and-port';

/** The pods that answer the cluster's DNS queries. */
export interface DnsPods {
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly serviceName: string;
  readonly podPort: number;
}

/** CoreDNS as most clusters run it, which still uses the names of kube-dns. */
export const KUBE_DNS: DnsPods = {
  namespace: 'kube-system',
  labels: { 'k8s-app': 'kube-dns' },
  serviceName: 'kube-dns',
  podPort: 53,
};

/** What the user has stated about a cluster: `ClusterNetworkProps`, parsed and with its defaults. */
export interface ClusterFacts {
  readonly podCidrs: readonly Cidr[];
  readonly serviceCidrs: readonly Cidr[];
  readonly nodeCidrs?: readonly Cidr[];
  readonly podsInNodeCidrs: boolean;
  /** The pods' address families, IPv4 first. */
  readonly families: readonly IpFamily[];
  readonly nodeCidrMaskSize: Readonly<Record<IpFamily, number>>;
  readonly mtu?: number;
  /** 34 for Kubernetes 1.34. */
  readonly kubernetesMinor?: number;
  readonly apiServer?: Required<HostAndPort>;
  readonly clusterDomain: string;
  readonly dnsIp?: IpAddress;
  readonly dnsPods: DnsPods;
  /** Those besides kube-system and the DNS pods'. One that ends with `*` stands for every name with that start. */
  readonly systemNamespaces: readonly string[];
  readonly images: Images;
  readonly pullSecrets: readonly string[];
  readonly strict: boolean;
}

/** The first Kubernetes 1.x that serves ValidatingAdmissionPolicy by default. */
export const FIRST_MINOR_WITH_ADMISSION_POLICIES = 30;
