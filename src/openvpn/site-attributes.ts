import {
  ipv4Address,
  ipv4Cidr,
  ipv4Host,
  peerName,
  serverCommonName,
  siteCidrs,
  transport,
  tunnelAddress,
  tunnelCidr,
} from './values';
import { bool, distinct, listOf, refine, struct } from '../values/parse';
import { portNumber, Protocol } from '../values/port';

/** All that a site's own end must know. Every field is required, so that one lost on the way is an error. */
export interface OpenVpnSiteAttributes {
  /** The common name of the site's certificate. */
  readonly name: string;
  /** The site's address in the tunnel. */
  readonly address: string;
  /** The tunnel's range. */
  readonly clientCidr: string;
  /** The ranges behind the site. */
  readonly cidrs: string[];
  /** The ranges in which the site was granted something. The gateway enforces the grants themselves. */
  readonly routes: string[];
  /** The gateway's name or address. */
  readonly host: string;
  /** The port to dial. */
  readonly port: number;
  /** UDP or TCP. */
  readonly protocol: Protocol;
  /** The common name of the gateway's certificate. */
  readonly serverCommonName: string;
  /** Whether the gateway wants a tls-crypt key. */
  readonly tlsCrypt: boolean;
}

/** A site of a gateway in this app or another. */
export interface IOpenVpnSite {
  /** All that the site's own end must know, as plain data with no secret. */
  readonly attributes: OpenVpnSiteAttributes;
}

export const siteAttributes = refine(
  struct<OpenVpnSiteAttributes>()({
    name: peerName,
    address: ipv4Address,
    clientCidr: tunnelCidr,
    cidrs: siteCidrs,
    routes: distinct(listOf(ipv4Cidr)),
    host: ipv4Host,
    port: portNumber,
    protocol: transport,
    serverCommonName,
    tlsCrypt: bool,
  }),
  (site, propPath) => {
    tunnelAddress(site.clientCidr)(String(site.address), propPath.at('address'));
    for (const [prop, others] of [
      ['cidrs', [site.clientCidr]],
      ['routes', [site.clientCidr, ...site.cidrs]],
    ] as const) {
      site[prop].forEach((range, index) => {
        const other = others.find((each) => each.overlaps(range));
        if (other) {
          propPath
            .at(prop)
            .at(index)
            .invalid(
              String(range),
              `overlaps ${other}, so the site could not route it; mend the site in the gateway's app`,
            );
        }
      });
    }
    return site;
  },
);

export type SiteAttributes = ReturnType<typeof siteAttributes>;
