import { GatewayConfig } from './gateway-config';
import {
  AccessRequest,
  AccessTarget,
  allGrantsOf,
  bringDns,
  Grant,
  Grantee,
  GranteeId,
  Group,
  hasFullTunnel,
  Peer,
  titleOf,
} from './peer-config';
import { GrantTarget } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, IpAddress } from '../../values/address';
import { sortedBy } from '../../values/lists';
import { PropPath } from '../../values/prop-path';
import { peerSecretName } from '../../values/vpn-names';

const HOME_ROUTER_CIDRS = ['192.168.0.0/24', '192.168.1.0/24'].map(Cidr.of);

/** The prop of `ClusterNetwork` that holds the CIDRs for each kind of access. */
const NETWORK_PROPS = {
  pods: 'podCidrs',
  services: 'serviceCidrs',
  service: 'serviceCidrs',
  nodes: 'nodeCidrs',
} as const;

/** A gateway's clients, sites and groups with their grants, each checked as it is added, in constant time. */
export class PeerRegistry {
  private readonly byName = new Map<string, Peer>();
  private readonly byAddress = new Map<bigint, Peer>();
  private readonly bySecretName = new Map<string, Peer>();
  private readonly byMailbox = new Map<string, Peer>();
  private readonly groupsByName = new Map<string, Group>();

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

  /** The groups that have a member, sorted by name. */
  public get groupsInUse(): Group[] {
    const groups = new Set([...this.byName.values()].flatMap((peer) => peer.groups));
    return sortedBy([...groups], ({ name }) => name);
  }

  public peerAt(address: IpAddress): Peer | undefined {
    return this.byAddress.get(address.value);
  }

  /** Where the errors about the options of a peer or group point. */
  public propPathOf(grantee: GranteeId): PropPath {
    return this.context.propPath.at(titleOf(grantee));
  }

  public addGroup(name: string, access: readonly AccessRequest[] = []): Group {
    const group: Group = { kind: 'group', name, grants: [] };
    if (this.groupsByName.has(name)) {
      this.propPathOf(group).error('was added before; give it more with addAccess, or use another name');
    }
    this.grant(group, access);
    this.groupsByName.set(name, group);
    return group;
  }

  public add(draft: Omit<Peer, 'grants'>, access: readonly AccessRequest[] = []): Peer {
    const peer: Peer = { ...draft, grants: [] };
    const propPath = this.propPathOf(peer);
    const secretName = peerSecretName(this.config.name, peer.name);
    this.refuseTakenName(peer, secretName);
    for (const [index, group] of peer.groups.entries()) {
      if (this.groupsByName.get(group.name) === group) continue;
      propPath.at('groups').at(index).invalid(group.name, 'is a group of another gateway; add the group to this one');
    }
    const address = peer.kind === 'shared' ? undefined : peer.source?.first;
    const sameAddress = address && this.peerAt(address);
    if (sameAddress) {
      propPath
        .at('address')
        .invalid(String(address), `is also the address of ${titleOf(sameAddress)}; pick a free one`);
    }

    this.grant(peer, access);
    this.byName.set(peer.name, peer);
    this.bySecretName.set(secretName, peer);
    if (peer.name.includes('@')) this.byMailbox.set(peer.name.toLowerCase(), peer);
    if (address) this.byAddress.set(address.value, peer);
    if (peer.kind !== 'site' && access.length === 0) {
      const message = `${titleOf(peer)} can connect but reach nothing; give it access, or remove it`;
      this.context.warn('openvpn-client-without-access', () => (allGrantsOf(peer).length > 0 ? undefined : message));
    }
    return peer;
  }

  /** Adds all of the access, or throws and adds none. */
  public grant(grantee: Grantee, access: readonly AccessRequest[]): void {
    const propPath = this.propPathOf(grantee).at('access');
    const grants = access.map((request, index) => this.resolveGrant(grantee, request, propPath.at(index)));
    this.requireResolver(grantee, grants, propPath);
    if (grantee.kind !== 'site' && bringDns(grants)) {
      for (const server of this.config.dns?.servers ?? []) {
        this.refuseRoutingLoop(server.toCidr(), this.context.propPath.at('dnsServers'), server);
      }
    }
    grantee.grants.push(...grants);
    for (const { cidrs } of grants) cidrs.forEach((cidr) => this.warnOfRiskyGrant(grantee, cidr));
    if (grants.some(({ target }) => target.kind === 'pods')) this.warnOfNodesAmongPods(grantee);
  }

  private refuseTakenName(peer: Peer, secretName: string): void {
    const propPath = this.propPathOf(peer);
    // Two spellings of one e-mail address are one person, who would keep their access when one of them is removed.
    const sameName = this.byName.get(peer.name) ?? this.byMailbox.get(peer.name.toLowerCase());
    if (sameName) {
      propPath.error(
        `has the name of the ${titleOf(sameName)}; give each its own, or use addSharedClient for replicas`,
      );
    }
    const sameSecret = this.bySecretName.get(secretName);
    if (sameSecret) {
      propPath.error(`would share the Secret ${secretName} with the ${titleOf(sameSecret)}; rename one of them`);
    }
  }

  private requireResolver(grantee: Grantee, grants: readonly Grant[], propPath: PropPath): void {
    if (this.config.dns) return;
    const fix = "set the network's dnsIp, or the gateway's dnsServers";
    if (hasFullTunnel(grants)) {
      propPath.error(`has 0.0.0.0/0 but no resolver, so the client's DNS would go round the tunnel; ${fix}`);
    }
    if (grantee.kind !== 'site' && grants.some(({ target }) => target.kind === 'service')) {
      propPath.error(`has a Service but no resolver, so a client could not look up the Service's name; ${fix}`);
    }
  }

  private warnOfNodesAmongPods(grantee: Grantee): void {
    const { podCidrs, nodeCidrs = [], podsInNodeCidrs } = this.config.network._facts;
    if (!podsInNodeCidrs && !podCidrs.some((pods) => nodeCidrs.some((nodes) => nodes.overlaps(pods)))) return;
    this.context.warn(
      'openvpn-pods-include-nodes',
      `${titleOf(grantee)} is granted the pod CIDRs, which also hold the nodes and all else in their network; ` +
        'grant narrower ranges with OpenVpnAccess.cidr()',
    );
  }

  private warnOfRiskyGrant(grantee: Grantee, cidr: Cidr): void {
    if (cidr.prefix === 0) {
      this.context.warn(
        'openvpn-grants-everything',
        `${titleOf(grantee)} is granted 0.0.0.0/0, which includes every pod, Service and node; grant narrower ranges`,
      );
    } else if (grantee.kind !== 'site') {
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

  private resolveGrant(grantee: Grantee, access: AccessRequest, propPath: PropPath): Grant {
    const target = access._target;
    const ownCidrs = grantee.kind === 'site' ? grantee.cidrs : [];
    const cidrs = this.cidrsOf(access, propPath);
    for (const cidr of cidrs) {
      const siteCidr = ownCidrs.find((candidate) => candidate.overlaps(cidr));
      if (siteCidr) {
        const problem = `overlaps ${siteCidr}, which lies behind the site itself; grant only what lies elsewhere`;
        propPath.invalid(access, problem);
      }
      // A client with a Service is pushed a route that keeps the gateway outside the tunnel, which a site would ignore.
      if (target.kind !== 'service' || grantee.kind === 'site') this.refuseRoutingLoop(cidr, propPath, access);
    }
    return { target: grantTargetOf(target), cidrs, ports: access._ports };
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
        'grant single Services, or give the exposure a host';
      propPath.invalid(value, problem);
    }
  }
}

function grantTargetOf(target: AccessTarget): GrantTarget {
  if (target.kind === 'site') return { kind: 'site', name: target.site.name };
  return target.kind === 'service' ? target : { kind: target.kind };
}
