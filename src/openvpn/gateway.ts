import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { claimForwardedPorts, ForwardedPorts, OpenVpnForwardedPortOptions } from './forwarded-ports';
import { addGatewayCertificates } from './gateway-certificates';
import { gatewayProblems } from './gateway-checks';
import { claimPeers } from './gateway-claims';
import { GatewayConfig, parseGatewayProps, resolveGateway } from './gateway-config';
import { OpenVpnGatewayProps } from './gateway-props';
import { addGatewayService } from './gateway-service';
import { addGatewayWorkload } from './gateway-workload';
import { Peer, titleOf } from './peer-config';
import { OpenVpnClientOptions, OpenVpnSharedClientOptions, OpenVpnSiteOptions } from './peer-options';
import { PeerRegistry } from './peer-registry';
import { accessList, OpenVpnAccess, OpenVpnClient, OpenVpnSite } from './peers';
import { profileWithoutKeys } from './profile';
import { poolBounds } from './server-files';
import { ipv4Cidr, peerName, SERVER_PORT, siteCidrs, tunnelAddress } from './values';
import { Component, propPathOf } from '../kube/component';
import { Cidr } from '../values/address';
import { optional, struct } from '../values/parse';
import { PropPath } from '../values/prop-path';

/**
 * An OpenVPN server with a firewall rule for each grant.
 *
 * Clients reach the gateway's own cluster, the ranges behind its sites, or both. Only the init container is privileged.
 */
export class OpenVpnGateway extends Component {
  /** The name of its Deployment and Service. */
  public readonly name: string;
  /** The namespace of its objects, and of the Secrets that it reads. */
  public readonly namespace: string;

  private readonly config: GatewayConfig;
  private readonly registry: PeerRegistry;
  private readonly forwarded: ForwardedPorts;
  private readonly addPeerCertificate: (peer: string) => ApiObject | undefined;
  /** By the name of their client or site. */
  private readonly peerCertificates = new Map<string, ApiObject>();

  constructor(scope: Construct, id: string, props: OpenVpnGatewayProps) {
    super(scope, id);
    const parsed = parseGatewayProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const config = resolveGateway(context, parsed);
    this.config = config;
    this.name = config.name;
    this.namespace = config.namespace;
    this.registry = new PeerRegistry(context, config);
    this.forwarded = new ForwardedPorts(context, config, [`${config.remote.protocol} ${SERVER_PORT}`]);

    context.claim('ranges', { prop: 'clientCidr', cidr: config.clientCidr, role: 'tunnel', podLocal: true });
    context.check(() => gatewayProblems(this.registry, this.forwarded.all));
    this.addPeerCertificate = addGatewayCertificates(context, config);
    addGatewayWorkload(context, this.registry, this.forwarded);
    addGatewayService(context, config);
    claimPeers(context, this.registry);
    claimForwardedPorts(context, config, this.forwarded);
    context.writeInOrder(() => [
      ...this.registry.peers.flatMap(({ name }) => this.peerCertificates.get(name) ?? []),
      ...this.forwarded.all.map(({ service }) => service),
    ]);
  }

  /** The profile of every client, without keys: it reads `ca.crt`, `tls.crt`, `tls.key` and any `tls-crypt.key` from beside it. */
  public get profile(): string {
    return profileWithoutKeys(this.config);
  }

  /**
   * Admits one device. A second connection with its certificate takes over from the first.
   *
   * @param name the common name of its certificate
   */
  public addClient(name: string, options: OpenVpnClientOptions): OpenVpnClient {
    const [id, propPath] = this.identify('client', name, 'addClient');
    const { address, access } = struct<OpenVpnClientOptions>()({
      address: tunnelAddress(this.config.clientCidr),
      access: optional(accessList),
    })(options, propPath);
    return OpenVpnClient._of(this.registry, this.admit({ ...id, source: address.toCidr(), cidrs: [] }, access));
  }

  /**
   * Admits one certificate any number of times at once, for replicated callers.
   * OpenVPN has one address pool, so all shared clients of a gateway must have the same access.
   *
   * @param name the common name of the certificate
   */
  public addSharedClient(name: string, options: OpenVpnSharedClientOptions = {}): OpenVpnClient {
    const { clientCidr } = this.config;
    const [id, propPath] = this.identify('shared', name, 'addSharedClient');
    const { poolCidr = new Cidr(clientCidr.last, clientCidr.prefix + 1), access } =
      struct<OpenVpnSharedClientOptions>()({
        poolCidr: optional(ipv4Cidr),
        access: optional(accessList),
      })(options, propPath);
    if (!clientCidr.contains(poolCidr)) {
      propPath
        .at('poolCidr')
        .invalid(String(poolCidr), `is not part of clientCidr ${clientCidr}; pick a range inside it`);
    }
    if (poolBounds(poolCidr, clientCidr).size < 2) {
      propPath
        .at('poolCidr')
        .invalid(String(poolCidr), 'has fewer than two addresses for clients; give a larger range');
    }
    return OpenVpnClient._of(this.registry, this.admit({ ...id, source: poolCidr, cidrs: [] }, access));
  }

  /**
   * Admits a network that dials in, such as another cluster's `OpenVpnSiteClient`. Nobody reaches it without a grant.
   *
   * @param name the common name of its certificate
   */
  public addSite(name: string, options: OpenVpnSiteOptions): OpenVpnSite {
    const [id, propPath] = this.identify('site', name, 'addSite');
    const { address, cidrs, access } = struct<OpenVpnSiteOptions>()({
      address: tunnelAddress(this.config.clientCidr),
      cidrs: siteCidrs,
      access: optional(accessList),
    })(options, propPath);
    this.needOnePod(titleOf(id));
    return OpenVpnSite._of(this.registry, this.admit({ ...id, source: address.toCidr(), cidrs }, access));
  }

  /**
   * Lets pods, which have no route across the tunnel, reach one port behind a site or of a client.
   *
   * @param name the name of the Service that pods call
   * @returns that Service's name in the cluster's DNS
   */
  public addForwardedPort(name: string, options: OpenVpnForwardedPortOptions): string {
    this.needOnePod('a forwarded port');
    return this.forwarded.add(name, options);
  }

  private identify(kind: Peer['kind'], name: string, method: string): [Pick<Peer, 'kind' | 'name'>, PropPath] {
    const id = { kind, name: peerName(name, propPathOf(this).at(`${method} name`)) };
    return [id, this.registry.propPathOf(id)];
  }

  private admit(draft: Pick<Peer, 'kind' | 'name' | 'source' | 'cidrs'>, access?: OpenVpnAccess[]): Peer {
    const peer = this.registry.add(draft, access);
    const certificate = this.addPeerCertificate(peer.name);
    if (certificate) this.peerCertificates.set(peer.name, certificate);
    return peer;
  }

  private needOnePod(what: string): void {
    const { replicas } = this.config;
    if (replicas > 1) {
      propPathOf(this)
        .at('replicas')
        .invalid(
          replicas,
          `cannot go with ${what}, since each tunnel ends in one pod and the others cannot use it; set replicas to 1`,
        );
    }
  }
}
