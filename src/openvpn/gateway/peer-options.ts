import { OpenVpnAccess, OpenVpnGroup } from './peers';

/** Options of `addGroup`. */
export interface OpenVpnGroupOptions {
  /**
   * What the group's members may reach.
   *
   * @default - nothing
   */
  readonly access?: OpenVpnAccess[];
}

/** Options for every client and site. */
export interface OpenVpnPeerOptions {
  /**
   * What the client or site may reach. A site's access also applies to the hosts behind the site.
   *
   * @default - nothing
   */
  readonly access?: OpenVpnAccess[];
  /**
   * Raise this by one when a device is lost. The gateway then refuses every earlier certificate of the client or site,
   * and cert-manager issues a new one, whose common name is `<name>#<generation>`. Never lower it or take it out.
   *
   * @default 1
   */
  readonly generation?: number;
}

/** Options of `addClient`. */
export interface OpenVpnClientOptions extends OpenVpnPeerOptions {
  /**
   * The groups whose access the client has, besides its own.
   *
   * @default - none
   */
  readonly groups?: OpenVpnGroup[];
  /**
   * A fixed address in the gateway's `clientCidr`. Only a client that a forwarded port leads to needs one.
   *
   * @default - the gateway picks one, which the client keeps while others come and go
   */
  readonly address?: string;
}

/** Options of `addSharedClient`. */
export interface OpenVpnSharedClientOptions extends OpenVpnPeerOptions {
  /**
   * The groups whose access the client has, besides its own.
   *
   * @default - none
   */
  readonly groups?: OpenVpnGroup[];
  /**
   * The part of `clientCidr` from which each connection gets an address.
   *
   * @default - the upper half of `clientCidr`
   */
  readonly poolCidr?: string;
}

/** Options of `addSite`. */
export interface OpenVpnSiteOptions extends OpenVpnPeerOptions {
  /** A fixed address in the gateway's `clientCidr`, which the site's own end is configured with too. */
  readonly address: string;
  /** The IPv4 CIDRs behind the site. */
  readonly cidrs: string[];
}
