import { callerList, OpenVpnCaller } from './callers';
import { ContainerResources, WORKLOAD_FIELDS, WorkloadOptions } from '../kube/workload-options';
import { ClusterNetwork, clusterNetwork } from '../network/cluster-network';
import { mtu } from '../values/mtu';
import { dnsLabel } from '../values/names';
import { bool, integer, optional, Parsed, struct, text, withDefault } from '../values/parse';

/** The Prometheus exporter that runs beside OpenVPN and reads its status file. */
export interface OpenVpnExporterOptions {
  /**
   * The TCP port of `/metrics`, which no Service exposes.
   *
   * @default 9176
   */
  readonly port?: number;
  /**
   * The pods that a `CalicoDefaultDeny` lets through to the metrics, which name every connected client.
   *
   * @default - required under a default-deny; without one, every pod can read the metrics
   */
  readonly callers?: OpenVpnCaller[];
  /**
   * Whether the pod gets the `prometheus.io/scrape`, `port` and `path` annotations.
   *
   * @default true
   */
  readonly scrapeAnnotations?: boolean;
  /**
   * Labels each client's metrics by the client's name only. Otherwise each connection starts new series, labelled with
   * its addresses.
   *
   * @default true
   */
  readonly ignoreIndividuals?: boolean;
  /**
   * The exporter's requests and limits.
   *
   * @default - requests of 5m CPU and 16Mi, and no limits
   */
  readonly resources?: ContainerResources;
}

/** Options that `OpenVpnGateway` and `OpenVpnSiteClient` share. */
export interface OpenVpnPodOptions extends WorkloadOptions {
  /** The cluster that the pod runs in. */
  readonly network: ClusterNetwork;
  /**
   * The name of the Deployment, and the prefix of the other objects' names.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The namespace, which needs the Pod Security level `privileged` for the init container.
   *
   * @default - the chart's namespace, or else `openvpn-<name>`, which is created and labelled
   */
  readonly namespace?: string;
  /**
   * Runs the Prometheus exporter. Pass `{}` for the default options.
   *
   * @default - no exporter
   */
  readonly exporter?: OpenVpnExporterOptions;
  /**
   * The MTU of the path between the two ends of the tunnel. The MSS of TCP inside the tunnel is clamped to fit.
   *
   * @default - the MTU of the pod's interface, and at most 1492
   */
  readonly pathMtu?: number;
  /**
   * Makes OpenVPN's own container privileged. Needed with runtimes in which only a privileged container can open a tun
   * device: runc 1.2.0 to 1.2.3, and crun 1.5 to 1.19.
   *
   * @default false
   */
  readonly privileged?: boolean;
  /**
   * OpenVPN's log level `verb`, from 0 to 6.
   *
   * @default 3
   */
  readonly verbosity?: number;
}

const parseExporterOptions = struct<OpenVpnExporterOptions>()({
  port: withDefault(integer(1024, 65535), 9176),
  callers: callerList,
  scrapeAnnotations: withDefault(bool, true),
  ignoreIndividuals: withDefault(bool, true),
  resources: WORKLOAD_FIELDS.resources,
});

export const POD_FIELDS = {
  ...WORKLOAD_FIELDS,
  network: clusterNetwork,
  name: optional(text),
  namespace: optional(dnsLabel),
  exporter: optional(parseExporterOptions),
  pathMtu: optional(mtu),
  privileged: withDefault(bool, false),
  // From 7 up, OpenVPN logs key material.
  verbosity: withDefault(integer(0, 6), 3),
};

export type PodOptions = Parsed<typeof POD_FIELDS>;
