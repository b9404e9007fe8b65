import { createHash } from 'crypto';
import { GatewayConfig } from './gateway-config';
import { dnsGrants, Grant, Group, Peer, usesDns } from './peer-config';
import { sortedBy, unique } from '../../values/lists';

/** What iptables allows in a chain's name. */
const LONGEST_CHAIN_NAME = 28;

/** The set of the peers that get no DNS settings. It grants nothing. */
export const NO_DNS = 'no-dns';
export const DNS = 'dns';

/**
 * The grants of a gateway, each written once. A set is a group, the gateway's DNS servers, or the access that one or
 * more peers have of their own. It becomes one chain of the firewall, and one list of routes.
 */
export class AccessSets {
  private readonly grantsBySet = new Map<string, readonly Grant[]>();
  private readonly setsByPeer = new Map<Peer, string[]>();

  constructor(config: GatewayConfig, peers: readonly Peer[]) {
    for (const peer of peers) {
      const groupSets = peer.groups.map((group) => this.add(groupSetName(group), group.grants));
      const ownSets = peer.grants.length > 0 ? [this.add(ownSetName(peer.grants), peer.grants)] : [];
      // The DNS set comes first, as the one without DNS removes all routes that were pushed before it.
      this.setsByPeer.set(peer, [...this.dnsSets(config, peer), ...groupSets.sort(), ...ownSets]);
    }
  }

  /** The sets that some peer has, sorted by name. */
  public get all(): { name: string; grants: readonly Grant[] }[] {
    const sets = [...this.grantsBySet].map(([name, grants]) => ({ name, grants }));
    return sortedBy(sets, ({ name }) => name);
  }

  public namesFor(peer: Peer): readonly string[] {
    return this.setsByPeer.get(peer)!;
  }

  private dnsSets({ dns }: GatewayConfig, peer: Peer): string[] {
    if (!dns) return [];
    return [usesDns(peer) ? this.add(DNS, dnsGrants(dns)) : this.add(NO_DNS, [])];
  }

  private add(name: string, grants: readonly Grant[]): string {
    this.grantsBySet.set(name, grants);
    return name;
  }
}

function hashOf(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

function groupSetName({ name }: Group): string {
  const plain = `g-${name}`;
  return plain.length <= LONGEST_CHAIN_NAME ? plain : `h-${name.slice(0, 9)}-${hashOf(name, 16)}`;
}

/** Peers with the same access share a set. */
function ownSetName(grants: readonly Grant[]): string {
  return `a-${hashOf(String(grantKeys(grants)), 16)}`;
}

/** Equal for two lists of grants that allow the same, in whatever order. */
export function grantKeys(grants: readonly Grant[]): string[] {
  const keys = grants.flatMap(({ target, cidrs, ports }) => {
    const destinations = target.kind === 'service' ? [`${target.namespace}/${target.name}`] : cidrs;
    return destinations.map((destination) => `${destination} [${ports.map(String).sort()}]`);
  });
  return unique(keys).sort();
}
