import { AlertSeverity, AlertThresholds, NetworkAlert } from './network-monitoring-props';
import { ANY_JOB, equals, series, unions, WINDOW } from './promql';
import { certificateRenewals, missingAgents, poolUsage } from './queries';
import { hasTarget, Subject, targetsOf, VPN_KINDS, VPN_NAME_LABEL } from './subject';
import { MetricsKind, MetricsTargetClaim } from '../model/claims';
import { vpnPeersOf } from '../model/cluster-model';
import { grouped, unique } from '../values/lists';

export interface AlertDefinition {
  readonly severity: AlertSeverity;
  readonly forMinutes: number;
  /** What is wrong. Both texts are templates of Prometheus. */
  readonly summary: string;
  /** What that means, and the first thing to do. */
  readonly description: string;
  /** The alert fires for each series of these. There are none if the app lacks what the alert watches. */
  readonly queries: (subject: Subject, thresholds: Required<AlertThresholds>) => string[];
}

const { CRITICAL, WARNING } = AlertSeverity;

const EXPORTER_KINDS: readonly MetricsKind[] = ['vpn-gateway', 'vpn-site-client'];
/** OpenVPN writes its status file every 10 seconds. */
const MAX_STATUS_AGE_SECONDS = 90;

/** Each has a section in the runbook, docs/monitoring.md. */
export const ALERTS: Readonly<Record<NetworkAlert, AlertDefinition>> = {
  [NetworkAlert.NODE_NOT_ENCRYPTING]: {
    severity: CRITICAL,
    forMinutes: 5,
    summary: 'Node {{ $labels.node }} is not encrypting.',
    description:
      '{{ $labels.interface }} on {{ $labels.node }} is missing, down or without a key, so its traffic to other ' +
      'nodes is stopped, or goes in clear if you allowed that. Read the log of the network pods on that node.',
    queries: ({ tunnels }) =>
      forAny(tunnels.interfaces, `max by (node, interface) (${tunnelSeries('netfabric_wireguard_up')}) == 0`),
  },
  [NetworkAlert.HANDSHAKE_STALE]: {
    severity: CRITICAL,
    forMinutes: 2,
    summary: 'The WireGuard tunnel to {{ $labels.peer }} is down.',
    description:
      '{{ $value }} node(s) send to {{ $labels.peer }} over {{ $labels.interface }} and get no handshake. ' +
      "Check that the node with that address is up, and that no firewall drops WireGuard's UDP port.",
    // One dead node is stale at all others, so they are counted and not listed.
    queries: ({ tunnels }) =>
      forAny(tunnels.interfaces, `count by (interface, peer) (${tunnelSeries('netfabric_wireguard_peer_stale')})`),
  },
  [NetworkAlert.GUARD_MISSING]: {
    severity: CRITICAL,
    forMinutes: 5,
    summary: 'Node {{ $labels.node }} has lost its guard.',
    description:
      'The nftables table {{ $labels.table }} is missing or empty on {{ $labels.node }}, so a fault could send ' +
      'traffic in clear. Restart the network pods on that node, and find what flushes its rules.',
    queries: ({ tunnels }) =>
      forAny(tunnels.guardTables, `max by (node, table) (${tunnelSeries('netfabric_guard_up')}) == 0`),
  },
  [NetworkAlert.GUARD_DROPPING]: {
    severity: WARNING,
    forMinutes: 5,
    summary: 'The guard on {{ $labels.node }} is dropping traffic.',
    description:
      '{{ $labels.table }} on {{ $labels.node }} drops {{ printf "%.1f" $value }} packets a second that would go ' +
      'around the tunnel. Look for a node that is not encrypting, or a route that bypasses the tunnel.',
    queries: ({ tunnels }, { guardDropsPerSecond }) => {
      const drops = `rate(${tunnelSeries('netfabric_guard_dropped_packets_total')}[${WINDOW}])`;
      return forAny(tunnels.guardTables, `sum by (node, table) (${drops}) > ${guardDropsPerSecond}`);
    },
  },
  [NetworkAlert.POOL_RUNNING_OUT]: {
    severity: WARNING,
    forMinutes: 15,
    summary: 'The pool {{ $labels.ippool }} is running out of {{ $labels.of }}.',
    description:
      '{{ $value | humanizePercentage }} of the {{ $labels.of }} of {{ $labels.ippool }} are in use. ' +
      'Add addresses before new pods or nodes get none.',
    queries: (subject, { poolUsedPercent }) => poolUsage(subject).map((usage) => `${usage} > ${poolUsedPercent / 100}`),
  },
  [NetworkAlert.FELIX_OUT_OF_SYNC]: {
    severity: CRITICAL,
    forMinutes: 10,
    summary: 'Felix on {{ $labels.node }} is out of sync.',
    description:
      'Felix on {{ $labels.node }} has not read the datastore, so new pods and policies do not take effect there. ' +
      'Check that its calico-node pod reaches Typha or the API server.',
    // 3 stands for "in sync".
    queries: (subject) => forKind(subject, 'felix', `max by (node) (${series('felix_resync_state', 'felix')}) != 3`),
  },
  [NetworkAlert.FELIX_FAILING]: {
    severity: CRITICAL,
    forMinutes: 10,
    summary: 'Felix cannot program {{ $labels.node }}.',
    description:
      'Felix keeps failing to update the rules or routes of {{ $labels.node }}, so its policy may be out of date. ' +
      'Read the warnings in the log of its calico-node pod.',
    queries: (subject) => {
      const failures = `rate(${series('felix_int_dataplane_failures', 'felix')}[${WINDOW}])`;
      return forKind(subject, 'felix', `sum by (node) (${failures}) > 0`);
    },
  },
  [NetworkAlert.AGENT_MISSING]: {
    severity: WARNING,
    forMinutes: 15,
    summary: '{{ $labels.daemonset }} is not ready on {{ $value }} node(s).',
    description:
      'Run "kubectl -n {{ $labels.namespace }} get pods -o wide", and describe the pods of {{ $labels.daemonset }} ' +
      'that are not ready.',
    queries: (subject) => missingAgents(subject).map((missing) => `${missing} > 0`),
  },
  [NetworkAlert.VPN_DOWN]: {
    severity: CRITICAL,
    forMinutes: 5,
    summary: 'OpenVPN is not serving in {{ $labels.vpn }}.',
    description:
      'A pod of {{ $labels.namespace }}/{{ $labels.vpn }} has no current status file: OpenVPN has stopped, or ' +
      'is a site client that cannot reach its gateway over TCP. Read the log of its openvpn container.',
    queries: (subject) => EXPORTER_KINDS.flatMap((kind) => forKind(subject, kind, stoppedOpenVpn(kind))),
  },
  [NetworkAlert.VPN_SITE_DOWN]: {
    severity: CRITICAL,
    forMinutes: 5,
    summary: 'The VPN site {{ or $labels.common_name $labels.vpn }} is down.',
    description:
      'The tunnel of {{ $labels.namespace }}/{{ $labels.vpn }} carries nothing from ' +
      '{{ or $labels.common_name "its gateway" }}. Read the OpenVPN log at both ends, the site\'s first.',
    queries: (subject) => [...unconnectedSites(subject), ...silentSiteClients(subject)],
  },
  [NetworkAlert.VPN_UPDATE_FAILED]: {
    severity: CRITICAL,
    forMinutes: 5,
    summary: 'The VPN gateway {{ $labels.vpn }} could not apply a change.',
    description:
      'The clients and access in force at {{ $labels.namespace }}/{{ $labels.vpn }} may not be those that you ' +
      "applied. Read the log of the gateway's pod, and mend what it names.",
    queries: (subject) => {
      const failed = series('netfabric_openvpn_update_failed', 'vpn-updater');
      return forKind(subject, 'vpn-updater', `max by (namespace, vpn) (${failed}) == 1`);
    },
  },
  [NetworkAlert.CERTIFICATE_OVERDUE]: {
    severity: WARNING,
    forMinutes: 10,
    summary: 'The certificate {{ $labels.name }} is overdue.',
    description:
      'cert-manager has not issued or renewed it, and connections fail once it expires. ' +
      'Run "kubectl -n {{ $labels.namespace }} describe certificate {{ $labels.name }}".',
    queries: (subject, { certificateOverdueSeconds }) =>
      certificateRenewals(subject).map((renewal) => `time() - ${renewal} > ${certificateOverdueSeconds}`),
  },
  [NetworkAlert.CHECK_FAILING]: {
    severity: WARNING,
    forMinutes: 5,
    summary: 'The network check {{ $labels.check }} fails{{ with $labels.to }} towards {{ . }}{{ end }}.',
    description:
      '{{ $value }} probe(s) keep failing. Run the check\'s Job in {{ $labels.namespace }} with "kubectl create job ' +
      '--from", and read the likely cause in its log.',
    // One dead node fails at many others.
    queries: (subject) => {
      const failures = `${series('netfabric_check_success', 'check')} == 0`;
      return forKind(subject, 'check', `count by (namespace, check, to) (${failures})`);
    },
  },
  [NetworkAlert.TARGET_DOWN]: {
    severity: WARNING,
    forMinutes: 10,
    summary: 'Prometheus gets no metrics from {{ $labels.job }}{{ with $labels.vpn }} of {{ . }}{{ end }}.',
    description:
      'Some of its pods do not answer, or none was found, so its other alerts cannot fire. ' +
      "Look for {{ $labels.job }} on Prometheus' Targets page.",
    queries: ({ model: { metricsTargets } }) => [
      ...forAny(metricsTargets, `count by (job, namespace, vpn) (up{${ANY_JOB}} == 0)`),
      ...unique(metricsTargets.map((target) => `absent(${series('up', target.kind, ...vpnMatchers(target))})`)),
    ],
  },
};

function forAny(watched: readonly unknown[], query: string): string[] {
  return watched.length > 0 ? [query] : [];
}

function forKind(subject: Subject, kind: MetricsKind, query: string): string[] {
  return hasTarget(subject, kind) ? [query] : [];
}

function tunnelSeries(metric: string): string {
  return series(metric, 'tunnel-exporter');
}

/** Tells one gateway or site client from the others of its kind. */
function vpnMatchers({ kind, pods }: MetricsTargetClaim): string[] {
  if (!VPN_KINDS.includes(kind)) return [];
  return [equals('namespace', pods.namespace), equals('vpn', pods.labels[VPN_NAME_LABEL])];
}

/** The exporter outlives OpenVPN, and goes on reporting the last status file, with its sites connected. */
function stoppedOpenVpn(kind: MetricsKind): string {
  const isStale = `time() - ${series('openvpn_status_update_time_seconds', kind)} > ${MAX_STATUS_AGE_SECONDS}`;
  return `count by (namespace, vpn) (${series('openvpn_up', kind)} == 0 or ${isStale})`;
}

/** A site that is down has no series at its gateway. Nor has any site while the exporter is down, which is no proof. */
function unconnectedSites(subject: Subject): string[] {
  const gateways = new Map(targetsOf(subject, 'vpn-gateway').map((target) => [target.owner, target]));
  const sites = vpnPeersOf(subject.model).filter(({ kind, owner }) => kind === 'vpnSite' && gateways.has(owner));
  return grouped(sites, ({ owner }) => owner).flatMap((sitesOfGateway) => {
    const matchers = vpnMatchers(gateways.get(sitesOfGateway[0].owner)!);
    const isExporting = `${series('openvpn_up', 'vpn-gateway', ...matchers)} == 1`;
    const commonNames = sitesOfGateway.map(({ commonName }) => commonName).sort();
    const absences = commonNames.map((commonName) => {
      const connection = [...matchers, equals('common_name', commonName)];
      return `absent(${series('openvpn_server_client_received_bytes_total', 'vpn-gateway', ...connection)})`;
    });
    return unions(absences).map((union) => `(${union}) and on () ${isExporting}`);
  });
}

/** The gateway's keepalives count as received bytes, so even an idle tunnel's rate is above 0. */
function silentSiteClients(subject: Subject): string[] {
  const received = `rate(${series('openvpn_client_auth_read_bytes_total', 'vpn-site-client')}[${WINDOW}])`;
  return forKind(subject, 'vpn-site-client', `sum by (namespace, vpn) (${received}) == 0`);
}
