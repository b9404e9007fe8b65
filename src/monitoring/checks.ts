import { MonitoringConfig } from './config';
import { MetricsGapClaim, MetricsTargetClaim } from '../model/claims';
import { ClusterModel, Owned } from '../model/cluster-model';
import { someOf, unique } from '../values/lists';

export function addChecks({ context, scrapers }: MonitoringConfig): void {
  context.check(nothingToWatch);
  context.addWarnings(({ metricsGaps }) => metricsGaps.map((gap) => context.warning('monitoring-gap', describe(gap))));
  if (scrapers) context.warn('monitoring-scrapers-unenforced', unenforcedScrapers);
  else context.check(missingScrapers);
}

function nothingToWatch({ metricsTargets, metricsGaps, objects }: ClusterModel): string[] {
  if (metricsTargets.length + metricsGaps.length > 0 || objects.some(({ kind }) => kind === 'DaemonSet')) return [];
  return [
    'network runs no pod of this app, so there is nothing to watch; add a NetworkCheck, or remove this construct',
  ];
}

function describe({ owner, state, prop }: Owned<MetricsGapClaim>): string {
  if (state === 'off') return `${owner} serves no metrics, so no alert tells of its faults; set ${prop}: {} there`;
  return (
    `${prop} of ${owner} keeps the PodMonitor, which asks the node's address over plain HTTP, from its metrics; ` +
    'remove it, or patch the PodMonitor'
  );
}

function unenforcedScrapers({ hostFirewalls, podIsolations }: ClusterModel): string | undefined {
  if (hostFirewalls.some(({ drops }) => drops) || podIsolations.length > 0) return undefined;
  return (
    'scrapers keeps nobody from the metrics, as the app has no host firewall that drops and no default-deny; ' +
    'add a HostFirewall, or leave scrapers out'
  );
}

/** Without named scrapers, a firewall admits every pod, and a default-deny none. */
function missingScrapers(model: ClusterModel): string[] {
  const owners = unique(model.metricsTargets.filter((target) => isFiltered(target, model)).map(({ owner }) => owner));
  if (owners.length === 0) return [];
  return [
    `scrapers is required, as a host firewall or default-deny stands in front of the metrics of ${someOf(owners)}; ` +
      "name your Prometheus, like [MetricsScraper.pods('monitoring', { 'app.kubernetes.io/name': 'prometheus' })]",
  ];
}

function isFiltered({ hostNetwork, pods }: MetricsTargetClaim, model: ClusterModel): boolean {
  if (hostNetwork) return model.hostFirewalls.length > 0;
  return model.podIsolations.some(
    ({ directions, includes }) => directions.includes('ingress') && includes(pods.namespace) !== false,
  );
}
