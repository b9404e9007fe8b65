// The real calico-node on a kernel with WireGuard. The tests share one cluster, which they take from no encryption to
// the guard and back. They print the counts that docs/calico-wireguard.md gives.
import { setTimeout as sleep } from 'timers/promises';
import { awaitCalicoNode, importCalico, installCalico, leakDuring } from './support/calico';
import { CALICO_FAULTS, keyOf } from './support/calico-faults';
import { awaitGuards, complaintOf, GUARD_PODS, PATIENTLY, removeWireguardModule } from './support/guard';
import { keepingConnection, Stream } from './support/stream';
import { CalicoProps } from '../../src';
import { awaitTraffic, Workload } from '../cluster/support/flannel';
import { describeWithUpstreamImages, eventually, NodeName, useLab } from '../lab';

jest.setTimeout(1_200_000);

const ON = { wireguardEnabled: true };
const FALLBACK = { ...ON, allowUnencryptedFallback: true };

const record = (what: string, figures: object) => process.stderr.write(`${what}: ${JSON.stringify(figures)}\n`);

describeWithUpstreamImages('the real Calico', () => {
  const lab = useLab({ ownKernel: true });
  let pods: Workload[];
  let stream: Stream;

  const install = (props: Partial<CalicoProps>) => installCalico(lab, props);

  async function awaitKeys(published: boolean) {
    for (const node of lab.nodes) {
      await eventually(async () => Boolean(await keyOf(lab, node)) === published, PATIENTLY);
    }
  }

  const awaitEncryption = () =>
    eventually(async () => (await leakDuring(lab, () => stream.flows(3, 2000))) === 0, { ...PATIENTLY, intervalMs: 0 });

  /** Takes a step of the documented way under the stream and a TCP connection. Returns the pings lost. */
  async function step(title: string, body: () => Promise<unknown>) {
    const loss = await keepingConnection(lab, pods[0], pods[1], () => stream.lossDuring(body));
    record(title, loss);
    return loss.lost;
  }

  /** A pod that sends the marker to node1's pod from its first moment, also after a reboot. */
  async function startSender(nodeName: NodeName) {
    const command = ['ping', '-c18000', '-i0.2', '-pab', pods[0].ip];
    const spec = {
      nodeName,
      terminationGracePeriodSeconds: 0,
      tolerations: [{ operator: 'Exists' }],
      containers: [{ name: 'main', image: 'lab.invalid/workload:1', command }],
    };
    await lab.apply([{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'sender' }, spec }]);
  }

  const senderIsAnswered = async () => (await lab.kubectl(['logs', '--since=5s', 'sender'])).includes('seq=');
  const stopSender = () => lab.kubectl(['delete', 'pod', 'sender', '--force']);

  async function findPods() {
    pods = await eventually(() => Workload.onEachNode(lab), PATIENTLY);
    await awaitTraffic(pods, PATIENTLY.timeoutMs);
    stream = new Stream(lab, pods[0], pods[1].ip);
  }

  function describeFaults(mode: string, expectLeak: (count: number) => void) {
    test.each(CALICO_FAULTS)(`${mode}: $name, and traffic returns by itself`, async (fault) => {
      await awaitEncryption();
      // The node with the fault has to send too: it answers nothing that it cannot receive.
      const reverse = new Stream(lab, pods[1], pods[0].ip);
      await reverse.flows(1, 60_000);
      let seconds = 0;
      const inClear = await leakDuring(lab, async () => {
        const end = await fault.start(lab, lab.nodes[1]);
        await sleep(5000);
        await end();
        const ended = Date.now();
        await awaitEncryption();
        seconds = Math.round((Date.now() - ended) / 1000);
      }).finally(() => reverse.stop());
      record(`${mode}, ${fault.name}`, { inClear, encryptedAgainAfterSeconds: seconds });
      if (fault.harmless) expect(inClear).toBe(0);
      else expectLeak(inClear);
    });

    test(`${mode}: a node reboots, and traffic returns by itself`, async () => {
      const node = lab.nodes[1];
      await startSender(node);
      await eventually(senderIsAnswered, PATIENTLY);
      const inClear = await leakDuring(lab, async () => {
        await lab.reboot(node);
        await eventually(senderIsAnswered, { ...PATIENTLY, timeoutMs: 600_000 });
        await awaitCalicoNode(lab);
      });
      record(`${mode}, reboot`, { inClear });
      await Promise.all([stopSender(), stream.stop()]);
      await findPods();
      // Without the guard, it leaks only if a ping falls between Felix's first routes and its WireGuard ones.
      if (mode === 'guarded') expectLeak(inClear);
    });

    test(`${mode}: a node joins, and runs a pod before it has a key`, async () => {
      await stream.stop();
      await lab.kubectl(['delete', 'pod', `workload-${lab.nodes[1]}`]);
      await lab.removeNode(lab.nodes[1]);
      await lab.kubectl(['delete', 'pods', '-A', '--force', '--field-selector=spec.nodeName!=node1,spec.nodeName!=']);
      const node = await lab.addNode();
      // This holds the key back for long enough that the pod is sure to come first.
      const allowModule = await removeWireguardModule(lab, node);
      const inClear = await leakDuring(lab, async () => {
        await startSender(node);
        await awaitCalicoNode(lab);
        await lab.kubectl(['wait', '--for=condition=Ready', '--timeout=300s', 'pod/sender'], PATIENTLY);
        await sleep(5000);
        expect(await keyOf(lab, node)).toBeUndefined();
        if (mode === 'guarded') {
          await eventually(async () =>
            expect(await complaintOf(lab, node)).toContain('kernel has not loaded WireGuard'),
          );
        }
        await allowModule();
        await awaitKeys(true);
        await eventually(senderIsAnswered, PATIENTLY);
      });
      record(`${mode}, join`, { inClear });
      await stopSender();
      await findPods();
      expectLeak(inClear);
    });
  }

  beforeAll(async () => {
    await importCalico(lab);
    await install({});
    await findPods();
  });

  test('control: with WireGuard off, the marker is on the wire', async () => {
    expect(await leakDuring(lab, () => stream.flows(10, 60_000))).toBeGreaterThanOrEqual(18);
  });

  test('switching it on ends no connection, gives each Node a key and takes the marker off the wire', async () => {
    await step('on', async () => {
      await install(FALLBACK);
      await awaitKeys(true);
      await awaitEncryption();
    });
    expect(await keyOf(lab, 'node1')).not.toBe(await keyOf(lab, 'node2'));
  });

  test('the guard arrives without loss, and a full-size packet passes encrypted', async () => {
    let lost = 0;
    const inClear = await leakDuring(lab, async () => {
      lost = await step('guarded', async () => {
        await install(ON);
        await lab.readyPods('kube-system', GUARD_PODS, 2, PATIENTLY);
        await awaitGuards(lab, true);
      });
    });
    expect({ lost, inClear }).toEqual({ lost: 0, inClear: 0 });
    const capture = await lab.capture('udp port 51820');
    await eventually(() => pods[0].reaches(pods[1].ip, 1440));
    // 1440, WireGuard's 60 over IPv4, and Ethernet's 14.
    expect((await (await capture.stop()).matching('len = 1514')).length).toBeGreaterThanOrEqual(2);
  });

  test("under the guard, pods reach the outside, and a node port and the other node's host reach a pod", async () => {
    await eventually(() => pods[0].reaches(lab.ip('client')));
    await eventually(() => pods[0].reaches(lab.ip('node2')));
    const server = lab.spawn('node2', pods[1].inside('busybox', 'httpd', '-f', '-p8080', '-h/etc'));
    await lab.kubectl(['expose', 'pod', 'workload-node2', '--name=web', '--port=8080', '--type=NodePort']);
    const { clusterIP, ports } = (await lab.get('service/web')).spec;
    const fetch = (from: 'client' | NodeName, target: string) =>
      eventually(() => lab.exec(from, ['curl', '-fsm10', `${target}/hosts`]));
    await fetch('client', `node1:${ports[0].nodePort}`);
    // As an API server on a node calls a webhook.
    await fetch('node1', `${clusterIP}:8080`);
    await fetch('node1', `${pods[1].ip}:8080`);
    await server.stop();
  });

  describeFaults('guarded', (count) => expect(count).toBe(0));

  test('the guard is lifted without loss', async () => {
    const lost = await step('back', async () => {
      await install(FALLBACK);
      await awaitGuards(lab, false);
    });
    expect(lost).toBe(0);
  });

  describeFaults('fallback', (count) => expect(count).toBeGreaterThan(0));

  test('switching it off ends no connection, and removes the keys', async () => {
    await step('off', async () => {
      await install({});
      await awaitKeys(false);
    });
    expect(await leakDuring(lab, () => stream.flows(10, 60_000))).toBeGreaterThanOrEqual(18);
  });
});
