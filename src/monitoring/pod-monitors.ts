import { MonitoringConfig } from './config';
import { podMonitor, PodMonitorSpec, Relabeling } from './operator';
import { jobName } from './promql';
import { VPN_KINDS, VPN_NAME_LABEL } from './subject';
import { Manifest } from '../kube/manifest';
import { MetricsKind, MetricsTargetClaim } from '../model/claims';
import { unique } from '../values/lists';

/** Felix has three series for each pair of nodes. The tunnel exporter tells the same in a few for each node. */
const DROP_PER_PEER_SERIES: Relabeling = {
  action: 'drop',
  sourceLabels: ['__name__'],
  regex: 'wireguard_(latest_handshake_seconds|bytes_sent|bytes_rcvd)',
};

/** The PodMonitor of all targets of one kind. */
export function podMonitorOf(
  { namespace, labels, intervalSeconds }: MonitoringConfig,
  kind: MetricsKind,
  targets: readonly MetricsTargetClaim[],
): Manifest {
  const endpoints = unique(targets.map(({ portName }) => portName)).map((port) => ({
    port,
    path: '/metrics',
    interval: `${intervalSeconds}s`,
    relabelings: relabelingsOf(kind),
    metricRelabelings: kind === 'felix' ? [DROP_PER_PEER_SERIES] : undefined,
  }));
  return podMonitor(
    { name: `netfabric-${kind}`, namespace, labels },
    {
      namespaceSelector: { matchNames: unique(targets.map(({ pods }) => pods.namespace)).sort() },
      selector: selectorOf(targets),
      podMetricsEndpoints: endpoints,
    },
  );
}

function selectorOf(targets: readonly MetricsTargetClaim[]): PodMonitorSpec['selector'] {
  const labelSets = targets.map(({ pods }) => pods.labels);
  const keys = unique(labelSets.flatMap((labels) => Object.keys(labels)));
  const valuesOf = (key: string): string[] => unique(labelSets.map((labels) => labels[key])).sort();
  return { matchExpressions: keys.map((key) => ({ key, operator: 'In', values: valuesOf(key) })) };
}

/** The action is written out, because the API server would add it, and GitOps tools would see that as drift. */
function relabelingsOf(kind: MetricsKind): Relabeling[] {
  const copy = (source: string, targetLabel: string): Relabeling => ({
    action: 'replace',
    sourceLabels: [source],
    targetLabel,
  });
  const relabelings: Relabeling[] = [{ action: 'replace', targetLabel: 'job', replacement: jobName(kind) }];
  // kube-controllers' series have a `node` of their own: the one that holds the addresses.
  if (kind !== 'kube-controllers') relabelings.push(copy('__meta_kubernetes_pod_node_name', 'node'));
  if (VPN_KINDS.includes(kind)) {
    relabelings.push(copy(`__meta_kubernetes_pod_label_${VPN_NAME_LABEL.replace(/\W/g, '_')}`, 'vpn'));
  }
  return relabelings;
}
