import { WORKLOAD_FIELDS, WorkloadOptions } from '../../kube/workload-options';
import { cidrs } from '../../values/address';
import { dnsLabel } from '../../values/names';
import { integer, optional, struct, withDefault } from '../../values/parse';

/**
 * The DaemonSet that serves the metrics of every WireGuard interface and guard of the app. It listens on each node's
 * address, with no authentication. A cluster has one.
 */
export interface TunnelExporterOptions extends WorkloadOptions {
  /**
   * The TCP port of `/metrics`, on every node.
   *
   * @default 9778
   */
  readonly port?: number;
  /**
   * An existing namespace for the pods. The namespace must allow privileged pods.
   *
   * @default "kube-system"
   */
  readonly namespace?: string;
  /**
   * The CIDRs of scrapers outside the cluster. Only a host firewall enforces them, so without a `HostFirewall` this is
   * a hazard.
   *
   * @default - a host firewall allows only pods and nodes
   */
  readonly scraperCidrs?: string[];
}

export const tunnelExporterOptions = struct<TunnelExporterOptions>()({
  ...WORKLOAD_FIELDS,
  // The server is unprivileged, so it cannot bind a port below 1024.
  port: withDefault(integer(1024, 65535), 9778),
  namespace: optional(dnsLabel),
  scraperCidrs: optional(cidrs),
});

export type ParsedExporterOptions = ReturnType<typeof tunnelExporterOptions>;
