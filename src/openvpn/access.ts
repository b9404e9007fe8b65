import { OpenVpnSite } from './peers';
import { ipv4CidrOrAddress } from './values';
import { Cidr } from '../values/address';
import { distinct, instanceOf, nonEmptyListOf, optional, Parser, refine } from '../values/parse';
import { Port, port, Protocol } from '../values/port';
import { PropPath } from '../values/prop-path';

export type AccessTarget =
  | { readonly kind: 'pods' | 'services' | 'nodes' }
  | { readonly kind: 'cidr'; readonly cidr: Cidr }
  | { readonly kind: 'site'; readonly site: OpenVpnSite };

export const tcpOrUdpPort: Parser<Port> = refine(port, (parsed, propPath) =>
  (parsed.protocol === Protocol.SCTP ? propPath.invalid(parsed, 'is SCTP, which the tunnel does not translate; use a TCP or UDP port') : parsed));

const portList = optional(distinct(nonEmptyListOf(tcpOrUdpPort, 'give at least one port, or leave the list out to grant all traffic')));

/** Something that a client or site may reach. Whatever is not granted is dropped. */
export class OpenVpnAccess {
  /**
   * The pods of the gateway's cluster, by their own IPv4 addresses.
   *
   * @param ports without them, all traffic
   */
  public static pods(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'pods' }, ports);
  }

  /**
   * The Services of the gateway's cluster, by their IPv4 cluster IPs.
   *
   * @param ports the Services' ports, not their target ports; without them, all traffic
   */
  public static services(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'services' }, ports);
  }

  /**
   * The nodes of the gateway's cluster. It needs the network's `nodeCidrs`.
   *
   * @param ports without them, all traffic
   */
  public static nodes(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'nodes' }, ports);
  }

  /**
   * An IPv4 range or address that the gateway's pod can reach, or that lies behind one of its sites.
   * `0.0.0.0/0` sends all of a client's IPv4 traffic through the gateway, but grants no site and no other client.
   *
   * @param cidr such as `10.96.4.20/32`
   * @param ports without them, all traffic
   */
  public static cidr(cidr: string, ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'cidr', cidr: ipv4CidrOrAddress(cidr, new PropPath('OpenVpnAccess.cidr', 'cidr')) }, ports);
  }

  /**
   * Every range behind a site of the same gateway.
   *
   * @param site what `addSite` returned
   * @param ports without them, all traffic
   */
  public static site(site: OpenVpnSite, ports?: Port[]): OpenVpnAccess {
    const parser = instanceOf(() => OpenVpnSite, "what the gateway's addSite returned");
    return new OpenVpnAccess({ kind: 'site', site: parser(site, new PropPath('OpenVpnAccess.site', 'site')) }, ports);
  }

  /** @internal */
  public readonly _target: AccessTarget;
  /**
   * Empty for all traffic.
   *
   * @internal
   */
  public readonly _ports: readonly Port[];

  private constructor(target: AccessTarget, ports: unknown) {
    this._target = target;
    this._ports = portList(ports, new PropPath(`OpenVpnAccess.${target.kind}`, 'ports')) ?? [];
  }

  /** The call that made it, less its ports. */
  public toString(): string {
    const target = this._target;
    return `OpenVpnAccess.${target.kind}(${target.kind === 'cidr' ? target.cidr : target.kind === 'site' ? target.site.name : ''})`;
  }
}

export const accessList: Parser<OpenVpnAccess[]> = nonEmptyListOf(
  instanceOf(() => OpenVpnAccess, 'an OpenVpnAccess, such as OpenVpnAccess.services([Port.tcp(443)])'),
  'grant something, or leave it out to grant nothing',
);
