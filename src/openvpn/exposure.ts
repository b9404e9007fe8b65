import { ipv4Address, ipv4Cidr, ipv4Host, SERVER_PORT } from './values';
import { Cidr, IpAddress } from '../values/address';
import { instanceOf } from '../values/instance';
import { annotations, labelKey } from '../values/names';
import { bool, distinct, memberOf, nonEmptyListOf, optional, Parser, struct, withDefault } from '../values/parse';
import { portNumber } from '../values/port';
import { PropPath } from '../values/prop-path';

/** Which nodes take a Service's traffic from outside the cluster. */
export enum ExternalTrafficPolicy {
  /** Every node; the gateway then logs a node's address for each client. */
  CLUSTER = 'Cluster',
  /** Only a node that runs the gateway, which then sees each client's own address. */
  LOCAL = 'Local',
}

/** What every kind of the gateway's Service takes. */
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
   * The name or IPv4 address that clients dial, where a proxy of yours leads to the Service.
   *
   * @default - the Service's name in the cluster's DNS
   */
  readonly host?: string;
}

/** What a Service that is reached from outside the cluster takes. */
export interface OpenVpnExternalServiceOptions extends OpenVpnServiceOptions {
  /** The name or IPv4 address that clients dial. */
  readonly host: string;
  /**
   * Which nodes take the traffic.
   *
   * @default ExternalTrafficPolicy.CLUSTER
   */
  readonly externalTrafficPolicy?: ExternalTrafficPolicy;
}

/** Options of `OpenVpnExposure.nodePort`. */
export interface OpenVpnNodePortOptions extends OpenVpnExternalServiceOptions {
  /** The port that clients dial. It is required because profiles are written before Kubernetes could choose one. */
  readonly nodePort: number;
}

/** Options of `OpenVpnExposure.loadBalancer`. */
export interface OpenVpnLoadBalancerOptions extends OpenVpnExternalServiceOptions {
  /**
   * The node port behind the load balancer. A host firewall can open only one that is fixed here.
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
   * The IPv4 ranges that may use the load balancer. They do not guard its node port.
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
   * The address to ask the controller for.
   *
   * @default - the controller chooses one
   */
  readonly loadBalancerIp?: string;
}

/** An exposure, settled. */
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

/** How clients get to a gateway: the type of its Service, and the address in their profiles. */
export class OpenVpnExposure {
  /** A Service of type LoadBalancer. */
  public static loadBalancer(options: OpenVpnLoadBalancerOptions): OpenVpnExposure {
    const propPath = new PropPath('OpenVpnExposure.loadBalancer');
    const parsed = struct<OpenVpnLoadBalancerOptions>()({
      ...EXTERNAL_FIELDS,
      nodePort: optional(portNumber),
      allocateLoadBalancerNodePorts: optional(bool),
      loadBalancerSourceRanges: optional(
        distinct(nonEmptyListOf(ipv4Cidr, 'Kubernetes would admit every address, so give a range or leave it out')),
      ),
      loadBalancerClass: optional(labelKey),
      loadBalancerIp: optional(ipv4Address),
    })(options, propPath);
    if (parsed.nodePort !== undefined && parsed.allocateLoadBalancerNodePorts === false) {
      propPath
        .at('nodePort')
        .invalid(
          parsed.nodePort,
          'would be opened although allocateLoadBalancerNodePorts is false; remove one of them',
        );
    }
    return new OpenVpnExposure({ ...parsed, type: 'LoadBalancer' });
  }

  /** A Service of type NodePort. */
  public static nodePort(options: OpenVpnNodePortOptions): OpenVpnExposure {
    const parse = struct<OpenVpnNodePortOptions>()({ ...EXTERNAL_FIELDS, nodePort: portNumber });
    return new OpenVpnExposure({ ...parse(options, new PropPath('OpenVpnExposure.nodePort')), type: 'NodePort' });
  }

  /** A Service of type ClusterIP, for clients inside the cluster or behind a proxy of yours. */
  public static clusterIp(options: OpenVpnClusterIpOptions = {}): OpenVpnExposure {
    const parse = struct<OpenVpnClusterIpOptions>()({ ...SERVICE_FIELDS, host: optional(ipv4Host) });
    return new OpenVpnExposure({ ...parse(options, new PropPath('OpenVpnExposure.clusterIp')), type: 'ClusterIP' });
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
