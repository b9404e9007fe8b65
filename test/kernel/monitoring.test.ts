import { JsonPatch } from 'cdk8s';
import { importCalico, installCalico } from './support/calico';
import { PATIENTLY, removeWireguardModule } from './support/guard';
import { ClusterNetwork, HostFirewall, MetricsScraper, NetworkAlert, NetworkMonitoring } from '../../src';
import { OPERATOR_KINDS } from '../api/operator-kinds';
import { prepare } from '../api/setup';
import { installCheckImage } from '../cluster/support/check';
import { awaitTraffic, Workload } from '../cluster/support/flannel';
import { imageOf } from '../cluster/support/mesh';
import { Prometheus } from '../cluster/support/prometheus';
import { describeWithUpstreamImages, eventually, useLab } from '../lab';

jest.setTimeout(1_500_000);

describeWithUpstreamImages('NetworkMonitoring on the real Calico, with WireGuard and a host firewall', () => {
  const lab = useLab({ ownKernel: true });
  let pods: Workload[];
  let prometheus: Prometheus;

  beforeAll(async () => {
    await importCalico(lab);
    await lab.importUpstreamImages([imageOf('calicoKubeControllers')]);
    await installCheckImage(lab);
    await prepare(lab, { standInCrds: OPERATOR_KINDS });
    // Prometheus runs outside the emulated nodes, which have no time for it.
    const scraperCidrs = [`${lab.ip('client')}/32`];
    await installCalico(lab, { wireguardEnabled: true, metrics: { scraperCidrs } }, {}, (chart, calico) => {
      new HostFirewall(chart, 'hosts', { calico });
      new NetworkMonitoring(chart, 'monitoring', {
        network: chart.node.findChild('cluster') as ClusterNetwork,
        scrapers: [MetricsScraper.pods('default', { role: 'scraper' })],
        tunnelExporter: { scraperCidrs },
        intervalSeconds: 15,
        alertOverrides: [{ alert: NetworkAlert.NODE_NOT_ENCRYPTING, forSeconds: 0 }],
      });
      // These probes run a program, which takes seconds of an emulated node's only core.
      const probes = ['liveness', 'readiness'].map((kind) => `/spec/template/spec/containers/0/${kind}Probe`);
      calico.apiObject('Deployment').addJsonPatch(...probes.map((probe) => JsonPatch.remove(probe)));
    });
    await lab.kubectl(['-n', 'kube-system', 'scale', 'deployment/calico-kube-controllers', '--replicas=1']);
    const [controllers] = await lab.readyPods('kube-system', 'k8s-app=calico-kube-controllers', 1, PATIENTLY);
    await lab.readyPods('kube-system', 'app.kubernetes.io/name=netfabric-tunnel-exporter', 2, PATIENTLY);
    pods = await Workload.onEachNode(lab);
    await awaitTraffic(pods, PATIENTLY.timeoutMs);
    await lab.exec('client', ['ip', 'route', 'add', controllers.status.podIP, 'via', controllers.status.hostIP]);
    prometheus = await Prometheus.start(lab, 'client');
  });

  test("every metric is there, and of Felix's series for each peer none is kept", async () => {
    const targets = [
      'felix node1',
      'felix node2',
      'kube-controllers',
      'tunnel-exporter node1',
      'tunnel-exporter node2',
    ];
    await eventually(async () => {
      expect(await prometheus.targetsUp()).toEqual(targets.map((target) => `netfabric/${target}`));
      // This one has a series only during a fault.
      expect(await prometheus.unseenMetrics()).toEqual(['netfabric_wireguard_peer_stale']);
      expect(await prometheus.emptyPanels()).toEqual([]);
      expect(await prometheus.query('netfabric_wireguard_received_bytes_total > 0')).toHaveLength(2);
      expect(await prometheus.query('wireguard_meta')).toHaveLength(2);
      expect(await prometheus.firing()).toEqual([]);
      expect(await lab.exec('client', ['curl', '-fsm30', `${lab.ip('node1')}:9091/metrics`])).toContain('peer_key=');
    }, PATIENTLY);
    expect(await prometheus.query('{peer_key!=""}')).toEqual([]);
  });

  test('the firewall lets the named pod at the metrics of both nodes, and no other pod', async () => {
    const urls = lab.nodes.flatMap((node) => [9091, 9778].map((port) => `${lab.ip(node)}:${port}/metrics`));
    const curl = (url: string) => ['curl', '-fso/dev/null', '--connect-timeout', '5', '-m30', url];
    const statuses = (pod: Workload) =>
      Promise.all(urls.map(async (url) => (await lab.tryExec(pod.node, pod.inside(...curl(url)))).status));
    const TIMED_OUT = 28;
    await lab.kubectl(['label', 'pod', 'workload-node1', 'role=scraper']);
    await eventually(async () => {
      expect(await statuses(pods[0])).toEqual(urls.map(() => 0));
      expect(await statuses(pods[1])).toEqual(urls.map(() => TIMED_OUT));
    }, PATIENTLY);
  });

  test('a node that loses WireGuard fires its alert, until it has it again', async () => {
    const restore = await removeWireguardModule(lab, 'node2');
    await eventually(
      async () => expect(await prometheus.firing()).toContain('Node node2 is not encrypting.'),
      PATIENTLY,
    );
    await restore();
    await eventually(async () => expect(await prometheus.firing()).toEqual([]), PATIENTLY);
  });
});
