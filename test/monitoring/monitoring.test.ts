import { readFileSync } from 'fs';
import { join } from 'path';
import { Chart, JsonPatch } from 'cdk8s';
import { encryptedCalico, everything, flannelOnMesh, gatewayWith, Install, monitored, TestCluster } from './support';
import {
  AlertSeverity,
  Calico,
  CalicoApiGroup,
  CalicoFelixSettings,
  CalicoProps,
  Canal,
  CniBinary,
  CniPlugin,
  Flannel,
  FlannelBackend,
  MetricsScraper,
  NetworkAlert,
  NetworkCheck,
  NetworkMonitoring,
  OpenVpnGateway,
  OpenVpnPki,
  WireGuardMesh,
  WireGuardMeshProps,
} from '../../src';
import { containerOf, DUAL_STACK, envOf, testCluster } from '../support/cluster';

const EXPORTER = 'netfabric-tunnel-exporter';

const calico =
  (props: Partial<CalicoProps>) =>
  ({ chart, network }: TestCluster) =>
    new Calico(chart, 'calico', { network, metrics: {}, ...props });
const mesh = ({ chart, network }: TestCluster, props: Partial<WireGuardMeshProps> = {}, id = 'mesh') =>
  new WireGuardMesh(chart, id, { network, cidr: '10.250.0.0/23', ...props });
const plainFlannel: Install = ({ chart, network }) => new Flannel(chart, 'flannel', { network });
const namesOf = (objects: any[]) => objects.map(({ metadata }) => metadata.name);
const alertsOf = (rules: any[]) => [...new Set(rules.map(({ alert }) => alert.replace('Netfabric', '')))].join(' ');

/** `workload:port` for each port that the operator would scrape, by its rules for selectors and port names. */
function scraped(objects: any[]): string[] {
  const workloads = objects.filter(({ spec }) => spec?.template);
  return objects
    .filter(({ kind }) => kind === 'PodMonitor')
    .flatMap(({ spec: { namespaceSelector, selector, podMetricsEndpoints } }) =>
      workloads
        .filter(({ metadata }) => namespaceSelector.matchNames.includes(metadata.namespace))
        .filter(({ spec }) =>
          selector.matchExpressions.every(({ key, values }: any) =>
            values.includes(spec.template.metadata.labels[key]),
          ),
        )
        .flatMap(({ metadata, spec }) =>
          spec.template.spec.containers
            .flatMap(({ ports = [] }: any) => ports)
            .filter(({ name }: any) => podMetricsEndpoints.some(({ port }: any) => port === name))
            .map(({ containerPort }: any) => `${metadata.name}:${containerPort}`),
        ),
    )
    .sort();
}

describe('the PodMonitors find a named port on', () => {
  test.each<[string, Install, string[]]>([
    [
      'Calico, with moved ports',
      calico({ metrics: { felixPort: 9191, kubeControllersPort: 9194 } }),
      ['calico-kube-controllers:9194', 'calico-node:9191'],
    ],
    [
      'Typha and the tunnel exporter',
      encryptedCalico,
      ['calico-kube-controllers:9094', 'calico-node:9091', 'calico-typha:9093', `${EXPORTER}:9778`],
    ],
    [
      'Canal',
      ({ chart, network }) => new Canal(chart, 'canal', { network, metrics: {} }),
      ['calico-kube-controllers:9094', 'canal:9091'],
    ],
    [
      'each group of nodes',
      calico({ cniPlugins: [CniPlugin.bandwidth({ binary: CniBinary.onHost(), onControlPlanes: false })] }),
      ['calico-kube-controllers:9094', 'calico-node-control-plane:9091', 'calico-node:9091'],
    ],
    ["Flannel's policy controller", flannelOnMesh, ['kube-flannel-ds:9080', `${EXPORTER}:9778`]],
    [
      "the check's agents, and not its Job",
      ({ chart, network }) => new NetworkCheck(chart, 'check', { network }),
      ['check-host:9779', 'check-pod:9779'],
    ],
    ['nothing, under plain Flannel', plainFlannel, []],
  ])('%s', (_, install, expected) => {
    expect(scraped(monitored(install).synth())).toEqual(expected);
  });

  test('a gateway and a site client', () => {
    expect(scraped(monitored(everything).synth())).toEqual(expect.arrayContaining(['uplink:9176', 'vpn:9176']));
  });
});

describe('it emits for exactly what is installed', () => {
  test.each<[string, Install, string]>([
    ['plain Flannel', plainFlannel, 'PoolRunningOut AgentMissing'],
    ['plain Calico', calico({}), 'PoolRunningOut FelixOutOfSync FelixFailing AgentMissing TargetDown'],
    [
      'WireGuard with no guard',
      calico({ wireguardEnabled: true, allowUnencryptedFallback: true }),
      'NodeNotEncrypting HandshakeStale PoolRunningOut FelixOutOfSync FelixFailing AgentMissing TargetDown',
    ],
    [
      'Flannel on a mesh',
      flannelOnMesh,
      'NodeNotEncrypting HandshakeStale GuardMissing GuardDropping PoolRunningOut AgentMissing TargetDown',
    ],
  ])('%s', (_, install, alerts) => {
    expect(alertsOf(monitored(install).rules())).toBe(alerts);
  });

  test('whether it is made first or last', () => {
    const first = monitored(everything);
    const last = testCluster({ nodeCidrs: ['192.168.8.0/24'], kubernetesVersion: '1.34', mtu: 1500 });
    everything(last);
    new NetworkMonitoring(last.chart, 'monitoring', { network: last.network });
    const own = ({ synth }: TestCluster) =>
      synth().filter(({ metadata }) => metadata.namespace && metadata.name.startsWith('netfabric'));
    expect(own(first).length).toBeGreaterThan(10);
    expect(own(first)).toEqual(own(last));
  });

  test('the images and the report know of an exporter that a later construct needs', () => {
    expect(monitored(flannelOnMesh).network.images).toContain('docker.io/library/node:22.23.2-alpine');
    expect(monitored(flannelOnMesh).network.report()).toContain(EXPORTER);
  });

  test('a construct that leaves the tree takes its monitor, alerts, panels and exporter along', () => {
    const { chart, network, synth, rules, dashboard } = monitored((cluster) => {
      encryptedCalico(cluster);
      gatewayWith(cluster, []);
    });
    expect(namesOf(synth())).toContain(EXPORTER);
    chart.node.tryRemoveChild('calico');
    expect(namesOf(synth()).filter((name) => name.startsWith('netfabric'))).toEqual([
      'netfabric-vpn-gateway',
      'netfabric-vpn-updater',
      'netfabric',
      'netfabric-dashboard',
    ]);
    expect(JSON.stringify([rules(), dashboard()])).not.toMatch(/felix|wireguard/);
    expect(network.hostFlows).toEqual([]);
  });

  test('an object can be patched, or removed for good', () => {
    const { monitoring, find, all } = monitored(encryptedCalico);
    monitoring.apiObject('PodMonitor', 'netfabric-felix').addJsonPatch(JsonPatch.add('/spec/sampleLimit', 900));
    monitoring.node.tryRemoveChild(monitoring.apiObject('PodMonitor', 'netfabric-typha').node.id);
    expect(find('PodMonitor', 'netfabric-felix').spec.sampleLimit).toBe(900);
    expect(namesOf(all('PodMonitor'))).not.toContain('netfabric-typha');
  });

  test('with every alert left out there is no PrometheusRule', () => {
    expect(monitored(encryptedCalico, { skipAlerts: Object.values(NetworkAlert) }).all('PrometheusRule')).toEqual([]);
  });
});

describe('props', () => {
  test('the labels go where the operator and the sidecar look', () => {
    const { all, find } = monitored(encryptedCalico, { labels: { release: 'stack' }, namespace: 'watch' });
    for (const { metadata } of [...all('PodMonitor'), find('PrometheusRule')]) {
      expect(metadata).toMatchObject({ namespace: 'watch', labels: { release: 'stack' } });
    }
    expect(find('ConfigMap', 'netfabric-dashboard').metadata.labels).toEqual({ grafana_dashboard: '1' });
  });

  test("the namespace is the chart's, or else kube-system", () => {
    const { app, network, chart, monitoring } = monitored(plainFlannel);
    expect(monitoring.namespace).toBe('kube-system');
    chart.node.tryRemoveChild('monitoring');
    const other = new Chart(app, 'other', { namespace: 'watch' });
    expect(new NetworkMonitoring(other, 'it', { network }).namespace).toBe('watch');
  });

  test('an alert can be left out, or get another wait and severity', () => {
    const rules = monitored(plainFlannel, {
      skipAlerts: [NetworkAlert.POOL_RUNNING_OUT],
      alertOverrides: [{ alert: NetworkAlert.AGENT_MISSING, forSeconds: 0, severity: AlertSeverity.CRITICAL }],
    }).rules();
    expect(rules).toMatchObject([{ alert: 'NetfabricAgentMissing', for: '0s', labels: { severity: 'critical' } }]);
  });

  test.each<[object, string]>([
    [{ skipAlerts: ['NetfabricTargetDwn'] }, 'skipAlerts[0] "NetfabricTargetDwn" is unknown'],
    [{ thresholds: { poolUsedPercent: 0.8 } }, 'thresholds.poolUsedPercent 0.8 is not allowed; give a whole number'],
    [{ thresholds: { guardDropsPerSecond: -1 } }, 'guardDropsPerSecond -1 is negative'],
    [{ intervalSeconds: 300 }, 'intervalSeconds 300 is not allowed'],
    [{ alertLabels: { 'my-team': 'a' } }, 'is not a Prometheus label name'],
    [{ alertLabels: { node: 'a' } }, "would replace an alert's own label"],
    [{ alertLabels: { severity: 'a' } }, 'use alertOverrides'],
    [{ runbookUrl: 'wiki/network' }, 'is not the address of a page'],
    [{ scrapers: [] }, 'scrapers [] is empty'],
    [{ scrapers: [{ namespace: 'monitoring' }] }, 'MetricsScraper.pods()'],
    [
      { skipAlerts: [NetworkAlert.TARGET_DOWN], alertOverrides: [{ alert: NetworkAlert.TARGET_DOWN }] },
      'is also in skipAlerts',
    ],
  ])('%j is refused', (props, message) => {
    expect(() => monitored(plainFlannel, props)).toThrow(message);
  });

  test('a scraper needs a label', () => {
    expect(() => MetricsScraper.pods('monitoring', {})).toThrow('would mean every pod of the namespace');
  });

  test('a second one, and one with nothing to watch, are refused', () => {
    const { chart, network, synth } = monitored(() => {});
    expect(() => new NetworkMonitoring(chart, 'two', { network })).toThrow('is already watched by prod/monitoring');
    expect(synth).toThrow('there is nothing to watch');
  });
});

describe('metrics that it cannot read stop the synth, and the error names the prop', () => {
  test.each<[Install, string]>([
    [calico({ metrics: undefined }), 'prod/calico serves no metrics, so no alert tells of its faults; set metrics: {}'],
    [
      ({ chart, network }) => new OpenVpnGateway(chart, 'vpn', { network, pki: OpenVpnPki.certManager() }),
      'prod/vpn serves no metrics, so no alert tells of its faults; set exporter: {}',
    ],
    [calico({ felix: { prometheusMetricsHost: '127.0.0.1' } }), 'felix.prometheusMetricsHost of prod/calico keeps'],
    [
      calico({ felix: { prometheusMetricsCertFile: '/a.crt', prometheusMetricsKeyFile: '/a.key' } }),
      'felix.prometheusMetricsCertFile of prod/calico keeps',
    ],
  ])('%#', (install, message) => {
    const { synth, network, monitoring } = monitored(install);
    expect(synth).toThrow(message);
    network.acknowledge('monitoring-gap', monitoring);
    expect(synth).not.toThrow();
  });
});

describe('the tunnel exporter', () => {
  const watched = ({ find }: TestCluster) => {
    const daemonSet = find('DaemonSet', EXPORTER);
    const { INTERFACES, GUARD_TABLES, OPTIONAL } = envOf(containerOf(daemonSet, 'server'));
    return [INTERFACES, GUARD_TABLES, OPTIONAL];
  };
  const flannel =
    (props: (cluster: TestCluster) => object): Install =>
    (cluster) =>
      new Flannel(cluster.chart, 'flannel', { network: cluster.network, ...props(cluster) });

  test.each<[string, Install, (string | undefined)[]]>([
    ["Calico's devices", encryptedCalico, ['wireguard.cali', 'netfabric-calico', undefined]],
    ['a mesh under Flannel', flannelOnMesh, ['wg0', 'netfabric-mesh-wg0 netfabric-pods', undefined]],
    [
      "Flannel's own WireGuard",
      flannel(() => ({ backend: FlannelBackend.wireguard() })),
      ['flannel-wg', 'netfabric-pods', undefined],
    ],
    [
      "the hosts' mesh",
      flannel(({ chart, network }) => ({
        mesh: WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.250.0.0/23', interfaceName: 'wg7' }),
      })),
      ['wg7', 'netfabric-pods', undefined],
    ],
    [
      'an existing Calico',
      ({ chart, network }) => {
        const existing = Calico.fromExisting(chart, 'calico', { network, apiGroup: CalicoApiGroup.CRD_V1 });
        new CalicoFelixSettings(chart, 'encryption', { calico: existing, wireguardEnabled: true });
      },
      ['wireguard.cali', 'netfabric-calico', undefined],
    ],
    [
      'a device that some nodes are opted out of',
      (cluster) => {
        const install = calico({ wireguardEnabled: true, allowUnencryptedFallback: true })(cluster);
        new CalicoFelixSettings(cluster.chart, 'old', { calico: install, node: 'old', wireguardEnabled: false });
        cluster.network.acknowledge('calico-wireguard-opt-out', cluster.chart);
      },
      ['wireguard.cali', undefined, 'wireguard.cali'],
    ],
    [
      'a mesh on fewer nodes than the pod network',
      (cluster) => [encryptedCalico(cluster), mesh(cluster, { port: 51000, nodeSelector: { edge: 'yes' } })],
      ['wg0 wireguard.cali', 'netfabric-calico netfabric-mesh-wg0', 'wg0 netfabric-mesh-wg0'],
    ],
    [
      'a mesh with a node affinity',
      (cluster) => [
        encryptedCalico(cluster),
        mesh(cluster, { port: 51000, nodeAffinity: [{ key: 'edge', operator: 'Exists' }] }),
      ],
      ['wg0 wireguard.cali', 'netfabric-calico netfabric-mesh-wg0', 'wg0 netfabric-mesh-wg0'],
    ],
  ])('reads %s', (_, install, expected) => {
    expect(watched(monitored(install))).toEqual(expected);
  });

  test('reads the device of each family', () => {
    const facts = { ...DUAL_STACK, nodeCidrs: ['192.168.8.0/24', 'fd00:8::/64'] };
    expect(watched(monitored(encryptedCalico, {}, facts))[0]).toBe('wg-v6.cali wireguard.cali');
  });

  test("runs only on the tunnel's nodes, and the container that listens has no privilege", () => {
    const { find } = monitored((cluster) => mesh(cluster, { nodeSelector: { edge: 'yes' } }));
    const { nodeSelector, containers, automountServiceAccountToken } = find('DaemonSet', EXPORTER).spec.template.spec;
    expect(nodeSelector).toEqual({ 'edge': 'yes', 'kubernetes.io/os': 'linux' });
    expect(automountServiceAccountToken).toBe(false);
    const { securityContext } = containers.find(({ ports }: any) => ports);
    expect([securityContext.runAsUser, securityContext.capabilities]).toEqual([65534, { drop: ['ALL'] }]);
  });

  test('is off until it is asked for, and adding it changes no other workload', () => {
    const plain = testCluster({ nodeCidrs: ['192.168.8.0/24'], kubernetesVersion: '1.34', mtu: 1500 });
    flannelOnMesh(plain);
    const daemonSets = monitored(flannelOnMesh).all('DaemonSet');
    expect(daemonSets.filter(({ metadata }) => metadata.name !== EXPORTER)).toEqual(plain.all('DaemonSet'));
    expect(plain.network.hostFlows.map(({ port }) => port)).not.toContain(9778);
  });

  test("a mesh's metrics run it without the operator, and NetworkMonitoring then runs no second one", () => {
    const alone = testCluster({ kubernetesVersion: '1.34' });
    mesh(alone, { metrics: { port: 9700 } });
    expect(alone.find('DaemonSet', EXPORTER).spec.template.metadata.annotations['prometheus.io/port']).toBe('9700');
    const both = monitored((cluster) => mesh(cluster, { metrics: { port: 9700 } }));
    expect(scraped(both.synth())).toEqual([`${EXPORTER}:9700`]);
  });

  test('its options go in one place', () => {
    const { synth, ...cluster } = monitored((each) => mesh(each, { metrics: {} }), { tunnelExporter: { port: 9700 } });
    expect(synth).toThrow('tunnelExporter would do nothing, as prod/mesh runs the exporter');
    expect(() => mesh({ ...cluster, synth }, { metrics: {} }, 'two')).toThrow('metrics is also set on prod/mesh');
  });

  test('its port clashes like any other', () => {
    expect(monitored(encryptedCalico, { tunnelExporter: { port: 9091 } }).synth).toThrow(
      'TCP 9091 (tunnel metrics) is also taken by prod/calico (Felix metrics); set tunnelExporter.port',
    );
  });

  test("the check's Job does not wait for it, since a new cluster gets its monitoring later", () => {
    const { JOB_SETTINGS } = envOf(containerOf(monitored(everything).find('Job')));
    expect(JSON.parse(JOB_SETTINGS).rollouts.map(({ name }: any) => name)).toEqual([
      'calico-node',
      'calico-wireguard-guard',
    ]);
  });

  test('a mesh that is being uninstalled is not watched', () => {
    expect(namesOf(monitored((cluster) => mesh(cluster, { uninstall: true })).synth())).not.toContain(EXPORTER);
  });
});

test("the dashboard's panels fill the grid, and none covers another", () => {
  const cells = monitored(everything)
    .dashboard()
    .panels.flatMap(({ gridPos: { x, y, w, h } }: any) =>
      Array.from({ length: w * h }, (_, index) => (y + Math.floor(index / w)) * 24 + x + (index % w)),
    );
  expect(cells.length).toBeGreaterThan(1000);
  expect(cells.sort((a: number, b: number) => a - b)).toEqual([...cells.keys()]);
});

test('every alert has its section in the runbook', () => {
  const page = readFileSync(join(__dirname, '../../docs/monitoring.md'), 'utf8');
  const rules = monitored(everything, { runbookUrl: 'https://wiki.example.com/net' }).rules();
  const sections = [...page.matchAll(/^### (Netfabric\w+)$/gm)].map(([, title]) => title);
  expect([...new Set(rules.map(({ annotations }) => annotations.runbook_url))]).toEqual(
    sections.map((title) => `https://wiki.example.com/net#${title.toLowerCase()}`),
  );
  expect(sections).toEqual(Object.values(NetworkAlert));
});
