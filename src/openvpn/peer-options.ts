import { OpenVpnAccess } from './peers';

/** What every client and site takes. */
export interface OpenVpnPeerOptions {
  /**
   * What it may reach. For a site, this holds for the hosts behind it too.
   *
   * @default - nothing
   */
  readonly access?: OpenVpnAccess[];
}

/** Options of `addClient`. */
export interface OpenVpnClientOptions extends OpenVpnPeerOptions {
  /** Its address in `clientCidr`, on which its firewall rules hang. */
  readonly address: string;
}

/** Options of `addSharedClient`. */
export interface OpenVpnSharedClientOptions extends OpenVpnPeerOptions {
  /**
   * The part of `clientCidr` from which each connection gets an address.
   *
   * @default - the upper half of `clientCidr`
   */
  readonly poolCidr?: string;
}

/** Options of `addSite`. */
export interface OpenVpnSiteOptions extends OpenVpnClientOptions {
  /** The IPv4 ranges behind the site. */
  readonly cidrs: string[];
}
