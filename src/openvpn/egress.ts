import { PodConfig } from './pod';
import { Transport } from './values';
import { PodFlowClaim } from '../model/claims';
import { Cidr } from '../values/address';
import { Port } from '../values/port';

export const DNS_PORTS: readonly Port[] = [Port.udp(53), Port.tcp(53)];

/** Lists what a pod sends on behalf of the tunnel, each flow once however many clients have it. */
export class Egress {
  public readonly flows: PodFlowClaim[] = [];
  private readonly keys = new Set<string>();

  constructor(private readonly config: PodConfig) {}

  /** @param ports none for all traffic */
  public to(target: Cidr, ports: readonly Port[]): void {
    const { serviceCidrs, dnsIp } = this.config.network._facts;
    const isDns = (port?: Port): boolean =>
      port?.first === 53 && port.last === 53 && String(target) === String(dnsIp?.toCidr());
    for (const port of ports.length > 0 ? ports : [undefined]) {
      if (target.prefix === 0) this.add('everything', ['anywhere'], port);
      else if (!serviceCidrs.some((range) => range.contains(target))) this.add(String(target), [target], port);
      if (!serviceCidrs.some((range) => range.overlaps(target))) continue;
      // A policy sees a Service's traffic after translation: with an endpoint's address, and a target port that is not known here.
      if (isDns(port)) this.add('cluster DNS', ['pods'], port);
      else this.add("Services' endpoints", ['pods', 'nodes', 'apiServer'], port && { protocol: port.protocol });
    }
  }

  public add(what: string, peers: PodFlowClaim['peers'], port?: Pick<Port, 'protocol' | 'first' | 'last'>): void {
    const key = `${what} ${port?.protocol} ${port?.first} ${port?.last}`;
    if (this.keys.has(key)) return;
    this.keys.add(key);
    this.flows.push({
      purpose: `OpenVPN to ${what}`,
      pods: this.config.pods,
      direction: 'egress',
      peers,
      protocol: port?.protocol as Transport | undefined,
      ports: port?.first === undefined ? undefined : [port.first, port.last!],
    });
  }
}
