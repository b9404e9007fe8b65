import { OpenVpnAccess } from './peers';

/** Options for every client and site. */
export interface OpenVpnPeerOptions {
  /**
   * What the client or site may reach. A site's access also applies to the hosts behind the site.
   *
   * @default - nothing
   */
  readonly access?: OpenVpnAccess[];
}

/** Options of `addClient`. */
export interface OpenVpnClientOptions extends OpenVpnPeerOptions {
  /** A fixed address in the gateway's `clientCidr`. The gateway's firewall rules identify the peer by this address. */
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
  /** The IPv4 CIDRs behind the site. */
  readonly cidrs: string[];
}
