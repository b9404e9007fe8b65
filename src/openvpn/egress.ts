import { PodConfig } from './pod';
import { Transport } from './values';
import { PodFlowClaim } from '../network/claims';
import { ConstructContext } from '../network/construct-context';
import { Cidr } from '../values/address';
import { Port } from '../values/port';

export const DNS_PORTS: readonly Port[] = [Port.udp(53), Port.tcp(53)];

/** Enters what a pod sends on behalf of the tunnel, each flow once however many clients have it. */
export class Egress {
  private readonly entered = new Set<string>();

  constructor(private readonly context: ConstructContext, private readonly config: PodConfig) {}

  /** @param ports none for all traffic */
  public to(target: Cidr, ports: readonly Port[]): void {
    const { serviceCidrs, dnsIp } = this.config.network._facts;
    const isDns = (port?: Port): boolean => port?.first === 53 && port.last === 53 && String(target) === String(dnsIp?.toCidr());
    for (const port of ports.length > 0 ? ports : [undefined]) {
      if (target.prefix === 0) this.enter('everything', ['anywhere'], port);
      else if (!serviceCidrs.some((range) => range.contains(target))) this.enter(String(target), [target], port);
      if (!serviceCidrs.some((range) => range.overlaps(target))) continue;
      // A policy sees a Service's traffic after translation: with an endpoint's address, and a target port that is not known here.
      if (isDns(port)) this.enter('cluster DNS', ['pods'], port);
      else this.enter("Services' endpoints", ['pods', 'nodes', 'apiServer'], port && { protocol: port.protocol });
    }
  }

  public enter(what: string, peers: PodFlowClaim['peers'], port?: Pick<Port, 'protocol' | 'first' | 'last'>): void {
    const key = `${what} ${port?.protocol} ${port?.first} ${port?.last}`;
    if (this.entered.has(key)) return;
    this.entered.add(key);
    this.context.enter('podFlows', {
      purpose: `OpenVPN to ${what}`,
      pods: this.config.pods,
      direction: 'egress',
      peers,
      protocol: port?.protocol as Transport | undefined,
      ports: port?.first === undefined ? undefined : [port.first, port.last!],
    });
  }
}
