import { Construct } from 'constructs';
import { Cidr, IpFamily } from '../values/address';

/** What an address range is for. The first three are the cluster's own; `remote` lies behind a VPN site. */
export type RangeRole = 'pods' | 'services' | 'nodes' | 'pool' | 'loadBalancers' | 'mesh' | 'tunnel' | 'remote';

export interface RangeClaim {
  /** The prop that gave it, as an error names it. */
  readonly prop: string;
  readonly cidr: Cidr;
  readonly role: RangeRole;
  /** Roles whose ranges it may overlap. */
  readonly mayOverlap?: readonly RangeRole[];
  /** The construct in whose pod alone the range exists. Without one, it reaches the whole cluster. */
  readonly reach?: Construct;
  /** For a range that is handed to nodes in pieces, the prefix length of a piece. */
  readonly blockSize?: number;
}

/** Lets the ranges of two roles overlap, whoever claims them. */
export interface OverlapPermit {
  readonly roles: readonly [RangeRole, RangeRole];
}

/** A port that a construct binds on the nodes. */
export interface HostPortClaim {
  readonly protocol: 'TCP' | 'UDP';
  readonly port: number;
  /** A few words, such as `Calico VXLAN`. */
  readonly purpose: string;
  /** The prop that moves it, if one does. */
  readonly prop?: string;
}

/** Who is at the other end of a flow. */
export type FlowPeer = 'nodes' | 'pods' | 'anywhere' | Cidr;

/** Traffic that the nodes must accept. */
export interface HostFlowClaim {
  readonly protocol: 'TCP' | 'UDP' | 'IPIP';
  /** None for IPIP. */
  readonly port?: number;
  readonly purpose: string;
  readonly from: readonly FlowPeer[];
  /** The one family that it uses, if it does not use all of the nodes'. */
  readonly family?: IpFamily;
  /** The one interface that it arrives on, such as a mesh's. */
  readonly interfaceName?: string;
  /** Marks the flows that a host firewall treats apart. A node port is forwarded, not delivered to the host. */
  readonly tag?: 'bgp' | 'typha' | 'nodePort';
}

/** Some pods of one namespace. */
export interface PodSet {
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** Traffic that a construct's pods on the pod network need, which a default-deny must leave open. */
export interface PodFlowClaim {
  readonly purpose: string;
  readonly pods: PodSet;
  readonly direction: 'ingress' | 'egress';
  readonly peers: readonly (FlowPeer | PodSet | 'apiServer')[];
  /** Without one, every protocol. */
  readonly protocol?: 'TCP' | 'UDP' | 'SCTP';
  /** The first and last destination port. Without them, every port. */
  readonly ports?: readonly [number, number];
}

/** One step from the physical link to a pod's interface. */
export interface MtuLayer {
  /** Such as `physical link`, `wg0` or `pods (VXLAN)`. */
  readonly name: string;
  /** The bytes that this layer takes from the one before it. */
  readonly overhead: number;
  /** Undefined where it is detected on the node. */
  readonly mtu?: number;
}

/** The one CNI slot of a cluster. */
export interface CniClaim {
  /** Such as `Calico`. */
  readonly name: string;
  /** How packets cross between nodes, such as `VXLAN`. */
  readonly transport: string;
  /** From the physical link inwards; the last is the pods'. Empty for an install made elsewhere. */
  readonly mtuLayers: readonly MtuLayer[];
  readonly enforcesPolicy: boolean;
}

/** How pod traffic between nodes is encrypted. */
export type EncryptionClaim =
  /** Calico's WireGuard, in which a node takes part once it has published a key for the family. */
  | { readonly kind: 'calico'; readonly families: readonly IpFamily[]; readonly hostTraffic: boolean }
  /** Pod routes lead into the WireGuard interface, either directly or through an overlay device whose packets then do. */
  | { readonly kind: 'interface'; readonly family: IpFamily; readonly interfaceName: string; readonly overlayDevice?: string };

/** A way in from outside the cluster that is not a port of the nodes. */
export interface ExposureClaim {
  readonly purpose: string;
  readonly protocol: 'TCP' | 'UDP';
  readonly port: number;
  /** Such as `LoadBalancer vpn.example.com`. */
  readonly via: string;
  readonly from: readonly FlowPeer[];
}

/** Something outside the cluster that a construct talks to. */
export interface NeighbourClaim {
  readonly name: string;
  readonly kind: 'router' | 'vpnClient' | 'vpnSite' | 'vpnGateway';
  /** Such as `BGP, AS 64513`. */
  readonly link: string;
}

/** Who may reach what through a VPN. */
export interface GrantClaim {
  readonly who: string;
  readonly target: string;
  /** Such as `TCP 443`; empty for all traffic. */
  readonly ports: readonly string[];
}

/** Everything that a construct can enter on the ledger, by the name of its list. */
export interface Claims {
  readonly ranges: RangeClaim;
  readonly overlapPermits: OverlapPermit;
  readonly hostPorts: HostPortClaim;
  readonly hostFlows: HostFlowClaim;
  readonly podFlows: PodFlowClaim;
  readonly cni: CniClaim;
  readonly encryption: EncryptionClaim;
  readonly exposures: ExposureClaim;
  readonly neighbours: NeighbourClaim;
  readonly grants: GrantClaim;
}

/** A claim with the path of the construct that made it. */
export type Entry<K extends keyof Claims> = Claims[K] & { readonly owner: string };
