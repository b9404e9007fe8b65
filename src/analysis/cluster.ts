import { Finding } from './finding';
import { Labelled, LabelSource } from './labels';
import { Direction, Origin, Policy, Tier } from './policy';
import { Addresses } from './sets/addresses';
import { Traffic } from './sets/traffic';
import { IpAddress } from '../values/address';

// One cluster as the analysis sees it. These are plain values, read from manifests by `input/`.

export const API_SERVICE = 'default/kubernetes';

export interface DeclaredPort {
  readonly name?: string;
  readonly protocol: number;
  readonly port: number;
}

/** Something to which policies apply. */
export interface Endpoint extends Labelled {
  readonly ports: readonly DeclaredPort[];
}

/** The pods of one template. On the host's network they are no endpoints, and count as their node. */
export interface Workload extends Endpoint {
  readonly type: 'workload';
  /** `namespace/name`, or `namespace/kind/name` where that is ambiguous. */
  readonly name: string;
  readonly namespace: string;
  /** Undefined for a pod that is in no manifest. */
  readonly origin?: Origin;
  readonly addresses: Addresses;
  readonly hostNetwork: boolean;
  readonly nodeName?: string;
  readonly nodeSelector: ReadonlyMap<string, string>;
  readonly usesClusterDns: boolean;
}

export interface HostEndpoint extends Endpoint {
  /** Whether it covers every interface of its node. */
  readonly isWildcard: boolean;
  /** Undefined for an automatic one, which has all of its node's addresses. */
  readonly expectedAddresses?: Addresses;
  /** Whether a profile allows what no policy decides; undefined for a profile that is not Calico's own. */
  readonly allowsByProfile: boolean | undefined;
}

export interface Node {
  /** Undefined for one that stands for any number of nodes that are not in the input. */
  readonly name?: string;
  readonly labels: LabelSource;
  readonly addresses: Addresses;
  /** Whether `addresses` are the node's own, rather than all those that it could have. */
  readonly hasKnownAddresses: boolean;
  /** Those that its tunnel devices can have. */
  readonly tunnelAddresses: Addresses;
  readonly hostEndpoints: readonly HostEndpoint[];
}

/** Any one of some nodes. */
export interface NodeGroup {
  readonly type: 'nodes';
  readonly name: string;
  readonly nodes: readonly Node[];
}

/** Addresses that are neither a pod's nor a node's. */
export interface Outside {
  readonly type: 'outside';
  readonly name: string;
  readonly addresses: Addresses;
}

/** A network set, or the `expectedIPs` of a host endpoint. */
export interface LabelledAddresses extends Labelled {
  readonly addresses: Addresses;
}

export interface ServicePort extends DeclaredPort {
  readonly targetPort: number | string;
  readonly nodePort?: number;
}

/** Some of the addresses behind a Service that has no selector. */
export interface ServiceEndpoints {
  readonly addresses: Addresses;
  readonly ports: readonly DeclaredPort[];
}

export interface Service {
  readonly type: 'service';
  /** `namespace/name`. */
  readonly name: string;
  readonly namespace: string;
  readonly selector?: ReadonlyMap<string, string>;
  /** For a Service without a selector. Empty if they are not in the input. */
  readonly endpoints: readonly ServiceEndpoints[];
  readonly ports: readonly ServicePort[];
  readonly serviceType: string;
  /** False for a headless or ExternalName Service, whose clients dial what is behind it. */
  readonly hasClusterIp: boolean;
  /** Undefined unless the manifest has them. */
  readonly clusterIps?: Addresses;
  /** `externalTrafficPolicy: Local`. */
  readonly keepsSource: boolean;
}

export interface VpnGrant {
  /** Empty for the grant of a Service. */
  readonly addresses: Addresses;
  /** A Service, as `namespace/name`, that is granted at whichever cluster IP it has. */
  readonly service?: string;
  /** The group through which the client has the grant. */
  readonly group?: string;
  readonly traffic: Traffic;
}

/** A client or site of a VPN gateway. What its grants let through goes on from the gateway's pod. */
export interface VpnClient {
  readonly type: 'vpnClient';
  readonly name: string;
  readonly clientName: string;
  readonly gatewayPath: string;
  readonly gateway: Workload;
  readonly grants: readonly VpnGrant[];
  /** The addresses behind the gateway's sites. Traffic for them never leaves the gateway's pod. */
  readonly siteAddresses: Addresses;
}

/** One end of a connection. */
export type Peer = Workload | NodeGroup | Outside | Service | VpnClient;

export interface Failsafe {
  readonly traffic: Traffic;
  readonly peers: Addresses;
}

export interface FelixSettings {
  readonly failsafes: Readonly<Record<Direction, readonly Failsafe[]>>;
  /** The tunnel packets that Felix drops from any pod. */
  readonly droppedFromPods: Traffic;
  readonly acceptsPodsOnTheirNode: boolean;
  /** What nodes accept from each other and from nobody else, ahead of policy. */
  readonly nodeTunnels: Traffic;
  /** What nodes accept from anyone, ahead of policy. */
  readonly wireguard: Traffic;
  readonly masqueradesToNodes: boolean;
}

export interface Datapath {
  /** `kubernetes` is a controller that knows NetworkPolicy alone. */
  readonly enforcer: 'calico' | 'kubernetes' | 'none';
  /** Whether pod traffic between nodes goes through a tunnel. Undefined if that is not known, or varies. */
  readonly hasTunnel: boolean | undefined;
  /** Whether a node's automatic host endpoint has its tunnel address, which Flannel's is not. */
  readonly ownsTunnelAddresses: boolean;
  readonly natOutgoing: boolean | undefined;
  /** The default settings, and then those that some nodes have in their place. */
  readonly felix: readonly FelixSettings[];
}

/** An object that may hold policy which cannot be read. */
export interface UnreadObject {
  readonly origin: Origin;
  /** The only namespace whose pods it can govern, if there is one. */
  readonly namespace?: string;
  /** Equal for equal objects. */
  readonly content: string;
}

export interface AddressPlan {
  /** Each is undefined if it is not known. */
  readonly pods?: Addresses;
  readonly services?: Addresses;
  readonly nodes?: Addresses;
  readonly dnsIp?: IpAddress;
}

/** Where the cluster's own components are. */
export interface SystemFacts {
  /** Besides the usual ones. */
  readonly apiServerPorts: readonly number[];
  readonly calicoNamespace: string;
  readonly dnsService: Service;
}

/** A pod that is in no manifest. */
export interface PodDescription {
  readonly namespace: string;
  readonly labels?: ReadonlyMap<string, string>;
  readonly serviceAccount?: string;
}

export interface Cluster {
  /** The namespace of an object that names none. */
  readonly defaultNamespace: string;
  readonly plan: AddressPlan;
  /** Those that a pod, or a node's tunnel device, can have. */
  readonly podAddresses: Addresses;
  readonly datapath: Datapath;
  readonly system: SystemFacts;
  /** In the order in which they run. */
  readonly tiers: readonly Tier[];
  /** The enforced policies, in the order in which they run within a tier. */
  readonly policies: readonly Policy[];
  /** Without the ReplicaSets and Pods that only repeat their owner. */
  readonly workloads: readonly Workload[];
  /** The ones that `workloads` leaves out, each with its owner. A question can still name them. */
  readonly replicas: ReadonlyMap<Workload, Workload>;
  readonly services: ReadonlyMap<string, Service>;
  /** The usual DNS pods, if the input has none. */
  readonly assumedDns?: Workload;
  readonly addressSets: readonly LabelledAddresses[];
  readonly nodes: readonly Node[];
  readonly vpnClients: readonly VpnClient[];
  /** False if the input is manifests alone. */
  readonly knowsVpnClients: boolean;
  /** The ConfigMaps that hold the gateways' clients, in a form that the analysis does not read. Absent if ignored. */
  readonly vpnAccessLists?: readonly UnreadObject[];
  readonly unread: readonly UnreadObject[];
  /** What was found while reading. */
  readonly findings: readonly Finding[];
  /** What every answer takes for granted, as sentences. */
  readonly assumptions: readonly string[];
  /** Describe what the input does not have, with the labels that it would inherit. */
  readonly describePod: (pod: PodDescription) => Workload;
  readonly describeNode: (labels: ReadonlyMap<string, string>) => Node;
}
