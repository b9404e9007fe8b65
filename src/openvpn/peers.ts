import { OpenVpnAccess } from './access';
import { peerSecretName } from './gateway-certificates';
import { profileCommand } from './profile';
import { Peer, PeerRegistry } from './peer-registry';
import { IOpenVpnSite, OpenVpnSiteAttributes, siteAttributes } from './site-attributes';
import { Protocol } from '../values/port';
import { PropPath } from '../values/prop-path';

/** A name that a gateway admits: a client or a site. */
export abstract class OpenVpnPeer {
  /** @internal */
  public abstract readonly _registry: PeerRegistry;
  /** @internal */
  public abstract readonly _peer: Peer;

  /** The common name that its certificate must have. */
  public get name(): string {
    return this._peer.name;
  }

  /** The Secret with its certificate, in the gateway's namespace. cert-manager writes it; otherwise you do, if you want `profileCommand`. */
  public get secretName(): string {
    return peerSecretName(this._registry.config.name, this.name);
  }

  /** The shell command that turns its Secret into `<name>.ovpn`, keys included. */
  public get profileCommand(): string {
    return profileCommand(this._registry.config, this.name, this.secretName);
  }

  /** Grants more, such as a site that was added later. */
  public addAccess(...access: OpenVpnAccess[]): void {
    this._registry.grant(this._peer, access);
  }
}

/** A person or machine that dials a gateway, from `addClient` or `addSharedClient`. */
export class OpenVpnClient extends OpenVpnPeer {
  /** @internal */
  public static _of(registry: PeerRegistry, peer: Peer): OpenVpnClient {
    return new OpenVpnClient(registry, peer);
  }

  private constructor(/** @internal */ public readonly _registry: PeerRegistry, /** @internal */ public readonly _peer: Peer) {
    super();
  }

  /** Its fixed address in the tunnel. A shared client has none. */
  public get address(): string | undefined {
    return this._peer.kind === 'shared' ? undefined : String(this._peer.source.first);
  }
}

/** A network that dials a gateway and has ranges behind it, from `addSite`. */
export class OpenVpnSite extends OpenVpnPeer implements IOpenVpnSite {
  /** A site of a gateway that another app defines, from the `attributes` which that app exported. */
  public static fromAttributes(attributes: OpenVpnSiteAttributes): IOpenVpnSite {
    const site = siteAttributes(attributes, new PropPath('OpenVpnSite.fromAttributes'));
    return {
      attributes: {
        ...site,
        address: String(site.address),
        clientCidr: String(site.clientCidr),
        cidrs: site.cidrs.map(String),
        routes: site.routes.map(String),
        host: String(site.host),
        protocol: Protocol[site.protocol],
      },
    };
  }

  /** @internal */
  public static _of(registry: PeerRegistry, peer: Peer): OpenVpnSite {
    return new OpenVpnSite(registry, peer);
  }

  private constructor(/** @internal */ public readonly _registry: PeerRegistry, /** @internal */ public readonly _peer: Peer) {
    super();
  }

  /** All that the site's own end must know, as plain data with no secret. Read it after the last `addAccess`. */
  public get attributes(): OpenVpnSiteAttributes {
    const { remote, clientCidr, tlsCrypt } = this._registry.config;
    return {
      name: this.name,
      address: String(this._peer.source.first),
      clientCidr: String(clientCidr),
      cidrs: this._peer.cidrs.map(String),
      routes: [...new Set(this._peer.grants.map(({ cidr }) => String(cidr)))].sort(),
      host: String(remote.host),
      port: remote.port,
      protocol: Protocol[remote.protocol],
      serverCommonName: remote.serverCommonName,
      tlsCrypt: tlsCrypt !== undefined,
    };
  }
}
