// promtool, on the rules and the dashboard as the library writes them.
import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Calico, CalicoIpPool, NetworkAlert, NetworkMonitoringProps } from '../../src';
import { run, toolEnv } from '../lab';
import { everything, flannelOnMesh, gatewayWith, Install, monitored, queriesOf } from '../monitoring/support';

/** Values by series, in promtool's notation, one for each minute. */
type Series = Record<string, string>;

interface Case {
  readonly alert: NetworkAlert;
  readonly title: string;
  /** @default everything */
  readonly install?: Install;
  readonly props?: Partial<NetworkMonitoringProps>;
  /** Series that look like the fault, and are none. The alert must be quiet on these alone. */
  readonly healthy: Series;
  /** Added to those, or replacing some of them. */
  readonly broken: Series;
  /** The alert must still be quiet a minute before this. */
  readonly firesAtMinute: number;
  readonly labels: Record<string, string>;
  readonly summary: string;
}

const steady = (value: number) => `${value}+0x40`;
const rising = (perSecond: number) => `0+${60 * perSecond}x40`;
const of = (kind: string, labels: string) => `{job="netfabric/${kind}",${labels}}`;
const tunnel = (labels: string) => of('tunnel-exporter', labels);
const pool = (name: string, more = '') => of('kube-controllers', `ippool="${name}"${more}`);
const gateway = (more = '') => of('vpn-gateway', `namespace="openvpn-vpn",vpn="vpn"${more}`);
const connection = (name: string) => `openvpn_server_client_received_bytes_total${gateway(`,common_name="${name}"`)}`;
const renewal = (labels: string) => `certmanager_certificate_renewal_timestamp_seconds{${labels}}`;
const nodes = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`kube_node_info{node="n${index}"}`, steady(1)]));
const daemonSet = (name: string, available: number) => ({
  [`kube_daemonset_status_desired_number_scheduled{namespace="kube-system",daemonset="${name}"}`]: steady(5),
  [`kube_daemonset_status_number_available{namespace="kube-system",daemonset="${name}"}`]: steady(available),
});

const DEFAULT_POOL = 'default-ipv4-ippool';
const UPLINK = of('vpn-site-client', 'namespace="openvpn-uplink",vpn="uplink"');
const UPDATER = of('vpn-updater', 'namespace="openvpn-vpn",vpn="vpn"');
const MANY_SITES = Array.from({ length: 45 }, (_, index) => `site-${index}`);
const ALL_UP: Series = Object.fromEntries(
  [
    ...['felix', 'typha', 'kube-controllers', 'tunnel-exporter', 'check'].map((kind) => of(kind, 'namespace="a"')),
    ...[gateway(), UPLINK, UPDATER],
  ].map((labels) => [`up${labels}`, steady(1)]),
);

const withDisabledPool: Install = ({ chart, network }) => {
  const calico = new Calico(chart, 'calico', { network, metrics: {}, defaultPools: false });
  new CalicoIpPool(chart, 'new', { calico, cidr: '10.244.0.0/24' });
  new CalicoIpPool(chart, 'old', { calico, cidr: '10.244.1.0/24', disabled: true });
};

const CASES: Case[] = [
  {
    alert: NetworkAlert.NODE_NOT_ENCRYPTING,
    title: 'a device is gone, and not while a node starts',
    healthy: { [`netfabric_wireguard_up${tunnel('node="a",interface="wg0"')}`]: '0 0 0 1+0x40' },
    broken: { [`netfabric_wireguard_up${tunnel('node="b",interface="wg0"')}`]: steady(0) },
    firesAtMinute: 5,
    labels: { severity: 'critical', node: 'b', interface: 'wg0' },
    summary: 'Node b is not encrypting.',
  },
  {
    alert: NetworkAlert.HANDSHAKE_STALE,
    title: 'once for a peer that two nodes miss, and not for a moment without a handshake',
    healthy: { [`netfabric_wireguard_peer_stale${tunnel('node="a",interface="wg0",peer="192.0.2.7"')}`]: '1 1 stale' },
    broken: {
      [`netfabric_wireguard_peer_stale${tunnel('node="a",interface="wg0",peer="192.0.2.9"')}`]: steady(1),
      [`netfabric_wireguard_peer_stale${tunnel('node="b",interface="wg0",peer="192.0.2.9"')}`]: steady(1),
    },
    firesAtMinute: 2,
    labels: { severity: 'critical', interface: 'wg0', peer: '192.0.2.9' },
    summary: 'The WireGuard tunnel to 192.0.2.9 is down.',
  },
  {
    alert: NetworkAlert.GUARD_MISSING,
    title: 'a table stays away, and not one that is put back',
    healthy: { [`netfabric_guard_up${tunnel('node="a",table="t"')}`]: '1 0 1+0x40' },
    broken: { [`netfabric_guard_up${tunnel('node="b",table="t"')}`]: steady(0) },
    firesAtMinute: 5,
    labels: { severity: 'critical', node: 'b', table: 't' },
    summary: 'Node b has lost its guard.',
  },
  {
    alert: NetworkAlert.GUARD_DROPPING,
    title: 'drops pass the threshold, and not a trickle',
    props: { thresholds: { guardDropsPerSecond: 2 } },
    healthy: { [`netfabric_guard_dropped_packets_total${tunnel('node="a",table="t"')}`]: rising(1.5) },
    broken: { [`netfabric_guard_dropped_packets_total${tunnel('node="b",table="t"')}`]: rising(50) },
    firesAtMinute: 6,
    labels: { severity: 'warning', node: 'b', table: 't' },
    summary: 'The guard on b is dropping traffic.',
  },
  {
    alert: NetworkAlert.POOL_RUNNING_OUT,
    title: '205 of 256 addresses, and not 204, a disabled pool, or the four blocks of a small one',
    install: withDisabledPool,
    healthy: {
      [`ipam_ippool_size${pool('new')}`]: steady(256),
      [`ipam_allocations_in_use${pool('new', ',node="a"')}`]: steady(204),
      [`ipam_blocks${pool('new', ',node="a"')}`]: steady(4),
      [`ipam_ippool_size${pool('old')}`]: steady(256),
      [`ipam_allocations_in_use${pool('old', ',node="a"')}`]: steady(256),
    },
    broken: { [`ipam_allocations_in_use${pool('new', ',node="b"')}`]: steady(1) },
    firesAtMinute: 15,
    labels: { severity: 'warning', ippool: 'new', of: 'addresses' },
    summary: 'The pool new is running out of addresses.',
  },
  {
    alert: NetworkAlert.POOL_RUNNING_OUT,
    title: 'more than half of the 1,024 blocks of a /16',
    props: { thresholds: { poolUsedPercent: 50 } },
    healthy: { [`ipam_blocks${pool(DEFAULT_POOL, ',node="a"')}`]: steady(512) },
    broken: { [`ipam_blocks${pool(DEFAULT_POOL, ',node="b"')}`]: steady(1) },
    firesAtMinute: 15,
    labels: { severity: 'warning', ippool: DEFAULT_POOL, of: 'blocks' },
    summary: `The pool ${DEFAULT_POOL} is running out of blocks.`,
  },
  {
    alert: NetworkAlert.POOL_RUNNING_OUT,
    title: "205 nodes in Flannel's 256 subnets",
    install: flannelOnMesh,
    healthy: nodes(204),
    broken: nodes(205),
    firesAtMinute: 15,
    labels: { severity: 'warning', ippool: '10.244.0.0/16', of: 'node subnets' },
    summary: 'The pool 10.244.0.0/16 is running out of node subnets.',
  },
  {
    alert: NetworkAlert.FELIX_OUT_OF_SYNC,
    title: 'Felix waits for the datastore, and not while it starts',
    healthy: { [`felix_resync_state${of('felix', 'node="a"')}`]: '1 2 2 3+0x40' },
    broken: { [`felix_resync_state${of('felix', 'node="b"')}`]: steady(1) },
    firesAtMinute: 10,
    labels: { severity: 'critical', node: 'b' },
    summary: 'Felix on b is out of sync.',
  },
  {
    alert: NetworkAlert.FELIX_FAILING,
    title: 'updates keep failing, and not after one retry',
    healthy: { [`felix_int_dataplane_failures${of('felix', 'node="a"')}`]: '0 1+0x40' },
    broken: { [`felix_int_dataplane_failures${of('felix', 'node="b"')}`]: rising(0.1) },
    firesAtMinute: 11,
    labels: { severity: 'critical', node: 'b' },
    summary: 'Felix cannot program b.',
  },
  {
    alert: NetworkAlert.AGENT_MISSING,
    title: "calico-node is short of two pods, and not another's DaemonSet",
    healthy: { ...daemonSet('calico-node', 5), ...daemonSet('kube-proxy', 1) },
    broken: daemonSet('calico-node', 3),
    firesAtMinute: 15,
    labels: { severity: 'warning', namespace: 'kube-system', daemonset: 'calico-node' },
    summary: 'calico-node is not ready on 2 node(s).',
  },
  {
    alert: NetworkAlert.VPN_DOWN,
    title: "a gateway's status file grows old, and not while OpenVPN writes it",
    healthy: { [`openvpn_up${gateway()}`]: steady(1), [`openvpn_status_update_time_seconds${gateway()}`]: rising(1) },
    broken: { [`openvpn_status_update_time_seconds${gateway()}`]: steady(0) },
    firesAtMinute: 7,
    labels: { severity: 'critical', namespace: 'openvpn-vpn', vpn: 'vpn' },
    summary: 'OpenVPN is not serving in vpn.',
  },
  {
    alert: NetworkAlert.VPN_DOWN,
    title: 'a site client never writes its status file, and not while it starts',
    healthy: { [`openvpn_up${UPLINK}`]: '0 0 1+0x40' },
    broken: { [`openvpn_up${UPLINK}`]: steady(0) },
    firesAtMinute: 5,
    labels: { severity: 'critical', namespace: 'openvpn-uplink', vpn: 'uplink' },
    summary: 'OpenVPN is not serving in uplink.',
  },
  {
    alert: NetworkAlert.VPN_SITE_DOWN,
    title: 'a site leaves its gateway',
    healthy: {
      [`openvpn_up${gateway()}`]: steady(1),
      [connection('depot')]: rising(1),
      [connection('shop.east')]: rising(1),
    },
    broken: { [connection('shop.east')]: '1 2 stale', [connection('shop-east')]: rising(1) },
    firesAtMinute: 7,
    labels: {
      severity: 'critical',
      job: 'netfabric/vpn-gateway',
      namespace: 'openvpn-vpn',
      vpn: 'vpn',
      common_name: 'shop.east',
    },
    summary: 'The VPN site shop.east is down.',
  },
  {
    alert: NetworkAlert.VPN_SITE_DOWN,
    title: 'one of 45 sites never connects, and none while the exporter is down',
    install: (cluster) => gatewayWith(cluster, MANY_SITES),
    healthy: {},
    broken: {
      [`openvpn_up${gateway()}`]: steady(1),
      ...Object.fromEntries(
        MANY_SITES.filter((name) => name !== 'site-9').map((name) => [connection(name), steady(1)]),
      ),
    },
    firesAtMinute: 5,
    labels: {
      severity: 'critical',
      job: 'netfabric/vpn-gateway',
      namespace: 'openvpn-vpn',
      vpn: 'vpn',
      common_name: 'site-9',
    },
    summary: 'The VPN site site-9 is down.',
  },
  {
    alert: NetworkAlert.VPN_SITE_DOWN,
    title: 'a site of a later generation leaves, and not while it is connected',
    install: (cluster) =>
      gatewayWith(cluster, []).addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'], generation: 2 }),
    healthy: { [`openvpn_up${gateway()}`]: steady(1), [connection('depot#2')]: rising(1) },
    broken: { [connection('depot#2')]: '1 2 stale' },
    firesAtMinute: 7,
    labels: {
      severity: 'critical',
      job: 'netfabric/vpn-gateway',
      namespace: 'openvpn-vpn',
      vpn: 'vpn',
      common_name: 'depot#2',
    },
    summary: 'The VPN site depot#2 is down.',
  },
  {
    alert: NetworkAlert.VPN_SITE_DOWN,
    title: 'a site client hears nothing, and not while it hears only keepalives',
    healthy: { [`openvpn_client_auth_read_bytes_total${UPLINK}`]: rising(1.6) },
    broken: { [`openvpn_client_auth_read_bytes_total${UPLINK}`]: steady(900) },
    firesAtMinute: 6,
    labels: { severity: 'critical', namespace: 'openvpn-uplink', vpn: 'uplink' },
    summary: 'The VPN site uplink is down.',
  },
  {
    alert: NetworkAlert.VPN_UPDATE_FAILED,
    title: 'a change stays out of force, and not when a retry succeeds',
    healthy: { [`netfabric_openvpn_update_failed${UPDATER}`]: '0 1 0+0x40' },
    broken: { [`netfabric_openvpn_update_failed${UPDATER}`]: steady(1) },
    firesAtMinute: 5,
    labels: { severity: 'critical', namespace: 'openvpn-vpn', vpn: 'vpn' },
    summary: 'The VPN gateway vpn could not apply a change.',
  },
  {
    alert: NetworkAlert.CERTIFICATE_OVERDUE,
    title: "a renewal is late, and not one that happens, or another's certificate",
    props: { thresholds: { certificateOverdueSeconds: 120 } },
    healthy: {
      [renewal('namespace="cert-manager",exported_namespace="openvpn-vpn",name="vpn-ca"')]: '60+0x5 9000+0x40',
      [renewal('namespace="cert-manager",exported_namespace="shop",name="vpn-ca"')]: steady(60),
      [renewal('namespace="openvpn-vpn",name="web"')]: steady(60),
    },
    broken: { [renewal('namespace="cert-manager",exported_namespace="openvpn-vpn",name="vpn-ca"')]: steady(90) },
    firesAtMinute: 14,
    labels: { severity: 'warning', namespace: 'openvpn-vpn', name: 'vpn-ca' },
    summary: 'The certificate vpn-ca is overdue.',
  },
  {
    alert: NetworkAlert.CERTIFICATE_OVERDUE,
    title: 'one is never issued, under a monitor that honours labels',
    healthy: { [renewal('namespace="openvpn-vpn",name="vpn-ca"')]: '0 0 9000+0x40' },
    broken: { [renewal('namespace="openvpn-vpn",name="vpn-ca"')]: steady(0) },
    firesAtMinute: 11,
    labels: { severity: 'warning', namespace: 'openvpn-vpn', name: 'vpn-ca' },
    summary: 'The certificate vpn-ca is overdue.',
  },
  {
    alert: NetworkAlert.CERTIFICATE_OVERDUE,
    title: 'one of too many to list by name',
    install: (cluster) => gatewayWith(cluster, MANY_SITES),
    healthy: { [renewal('namespace="shop",name="web"')]: steady(0) },
    broken: { [renewal('namespace="openvpn-vpn",name="any"')]: steady(0) },
    firesAtMinute: 11,
    labels: { severity: 'warning', namespace: 'openvpn-vpn', name: 'any' },
    summary: 'The certificate any is overdue.',
  },
  {
    alert: NetworkAlert.CHECK_FAILING,
    title: 'once for a node that two others cannot reach, and not for one lost probe',
    healthy: { [`netfabric_check_success${of('check', 'namespace="n",check="dns",from="a"')}`]: '1 0 1+0x40' },
    broken: {
      [`netfabric_check_success${of('check', 'namespace="n",check="pod-to-pod",from="a",to="c"')}`]: steady(0),
      [`netfabric_check_success${of('check', 'namespace="n",check="pod-to-pod",from="b",to="c"')}`]: steady(0),
    },
    firesAtMinute: 5,
    labels: { severity: 'warning', namespace: 'n', check: 'pod-to-pod', to: 'c' },
    summary: 'The network check pod-to-pod fails towards c.',
  },
  {
    alert: NetworkAlert.TARGET_DOWN,
    title: "one of ours does not answer, and not another's",
    healthy: { ...ALL_UP, 'up{job="shop"}': steady(0) },
    broken: { [`up${of('felix', 'namespace="a",node="b"')}`]: steady(0) },
    firesAtMinute: 10,
    labels: { severity: 'warning', job: 'netfabric/felix', namespace: 'a' },
    summary: 'Prometheus gets no metrics from netfabric/felix.',
  },
  {
    alert: NetworkAlert.TARGET_DOWN,
    title: "a gateway is gone, with the user's labels kept as text",
    props: { alertLabels: { team: '{{{ "a" }} $labels "b"\\' } },
    healthy: ALL_UP,
    broken: { [`up${gateway()}`]: '1 stale' },
    firesAtMinute: 11,
    labels: {
      severity: 'warning',
      job: 'netfabric/vpn-gateway',
      namespace: 'openvpn-vpn',
      vpn: 'vpn',
      team: '{{{ "a" }} $labels "b"\\',
    },
    summary: 'Prometheus gets no metrics from netfabric/vpn-gateway of vpn.',
  },
];

const folder = mkdtempSync(join(tmpdir(), 'netfabric-promtool-'));
afterAll(() => rmSync(folder, { recursive: true }));

function promtool(args: string[], files: Record<string, object>): Promise<string> {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(content));
  return run(['promtool', ...args], { cwd: folder, env: toolEnv('1.34') });
}

const defaultRules = monitored(everything).rules();
const ruleFile = (rules: object[]) => ({ groups: [{ name: 'netfabric', rules }] });
const inputOf = (series: Series) => Object.entries(series).map(([name, values]) => ({ series: name, values }));

test('every alert has a case', () => {
  expect([...new Set(CASES.map(({ alert }) => alert))]).toEqual(Object.values(NetworkAlert));
});

test.each([everything, flannelOnMesh])(
  'promtool accepts the rules and the dashboard queries of %p',
  async (install) => {
    const { rules, dashboard } = monitored(install, { runbookUrl: 'https://wiki.example.com/{{' });
    const panels = queriesOf(dashboard()).map((expr, index) => ({ record: `panel_${index}`, expr }));
    const all = [...rules(), ...panels];
    expect(panels.length).toBeGreaterThan(10);
    expect(await promtool(['check', 'rules', 'all.json'], { 'all.json': ruleFile(all) })).toContain(
      `SUCCESS: ${all.length} rules found`,
    );
  },
);

test.each(CASES)('$alert: $title', async ({ alert, install, props, healthy, broken, ...expected }) => {
  // promtool compares all annotations, and the cases state only the summary. `check rules` has parsed the others.
  const rules = (install || props ? monitored(install ?? everything, props).rules() : defaultRules)
    .filter((rule) => rule.alert === alert)
    .map((rule) => ({ ...rule, annotations: { summary: rule.annotations.summary } }));
  const at = (minute: number, alerts: object[]) => ({ eval_time: `${minute}m`, alertname: alert, exp_alerts: alerts });
  const firing = { exp_labels: expected.labels, exp_annotations: { summary: expected.summary } };
  const tests = [
    { interval: '1m', input_series: inputOf(healthy), alert_rule_test: [...Array(30).keys()].map((m) => at(m, [])) },
    {
      interval: '1m',
      input_series: inputOf({ ...healthy, ...broken }),
      alert_rule_test: [at(expected.firesAtMinute - 1, []), at(expected.firesAtMinute, [firing]), at(30, [firing])],
    },
  ];
  const files = { 'rules.json': ruleFile(rules), 'test.json': { rule_files: ['rules.json'], tests } };
  expect(await promtool(['test', 'rules', 'test.json'], files)).toContain('SUCCESS');
});
