import { Cidr, IpAddress } from '../../values/address';
import { instanceOf } from '../../values/instance';
import { annotations, labelKey } from '../../values/names';
import {
  absentMeans,
  bool,
  distinct,
  memberOf,
  nonEmptyListOf,
  optional,
  Parser,
  refine,
  struct,
  withDefault,
} from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { dialable, ipv4Address, ipv4Cidr, ipv4Host, SERVER_PORT } from '../values';

/** Which nodes take a Service's traffic from outside the cluster. */
export enum ExternalTrafficPolicy {
  /** Every node takes the traffic. The gateway then logs a node's address instead of the client's. */
  CLUSTER = 'Cluster',
  /** Only nodes that run the gateway take the traffic. The gateway then sees each client's own address. */
  LOCAL = 'Local',
}

/** Options for every type of the gateway's Service. */
export interface OpenVpnServiceOptions {
  /**
   * The Service's port.
   *
   * @default 1194
   */
  readonly port?: number;
  /**
   * The Service's annotations, such as a cloud's load balancer settings.
   *
   * @default - none
   */
  readonly annotations?: Record<string, string>;
}

/** Options of `OpenVpnExposure.clusterIp`. */
export interface OpenVpnClusterIpOptions extends OpenVpnServiceOptions {
  /**
   * The name or IPv4 address that clients connect to, if your own proxy forwards to the Service.
   *
   * @default - the Service's name in the cluster's DNS
   */
  readonly host?: string;
}

/** Options for a Service that is reached from outside the cluster. */
export interface OpenVpnExternalServiceOptions extends OpenVpnServiceOptions {
  /** The name or IPv4 address that clients connect to. */
  readonly host: string;
  /**
   * Which nodes take the Service's traffic from outside the cluster.
   *
   * @default ExternalTrafficPolicy.CLUSTER
   */
  readonly externalTrafficPolicy?: ExternalTrafficPolicy;
}

/** Options of `OpenVpnExposure.nodePort`. */
export interface OpenVpnNodePortOptions extends OpenVpnExternalServiceOptions {
  /**
   * The node port that clients connect to. Required, because profiles are written before Kubernetes could choose one.
   */
  readonly nodePort: number;
}

/** Options of `OpenVpnExposure.loadBalancer`. */
export interface OpenVpnLoadBalancerOptions extends OpenVpnExternalServiceOptions {
  /**
   * The node port behind the load balancer. A host firewall can open the node port only if it is set here.
   *
   * @default - Kubernetes chooses one
   */
  readonly nodePort?: number;
  /**
   * Whether the Service gets a node port at all.
   *
   * @default true
   */
  readonly allocateLoadBalancerNodePorts?: boolean;
  /**
   * The IPv4 CIDRs that may use the load balancer. They do not cover the node port, which is a hazard unless
   * `allocateLoadBalancerNodePorts` is false.
   *
   * @default - every address
   */
  readonly loadBalancerSourceRanges?: string[];
  /**
   * The controller that provides the load balancer.
   *
   * @default - the cluster's default one
   */
  readonly loadBalancerClass?: string;
  /**
   * The address to request from the load balancer's controller.
   *
   * @default - the controller chooses one
   */
  readonly loadBalancerIp?: string;
}

/** An `OpenVpnExposure`, checked and with defaults filled in. */
export interface Exposure {
  readonly type: 'ClusterIP' | 'NodePort' | 'LoadBalancer';
  readonly host?: IpAddress | string;
  readonly port: number;
  readonly annotations: Record<string, string>;
  readonly nodePort?: number;
  readonly externalTrafficPolicy?: string;
  readonly allocateLoadBalancerNodePorts?: boolean;
  readonly loadBalancerSourceRanges?: readonly Cidr[];
  readonly loadBalancerClass?: string;
  readonly loadBalancerIp?: IpAddress;
}

const SERVICE_FIELDS = { port: withDefault(portNumber, SERVER_PORT), annotations: withDefault(annotations, {}) };
const EXTERNAL_FIELDS = {
  ...SERVICE_FIELDS,
  host: ipv4Host,
  externalTrafficPolicy: optional(memberOf(ExternalTrafficPolicy, 'ExternalTrafficPolicy')),
};

const sourceRanges = distinct(
  nonEmptyListOf(ipv4Cidr, 'Kubernetes would admit every address, so give a range or leave it out'),
);

const DEFAULT_BALANCER = "the cluster's default load balancer, which is usually public";

const parseLoadBalancerOptions = struct<OpenVpnLoadBalancerOptions>()({
  ...EXTERNAL_FIELDS,
  annotations: absentMeans(DEFAULT_BALANCER, SERVICE_FIELDS.annotations),
  nodePort: optional(portNumber),
  allocateLoadBalancerNodePorts: optional(bool),
  loadBalancerSourceRanges: absentMeans('every address', optional(sourceRanges)),
  loadBalancerClass: absentMeans(DEFAULT_BALANCER, optional(labelKey)),
  loadBalancerIp: optional(refine(ipv4Address, dialable)),
});
const parseNodePortOptions = struct<OpenVpnNodePortOptions>()({ ...EXTERNAL_FIELDS, nodePort: portNumber });
const parseClusterIpOptions = struct<OpenVpnClusterIpOptions>()({ ...SERVICE_FIELDS, host: optional(ipv4Host) });

/** How clients reach a gateway: the type of its Service, and the address in their profiles. */
export class OpenVpnExposure {
  /** A Service of type LoadBalancer. */
  public static loadBalancer(options: OpenVpnLoadBalancerOptions): OpenVpnExposure {
    const propPath = new PropPath('OpenVpnExposure.loadBalancer');
    const parsed = parseLoadBalancerOptions(options, propPath);
    if (parsed.nodePort !== undefined && parsed.allocateLoadBalancerNodePorts === false) {
      const problem = 'would be opened although allocateLoadBalancerNodePorts is false; remove one of them';
      propPath.at('nodePort').invalid(parsed.nodePort, problem);
    }
    return new OpenVpnExposure({ ...parsed, type: 'LoadBalancer' });
  }

  /** A Service of type NodePort. */
  public static nodePort(options: OpenVpnNodePortOptions): OpenVpnExposure {
    const parsed = parseNodePortOptions(options, new PropPath('OpenVpnExposure.nodePort'));
    return new OpenVpnExposure({ ...parsed, type: 'NodePort' });
  }

  /** A Service of type ClusterIP, for clients inside the cluster or behind your own proxy. */
  public static clusterIp(options: OpenVpnClusterIpOptions = {}): OpenVpnExposure {
    const parsed = parseClusterIpOptions(options, new PropPath('OpenVpnExposure.clusterIp'));
    return new OpenVpnExposure({ ...parsed, type: 'ClusterIP' });
  }

  /** @internal */
  public readonly _exposure: Exposure;

  private constructor(exposure: Exposure) {
    this._exposure = exposure;
  }
}

export const openVpnExposure: Parser<OpenVpnExposure> = instanceOf(
  () => OpenVpnExposure,
  "an OpenVpnExposure, such as OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' })",
);
