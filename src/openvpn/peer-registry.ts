import { GatewayConfig } from './gateway-config';
import { AccessRequest, Grant, Peer, titleOf, usesDns } from './peer-config';
import { ConstructContext } from '../network/construct-context';
import { Cidr, IpAddress } from '../values/address';
import { PropPath } from '../values/prop-path';

const HOME_RANGES = ['192.168.0.0/24', '192.168.1.0/24'].map(Cidr.of);

/** A gateway's clients and sites with their grants, each checked as it is added. Adding one costs the same however many there are. */
export class PeerRegistry {
  private readonly byName = new Map<string, Peer>();
  private readonly byAddress = new Map<bigint, Peer>();

  constructor(
    private readonly context: ConstructContext,
    public readonly config: GatewayConfig,
  ) {
    this.warnOfHomeRange(config.clientCidr);
  }

  /** By name, so that the order in which they were added does not show. */
  public get peers(): Peer[] {
    return [...this.byName.keys()].sort().map((name) => this.byName.get(name)!);
  }

  public peerAt(address: IpAddress): Peer | undefined {
    return this.byAddress.get(address.value);
  }

  /** Where the errors about a peer's options point. */
  public propPathOf(peer: Pick<Peer, 'kind' | 'name'>): PropPath {
    return this.context.propPath.at(titleOf(peer));
  }

  public add(draft: Omit<Peer, 'grants'>, access: readonly AccessRequest[] = []): Peer {
    const peer: Peer = { ...draft, grants: [] };
    const propPath = this.propPathOf(peer);
    const namesake = this.byName.get(peer.name);
    if (namesake) {
      propPath.error(
        `has the name of the ${titleOf(namesake)}; give each its own, or use addSharedClient for replicas`,
      );
    }
    const address = peer.kind === 'shared' ? undefined : peer.source.first;
    const holder = address && this.peerAt(address);
    if (holder) {
      propPath.at('address').invalid(String(address), `is also the address of ${titleOf(holder)}; pick a free one`);
    }

    this.grant(peer, access);
    this.byName.set(peer.name, peer);
    if (address) this.byAddress.set(address.value, peer);
    if (peer.kind !== 'site' && access.length === 0) {
      const message = `${titleOf(peer)} can connect but reach nothing; give it access, or remove it`;
      this.context.warn('openvpn-client-without-access', () => (peer.grants.length > 0 ? undefined : message));
    }
    return peer;
  }

  /** Adds all of the access, or throws and adds none. */
  public grant(peer: Peer, access: readonly AccessRequest[]): void {
    const propPath = this.propPathOf(peer).at('access');
    const grants = access.map((request, index): Grant => {
      const { _target: target, _ports: ports } = request;
      const cidrs = this.rangesOf(peer, request, propPath.at(index));
      return {
        target: target.kind === 'site' ? { kind: 'site', name: target.site.name } : { kind: target.kind },
        cidrs,
        ports,
      };
    });
    if (usesDns({ ...peer, grants })) {
      for (const server of this.config.dns?.servers ?? []) {
        this.checkRoute(server.toCidr(), this.context.propPath.at('dnsServers'), server);
      }
    }
    peer.grants.push(...grants);

    for (const cidr of grants.flatMap(({ cidrs }) => cidrs)) {
      if (cidr.prefix === 0) {
        this.context.warn(
          'openvpn-grants-everything',
          `${titleOf(peer)} is granted 0.0.0.0/0, which includes the nodes and a cloud's metadata service; grant narrower ranges`,
        );
      } else if (peer.kind !== 'site') {
        this.warnOfHomeRange(cidr);
      }
    }
  }

  private warnOfHomeRange(range: Cidr): void {
    const home = HOME_RANGES.find((each) => each.overlaps(range));
    if (home) {
      this.context.warn(
        'openvpn-home-range',
        `clients get a route to ${range}, which overlaps ${home} of many home routers; use another range if people dial in from home`,
      );
    }
  }

  private rangesOf(peer: Peer, access: AccessRequest, propPath: PropPath): readonly Cidr[] {
    const { network, clientCidr } = this.config;
    const target = access._target;
    let ranges: readonly Cidr[];
    if (target.kind === 'site') {
      if (this.byName.get(target.site.name) !== target.site) {
        propPath.invalid(access, 'names a site of another gateway; add the site to this one');
      }
      ranges = target.site.cidrs;
    } else if (target.kind === 'cidr') {
      ranges = [target.cidr];
      if (target.cidr.prefix > 0 && target.cidr.overlaps(clientCidr)) {
        propPath.invalid(
          access,
          `overlaps clientCidr ${clientCidr}, and clients cannot reach each other; grant a range outside it, or move clientCidr`,
        );
      }
    } else {
      const prop = ({ pods: 'podCidrs', services: 'serviceCidrs', nodes: 'nodeCidrs' } as const)[target.kind];
      ranges = network._facts[prop]?.filter(({ family }) => family === 4) ?? [];
      if (ranges.length === 0) {
        propPath.invalid(access, `needs an IPv4 range in ${prop} of ${network.node.path}; add one`);
      }
    }
    for (const range of ranges) {
      const own = peer.cidrs.find((cidr) => cidr.overlaps(range));
      if (own) {
        propPath.invalid(access, `overlaps ${own}, which lies behind the site itself; grant only what lies elsewhere`);
      }
      this.checkRoute(range, propPath, access);
    }
    return ranges;
  }

  /** A route that holds the gateway's own address leads the tunnel into itself: it comes up, and then carries nothing. */
  private checkRoute(range: Cidr, propPath: PropPath, value: unknown): void {
    const {
      remote: { host },
      exposure,
      network,
    } = this.config;
    // redirect-gateway keeps a route to the gateway outside the tunnel.
    if (range.prefix === 0) return;
    if (host instanceof IpAddress && range.contains(host)) {
      propPath.invalid(
        value,
        `would route the gateway's own address ${host} into the tunnel; grant narrower ranges, or expose it on an address outside ${range}`,
      );
    }
    if (exposure.host === undefined && network._facts.serviceCidrs.some((services) => range.contains(services))) {
      propPath.invalid(
        value,
        "would route the gateway's own cluster IP into the tunnel; grant single Services with OpenVpnAccess.cidr(), or give the exposure a host",
      );
    }
  }
}
