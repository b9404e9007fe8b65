import { Dns } from './dns';
import { GatewayConfig } from './gateway-config';
import { GrantTarget } from '../../model/claims';
import { Cidr, compareCidrs } from '../../values/address';
import { Port } from '../../values/port';
import { DNS_PORTS } from '../egress';

/** A client or site of a gateway. */
export interface Peer {
  readonly kind: 'client' | 'shared' | 'site';
  readonly name: string;
  /** The common name of the peer's certificate: its name, with its generation from the second on. */
  readonly commonName: string;
  /** A fixed address in the tunnel as a /32, or a shared client's pool. Undefined if the gateway picks the address. */
  readonly source?: Cidr;
  /** The CIDRs behind a site. */
  readonly cidrs: readonly Cidr[];
  readonly groups: readonly Group[];
  /** The peer's own grants. `addAccess` adds to these. */
  readonly grants: Grant[];
}

/** Access that several clients share. */
export interface Group {
  readonly kind: 'group';
  readonly name: string;
  /** `addAccess` adds to these. */
  readonly grants: Grant[];
}

/** Whatever can be given access. */
export type Grantee = Peer | Group;

export type GranteeId = Pick<Grantee, 'kind' | 'name'>;

/** One `OpenVpnAccess` of a peer or group. */
export interface Grant {
  readonly target: GrantTarget;
  /** The addresses that it stands for. For a Service, those that the Service may have. */
  readonly cidrs: readonly Cidr[];
  /** Empty for all traffic. */
  readonly ports: readonly Port[];
}

/** What an `OpenVpnAccess` names. */
export type AccessTarget =
  | { readonly kind: 'pods' | 'services' | 'nodes' }
  | { readonly kind: 'cidr'; readonly cidr: Cidr }
  | { readonly kind: 'service'; readonly namespace: string; readonly name: string }
  | { readonly kind: 'site'; readonly site: Peer };

/** An `OpenVpnAccess`, as the gateway reads it. */
export interface AccessRequest {
  readonly _target: AccessTarget;
  readonly _ports: readonly Port[];
}

/** How errors and warnings name a peer or group. */
export function titleOf({ kind, name }: GranteeId): string {
  return `${kind === 'shared' ? 'shared client' : kind} "${name}"`;
}

/** The peer's own grants and those of its groups. The gateway's DNS servers are not included. */
export function allGrantsOf({ grants, groups }: Peer): Grant[] {
  return [...grants, ...groups.flatMap((group) => group.grants)];
}

/** Whether these grants give a client the gateway's DNS settings. All do but those of a site. */
export function bringDns(grants: readonly Grant[]): boolean {
  return grants.some(({ target }) => target.kind !== 'site');
}

/** Whether a peer gets the gateway's DNS settings and may query the DNS servers. */
export function usesDns({ kind, grants, groups }: Peer): boolean {
  return kind !== 'site' && (bringDns(grants) || groups.some((group) => bringDns(group.grants)));
}

export function dnsGrants({ servers }: Dns): Grant[] {
  return servers.map((server) => ({ target: { kind: 'dns' }, cidrs: [server.toCidr()], ports: DNS_PORTS }));
}

/** Whether a peer with these grants sends all of its traffic into the tunnel. */
export function hasFullTunnel(grants: readonly Grant[]): boolean {
  return grants.some(({ cidrs }) => cidrs.some(({ prefix }) => prefix === 0));
}

/** The name in the cluster's DNS of the Service that a grant names. Undefined for any other grant. */
export function serviceHostOf({ network }: GatewayConfig, { target }: Grant): string | undefined {
  return target.kind === 'service'
    ? `${target.name}.${target.namespace}.svc.${network._facts.clusterDomain}`
    : undefined;
}

/** The one address pool that all shared clients use. Undefined if there are none. */
export function poolOf(peers: readonly Peer[]): Cidr | undefined {
  return peers.find(({ kind }) => kind === 'shared')?.source;
}

export interface SiteRange {
  readonly cidr: Cidr;
  readonly site: Peer;
}

/** The CIDRs behind a gateway's sites. */
export class SiteIndex {
  /** Sorted by address. */
  public readonly ranges: readonly SiteRange[];

  constructor(peers: readonly Peer[]) {
    this.ranges = peers
      .flatMap((site) => site.cidrs.map((cidr) => ({ cidr, site })))
      .sort((a, b) => compareCidrs(a.cidr, b.cidr));
  }

  /**
   * Finds a site's CIDR that overlaps `range`, by binary search. Sites do not overlap each other, so the only candidate
   * is the last CIDR that starts before `range` ends.
   */
  public overlapping(range: Cidr): SiteRange | undefined {
    let low = 0;
    let high = this.ranges.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.ranges[middle].cidr.first.value <= range.last.value) low = middle + 1;
      else high = middle;
    }
    const candidate = this.ranges[low - 1];
    return candidate?.cidr.overlaps(range) ? candidate : undefined;
  }
}
