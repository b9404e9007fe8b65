import { ANY_JOB, series, WINDOW } from './promql';
import { certificateRenewals, missingAgents, poolUsage } from './queries';
import { hasTarget, Subject } from './subject';
import { MetricsKind } from '../model/claims';

export interface Query {
  readonly expr: string;
  /** A series' name, with `{{label}}` for its labels. */
  readonly legend: string;
}

export interface Panel {
  readonly title: string;
  /** A `count` is one number that should be 0. */
  readonly style: 'count' | 'graph';
  /** One of Grafana's units. */
  readonly unit: 'short' | 'percentunit' | 's' | 'Bps' | 'pps' | 'ops';
  readonly queries: readonly Query[];
}

export interface Section {
  readonly title: string;
  readonly panels: readonly Panel[];
}

/** The dashboard's sections, with only the panels that the app has data for. */
export function sections(subject: Subject): Section[] {
  const ifScraped = (kind: MetricsKind, panels: Panel[]): Panel[] => (hasTarget(subject, kind) ? panels : []);
  const all: Section[] = [
    { title: 'Overview', panels: overviewPanels(subject) },
    { title: 'Encryption', panels: [...wireguardPanels(subject), ...guardPanels(subject)] },
    { title: 'Network check', panels: ifScraped('check', checkPanels()) },
    {
      title: 'Policy',
      panels: [
        ...ifScraped('felix', felixPanels()),
        ...ifScraped('typha', typhaPanels()),
        ...ifScraped('policy-controller', policyControllerPanels()),
      ],
    },
    {
      title: 'VPN',
      panels: [...ifScraped('vpn-gateway', gatewayPanels()), ...ifScraped('vpn-site-client', siteClientPanels())],
    },
    { title: 'Addresses and certificates', panels: supplyPanels(subject) },
  ];
  return all
    .map(({ title, panels }) => ({ title, panels: panels.filter(({ queries }) => queries.length > 0) }))
    .filter(({ panels }) => panels.length > 0);
}

function count(title: string, expr: string): Panel {
  return { title, style: 'count', unit: 'short', queries: [{ expr, legend: title }] };
}

function graph(title: string, unit: Panel['unit'], legend: string, ...exprs: string[]): Panel {
  return { title, style: 'graph', unit, queries: exprs.map((expr) => ({ expr, legend })) };
}

/** Keeps a graph by node readable at any number of nodes. */
function topTen(expr: string): string {
  return `topk(10, ${expr})`;
}

function rate(metric: string, kind: MetricsKind): string {
  return `rate(${series(metric, kind)}[${WINDOW}])`;
}

function overviewPanels(subject: Subject): Panel[] {
  const panels = [count('Firing alerts', 'count(ALERTS{alertname=~"Netfabric.+", alertstate="firing"}) or vector(0)')];
  // `bool` keeps "none is down" apart from "no data".
  if (subject.model.metricsTargets.length > 0) panels.push(count('Targets down', `sum(up{${ANY_JOB}} == bool 0)`));
  if (subject.tunnels.interfaces.length > 0) {
    const isUp = `min by (node) (${series('netfabric_wireguard_up', 'tunnel-exporter')})`;
    panels.push(count('Nodes not encrypting', `sum(${isUp} == bool 0)`));
  }
  const agents = missingAgents(subject);
  if (agents.length > 0) panels.push(count('Agents not ready', `sum(${agents.join(' or ')})`));
  return panels;
}

function wireguardPanels({ tunnels }: Subject): Panel[] {
  if (tunnels.interfaces.length === 0) return [];
  const gauge = (metric: string): string => series(metric, 'tunnel-exporter');
  const bytes = (direction: string): Query => ({
    expr: `sum by (interface) (${rate(`netfabric_wireguard_${direction}_bytes_total`, 'tunnel-exporter')})`,
    legend: `{{interface}} ${direction}`,
  });
  const peers = (aggregation: 'min' | 'max'): Query => ({
    expr: `${aggregation} by (interface) (${gauge('netfabric_wireguard_peers')})`,
    legend: `{{interface}} ${aggregation}`,
  });
  const stalePeers = topTen(`sum by (node) (${gauge('netfabric_wireguard_stale_peers')})`);
  return [
    { title: 'Encrypted traffic', style: 'graph', unit: 'Bps', queries: [bytes('sent'), bytes('received')] },
    graph('Peers without a handshake, by node', 'short', '{{node}}', stalePeers),
    { title: 'Peers of one node', style: 'graph', unit: 'short', queries: [peers('min'), peers('max')] },
  ];
}

function guardPanels({ tunnels }: Subject): Panel[] {
  if (tunnels.guardTables.length === 0) return [];
  const drops = `sum by (node, direction) (${rate('netfabric_guard_dropped_packets_total', 'tunnel-exporter')})`;
  return [graph('Dropped by the guards', 'pps', '{{node}} {{direction}}', topTen(drops))];
}

function checkPanels(): Panel[] {
  const failed = `${series('netfabric_check_success', 'check')} == bool 0`;
  const duration = series('netfabric_check_duration_seconds', 'check');
  const age = series('netfabric_check_round_age_seconds', 'check');
  return [
    graph('Failing probes, by check', 'short', '{{check}}', `sum by (check) (${failed})`),
    graph('Failing probes, by sender', 'short', '{{from}}', topTen(`sum by (from) (${failed})`)),
    graph('Probe time, 95th percentile', 's', '{{check}}', `quantile by (check) (0.95, ${duration})`),
    graph('Age of the oldest round', 's', '{{network}}', `max by (network) (${age})`),
  ];
}

function felixPanels(): Panel[] {
  const outOfSync = `sum(${series('felix_resync_state', 'felix')} != bool 3)`;
  const failures = topTen(`sum by (node) (${rate('felix_int_dataplane_failures', 'felix')})`);
  const busy = topTen(`sum by (node) (${rate('felix_int_dataplane_apply_time_seconds_sum', 'felix')})`);
  return [
    graph('Nodes on which Felix is out of sync', 'short', 'nodes', outOfSync),
    graph("Felix's failed updates", 'ops', '{{node}}', failures),
    graph("Felix's time spent on updates", 'percentunit', '{{node}}', busy),
  ];
}

function typhaPanels(): Panel[] {
  const connections = `sum by (node) (${series('typha_connections_active', 'typha')})`;
  return [graph("Typha's connections", 'short', '{{node}}', connections)];
}

function policyControllerPanels(): Panel[] {
  const verdicts = `sum by (verdict) (${rate('kube_network_policies_packet_count', 'policy-controller')})`;
  const lost = `sum by (node) (${rate('kube_network_policies_nfqueue_queue_dropped', 'policy-controller')})`;
  return [
    graph('Packets that policy has judged', 'pps', '{{verdict}}', verdicts),
    graph('Packets lost in a full policy queue', 'pps', '{{node}}', topTen(lost)),
  ];
}

function gatewayPanels(): Panel[] {
  const clients = `sum by (namespace, vpn) (${series('openvpn_server_connected_clients', 'vpn-gateway')})`;
  const bytes = (direction: string): string =>
    topTen(`sum by (vpn, common_name) (${rate(`openvpn_server_client_${direction}_bytes_total`, 'vpn-gateway')})`);
  return [
    graph('Connected clients and sites', 'short', '{{namespace}}/{{vpn}}', topTen(clients)),
    graph('Traffic from clients and sites', 'Bps', '{{vpn}}: {{common_name}}', bytes('received')),
    graph('Traffic to clients and sites', 'Bps', '{{vpn}}: {{common_name}}', bytes('sent')),
  ];
}

function siteClientPanels(): Panel[] {
  const received = `sum by (namespace, vpn) (${rate('openvpn_client_auth_read_bytes_total', 'vpn-site-client')})`;
  return [graph('Traffic from gateways', 'Bps', '{{namespace}}/{{vpn}}', topTen(received))];
}

function supplyPanels(subject: Subject): Panel[] {
  // A certificate that was never issued would flatten the graph with its 0.
  const timeLeft = certificateRenewals(subject).map((renewal) => `bottomk(5, (${renewal} > 0) - time())`);
  return [
    graph('Pools in use', 'percentunit', '{{ippool}}: {{of}}', ...poolUsage(subject)),
    graph('Time until certificates are renewed', 's', '{{namespace}}/{{name}}', ...timeLeft),
  ];
}
