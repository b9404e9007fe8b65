import { GatewayConfig } from './gateway-config';
import { AccessRequest, Grant, hasFullTunnel, Peer, PeerId, titleOf, usesDns } from './peer-config';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, IpAddress } from '../../values/address';
import { PropPath } from '../../values/prop-path';

const HOME_ROUTER_CIDRS = ['192.168.0.0/24', '192.168.1.0/24'].map(Cidr.of);

/** The prop of `ClusterNetwork` that holds the CIDRs for each kind of access. */
const NETWORK_PROPS = { pods: 'podCidrs', services: 'serviceCidrs', nodes: 'nodeCidrs' } as const;

/** A gateway's clients and sites with their grants, each checked as it is added. Adding one takes constant time. */
export class PeerRegistry {
  private readonly byName = new Map<string, Peer>();
  private readonly byAddress = new Map<bigint, Peer>();

  constructor(
    private readonly context: ConstructContext,
    public readonly config: GatewayConfig,
  ) {
    this.warnOfHomeRouterOverlap(config.clientCidr);
  }

  /** Sorted by name, so that the order in which they were added does not change the YAML. */
  public get peers(): Peer[] {
    return [...this.byName.keys()].sort().map((name) => this.byName.get(name)!);
  }

  public peerAt(address: IpAddress): Peer | undefined {
    return this.byAddress.get(address.value);
  }

  /** Where the errors about a peer's options point. */
  public propPathOf(peer: PeerId): PropPath {
    return this.context.propPath.at(titleOf(peer));
  }

  public add(draft: Omit<Peer, 'grants'>, access: readonly AccessRequest[] = []): Peer {
    const peer: Peer = { ...draft, grants: [] };
    const propPath = this.propPathOf(peer);
    const sameName = this.byName.get(peer.name);
    if (sameName) {
      propPath.error(
        `has the name of the ${titleOf(sameName)}; give each its own, or use addSharedClient for replicas`,
      );
    }
    const address = peer.kind === 'shared' ? undefined : peer.source.first;
    const sameAddress = address && this.peerAt(address);
    if (sameAddress) {
      propPath
        .at('address')
        .invalid(String(address), `is also the address of ${titleOf(sameAddress)}; pick a free one`);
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
    const grants = access.map((request, index) => this.resolveGrant(peer, request, propPath.at(index)));
    if (hasFullTunnel({ grants }) && !this.config.dns) {
      const fix = "set the network's dnsIp, or the gateway's dnsServers";
      propPath.error(`has 0.0.0.0/0 but no resolver, so the client's DNS would go round the tunnel; ${fix}`);
    }
    if (usesDns({ ...peer, grants })) {
      for (const server of this.config.dns?.servers ?? []) {
        this.refuseRoutingLoop(server.toCidr(), this.context.propPath.at('dnsServers'), server);
      }
    }
    peer.grants.push(...grants);
    for (const { cidrs } of grants) cidrs.forEach((cidr) => this.warnOfRiskyGrant(peer, cidr));
    if (grants.some(({ target }) => target.kind === 'pods')) this.warnOfNodesAmongPods(peer);
  }

  private warnOfNodesAmongPods(peer: Peer): void {
    const { podCidrs, nodeCidrs = [], podsInNodeCidrs } = this.config.network._facts;
    if (!podsInNodeCidrs && !podCidrs.some((pods) => nodeCidrs.some((nodes) => nodes.overlaps(pods)))) return;
    this.context.warn(
      'openvpn-pods-include-nodes',
      `${titleOf(peer)} is granted the pod CIDRs, which also hold the nodes and all else in their network; ` +
        'grant narrower ranges with OpenVpnAccess.cidr()',
    );
  }

  private warnOfRiskyGrant(peer: Peer, cidr: Cidr): void {
    if (cidr.prefix === 0) {
      this.context.warn(
        'openvpn-grants-everything',
        `${titleOf(peer)} is granted 0.0.0.0/0, which includes every pod, Service and node; grant narrower ranges`,
      );
    } else if (peer.kind !== 'site') {
      this.warnOfHomeRouterOverlap(cidr);
    }
  }

  private warnOfHomeRouterOverlap(cidr: Cidr): void {
    const routerCidr = HOME_ROUTER_CIDRS.find((candidate) => candidate.overlaps(cidr));
    if (!routerCidr) return;
    this.context.warn(
      'openvpn-home-range',
      `clients get a route to ${cidr}, which overlaps ${routerCidr} of many home routers; ` +
        'use another range if people dial in from home',
    );
  }

  private resolveGrant(peer: Peer, access: AccessRequest, propPath: PropPath): Grant {
    const cidrs = this.cidrsOf(access, propPath);
    for (const cidr of cidrs) {
      const siteCidr = peer.cidrs.find((candidate) => candidate.overlaps(cidr));
      if (siteCidr) {
        const problem = `overlaps ${siteCidr}, which lies behind the site itself; grant only what lies elsewhere`;
        propPath.invalid(access, problem);
      }
      this.refuseRoutingLoop(cidr, propPath, access);
    }
    const target = access._target;
    return {
      target: target.kind === 'site' ? { kind: 'site', name: target.site.name } : { kind: target.kind },
      cidrs,
      ports: access._ports,
    };
  }

  /** The IPv4 CIDRs that an `OpenVpnAccess` stands for. */
  private cidrsOf(access: AccessRequest, propPath: PropPath): readonly Cidr[] {
    const { network, clientCidr } = this.config;
    const target = access._target;
    if (target.kind === 'site') {
      if (this.byName.get(target.site.name) !== target.site) {
        propPath.invalid(access, 'names a site of another gateway; add the site to this one');
      }
      return target.site.cidrs;
    }
    if (target.kind === 'cidr') {
      if (target.cidr.prefix > 0 && target.cidr.overlaps(clientCidr)) {
        const problem =
          `overlaps clientCidr ${clientCidr}, and clients cannot reach each other; ` +
          'grant a range outside it, or move clientCidr';
        propPath.invalid(access, problem);
      }
      return [target.cidr];
    }
    const prop = NETWORK_PROPS[target.kind];
    const cidrs = network._facts[prop]?.filter(({ family }) => family === 4) ?? [];
    if (cidrs.length === 0) propPath.invalid(access, `needs an IPv4 range in ${prop} of ${network.node.path}; add one`);
    return cidrs;
  }

  /**
   * A route that contains the gateway's own address sends the tunnel's packets into the tunnel. The client then
   * connects, but no traffic flows.
   */
  private refuseRoutingLoop(route: Cidr, propPath: PropPath, value: unknown): void {
    // 0.0.0.0/0 is pushed as redirect-gateway, which keeps a route to the gateway outside the tunnel.
    if (route.prefix === 0) return;
    const { remote, exposure, network } = this.config;
    if (remote.host instanceof IpAddress && route.contains(remote.host)) {
      const problem =
        `would route the gateway's own address ${remote.host} into the tunnel; ` +
        `grant narrower ranges, or expose it on an address outside ${route}`;
      propPath.invalid(value, problem);
    }
    const clientsUseClusterIp = exposure.host === undefined;
    if (clientsUseClusterIp && network._facts.serviceCidrs.some((serviceCidr) => route.contains(serviceCidr))) {
      const problem =
        "would route the gateway's own cluster IP into the tunnel; " +
        'grant single Services with OpenVpnAccess.cidr(), or give the exposure a host';
      propPath.invalid(value, problem);
    }
  }
}
