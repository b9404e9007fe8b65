import { AccessTarget, Group, Peer } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { profileCommand } from './profile';
import { instanceOf } from '../../values/instance';
import { unique } from '../../values/lists';
import { dnsLabel } from '../../values/names';
import { distinct, listOf, nonEmptyListOf, optional, Parser } from '../../values/parse';
import { Port, Protocol } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { peerSecretName } from '../../values/vpn-names';
import { IOpenVpnSite, OpenVpnSiteAttributes, siteAttributes } from '../site-attributes';
import { ipv4CidrOrAddress, tcpOrUdpPort } from '../values';

// Peers and `OpenVpnAccess` share this file because each names the other: a peer takes access, and access can name a
// site.

/** A client or a site of a gateway. */
export abstract class OpenVpnPeer {
  /** @internal */
  public abstract readonly _registry: PeerRegistry;
  /** @internal */
  public abstract readonly _peer: Peer;

  /** The name that the peer was added with. */
  public get name(): string {
    return this._peer.name;
  }

  /** The common name that the peer's certificate must have: `name`, or after generation 1 `<name>#<generation>`. */
  public get commonName(): string {
    return this._peer.commonName;
  }

  /**
   * The name of the Secret with the peer's certificate, in the gateway's namespace. cert-manager writes this Secret.
   * Without cert-manager, create the Secret yourself if you want to use `profileCommand`.
   */
  public get secretName(): string {
    return peerSecretName(this._registry.config.name, this.name);
  }

  /** The shell command that turns the peer's Secret into the profile `<name>.ovpn`, keys included. */
  public get profileCommand(): string {
    return profileCommand(this._registry.config, this.name, this.secretName);
  }

  /** Grants more access, for example to a site that was added later. */
  public addAccess(...access: OpenVpnAccess[]): void {
    const propPath = this._registry.propPathOf(this._peer).at('access');
    this._registry.grant(this._peer, accessList(access, propPath));
  }
}

/** A person or machine that connects to a gateway, from `addClient` or `addSharedClient`. */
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

  /** The client's fixed address in the tunnel. Undefined for a shared client, and where the gateway picks it. */
  public get address(): string | undefined {
    return this._peer.kind === 'shared' ? undefined : this._peer.source?.first.toString();
  }
}

/** Access that several clients share, from `addGroup`. */
export class OpenVpnGroup {
  /** @internal */
  public static _of(registry: PeerRegistry, group: Group): OpenVpnGroup {
    return new OpenVpnGroup(registry, group);
  }

  private constructor(
    private readonly registry: PeerRegistry,
    /** @internal */ public readonly _group: Group,
  ) {}

  /** The name that the group was added with. */
  public get name(): string {
    return this._group.name;
  }

  /** Grants all members more access. */
  public addAccess(...access: OpenVpnAccess[]): void {
    const propPath = this.registry.propPathOf(this._group).at('access');
    this.registry.grant(this._group, accessList(access, propPath));
  }
}

/** A remote network that connects to a gateway and has CIDRs behind it, from `addSite`. */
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

  /**
   * Everything that the site's `OpenVpnSiteClient` needs to know, as plain data with no secrets. Read this after the
   * last `addAccess`.
   */
  public get attributes(): OpenVpnSiteAttributes {
    const { remote, clientCidr, tlsCrypt } = this._registry.config;
    const routes = this._peer.grants.flatMap(({ cidrs }) => cidrs.map(String));
    return {
      name: this.name,
      address: String(this._peer.source!.first),
      clientCidr: String(clientCidr),
      cidrs: this._peer.cidrs.map(String),
      routes: unique(routes).sort(),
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

/** The runtimes of Python, Java, .NET and Go set this variable, and may pass an omitted argument as undefined. */
function isCalledThroughJsii(): boolean {
  return process.env.JSII_AGENT !== undefined;
}

/** Something that a client or site may reach. Whatever is not granted is dropped. */
export class OpenVpnAccess {
  /**
   * The pods of the gateway's cluster, by their own IPv4 addresses.
   *
   * @param ports the ports to allow; omit to allow all traffic
   */
  public static pods(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'pods' }, ports, arguments.length > 0);
  }

  /**
   * The Services of the gateway's cluster, by their IPv4 cluster IPs.
   *
   * @param ports the Services' ports, not their target ports; omit to allow all traffic
   */
  public static services(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'services' }, ports, arguments.length > 0);
  }

  /**
   * One Service of the gateway's cluster, at whichever IPv4 cluster IP it has. It grants nothing while the Service is
   * missing, and nothing for a headless or ExternalName Service.
   *
   * @param namespace the Service's namespace
   * @param name the Service's name
   * @param ports the Service's ports, not its target ports; omit to allow all of them
   */
  public static service(namespace: string, name: string, ports?: Port[]): OpenVpnAccess {
    const propPath = new PropPath('OpenVpnAccess.service');
    const service = {
      namespace: dnsLabel(namespace, propPath.at('namespace')),
      name: dnsLabel(name, propPath.at('name')),
    };
    return new OpenVpnAccess({ kind: 'service', ...service }, ports, arguments.length > 2);
  }

  /**
   * The nodes of the gateway's cluster. Needs the network's `nodeCidrs`.
   *
   * @param ports the ports to allow; omit to allow all traffic
   */
  public static nodes(ports?: Port[]): OpenVpnAccess {
    return new OpenVpnAccess({ kind: 'nodes' }, ports, arguments.length > 0);
  }

  /**
   * An IPv4 CIDR or address that the gateway's pod can reach, or that lies behind one of the gateway's sites.
   * `0.0.0.0/0` sends all of a client's IPv4 traffic and DNS through the gateway and blocks its IPv6, but grants no
   * site and no other client. A link-local address, such as a cloud's metadata service, needs a grant of its own.
   *
   * @param cidr such as `10.96.4.20/32`
   * @param ports the ports to allow; omit to allow all traffic
   */
  public static cidr(cidr: string, ports?: Port[]): OpenVpnAccess {
    const parsed = ipv4CidrOrAddress(cidr, new PropPath('OpenVpnAccess.cidr', 'cidr'));
    return new OpenVpnAccess({ kind: 'cidr', cidr: parsed }, ports, arguments.length > 1);
  }

  /**
   * Every CIDR behind a site of the same gateway.
   *
   * @param site what `addSite` returned
   * @param ports the ports to allow; omit to allow all traffic
   */
  public static site(site: OpenVpnSite, ports?: Port[]): OpenVpnAccess {
    const parseSite = instanceOf(() => OpenVpnSite, "what the gateway's addSite returned");
    const parsed = parseSite(site, new PropPath('OpenVpnAccess.site', 'site'));
    return new OpenVpnAccess({ kind: 'site', site: parsed._peer }, ports, arguments.length > 1);
  }

  /** @internal */
  public readonly _target: AccessTarget;
  /**
   * Empty for all traffic.
   *
   * @internal
   */
  public readonly _ports: readonly Port[];

  private constructor(target: AccessTarget, ports: unknown, hasPortsArgument: boolean) {
    const propPath = new PropPath(`OpenVpnAccess.${target.kind}`, 'ports');
    const parsed = portList(ports, propPath);
    if (parsed === undefined && hasPortsArgument && !isCalledThroughJsii()) {
      propPath.invalid(ports, 'would mean all traffic; give a list, or leave the argument out if you mean that');
    }
    this._target = target;
    this._ports = parsed ?? [];
  }

  /** The call that created this access, without the ports. */
  public toString(): string {
    const target = this._target;
    if (target.kind === 'cidr') return `OpenVpnAccess.cidr(${target.cidr})`;
    if (target.kind === 'service') return `OpenVpnAccess.service(${target.namespace}, ${target.name})`;
    if (target.kind === 'site') return `OpenVpnAccess.site(${target.site.name})`;
    return `OpenVpnAccess.${target.kind}()`;
  }
}

export const accessList: Parser<OpenVpnAccess[]> = nonEmptyListOf(
  instanceOf(() => OpenVpnAccess, 'an OpenVpnAccess, such as OpenVpnAccess.services([Port.tcp(443)])'),
  'grant something, or leave it out to grant nothing',
);

export const groupList: Parser<OpenVpnGroup[]> = listOf(
  instanceOf(() => OpenVpnGroup, "what the gateway's addGroup returned"),
);
