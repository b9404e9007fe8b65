import { peerSecretName } from './gateway-certificates';
import { AccessTarget, Peer, routesOf } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { profileCommand } from './profile';
import { IOpenVpnSite, OpenVpnSiteAttributes, siteAttributes } from './site-attributes';
import { ipv4CidrOrAddress, tcpOrUdpPort } from './values';
import { instanceOf } from '../values/instance';
import { unique } from '../values/lists';
import { distinct, nonEmptyListOf, optional, Parser } from '../values/parse';
import { Port, Protocol } from '../values/port';
import { PropPath } from '../values/prop-path';

// Peers and `OpenVpnAccess` share this file because each names the other: a peer takes access, and access can name a site.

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
    this._registry.grant(this._peer, accessList(access, this._registry.propPathOf(this._peer).at('access')));
  }
}

/** A person or machine that dials a gateway, from `addClient` or `addSharedClient`. */
export class OpenVpnClient extends OpenVpnPeer {
  /** @internal */
  public static _of(registry: PeerRegistry, peer: Peer): OpenVpnClient {
    return new OpenVpnClient(registry, peer);
  }

  private constructor(
    /** @internal */ public readonly _registry: PeerRegistry,
    /** @internal */ public readonly _peer: Peer,
  ) {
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

  private constructor(
    /** @internal */ public readonly _registry: PeerRegistry,
    /** @internal */ public readonly _peer: Peer,
  ) {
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
      routes: unique(routesOf(this._peer).map(({ cidr }) => String(cidr))).sort(),
      host: String(remote.host),
      port: remote.port,
      protocol: Protocol[remote.protocol],
      serverCommonName: remote.serverCommonName,
      tlsCrypt: tlsCrypt !== undefined,
    };
  }
}

const portList = optional(
  distinct(nonEmptyListOf(tcpOrUdpPort, 'give at least one port, or leave the list out to grant all traffic')),
);

/** Something that a client or site may reach. Whatever is not granted is dropped. */
export class OpenVpnAccess {
  /**
   * The pods of the gateway's cluster, by their own IPv4 addresses.
   *
   * @param ports without them, all traffic
   */
  public static pods(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'pods' }, ports);
  }

  /**
   * The Services of the gateway's cluster, by their IPv4 cluster IPs.
   *
   * @param ports the Services' ports, not their target ports; without them, all traffic
   */
  public static services(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'services' }, ports);
  }

  /**
   * The nodes of the gateway's cluster. It needs the network's `nodeCidrs`.
   *
   * @param ports without them, all traffic
   */
  public static nodes(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'nodes' }, ports);
  }

  /**
   * An IPv4 range or address that the gateway's pod can reach, or that lies behind one of its sites.
   * `0.0.0.0/0` sends all of a client's IPv4 traffic through the gateway, but grants no site and no other client.
   *
   * @param cidr such as `10.96.4.20/32`
   * @param ports without them, all traffic
   */
  public static cidr(cidr: string, ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess(
      { kind: 'cidr', cidr: ipv4CidrOrAddress(cidr, new PropPath('OpenVpnAccess.cidr', 'cidr')) },
      ports,
    );
  }

  /**
   * Every range behind a site of the same gateway.
   *
   * @param site what `addSite` returned
   * @param ports without them, all traffic
   */
  public static site(site: OpenVpnSite, ports?: Port[]): OpenVpnAccess {
    const parser = instanceOf(() => OpenVpnSite, "what the gateway's addSite returned");
    return new OpenVpnAccess(
      { kind: 'site', site: parser(site, new PropPath('OpenVpnAccess.site', 'site'))._peer },
      ports,
    );
  }

  /** @internal */
  public readonly _target: AccessTarget;
  /**
   * Empty for all traffic.
   *
   * @internal
   */
  public readonly _ports: readonly Port[];

  private constructor(target: AccessTarget, ports: unknown) {
    this._target = target;
    this._ports = portList(ports, new PropPath(`OpenVpnAccess.${target.kind}`, 'ports')) ?? [];
  }

  /** The call that made it, less its ports. */
  public toString(): string {
    const target = this._target;
    return `OpenVpnAccess.${target.kind}(${target.kind === 'cidr' ? target.cidr : target.kind === 'site' ? target.site.name : ''})`;
  }
}

export const accessList: Parser<OpenVpnAccess[]> = nonEmptyListOf(
  instanceOf(() => OpenVpnAccess, 'an OpenVpnAccess, such as OpenVpnAccess.services([Port.tcp(443)])'),
  'grant something, or leave it out to grant nothing',
);
