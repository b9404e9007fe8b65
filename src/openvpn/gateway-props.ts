import { OpenVpnExposure } from './exposure';
import { OpenVpnPki } from './pki';
import { OpenVpnPodOptions } from './pod-options';
import { SecretKeyRef } from '../kube/secret-key-ref';
import { Protocol } from '../values/port';

/** Props of `OpenVpnGateway`. */
export interface OpenVpnGatewayProps extends OpenVpnPodOptions {
  /** Where the certificates come from. */
  readonly pki: OpenVpnPki;
  /**
   * How clients get to the gateway.
   *
   * @default OpenVpnExposure.clusterIp()
   */
  readonly exposure?: OpenVpnExposure;
  /**
   * UDP, or TCP where a load balancer or a client's network passes nothing else.
   *
   * @default Protocol.UDP
   */
  readonly protocol?: Protocol;
  /**
   * The tunnel's IPv4 range, from /16 to /29. The gateway takes its first host address.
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
   * A key from `openvpn --genkey secret`. The gateway does not answer a peer that lacks it.
   *
   * @default - none: anyone who reaches the port can start a TLS handshake
   */
  readonly tlsCrypt?: SecretKeyRef;
  /**
   * The serial numbers of certificates to refuse, as `serial=4A1F`, `0x4a1f` or `4a:1f`, or in decimal where that cannot be mistaken.
   *
   * @default - none
   */
  readonly revokedSerials?: string[];
  /**
   * At most four IPv4 resolvers, for each client that has a grant other than a site. An empty list pushes no DNS settings.
   *
   * @default - the network's `dnsIp`, if it has one
   */
  readonly dnsServers?: string[];
  /**
   * At most ten search domains. Clients ask `dnsServers` about these and the cluster's domain.
   *
   * @default - `svc.<clusterDomain>` and `<clusterDomain>`
   */
  readonly searchDomains?: string[];
  /**
   * Clamps the MSS of the TCP connection that carries the tunnel, for paths that lose large packets. It needs `Protocol.TCP`.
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
   * How long a client hears nothing before it reconnects: at least twice the interval. The gateway waits twice as long.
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
   * More lines for the server's configuration, such as `reneg-sec 1800`. One that would undo the design is refused.
   *
   * @default - none
   */
  readonly extraDirectives?: string[];
  /**
   * Says that the YAML is applied on the server side, which raises the size limit of each ConfigMap from 256 KiB to 1 MiB.
   *
   * @default false
   */
  readonly serverSideApply?: boolean;
}
