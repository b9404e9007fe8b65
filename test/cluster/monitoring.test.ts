import { awaitAgents, installCheckImage } from './support/check';
import { installFlannelImages } from './support/flannel';
import { addMesh, freeze, installMeshImages, labApp, MESH_NAMESPACE, MESH_PODS, podOn } from './support/mesh';
import { Prometheus } from './support/prometheus';
import { Flannel, NetworkAlert, NetworkCheck, NetworkMonitoring } from '../../src';
import { OPERATOR_KINDS } from '../api/operator-kinds';
import { prepare } from '../api/setup';
import { eventually, useLab } from '../lab';

const lab = useLab();
const EXPORTERS = 'app.kubernetes.io/name=netfabric-tunnel-exporter';
const DROP_WIREGUARD = 'PREROUTING -p udp --dport 51820 -j DROP';
const SLOWLY = { timeoutMs: 120_000, intervalMs: 1000 };

let prometheus: Prometheus;
let thaw: () => Promise<unknown>;

beforeAll(async () => {
  await installMeshImages(lab);
  await installFlannelImages(lab, 'stand-in');
  await installCheckImage(lab);
  await prepare(lab, { standInCrds: OPERATOR_KINDS });

  const { chart, network, apply } = labApp(lab, { mtu: 1500 });
  new NetworkMonitoring(chart, 'monitoring', {
    network,
    intervalSeconds: 2,
    thresholds: { guardDropsPerSecond: 0 },
    alertOverrides: Object.values(NetworkAlert).map((alert) => ({ alert, forSeconds: 0 })),
  });
  new Flannel(chart, 'flannel', { network, mesh: addMesh({ chart, network, apply }) });
  new NetworkCheck(chart, 'check', { network, intervalSeconds: 3 });
  await apply();
  await awaitAgents(lab);
  await lab.readyPods('kube-system', EXPORTERS, 2);
  prometheus = await Prometheus.start(lab, 'node1');
});

/** A dropped packet stays in the rate for five minutes, so that alert does not clear within a test. */
async function expectQuiet(): Promise<void> {
  const firing = await prometheus.firing();
  expect(firing.filter((summary) => !summary.includes('is dropping traffic'))).toEqual([]);
}

test('a real Prometheus scrapes the mesh and the check, every panel has data, and no alert fires', async () => {
  const targets = ['check node1', 'check node1', 'check node2', 'check node2'];
  targets.push('tunnel-exporter node1', 'tunnel-exporter node2');
  await eventually(async () => {
    expect(await prometheus.targetsUp()).toEqual(targets.map((target) => `netfabric/${target}`));
    expect(await prometheus.query('netfabric_wireguard_received_bytes_total > 0')).toHaveLength(2);
    expect(await prometheus.query('netfabric_guard_up == 1')).toHaveLength(4);
    expect(await prometheus.emptyPanels()).toEqual([]);
    await expectQuiet();
  }, SLOWLY);
});

test("promtool accepts the exporter's metrics, and its server sees neither key nor capability", async () => {
  await lab.exec('client', `curl -fsS -m10 ${lab.ip('node1')}:9778/metrics >/run/m; promtool check metrics </run/m`);
  const { metadata } = await podOn(lab, 'node1', 'kube-system', EXPORTERS);
  const files = ['/run/exporter/sample', '/proc/1/status'];
  const seen = await lab.kubectl(['-n', 'kube-system', 'exec', metadata.name, '-c', 'server', '--', 'cat', ...files]);
  expect(seen).toContain(await lab.exec('node1', 'wg show wg0 public-key'));
  expect(seen).not.toContain(await lab.exec('node1', 'wg show wg0 private-key'));
  expect(seen).toMatch(/^CapBnd:\t0+$/m);
});

test('a broken tunnel fires its alerts, also while the agent is dead', async () => {
  thaw = await freeze(lab, await podOn(lab, 'node2', MESH_NAMESPACE, MESH_PODS), 'agent');
  await lab.exec('node2', `iptables -t raw -A ${DROP_WIREGUARD}`);
  await lab.exec('node2', 'ip link set wg0 down; nft delete table inet netfabric-mesh-wg0');
  // Setting the peers anew ends the session, which would otherwise last for three more minutes.
  await lab.exec('node1', 'wg showconf wg0 >/run/wg0.conf; wg setconf wg0 /run/wg0.conf');
  // A route around the tunnel, for a mesh address that no node has.
  await lab.exec('node1', `ip route add 10.250.1.9 via ${lab.ip('node2')}; busybox ping -c1 -W1 10.250.1.9 || true`);

  await eventually(async () => {
    expect(await prometheus.firing()).toEqual(
      expect.arrayContaining([
        `The WireGuard tunnel to ${lab.ip('node2')} is down.`,
        'Node node2 is not encrypting.',
        'Node node2 has lost its guard.',
        'The guard on node1 is dropping traffic.',
        'The network check pod-to-pod fails towards node2.',
        'Prometheus gets no metrics from netfabric/check.',
      ]),
    );
  }, SLOWLY);
  expect(await prometheus.unseenMetrics()).toEqual([]);
});

test('mending it clears them', async () => {
  await lab.exec('node2', `iptables -t raw -D ${DROP_WIREGUARD}`);
  await thaw();
  await eventually(expectQuiet, SLOWLY);
});
