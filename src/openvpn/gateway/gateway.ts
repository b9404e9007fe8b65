import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { claimForwardedPorts, ForwardedPorts, OpenVpnForwardedPortOptions } from '../forwarded-ports';
import { addGatewayCertificates, AddPeerCertificate } from './certificates';
import { gatewayProblems } from './checks';
import { claimPeers } from './claims';
import { GatewayConfig, parseGatewayProps, resolveGateway } from './gateway-config';
import { OpenVpnGatewayProps } from './gateway-props';
import { Peer, PeerId, titleOf } from './peer-config';
import { OpenVpnClientOptions, OpenVpnSharedClientOptions, OpenVpnSiteOptions } from './peer-options';
import { PeerRegistry } from './peer-registry';
import { accessList, OpenVpnAccess, OpenVpnClient, OpenVpnSite } from './peers';
import { profileWithoutKeys } from './profile';
import { addGatewayService } from './service';
import { addGatewayWorkload } from './workload';
import { Component, propPathOf } from '../../kube/component';
import { Cidr } from '../../values/address';
import { optional, struct } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { ipv4Cidr, peerName, poolBounds, SERVER_PORT, siteCidrs, tunnelAddress } from '../values';

/**
 * An OpenVPN server with a firewall rule for each grant.
 *
 * Clients reach the gateway's own cluster, the CIDRs behind its sites, or both. Only the init container is privileged.
 */
export class OpenVpnGateway extends Component {
  /** The name of the gateway's Deployment and Service. */
  public readonly name: string;
  /** The namespace of the gateway's objects, and of the Secrets that the gateway reads. */
  public readonly namespace: string;

  private readonly config: GatewayConfig;
  private readonly registry: PeerRegistry;
  private readonly forwarded: ForwardedPorts;
  private readonly addPeerCertificate: AddPeerCertificate;
  /** The cert-manager Certificates, by the name of their client or site. */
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
    context.writeInOrder(() => this.addedObjects());
  }

  /**
   * The OpenVPN profile without keys, which is the same for every client. The profile reads `ca.crt`, `tls.crt`,
   * `tls.key` and, if needed, `tls-crypt.key` from its own directory.
   */
  public get profile(): string {
    return profileWithoutKeys(this.config);
  }

  /**
   * Adds a client for one device. A second connection with the same certificate replaces the first.
   *
   * @param name the common name of its certificate
   */
  public addClient(name: string, options: OpenVpnClientOptions): OpenVpnClient {
    const id = this.parsePeerId('client', name, 'addClient');
    const parseOptions = struct<OpenVpnClientOptions>()({
      address: tunnelAddress(this.config.clientCidr),
      access: optional(accessList),
    });
    const { address, access } = parseOptions(options, this.registry.propPathOf(id));
    const peer = this.addPeer({ ...id, source: address.toCidr(), cidrs: [] }, access);
    return OpenVpnClient._of(this.registry, peer);
  }

  /**
   * Adds a client whose certificate can be used by many connections at once, such as the replicas of a workload.
   * OpenVPN has one address pool, so all shared clients of a gateway must have the same access.
   *
   * @param name the common name of the certificate
   */
  public addSharedClient(name: string, options: OpenVpnSharedClientOptions = {}): OpenVpnClient {
    const id = this.parsePeerId('shared', name, 'addSharedClient');
    const propPath = this.registry.propPathOf(id);
    const { poolCidr, access } = parseSharedClientOptions(options, propPath);
    const pool = resolvePool(poolCidr, this.config.clientCidr, propPath.at('poolCidr'));
    const peer = this.addPeer({ ...id, source: pool, cidrs: [] }, access);
    return OpenVpnClient._of(this.registry, peer);
  }

  /**
   * Adds a remote network that connects to the gateway, such as another cluster's `OpenVpnSiteClient`. Clients and
   * other sites reach the site only if they are granted access.
   *
   * @param name the common name of its certificate
   */
  public addSite(name: string, options: OpenVpnSiteOptions): OpenVpnSite {
    const id = this.parsePeerId('site', name, 'addSite');
    const parseOptions = struct<OpenVpnSiteOptions>()({
      address: tunnelAddress(this.config.clientCidr),
      cidrs: siteCidrs,
      access: optional(accessList),
    });
    const { address, cidrs, access } = parseOptions(options, this.registry.propPathOf(id));
    this.requireSingleReplica(titleOf(id));
    const peer = this.addPeer({ ...id, source: address.toCidr(), cidrs }, access);
    return OpenVpnSite._of(this.registry, peer);
  }

  /**
   * Adds a Service through which pods reach one port of a client, or of a host behind a site. Pods have no route across
   * the tunnel otherwise.
   *
   * @param name the name of the Service that pods call
   * @returns that Service's name in the cluster's DNS
   */
  public addForwardedPort(name: string, options: OpenVpnForwardedPortOptions): string {
    this.requireSingleReplica('a forwarded port');
    return this.forwarded.add(name, options);
  }

  private parsePeerId(kind: Peer['kind'], name: string, method: string): PeerId {
    return { kind, name: peerName(name, propPathOf(this).at(`${method} name`)) };
  }

  private addPeer(draft: Omit<Peer, 'grants'>, access?: OpenVpnAccess[]): Peer {
    const peer = this.registry.add(draft, access);
    const certificate = this.addPeerCertificate(peer.name);
    if (certificate) this.peerCertificates.set(peer.name, certificate);
    return peer;
  }

  /**
   * The objects that the `add` methods made, sorted by name so that the order of the calls does not change the YAML.
   */
  private addedObjects(): ApiObject[] {
    const certificates = this.registry.peers.flatMap(({ name }) => this.peerCertificates.get(name) ?? []);
    const services = this.forwarded.all.map(({ service }) => service);
    return [...certificates, ...services];
  }

  private requireSingleReplica(feature: string): void {
    const { replicas } = this.config;
    if (replicas === 1) return;
    const problem =
      `cannot go with ${feature}, since each tunnel ends in one pod and the others cannot use it; ` +
      'set replicas to 1';
    propPathOf(this).at('replicas').invalid(replicas, problem);
  }
}

const parseSharedClientOptions = struct<OpenVpnSharedClientOptions>()({
  poolCidr: optional(ipv4Cidr),
  access: optional(accessList),
});

function resolvePool(poolCidr: Cidr | undefined, clientCidr: Cidr, propPath: PropPath): Cidr {
  const pool = poolCidr ?? upperHalf(clientCidr);
  if (!clientCidr.contains(pool)) {
    propPath.invalid(String(pool), `is not part of clientCidr ${clientCidr}; pick a range inside it`);
  }
  if (poolBounds(pool, clientCidr).size < 2) {
    propPath.invalid(String(pool), 'has fewer than two addresses for clients; give a larger range');
  }
  return pool;
}

function upperHalf(cidr: Cidr): Cidr {
  return new Cidr(cidr.last, cidr.prefix + 1);
}
