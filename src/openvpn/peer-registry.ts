import { accessList, OpenVpnAccess } from './access';
import { DNS_PORTS, Egress } from './egress';
import { GatewayConfig } from './gateway-config';
import { ConstructContext } from '../network/construct-context';
import { defineWarning } from '../network/warnings';
import { Cidr, compareCidrs, IpAddress } from '../values/address';
import { Port } from '../values/port';
import { PropPath } from '../values/prop-path';

const NO_ACCESS = defineWarning('openvpn-client-without-access', 'An OpenVPN client can connect, but is granted nothing.');
const FULL_TUNNEL = defineWarning('openvpn-grants-everything', "An OpenVPN client is granted 0.0.0.0/0, which includes the nodes and a cloud's metadata service.");
const HOME_RANGE = defineWarning('openvpn-home-range', "An OpenVPN gateway pushes a range that home routers use, so it may clash with a client's own network.");

const HOME_RANGES = ['192.168.0.0/24', '192.168.1.0/24'].map(Cidr.of);

/** One range that a peer may reach. */
export interface Grant {
  readonly cidr: Cidr;
  /** Empty for all traffic. */
  readonly ports: readonly Port[];
}

export interface Peer {
  readonly kind: 'client' | 'shared' | 'site';
  readonly name: string;
  /** Its one address in the tunnel, or a shared client's pool. */
  readonly source: Cidr;
  /** The ranges behind a site. */
  readonly cidrs: readonly Cidr[];
  readonly grants: Grant[];
  /** Whether it is told of the gateway's resolvers, and may ask them. */
  usesDns: boolean;
}

export interface SiteRange {
  readonly cidr: Cidr;
  readonly site: Peer;
}

/** How errors and warnings name a peer. */
export function titleOf({ kind, name }: Pick<Peer, 'kind' | 'name'>): string {
  return `${kind === 'shared' ? 'shared client' : kind} "${name}"`;
}

/** A gateway's clients and sites with their grants. Adding one costs the same however many there are. */
export class PeerRegistry {
  private readonly byName = new Map<string, Peer>();
  private readonly byAddress = new Map<bigint, Peer>();
  private readonly listeners: (() => void)[] = [];
  private readonly grantListeners = new Map<Peer, (() => void)[]>();
  private readonly egress: Egress;
  private sortedSites?: SiteRange[];

  constructor(private readonly context: ConstructContext, public readonly config: GatewayConfig) {
    this.egress = new Egress(context, config);
    this.warnOfHomeRange(config.clientCidr);
  }

  /** By name, so that the order in which they were added does not show. */
  public get peers(): Peer[] {
    return [...this.byName.keys()].sort().map((name) => this.byName.get(name)!);
  }

  /** In the order of their addresses. */
  public get siteRanges(): readonly SiteRange[] {
    this.sortedSites ??= [...this.byName.values()]
      .flatMap((site) => site.cidrs.map((cidr) => ({ cidr, site })))
      .sort((a, b) => compareCidrs(a.cidr, b.cidr));
    return this.sortedSites;
  }

  /** Calls `listener` after each change. */
  public onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Calls `listener` after each further grant to `peer`. */
  public onGrant(peer: Peer, listener: () => void): void {
    this.grantListeners.set(peer, [...this.grantListeners.get(peer) ?? [], listener]);
  }

  public peerAt(address: IpAddress): Peer | undefined {
    return this.byAddress.get(address.value);
  }

  /** A site's range that overlaps `range`. Sites do not overlap each other, so only the last that starts before its end can. */
  public siteOverlapping(range: Cidr): SiteRange | undefined {
    const sites = this.siteRanges;
    let [low, high] = [0, sites.length];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (sites[middle].cidr.first.value <= range.last.value) low = middle + 1;
      else high = middle;
    }
    return sites[low - 1]?.cidr.overlaps(range) ? sites[low - 1] : undefined;
  }

  public add(draft: Pick<Peer, 'kind' | 'name' | 'source' | 'cidrs'>, access: readonly OpenVpnAccess[] | undefined): Peer {
    const { context } = this;
    const peer: Peer = { ...draft, grants: [], usesDns: false };
    const propPath = context.propPath.at(titleOf(peer));
    const namesake = this.byName.get(peer.name);
    if (namesake) propPath.error(`has the name of the ${titleOf(namesake)}; give each its own, or use addSharedClient for replicas`);
    if (peer.kind !== 'shared') {
      const holder = this.peerAt(peer.source.first);
      if (holder) propPath.at('address').invalid(String(peer.source.first), `is also the address of ${titleOf(holder)}; pick a free one`);
    }
    if (access) this.grant(peer, access);
    if (peer.kind !== 'shared') this.byAddress.set(peer.source.first.value, peer);
    this.byName.set(peer.name, peer);
    if (peer.kind === 'site') {
      this.sortedSites = undefined;
      peer.cidrs.forEach((cidr, index) => context.enter('ranges', { prop: propPath.at('cidrs').at(index).prop, cidr, role: 'remote', reach: context.construct }));
    } else if (!access) {
      context.warn(NO_ACCESS, () => (peer.grants.length > 0 ? undefined : `${titleOf(peer)} can connect but reach nothing; give it access, or remove it`));
    }
    const link = `OpenVPN, ${peer.kind === 'shared' ? peer.source : peer.source.first}`;
    context.enter('neighbours', { name: peer.name, kind: peer.kind === 'site' ? 'vpnSite' : 'vpnClient', link });
    this.listeners.forEach((listener) => listener());
    return peer;
  }

  public grant(peer: Peer, given: unknown): void {
    const propPath = this.context.propPath.at(titleOf(peer)).at('access');
    const resolved = accessList(given, propPath).map((access, index) => ({ access, ranges: this.rangesOf(peer, access, propPath.at(index)) }));
    for (const { access: { _target: target, _ports: ports }, ranges } of resolved) {
      const label = target.kind === 'site' ? `site ${target.site.name}` : target.kind;
      this.enterGrant(peer, target.kind === 'cidr' ? String(target.cidr) : `${label} (${ranges.join(', ')})`, ports);
      for (const cidr of ranges) {
        peer.grants.push({ cidr, ports });
        if (target.kind !== 'site') this.egress.to(cidr, ports);
        if (cidr.prefix === 0) {
          this.context.warn(FULL_TUNNEL, `${titleOf(peer)} is granted 0.0.0.0/0, which includes the nodes and a cloud's metadata service; grant narrower ranges`);
        } else if (peer.kind !== 'site') {
          this.warnOfHomeRange(cidr);
        }
      }
      if (target.kind !== 'site' && peer.kind !== 'site') this.grantDns(peer);
    }
    [...this.listeners, ...this.grantListeners.get(peer) ?? []].forEach((listener) => listener());
  }

  private grantDns(peer: Peer): void {
    if (peer.usesDns || !this.config.dns) return;
    peer.usesDns = true;
    for (const server of this.config.dns.servers) {
      this.checkRoute(server.toCidr(), this.context.propPath.at('dnsServers'), server);
      this.enterGrant(peer, `DNS (${server})`, DNS_PORTS);
      this.egress.to(server.toCidr(), DNS_PORTS);
    }
  }

  private enterGrant(peer: Peer, target: string, ports: readonly Port[]): void {
    this.context.enter('grants', { who: peer.name, target, ports: ports.map(String) });
  }

  private warnOfHomeRange(range: Cidr): void {
    const home = HOME_RANGES.find((each) => each.overlaps(range));
    if (home) this.context.warn(HOME_RANGE, `clients get a route to ${range}, which overlaps ${home} of many home routers; use another range if people dial in from home`);
  }

  private rangesOf(peer: Peer, access: OpenVpnAccess, propPath: PropPath): readonly Cidr[] {
    const { network, clientCidr } = this.config;
    const target = access._target;
    let ranges: readonly Cidr[];
    if (target.kind === 'site') {
      if (target.site._registry !== this) propPath.invalid(access, 'names a site of another gateway; add the site to this one');
      ranges = target.site._peer.cidrs;
    } else if (target.kind === 'cidr') {
      ranges = [target.cidr];
      if (target.cidr.prefix > 0 && target.cidr.overlaps(clientCidr)) {
        propPath.invalid(access, `overlaps clientCidr ${clientCidr}, and clients cannot reach each other; grant a range outside it, or move clientCidr`);
      }
    } else {
      const prop = ({ pods: 'podCidrs', services: 'serviceCidrs', nodes: 'nodeCidrs' } as const)[target.kind];
      ranges = network._facts[prop]?.filter(({ family }) => family === 4) ?? [];
      if (ranges.length === 0) propPath.invalid(access, `needs an IPv4 range in ${prop} of ${network.node.path}; add one`);
    }
    for (const range of ranges) {
      const own = peer.cidrs.find((cidr) => cidr.overlaps(range));
      if (own) propPath.invalid(access, `overlaps ${own}, which lies behind the site itself; grant only what lies elsewhere`);
      this.checkRoute(range, propPath, access);
    }
    return ranges;
  }

  /** A route that holds the gateway's own address leads the tunnel into itself: it comes up, and then carries nothing. */
  private checkRoute(range: Cidr, propPath: PropPath, value: unknown): void {
    const { remote: { host }, exposure, network } = this.config;
    // redirect-gateway keeps a route to the gateway outside the tunnel.
    if (range.prefix === 0) return;
    if (host instanceof IpAddress && range.contains(host)) {
      propPath.invalid(value, `would route the gateway's own address ${host} into the tunnel; grant narrower ranges, or expose it on an address outside ${range}`);
    }
    if (exposure.host === undefined && network._facts.serviceCidrs.some((services) => range.contains(services))) {
      propPath.invalid(value, "would route the gateway's own cluster IP into the tunnel; grant single Services with OpenVpnAccess.cidr(), or give the exposure a host");
    }
  }
}
