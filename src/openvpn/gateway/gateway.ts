import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { claimForwardedPorts, ForwardedPorts, OpenVpnForwardedPortOptions } from '../forwarded-ports';
import { addGatewayCertificates, AddPeerCertificate } from './certificates';
import { gatewayProblems } from './checks';
import { claimPeers } from './claims';
import { GatewayConfig, parseGatewayProps, resolveGateway } from './gateway-config';
import { OpenVpnGatewayProps } from './gateway-props';
import { Peer, titleOf } from './peer-config';
import {
  OpenVpnClientOptions,
  OpenVpnGroupOptions,
  OpenVpnSharedClientOptions,
  OpenVpnSiteOptions,
} from './peer-options';
import { PeerRegistry } from './peer-registry';
import { accessList, groupList, OpenVpnClient, OpenVpnGroup, OpenVpnSite } from './peers';
import { profileWithoutKeys } from './profile';
import { addGatewayService } from './service';
import { addGatewayWorkload } from './workload';
import { Component, propPathOf } from '../../kube/component';
import { Cidr } from '../../values/address';
import { unique } from '../../values/lists';
import { absentMeans, integer, matching, optional, Parsed, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { commonNameOf, LONGEST_COMMON_NAME, peerName } from '../../values/vpn-names';
import { ipv4Cidr, MANAGEMENT_PORT, poolBounds, SERVER_PORT, siteCidrs, tunnelAddress } from '../values';

type PeerId = Pick<Peer, 'kind' | 'name'>;

/**
 * An OpenVPN server with a firewall rule for each grant.
 *
 * Clients reach the gateway's own cluster, the CIDRs behind its sites, or both. Only the init container is privileged.
 * A change of clients, groups, sites or access reaches the running pod, and leaves the other connections alone.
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
    this.forwarded = new ForwardedPorts(context, config, [
      `${config.remote.protocol} ${SERVER_PORT}`,
      `TCP ${MANAGEMENT_PORT}`,
    ]);
    if (config.updateMetricsPort !== undefined) {
      this.forwarded.reserve(
        config.updateMetricsPort,
        "the updater's metrics",
        context.propPath.at('updateMetricsPort'),
      );
    }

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
   * Adds a group. A client has the access of all its `groups`, and its own.
   *
   * @param name such as `support`
   */
  public addGroup(name: string, options: OpenVpnGroupOptions = {}): OpenVpnGroup {
    const parsedName = groupName(name, propPathOf(this).at('addGroup name'));
    const { access } = parseGroupOptions(options, this.registry.propPathOf({ kind: 'group', name: parsedName }));
    return OpenVpnGroup._of(this.registry, this.registry.addGroup(parsedName, access));
  }

  /**
   * Adds a client for one device. A second connection with the same certificate replaces the first.
   *
   * @param name the common name of its certificate, such as `ann` or `ann@example.com`
   */
  public addClient(name: string, options: OpenVpnClientOptions = {}): OpenVpnClient {
    const id = this.parsePeerId('client', name, 'addClient');
    const parseOptions = struct<OpenVpnClientOptions>()({
      ...CLIENT_FIELDS,
      address: optional(tunnelAddress(this.config.clientCidr)),
    });
    const parsed = parseOptions(options, this.registry.propPathOf(id));
    const peer = this.addPeer({ ...id, source: parsed.address?.toCidr(), cidrs: [] }, parsed);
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
    const parsed = parseSharedClientOptions(options, propPath);
    const pool = resolvePool(parsed.poolCidr, this.config.clientCidr, propPath.at('poolCidr'));
    const peer = this.addPeer({ ...id, source: pool, cidrs: [] }, parsed);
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
      ...PEER_FIELDS,
    });
    const { address, cidrs, ...parsed } = parseOptions(options, this.registry.propPathOf(id));
    this.requireSingleReplica(titleOf(id));
    const peer = this.addPeer({ ...id, source: address.toCidr(), cidrs }, { ...parsed, groups: [] });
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

  private addPeer(
    draft: Pick<Peer, 'kind' | 'name' | 'source' | 'cidrs'>,
    options: Parsed<typeof CLIENT_FIELDS>,
  ): Peer {
    const commonName = commonNameOf(draft.name, options.generation);
    if (commonName.length > LONGEST_COMMON_NAME) {
      const problem =
        `makes the common name "${commonName}" longer than ${LONGEST_COMMON_NAME} characters; ` +
        'use a shorter name that was never used before, which stops the earlier certificates too';
      this.registry.propPathOf(draft).at('generation').invalid(options.generation, problem);
    }
    const groups = unique(options.groups.map(({ _group }) => _group));
    const peer = this.registry.add({ ...draft, commonName, groups }, options.access);
    const certificate = this.addPeerCertificate(peer);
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

const PEER_FIELDS = {
  access: optional(accessList),
  generation: absentMeans('that the first certificate is admitted', withDefault(integer(1, 999999), 1)),
};

const CLIENT_FIELDS = { ...PEER_FIELDS, groups: withDefault(groupList, []) };

const groupName = matching(
  /^\w[-\w.]{0,63}$/,
  'is not a group name; use 1 to 64 letters, digits, ".", "_" and "-", and no "." or "-" at the start',
);

const parseGroupOptions = struct<OpenVpnGroupOptions>()({ access: optional(accessList) });

const parseSharedClientOptions = struct<OpenVpnSharedClientOptions>()({
  ...CLIENT_FIELDS,
  poolCidr: optional(ipv4Cidr),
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
