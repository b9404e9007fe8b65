import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import {
  AlertOverride,
  AlertSeverity,
  AlertThresholds,
  NetworkAlert,
  NetworkMonitoringProps,
} from './network-monitoring-props';
import { MetricsScraper } from './scraper';
import { propPathOf } from '../kube/component';
import { clusterNetwork } from '../network/cluster-network';
import { ConstructContext } from '../network/construct-context';
import { instanceOf } from '../values/instance';
import { dnsLabel, labels } from '../values/names';
import {
  distinct,
  finiteNumber,
  integer,
  listOf,
  mapOf,
  matching,
  memberOf,
  nonEmptyListOf,
  optional,
  refine,
  struct,
  text,
  withDefault,
} from '../values/parse';
import { tunnelExporterOptions } from '../wireguard/exporter/options';

const DAY_SECONDS = 86400;

/** The labels by which the alerts tell their instances apart. With one value for all, Prometheus fails the rule. */
const OWN_LABELS =
  'alertname job namespace node interface peer table ippool of daemonset vpn common_name name check to'.split(' ');

const alertName = memberOf(NetworkAlert, 'NetworkAlert');

const alertLabelName = refine(
  matching(/^(?!__)[A-Za-z_]\w*$/, 'is not a Prometheus label name; use letters, digits and "_"'),
  (name, propPath) => {
    if (name === 'severity') propPath.invalid(name, 'is set for each alert; use alertOverrides');
    if (OWN_LABELS.includes(name)) propPath.invalid(name, "would replace an alert's own label; use another name");
    return name;
  },
);

const rate = refine(finiteNumber, (value, propPath) =>
  value >= 0 ? value : propPath.invalid(value, 'is negative; give 0 or more'),
);

const thresholds = struct<AlertThresholds>()({
  poolUsedPercent: withDefault(integer(1, 99), 80),
  guardDropsPerSecond: withDefault(rate, 1),
  certificateOverdueSeconds: withDefault(integer(0, 90 * DAY_SECONDS), 0),
});

const alertOverride = struct<AlertOverride>()({
  alert: alertName,
  forSeconds: optional(integer(0, 7 * DAY_SECONDS)),
  severity: optional(memberOf(AlertSeverity, 'AlertSeverity')),
});

const scraper = instanceOf(() => MetricsScraper, 'a MetricsScraper, from MetricsScraper.pods()');

const runbookUrl = matching(
  /^https?:\/\/[^\s#]+$/,
  'is not the address of a page; write it like "https://wiki.example.com/network", with no "#"',
);

const parseProps = struct<NetworkMonitoringProps>()({
  network: clusterNetwork,
  labels: withDefault(labels, {}),
  namespace: optional(dnsLabel),
  scrapers: optional(nonEmptyListOf(scraper, "name your Prometheus' pods, or leave it out")),
  // The rates are taken over five minutes, which must hold two scrapes.
  intervalSeconds: withDefault(integer(1, 120), 30),
  thresholds: withDefault(thresholds, {}),
  alertOverrides: withDefault(
    distinct(listOf(alertOverride), ({ alert }) => alert),
    [],
  ),
  skipAlerts: withDefault(distinct(listOf(alertName)), []),
  alertLabels: withDefault(mapOf(alertLabelName, text), {}),
  runbookUrl: optional(runbookUrl),
  dashboardLabels: withDefault(labels, { grafana_dashboard: '1' }),
  tunnelExporter: optional(tunnelExporterOptions),
});

/** `NetworkMonitoringProps`, checked and with their defaults. */
export interface MonitoringConfig extends ReturnType<typeof parseProps> {
  readonly context: ConstructContext;
  readonly namespace: string;
}

export function resolveConfig(construct: Construct, given: NetworkMonitoringProps): MonitoringConfig {
  const props = parseProps(given, propPathOf(construct));
  const context = props.network._contextOf(construct);
  props.alertOverrides.forEach(({ alert }, index) => {
    if (!props.skipAlerts.includes(alert)) return;
    context.propPath.at('alertOverrides').at(index).invalid(alert, 'is also in skipAlerts; keep one of the two');
  });
  const chartNamespace = Chart.of(construct).namespace ?? 'kube-system';
  const namespace =
    props.namespace ?? dnsLabel(chartNamespace, context.propPath.at("namespace (by default the chart's)"));
  return { ...props, context, namespace };
}
