import { OpenVpnExposure } from './exposure';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { ContainerResources } from '../../kube/workload-options';
import { Protocol } from '../../values/port';
import { OpenVpnPki } from '../pki';
import { OpenVpnPodOptions } from '../pod-options';

/** Props of `OpenVpnGateway`. */
export interface OpenVpnGatewayProps extends OpenVpnPodOptions {
  /** Where the certificates come from. */
  readonly pki: OpenVpnPki;
  /**
   * How clients reach the gateway.
   *
   * @default OpenVpnExposure.clusterIp()
   */
  readonly exposure?: OpenVpnExposure;
  /**
   * The protocol that carries the tunnel. Use TCP only if a load balancer or a client's network does not pass UDP.
   *
   * @default Protocol.UDP
   */
  readonly protocol?: Protocol;
  /**
   * The tunnel's IPv4 CIDR, with a prefix length from 16 to 29. The gateway takes the first host address.
   *
   * @default "10.20.0.0/24"
   */
  readonly clientCidr?: string;
  /**
   * The number of pods. A gateway with a site or a forwarded port can have only one.
   *
   * @default 1
   */
  readonly replicas?: number;
  /**
   * A key from `openvpn --genkey secret`. The gateway does not answer a peer that lacks this key.
   *
   * @default - none: anyone who reaches the port can start a TLS handshake
   */
  readonly tlsCrypt?: SecretKeyRef;
  /**
   * The serial numbers of certificates to refuse. Write each as `serial=4A1F`, `0x4a1f` or `4a:1f`, or in decimal if it
   * cannot be mistaken for hexadecimal. Each renewal has another serial, so for a lost device raise the client's
   * `generation` instead.
   *
   * @default - none
   */
  readonly revokedSerials?: string[];
  /**
   * Up to four IPv4 DNS servers. They are pushed to each client that has access to something other than a site. An
   * empty list pushes no DNS settings.
   *
   * @default - the network's `dnsIp`, if it has one
   */
  readonly dnsServers?: string[];
  /**
   * Up to ten DNS search domains. Clients ask `dnsServers` about these domains and the cluster's domain.
   *
   * @default - `svc.<clusterDomain>` and `<clusterDomain>`
   */
  readonly searchDomains?: string[];
  /**
   * Clamps the MSS of the TCP connection that carries the tunnel, for paths that lose large packets. Needs
   * `Protocol.TCP`.
   *
   * @default - not clamped
   */
  readonly outerMss?: number;
  /**
   * How long a tunnel may be idle before each end sends a ping.
   *
   * @default 5
   */
  readonly keepaliveIntervalSeconds?: number;
  /**
   * How long a client waits for a packet before it reconnects. Must be at least twice the interval. The gateway waits
   * twice as long as the client.
   *
   * @default - three times the interval
   */
  readonly keepaliveTimeoutSeconds?: number;
  /**
   * The ciphers to offer, the preferred one first.
   *
   * @default ["AES-256-GCM", "AES-128-GCM", "CHACHA20-POLY1305"]
   */
  readonly dataCiphers?: string[];
  /**
   * More lines for the server's configuration, such as `reneg-sec 1800`. A directive that conflicts with the
   * construct's own settings or weakens its security is refused, and one that the library does not know is a hazard.
   *
   * @default - none
   */
  readonly extraDirectives?: string[];
  /**
   * The requests and limits of the updater, the container that applies changes to the running gateway.
   *
   * @default - requests of 20m CPU and 16Mi, and the CPU and memory limits of `resources`
   */
  readonly updaterResources?: ContainerResources;
  /**
   * The TCP port on which a gateway with an `exporter` serves the gauge `netfabric_openvpn_update_failed`.
   *
   * @default - the port after the exporter's
   */
  readonly updateMetricsPort?: number;
  /**
   * Set this if you apply the YAML with `kubectl apply --server-side`. A ConfigMap of more than 256 KiB then
   * raises no warning.
   *
   * @default false
   */
  readonly serverSideApply?: boolean;
}
