import { FlowPeer } from './flow-peers';
import { PolicyOrdering } from './policy-order';
import { Cidr, IpAddress, IpFamily } from '../values/address';
import { Port } from '../values/port';
import { Selector } from '../values/selector';

// A claim is what a construct says about the cluster, from props alone. Claims hold values and no sentences: `name`
// and `purpose` are labels to show, and nothing parses or tests them.

/** What a CIDR is for. The first three are the cluster's own; `remote` lies behind a VPN site. */
export type RangeRole = 'pods' | 'services' | 'nodes' | 'pool' | 'loadBalancers' | 'mesh' | 'tunnel' | 'remote';

/** A CIDR that a construct uses. It must not overlap another claimed one. */
export interface RangeClaim {
  /** The prop that gave the CIDR, as an error names it. */
  readonly prop: string;
  readonly cidr: Cidr;
  readonly role: RangeRole;
  /** Roles whose CIDRs this one may overlap. */
  readonly mayOverlap?: readonly RangeRole[];
  /** Whether the CIDR is routed only inside the owner's own pod, so that other such owners may use it too. */
  readonly podLocal?: boolean;
  /** For a CIDR that is handed to nodes in blocks, the prefix length of a block. */
  readonly blockSize?: number;
  /** For one of Calico's pools, the name of the IPPool. */
  readonly poolName?: string;
}

/** Lets the CIDRs of two roles overlap, whoever claims them. */
export interface OverlapPermit {
  readonly roles: readonly [RangeRole, RangeRole];
}

/** A port that a construct binds on the nodes. No other construct may bind it. */
export interface HostPortClaim {
  readonly protocol: 'TCP' | 'UDP';
  readonly port: number;
  /** A few words, such as `Calico VXLAN`. */
  readonly purpose: string;
  /** The prop that moves the port, if there is one. */
  readonly prop?: string;
  /** Whether the port is a Service's node port. */
  readonly nodePort?: boolean;
}

/** Traffic that the nodes must accept. */
export interface HostFlowClaim {
  readonly protocol: 'TCP' | 'UDP' | 'IPIP';
  /** Undefined for IPIP. */
  readonly port?: number;
  readonly purpose: string;
  readonly from: readonly FlowPeer[];
  /** Narrows the peer `pods` to these, for a firewall that can tell pods apart. */
  readonly onlyPods?: readonly PodSet[];
  /**
   * The IP family of the packets, or `either` if they use whichever the nodes have.
   * Undefined if they use each family that the pods have.
   */
  readonly family?: IpFamily | 'either';
  /** The only interface that the traffic arrives on, such as a mesh's. */
  readonly interfaceName?: string;
  /** Whether the traffic is BGP, which the nodes also speak among themselves and with undeclared routers. */
  readonly bgp?: boolean;
  /** Whether the port is a Service's node port, which a node forwards and does not deliver to itself. */
  readonly nodePort?: boolean;
}

/** A host port, together with the traffic that reaches it. */
export type ListenerClaim = HostPortClaim & HostFlowClaim;

/** A firewall that limits the nodes' ports to the sources of their claimed flows. */
export interface HostFirewallClaim {
  /** False while the firewall only logs what it would drop. */
  readonly drops: boolean;
}

/** The pods of one namespace that have some labels. */
export interface PodSet {
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** The endpoints of one Service, on their target ports. Only an egress flow without ports can have this peer. */
export interface ServiceEndpointsPeer {
  readonly service: { readonly namespace: string; readonly name: string };
}

/** Traffic that a construct's pods need on the pod network, and which a default-deny therefore leaves open. */
export interface PodFlowClaim {
  readonly purpose: string;
  readonly pods: PodSet;
  readonly direction: 'ingress' | 'egress';
  readonly peers: readonly (FlowPeer | PodSet | ServiceEndpointsPeer | 'apiServer')[];
  /** Undefined for every protocol. */
  readonly protocol?: 'TCP' | 'UDP' | 'SCTP';
  /** The first and last destination port. Undefined for every port. */
  readonly ports?: readonly [number, number];
}

/** A default-deny: the pods of some namespaces get only the traffic that a policy or a `PodFlowClaim` allows. */
export interface PodIsolationClaim {
  readonly directions: readonly PodFlowClaim['direction'][];
  /** Whether it covers a namespace. Undefined if that turns on the namespace's labels, and they are not given. */
  readonly includes: (namespace: string, labels?: Readonly<Record<string, string>>) => boolean | undefined;
}

/** One step from the physical link to a pod's interface. */
export interface MtuLayer {
  /** `interface` is one that the user picked in place of the physical link; `path` is a narrower way between nodes. */
  readonly kind: 'link' | 'mesh' | 'interface' | 'path' | 'pods';
  /** The interface's name where it is known, or the pods' encapsulation. */
  readonly name?: string;
  /** The bytes that this layer takes from the one before it. */
  readonly overhead: number;
  /** Undefined where the MTU is detected on the node. */
  readonly mtu?: number;
}

/** How a pod network that the app installs carries packets between nodes. */
export interface PodDatapath {
  /** Such as `VXLAN`. There are two where the IP families differ. */
  readonly encapsulations: readonly string[];
  /** From the physical link inwards; the last layer is the pods'. */
  readonly mtuLayers: readonly MtuLayer[];
  /** The mesh that all of it runs through, by the path of the mesh's construct. */
  readonly meshPath?: string;
}

/** The cluster's CNI. A cluster has room for one. */
export interface PodNetworkClaim {
  /** Such as `Calico`. */
  readonly name: string;
  readonly enforcesPolicy: boolean;
  /** For a Calico of a stated version that was installed elsewhere, so that no image in the app tells it. */
  readonly policyOrdering?: PolicyOrdering;
  /**
   * With `many`, a node takes blocks as it needs them and uses every address.
   * With `one`, a node has a subnet with a gateway.
   */
  readonly blocksPerNode: 'one' | 'many';
  /** Undefined for a pod network that was installed elsewhere. */
  readonly datapath?: PodDatapath;
}

/** A WireGuard interface on every node. */
export interface MeshClaim {
  readonly interfaceName: string;
  readonly cidrs: readonly Cidr[];
}

/** One node by its name, or the nodes that match a selector. */
export type NodeSet = string | Selector;

/** Pod traffic is encrypted between those nodes that have published a key on their Node. */
export interface NodeKeyEncryption {
  readonly kind: 'nodeKeys';
  readonly family: IpFamily;
  /** Such as `Calico's WireGuard`. */
  readonly name: string;
  /** Whether pod traffic stops, rather than go unencrypted, while a node cannot encrypt. */
  readonly failsClosed: boolean;
  /** Whether traffic between the nodes' own addresses is encrypted too. */
  readonly hostTraffic: boolean;
  /** The nodes on which encryption is switched off. */
  readonly exceptNodes: readonly NodeSet[];
}

/** Pod routes lead into a WireGuard interface, either directly or through an overlay device whose packets then do. */
export interface InterfaceEncryption {
  readonly kind: 'interface';
  readonly family: IpFamily;
  readonly interfaceName: string;
  readonly overlayDevice?: string;
}

/** How one IP family's pod traffic between nodes is encrypted. */
export type EncryptionClaim = NodeKeyEncryption | InterfaceEncryption;

/** A Service through which traffic enters from outside the cluster, other than by a node port. */
export interface ExposureClaim {
  readonly purpose: string;
  readonly protocol: 'TCP' | 'UDP';
  readonly port: number;
  readonly serviceType: 'ClusterIP' | 'LoadBalancer';
  /** Whether the Service gets a node port that Kubernetes chooses, and which therefore no firewall can know. */
  readonly hasUnknownNodePort: boolean;
  /** The name or address that callers dial. */
  readonly host: IpAddress | string;
  readonly from: readonly FlowPeer[];
}

/** A client or site of a VPN gateway. */
export interface VpnPeerClaim {
  readonly kind: 'vpnClient' | 'vpnSite';
  readonly name: string;
  /** The name in the peer's certificate, which is the one that OpenVPN reports. */
  readonly commonName: string;
  /** The peer's address, or the CIDR from which it gets one. */
  readonly tunnelAddress: IpAddress | Cidr;
  /** The groups whose grants the peer has, besides its own. */
  readonly groups: readonly string[];
}

/** Something outside the cluster that a construct talks to. */
export type NeighbourClaim =
  | { readonly kind: 'router'; readonly name: string; readonly asNumber: number }
  | VpnPeerClaim
  | { readonly kind: 'vpnGateway'; readonly name: string; readonly protocol: 'TCP' | 'UDP'; readonly port: number };

/** A VPN client, site or group by its name, or the pods that call a Service which leads into the tunnel. */
export type Grantee =
  | { readonly kind: 'peer' | 'group'; readonly name: string }
  | { readonly kind: 'service'; readonly namespace: string; readonly name: string };

/** What a grant was written as. `address` is the single host behind a forwarded port. */
export type GrantTarget =
  | { readonly kind: 'pods' | 'services' | 'nodes' | 'dns' | 'cidr' | 'address' }
  | { readonly kind: 'service'; readonly namespace: string; readonly name: string }
  | { readonly kind: 'site'; readonly name: string };

/** Who may reach what through a VPN. */
export interface GrantClaim {
  readonly grantee: Grantee;
  readonly target: GrantTarget;
  /** The addresses of the target. For a Service, those of which it has one. */
  readonly cidrs: readonly Cidr[];
  /** Those among them that the gateway keeps closed all the same. */
  readonly except?: readonly Cidr[];
  /** Empty for all traffic. */
  readonly ports: readonly Port[];
}

/** Says which metrics a port serves. */
export type MetricsKind =
  | 'felix'
  | 'typha'
  | 'kube-controllers'
  | 'policy-controller'
  | 'tunnel-exporter'
  | 'vpn-gateway'
  | 'vpn-site-client'
  | 'vpn-updater'
  | 'check';

/** Pods that serve Prometheus metrics at `/metrics`. All targets of one kind have the same port name and label keys. */
export interface MetricsTargetClaim {
  readonly kind: MetricsKind;
  readonly pods: PodSet;
  readonly port: number;
  /** The name of the container port. */
  readonly portName: string;
  readonly hostNetwork: boolean;
}

/** Metrics that a scraper cannot read: they are `off` until `prop` is set, or `prop` makes them `unreadable`. */
export interface MetricsGapClaim {
  readonly state: 'off' | 'unreadable';
  readonly prop: string;
}

/** A construct that only watches the network. Its objects may be applied later, so nothing must wait for them. */
export type ObserverClaim = object;

/** Every kind of claim, by the name of its list in the model. */
export interface Claims {
  readonly ranges: RangeClaim;
  readonly overlapPermits: OverlapPermit;
  readonly hostPorts: HostPortClaim;
  readonly hostFlows: HostFlowClaim;
  readonly hostFirewalls: HostFirewallClaim;
  readonly podFlows: PodFlowClaim;
  readonly podIsolations: PodIsolationClaim;
  readonly podNetworks: PodNetworkClaim;
  readonly meshes: MeshClaim;
  readonly encryption: EncryptionClaim;
  readonly exposures: ExposureClaim;
  readonly neighbours: NeighbourClaim;
  readonly grants: GrantClaim;
  readonly metricsTargets: MetricsTargetClaim;
  readonly metricsGaps: MetricsGapClaim;
  readonly observers: ObserverClaim;
}
