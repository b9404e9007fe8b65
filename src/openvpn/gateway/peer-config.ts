import { GrantTarget } from '../../model/claims';
import { Cidr, compareCidrs } from '../../values/address';
import { Port } from '../../values/port';

/** A client or site of a gateway. */
export interface Peer {
  readonly kind: 'client' | 'shared' | 'site';
  readonly name: string;
  /** The peer's address in the tunnel as a /32, or a shared client's pool. */
  readonly source: Cidr;
  /** The CIDRs behind a site. */
  readonly cidrs: readonly Cidr[];
  /** `addAccess` adds to these. */
  readonly grants: Grant[];
}

export type PeerId = Pick<Peer, 'kind' | 'name'>;

/** One `OpenVpnAccess` of a peer, with the addresses that it stands for. */
export interface Grant {
  readonly target: GrantTarget;
  readonly cidrs: readonly Cidr[];
  /** Empty for all traffic. */
  readonly ports: readonly Port[];
}

/** One CIDR that a peer may reach. */
export interface Route {
  readonly cidr: Cidr;
  /** Empty for all traffic. */
  readonly ports: readonly Port[];
}

/** What an `OpenVpnAccess` names. */
export type AccessTarget =
  | { readonly kind: 'pods' | 'services' | 'nodes' }
  | { readonly kind: 'cidr'; readonly cidr: Cidr }
  | { readonly kind: 'site'; readonly site: Peer };

/** An `OpenVpnAccess`, as the gateway reads it. */
export interface AccessRequest {
  readonly _target: AccessTarget;
  readonly _ports: readonly Port[];
}

/** How errors and warnings name a peer. */
export function titleOf({ kind, name }: PeerId): string {
  return `${kind === 'shared' ? 'shared client' : kind} "${name}"`;
}

/** What the peer was granted, CIDR by CIDR. The gateway's DNS servers are not included. */
export function routesOf({ grants }: Peer): Route[] {
  return grants.flatMap(({ cidrs, ports }) => cidrs.map((cidr) => ({ cidr, ports })));
}

/**
 * Whether a peer gets the gateway's DNS settings and may query the DNS servers. True for a client with access to
 * something other than a site.
 */
export function usesDns({ kind, grants }: Peer): boolean {
  return kind !== 'site' && grants.some(({ target }) => target.kind !== 'site');
}

/** Whether the peer sends all of its traffic into the tunnel. */
export function hasFullTunnel({ grants }: Pick<Peer, 'grants'>): boolean {
  return grants.some(({ cidrs }) => cidrs.some(({ prefix }) => prefix === 0));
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
