import { PodConfig } from './pod-config';
import { TunnelProtocol } from './values';
import { PodFlowClaim } from '../model/claims';
import { Cidr } from '../values/address';
import { NODE_PORTS, Port } from '../values/port';

export const DNS_PORTS: readonly Port[] = [Port.udp(53), Port.tcp(53)];

/** A protocol, with or without port numbers. */
type PortMatch = Pick<Port, 'protocol' | 'first' | 'last'>;

/**
 * Collects the egress flows that an OpenVPN pod needs for the tunnel's traffic. A flow that many clients have is listed
 * once.
 */
export class EgressFlows {
  public readonly flows: PodFlowClaim[] = [];
  private readonly keys = new Set<string>();

  constructor(private readonly config: PodConfig) {}

  /** @param ports empty for all traffic */
  public addCidr(cidr: Cidr, ports: readonly Port[]): void {
    if (ports.length === 0) this.addCidrPort(cidr);
    for (const port of ports) this.addCidrPort(cidr, port);
  }

  /**
   * A policy sees the Service's endpoints and their target ports, so the flow names only the protocols. The gateway's
   * own firewall holds clients to the Service's ports.
   */
  public addService(namespace: string, name: string, ports: readonly Port[]): void {
    const protocols = ports.length > 0 ? ports.map(({ protocol }) => ({ protocol })) : [undefined];
    for (const protocol of protocols) {
      this.add(`Service ${namespace}/${name}`, [{ service: { namespace, name } }], protocol);
    }
  }

  public add(destination: string, peers: PodFlowClaim['peers'], port?: PortMatch): void {
    const key = `${destination} ${port?.protocol} ${port?.first} ${port?.last}`;
    if (this.keys.has(key)) return;
    this.keys.add(key);
    this.flows.push({
      purpose: `OpenVPN to ${destination}`,
      pods: this.config.pods,
      direction: 'egress',
      peers,
      protocol: port?.protocol as TunnelProtocol | undefined,
      ports: port?.first === undefined ? undefined : [port.first, port.last!],
    });
  }

  private addCidrPort(cidr: Cidr, port?: Port): void {
    const { serviceCidrs, nodeCidrs = [] } = this.config.network._facts;
    if (cidr.prefix === 0) {
      this.add('everything', ['anywhere'], port);
    } else if (!serviceCidrs.some((serviceCidr) => serviceCidr.contains(cidr))) {
      this.add(String(cidr), [cidr], port);
    }
    // kube-proxy translates a node port of the pod's own node before the policy sees the packet, like a cluster IP.
    const translated = mayBeNodePort(port) ? [...serviceCidrs, ...nodeCidrs] : serviceCidrs;
    if (translated.some((range) => range.overlaps(cidr))) this.addServiceEndpoints(cidr, port);
  }

  /**
   * A policy sees a Service's traffic after DNAT: with an endpoint's address, and a target port that is not known here.
   */
  private addServiceEndpoints(cidr: Cidr, port?: Port): void {
    const { dnsIp, dnsPods } = this.config.network._facts;
    const isClusterDns = port?.first === 53 && port.last === 53 && String(cidr) === String(dnsIp?.toCidr());
    if (isClusterDns) {
      const { namespace, labels, podPort } = dnsPods;
      this.add('cluster DNS', [{ namespace, labels }], { protocol: port.protocol, first: podPort, last: podPort });
    } else {
      const anyPortOfProtocol = port && { protocol: port.protocol };
      this.add("Services' endpoints", ['pods', 'nodes', 'apiServer'], anyPortOfProtocol);
    }
  }
}

/** @param port undefined for all traffic */
function mayBeNodePort(port?: Port): boolean {
  if (port?.first === undefined) return true;
  return port.first <= NODE_PORTS[1] && port.last! >= NODE_PORTS[0];
}
