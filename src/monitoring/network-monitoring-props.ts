import { MetricsScraper } from './scraper';
import { ClusterNetwork } from '../network/cluster-network';
import { TunnelExporterOptions } from '../wireguard/exporter/options';

/** The alerts of `NetworkMonitoring`. Each is emitted only if the app has what it watches. */
export enum NetworkAlert {
  /** A node's WireGuard interface is missing, down or without a key. */
  NODE_NOT_ENCRYPTING = 'NetfabricNodeNotEncrypting',
  /** Nodes send to a peer with which they have no current handshake. */
  HANDSHAKE_STALE = 'NetfabricHandshakeStale',
  /** A node lacks the rules that keep its traffic in the tunnel. */
  GUARD_MISSING = 'NetfabricGuardMissing',
  /** A guard drops traffic that would go around the tunnel. */
  GUARD_DROPPING = 'NetfabricGuardDropping',
  /** A pool is running out of addresses or blocks, or the pod CIDR out of node subnets. */
  POOL_RUNNING_OUT = 'NetfabricPoolRunningOut',
  /** Felix is not in sync with the datastore. */
  FELIX_OUT_OF_SYNC = 'NetfabricFelixOutOfSync',
  /** Felix keeps failing to program a node. */
  FELIX_FAILING = 'NetfabricFelixFailing',
  /** One of the network's DaemonSets is not ready on some nodes. Needs kube-state-metrics. */
  AGENT_MISSING = 'NetfabricAgentMissing',
  /** OpenVPN has stopped in a gateway or site client, or a TCP site client cannot reach its gateway. */
  VPN_DOWN = 'NetfabricVpnDown',
  /** A VPN site is not connected to its gateway. */
  VPN_SITE_DOWN = 'NetfabricVpnSiteDown',
  /** A VPN gateway could not put a change in force. */
  VPN_UPDATE_FAILED = 'NetfabricVpnUpdateFailed',
  /** cert-manager has not issued or renewed one of the app's certificates. Needs cert-manager's metrics. */
  CERTIFICATE_OVERDUE = 'NetfabricCertificateOverdue',
  /** A probe of `NetworkCheck` keeps failing. */
  CHECK_FAILING = 'NetfabricCheckFailing',
  /** Prometheus cannot scrape some of the network's pods, or finds none. */
  TARGET_DOWN = 'NetfabricTargetDown',
}

/** The `severity` label of an alert. */
export enum AlertSeverity {
  /** Traffic is stopped or exposed now. */
  CRITICAL = 'critical',
  /** It can wait for working hours. */
  WARNING = 'warning',
  /** For dashboards only. */
  INFO = 'info',
}

/** Changes one alert. */
export interface AlertOverride {
  /** The alert to change. */
  readonly alert: NetworkAlert;
  /**
   * How long the fault must last before the alert fires.
   *
   * @default - the alert's own, from 2 to 15 minutes
   */
  readonly forSeconds?: number;
  /**
   * The alert's `severity` label.
   *
   * @default - the alert's own
   */
  readonly severity?: AlertSeverity;
}

/** The levels above which alerts fire. */
export interface AlertThresholds {
  /**
   * How much of a pool's addresses or blocks may be in use.
   *
   * @default 80
   */
  readonly poolUsedPercent?: number;
  /**
   * How many packets a second one guard may drop, on average over five minutes. A healthy guard drops a few, such as
   * those for a pod that is gone.
   *
   * @default 1
   */
  readonly guardDropsPerSecond?: number;
  /**
   * How long after its renewal time a certificate may stay unrenewed, before the alert's own wait begins.
   *
   * @default 0
   */
  readonly certificateOverdueSeconds?: number;
}

/** Props of `NetworkMonitoring`. */
export interface NetworkMonitoringProps {
  /** The network to watch. */
  readonly network: ClusterNetwork;
  /**
   * The labels by which your Prometheus selects PodMonitors and PrometheusRules. kube-prometheus-stack ignores objects
   * without `release: <its Helm release>`.
   *
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * An existing namespace for the PodMonitors, the PrometheusRule and the dashboard.
   *
   * @default - the chart's namespace, or else `kube-system`
   */
  readonly namespace?: string;
  /**
   * The pods that a `HostFirewall` and a `CalicoDefaultDeny` let through to the metrics. They keep all other pods out.
   *
   * @default - required if the app has a firewall or a default-deny in front of any metrics
   */
  readonly scrapers?: MetricsScraper[];
  /**
   * The time between scrapes, from 1 to 120 seconds.
   *
   * @default 30
   */
  readonly intervalSeconds?: number;
  /**
   * The levels above which alerts fire.
   *
   * @default - the default of each
   */
  readonly thresholds?: AlertThresholds;
  /**
   * Other waits or severities for some alerts.
   *
   * @default - none
   */
  readonly alertOverrides?: AlertOverride[];
  /**
   * The alerts to leave out.
   *
   * @default - none
   */
  readonly skipAlerts?: NetworkAlert[];
  /**
   * Labels to add to every alert, for Alertmanager's routes.
   *
   * @default - none
   */
  readonly alertLabels?: Record<string, string>;
  /**
   * The address of your copy of `docs/monitoring.md`. Each alert's `runbook_url` leads to its section there.
   *
   * @default - alerts name their section, and have no link
   */
  readonly runbookUrl?: string;
  /**
   * The labels by which Grafana's sidecar finds the dashboard's ConfigMap.
   *
   * @default { grafana_dashboard: "1" }
   */
  readonly dashboardLabels?: Record<string, string>;
  /**
   * Options of the tunnel exporter, which runs if the app has a WireGuard interface or a guard.
   *
   * @default - the default of each option, or the `metrics` of a mesh
   */
  readonly tunnelExporter?: TunnelExporterOptions;
}
