import {
  ipv4Address,
  ipv4Cidr,
  ipv4Host,
  serverCommonName,
  siteCidrs,
  tunnelProtocol,
  tunnelAddress,
  tunnelCidr,
} from './values';
import { Cidr } from '../values/address';
import { bool, distinct, listOf, refine, struct } from '../values/parse';
import { portNumber, Protocol } from '../values/port';
import { PropPath } from '../values/prop-path';
import { peerName } from '../values/vpn-names';

/**
 * Everything that a site's `OpenVpnSiteClient` needs to know. Every field is required, so that a field lost between two
 * apps is an error.
 */
export interface OpenVpnSiteAttributes {
  /** The site's name in the gateway. */
  readonly name: string;
  /** The site's address in the tunnel. */
  readonly address: string;
  /** The tunnel's CIDR. */
  readonly clientCidr: string;
  /** The CIDRs behind the site. */
  readonly cidrs: string[];
  /** The CIDRs to which the site has some access. The gateway enforces the grants themselves. */
  readonly routes: string[];
  /** The gateway's name or address. */
  readonly host: string;
  /** The gateway's port. */
  readonly port: number;
  /** The protocol that carries the tunnel: UDP or TCP. */
  readonly protocol: Protocol;
  /** The common name of the gateway's certificate. */
  readonly serverCommonName: string;
  /** Whether the gateway requires a tls-crypt key. */
  readonly tlsCrypt: boolean;
}

/** A site of a gateway in this app or another. */
export interface IOpenVpnSite {
  /** Everything that the site's `OpenVpnSiteClient` needs to know, as plain data with no secrets. */
  readonly attributes: OpenVpnSiteAttributes;
}

const parseFields = struct<OpenVpnSiteAttributes>()({
  name: peerName,
  address: ipv4Address,
  clientCidr: tunnelCidr,
  cidrs: siteCidrs,
  routes: distinct(listOf(ipv4Cidr)),
  host: ipv4Host,
  port: portNumber,
  protocol: tunnelProtocol,
  serverCommonName,
  tlsCrypt: bool,
});

function refuseOverlaps(cidrs: readonly Cidr[], others: readonly Cidr[], propPath: PropPath): void {
  for (const [index, cidr] of cidrs.entries()) {
    const overlap = others.find((other) => other.overlaps(cidr));
    if (!overlap) continue;
    const problem = `overlaps ${overlap}, so the site could not route it; mend the site in the gateway's app`;
    propPath.at(index).invalid(String(cidr), problem);
  }
}

export const siteAttributes = refine(parseFields, (site, propPath) => {
  const checkAddress = tunnelAddress(site.clientCidr);
  checkAddress(String(site.address), propPath.at('address'));
  refuseOverlaps(site.cidrs, [site.clientCidr], propPath.at('cidrs'));
  refuseOverlaps(site.routes, [site.clientCidr, ...site.cidrs], propPath.at('routes'));
  return site;
});

export type SiteAttributes = ReturnType<typeof siteAttributes>;
