import { mkdtempSync, writeFileSync } from 'fs';
import { join } from 'path';
import { eventually, EventuallyOptions, Host, Lab } from '../../lab';
import { metricsIn, queriesOf } from '../../monitoring/support';

const ADDRESS = '127.0.0.1:9090';

/** The metrics of kube-state-metrics and cert-manager, which the lab does not run. */
const OF_OTHER_PROJECTS = /^(kube_(daemonset|node)|certmanager)_/;

/**
 * A real Prometheus with the cluster's PodMonitors and PrometheusRules. This class stands in for the operator, and for
 * Kubernetes discovery, which Debian's build lacks: it scrapes the pods that exist when it starts.
 */
export class Prometheus {
  public static async start(lab: Lab, host: Host, options?: EventuallyOptions): Promise<Prometheus> {
    const { items } = await lab.get('podmonitors,prometheusrules,pods,configmaps', '--all-namespaces');
    const all = (kind: string): any[] => items.filter((item: any) => item.kind === kind);
    const folder = mkdtempSync(join(lab.dir, 'prometheus-'));
    const write = (name: string, content: object) => writeFileSync(join(folder, name), JSON.stringify(content));
    const rules = all('PrometheusRule');
    rules.forEach(({ spec }, index) => write(`rules-${index}.json`, spec));
    write('config.json', {
      global: { evaluation_interval: '1s' },
      rule_files: ['rules-*.json'],
      scrape_configs: all('PodMonitor').flatMap((monitor) => scrapeConfigs(monitor, all('Pod'))),
    });
    const flags = [`--config.file=${folder}/config.json`, `--storage.tsdb.path=${folder}/data`];
    lab.spawn(host, ['prometheus', ...flags, `--web.listen-address=${ADDRESS}`]);

    const dashboards = all('ConfigMap').filter(({ metadata }) => metadata.labels?.grafana_dashboard === '1');
    const prometheus = new Prometheus(
      lab,
      host,
      rules.flatMap(({ spec }) => spec.groups[0].rules.map(({ expr }: any) => expr)),
      dashboards.flatMap(({ data }) => queriesOf(JSON.parse(data['netfabric.json']))),
    );
    await eventually(() => prometheus.query('vector(1)'), options);
    return prometheus;
  }

  private constructor(
    private readonly lab: Lab,
    private readonly host: Host,
    private readonly ruleQueries: readonly string[],
    private readonly panelQueries: readonly string[],
  ) {}

  public async query(expr: string): Promise<{ metric: Record<string, string>; value: [number, string] }[]> {
    return (await this.get('query', '--data-urlencode', `query=${expr}`)).result;
  }

  /** `job node` for each target that answers. */
  public async targetsUp(): Promise<string[]> {
    return (await this.query('up == 1')).map(({ metric }) => [metric.job, metric.node].join(' ').trim()).sort();
  }

  /** The summary of each firing alert. */
  public async firing(): Promise<string[]> {
    const { alerts } = await this.get('alerts');
    return alerts.filter(({ state }: any) => state === 'firing').map(({ annotations }: any) => annotations.summary);
  }

  /** The metrics that a rule or panel names, of which Prometheus has never had a sample. */
  public async unseenMetrics(): Promise<string[]> {
    const seen: string[] = await this.get('label/__name__/values');
    const named = metricsIn([...this.ruleQueries, ...this.panelQueries]);
    return named.filter((name) => !seen.includes(name) && name !== 'ALERTS' && !OF_OTHER_PROJECTS.test(name));
  }

  /** The dashboard's queries that would draw nothing. */
  public async emptyPanels(): Promise<string[]> {
    const queries = this.panelQueries.filter((expr) => !metricsIn([expr]).some((name) => OF_OTHER_PROJECTS.test(name)));
    const results = await Promise.all(queries.map((expr) => this.query(expr)));
    return queries.filter((_, index) => results[index].length === 0);
  }

  private async get(path: string, ...options: string[]): Promise<any> {
    const url = `http://${ADDRESS}/api/v1/${path}`;
    return JSON.parse(await this.lab.exec(this.host, ['curl', '-fsS', '-m10', ...options, url])).data;
  }
}

function scrapeConfigs({ metadata, spec }: any, pods: any[]): object[] {
  const selected = pods.filter(
    ({ metadata: { namespace, labels, deletionTimestamp } }) =>
      !deletionTimestamp &&
      spec.namespaceSelector.matchNames.includes(namespace) &&
      spec.selector.matchExpressions.every(({ key, values }: any) => values.includes(labels[key])),
  );
  return spec.podMetricsEndpoints.map((endpoint: any, index: number) => ({
    job_name: `podMonitor/${metadata.namespace}/${metadata.name}/${index}`,
    metrics_path: endpoint.path,
    scrape_interval: endpoint.interval,
    static_configs: selected.flatMap((pod) => targetsOf(pod, endpoint.port)),
    relabel_configs: endpoint.relabelings.map(relabelConfig),
    metric_relabel_configs: endpoint.metricRelabelings?.map(relabelConfig),
  }));
}

function targetsOf({ metadata, spec, status }: any, portName: string): object[] {
  const podLabels = Object.entries(metadata.labels).map(([key, value]) => [
    `__meta_kubernetes_pod_label_${key.replace(/\W/g, '_')}`,
    value,
  ]);
  const labels = {
    ...Object.fromEntries(podLabels),
    __meta_kubernetes_pod_node_name: spec.nodeName,
    namespace: metadata.namespace,
    pod: metadata.name,
  };
  return spec.containers
    .flatMap(({ ports = [] }: any) => ports)
    .filter(({ name }: any) => name === portName)
    .map(({ containerPort }: any) => ({ targets: [`${status.podIP}:${containerPort}`], labels }));
}

function relabelConfig({ sourceLabels, targetLabel, ...rest }: any): object {
  return { ...rest, source_labels: sourceLabels, target_label: targetLabel };
}
