import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { addChecks } from './checks';
import { MonitoringConfig, resolveConfig } from './config';
import { dashboardConfigMap } from './dashboard';
import { DerivedObjects, WantedObjects } from './derived-objects';
import { NetworkMonitoringProps } from './network-monitoring-props';
import { podMonitorOf } from './pod-monitors';
import { alertRules, ruleManifest } from './rules';
import { Subject, targetsOf } from './subject';
import { Component } from '../kube/component';
import { Manifest } from '../kube/manifest';
import { Declarations } from '../kube/tree';
import { ClusterModel } from '../model/cluster-model';
import { nameScraper } from '../network/metrics';
import { unique } from '../values/lists';
import {
  ExporterConfig,
  exporterConfigMap,
  exporterDaemonSet,
  MeshExporters,
  resolveExporter,
} from '../wireguard/exporter/exporter';
import { tunnelExporterOptions } from '../wireguard/exporter/options';
import { hasTunnels, watchedTunnels } from '../wireguard/exporter/tunnels';

/** The paths of a cluster's `NetworkMonitoring` constructs. */
class Monitorings extends Declarations<string> {}

/**
 * PodMonitors, alerts and a Grafana dashboard for whatever the network has, before or after this construct is made.
 *
 * The cluster needs Prometheus operator's CRDs. If the app encrypts, this also runs the tunnel exporter on the nodes.
 */
export class NetworkMonitoring extends Component {
  /** The namespace of the PodMonitors, the PrometheusRule and the dashboard. */
  public readonly namespace: string;

  private readonly objects: DerivedObjects;

  constructor(scope: Construct, id: string, props: NetworkMonitoringProps) {
    super(scope, id);
    const config = resolveConfig(this, props);
    this.namespace = config.namespace;

    refuseSecondMonitoring(config);
    for (const scraper of config.scrapers ?? []) nameScraper(config.context, scraper._pods);
    config.context.claim('observers', {});
    addChecks(config);
    const exporter = resolveOwnExporter(config);
    this.objects = new DerivedObjects(config.context, (model) => wantedObjects(config, exporter, model));
  }

  /** Every object that this construct emits for the constructs made so far. */
  public get apiObjects(): ApiObject[] {
    this.objects.update();
    return super.apiObjects;
  }
}

function refuseSecondMonitoring({ context, network }: MonitoringConfig): void {
  const monitorings = context.cluster.singleton(Monitorings);
  const other = monitorings.first();
  if (other) context.propPath.at('network').invalid(network.node.path, `is already watched by ${other}; keep one`);
  monitorings.add(context.construct, context.path);
}

/** The path of the mesh that runs the exporter itself, if one does. */
function meshWithExporter({ context }: MonitoringConfig): string | undefined {
  return context.cluster.singleton(MeshExporters).first();
}

function runsExporter(config: MonitoringConfig): boolean {
  return hasTunnels(config.context) && !meshWithExporter(config);
}

function resolveOwnExporter(config: MonitoringConfig): ExporterConfig {
  const { context, network, tunnelExporter } = config;
  const prop = 'tunnelExporter';
  context.check(() => {
    const mesh = tunnelExporter && meshWithExporter(config);
    return mesh ? [`${prop} would do nothing, as ${mesh} runs the exporter; give the options in its metrics`] : [];
  });
  return resolveExporter({
    context: context.onlyWhile(() => runsExporter(config)),
    images: network._facts.images,
    options: tunnelExporter ?? tunnelExporterOptions({}, context.propPath.at(prop)),
    prop,
  });
}

function wantedObjects(config: MonitoringConfig, exporter: ExporterConfig, now: ClusterModel): WantedObjects {
  const subjectOf = (model: ClusterModel): Subject => ({ model, tunnels: watchedTunnels(config.context) });
  const wanted = new Map<string, (model: ClusterModel) => Manifest>();
  if (runsExporter(config)) {
    wanted.set('exporter scripts', () => exporterConfigMap(exporter));
    wanted.set('exporter', () => exporterDaemonSet(exporter));
  }
  for (const kind of unique(now.metricsTargets.map((target) => target.kind)).sort()) {
    wanted.set(kind, (model) => podMonitorOf(config, kind, targetsOf(subjectOf(model), kind)));
  }
  if (alertRules(config, subjectOf(now)).length > 0) {
    wanted.set('rules', (model) => ruleManifest(config, subjectOf(model)));
  }
  wanted.set('dashboard', (model) => dashboardConfigMap(config, subjectOf(model)));
  return wanted;
}
