import { readFileSync } from 'fs';
import { join } from 'path';
import { Construct } from 'constructs';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';
import {
  agentOn,
  awaitAgents,
  awaitJob,
  CHECK_NAMESPACE,
  expectFailures,
  installCheckImage,
  processOf,
  runCheck,
} from './support/check';
import { describeEachFlanneld, installFlannelImages } from './support/flannel';
import { addMesh, freeze, installMeshImages, labApp, meshIp } from './support/mesh';
import { Flannel, NetworkCheck, NetworkCheckProps } from '../../src';
import { failuresOf, statusesOf } from '../check/verdicts';
import { eventually, Host, NodeName, useLab } from '../lab';

const CALICO_KEY = 'projectcalico.org/WireguardPublicKey';
const POD_MTU = 1500 - 80 - 50;
/** The guards drop what leaves around the mesh, so such a pair is cut off as well. */
const CUT_BY_GUARDS = ['pod-to-pod', 'host-to-pod', 'service'];

describeEachFlanneld('NetworkCheck on three nodes with Flannel over the mesh', (flanneld) => {
  const lab = useLab({ nodes: 3 });
  const repairs: (() => Promise<unknown>)[] = [];
  let firstJob: string;

  /** Applies the app, and returns the name of its Job. */
  async function apply(props: Partial<NetworkCheckProps> = {}): Promise<string> {
    const app = labApp(lab, { mtu: 1500 });
    const check = new NetworkCheck(app.chart, 'check', { network: app.network, ...props });
    new Flannel(app.chart, 'flannel', { network: app.network, mesh: addMesh(app) });
    // Felix publishes keys only on a kernel with WireGuard, so the claim and the annotations are made by hand.
    app.network._contextOf(new Construct(app.chart, 'calico')).claim('encryption', {
      kind: 'nodeKeys',
      family: 4,
      name: 'WireGuard',
      failsClosed: true,
      hostTraffic: false,
      exceptNodes: [],
    });
    await app.apply();
    return check.jobName;
  }

  const publishKey = (node: NodeName) =>
    lab.kubectl(['annotate', 'node', node, `${CALICO_KEY}=${node.padEnd(43, 'A')}=`]);

  /** Breaks something until the test ends. */
  async function fault(host: Host, command: string, repair: string): Promise<void> {
    await lab.exec(host, command);
    repairs.push(() => lab.exec(host, repair));
  }
  const drop = (host: Host, rule: string) =>
    fault(host, `iptables -t raw -A ${rule} -j DROP`, `iptables -t raw -D ${rule} -j DROP`);
  const insidePodOn = async (node: NodeName) =>
    `nsenter -n -t ${await processOf(lab, await agentOn(lab, node, 'pod'))}`;

  beforeAll(async () => {
    await installMeshImages(lab);
    await installFlannelImages(lab, flanneld);
    await installCheckImage(lab);
    for (const node of lab.nodes) await publishKey(node);
    firstJob = await apply();
    await awaitAgents(lab);
  });

  afterEach(async () => {
    for (const repair of repairs.splice(0).reverse()) await repair();
  });

  test('the Job that was applied with the network passes every check, as do nine more runs in a row', async () => {
    for (let run = 0; run < 10; run++) {
      const { complete, verdict } = await (run === 0 ? awaitJob(lab, firstJob, 60_000) : runCheck(lab));
      expect(failuresOf(verdict)).toEqual([]);
      expect(new Set(Object.values(statusesOf(verdict)))).toEqual(new Set(['passed']));
      expect({ complete, nodes: verdict.nodes, pairs: verdict.pairs }).toEqual({ complete: true, nodes: 3, pairs: 6 });
    }
  });

  test('a changed app applies beside the finished Job, and starts a new one', async () => {
    // From here on, a Job tries only once.
    const job = await apply({ timeoutSeconds: 0 });
    expect(job).not.toBe(firstJob);
    expect((await awaitJob(lab, job)).verdict).toMatchObject({ nodes: 3, attempts: 1 });
  });

  test.each(['pod', 'host'] as const)(
    'a %s agent has no privilege, outlasts bad requests in under 100 MiB, and serves metrics',
    async (network) => {
      const pod = await agentOn(lab, 'node1', network);
      const pid = await processOf(lab, pod);
      const program = transpile(readFileSync(join(__dirname, 'support/bad-requests.ts'), 'utf8'), {
        module: ModuleKind.CommonJS,
        target: ScriptTarget.ES2022,
      });
      await lab.exec('node1', [process.execPath, '-'], {
        input: program,
        env: { ADDRESS: pod.status.podIP, PORT: '9779' },
      });

      const status = await lab.exec('node1', ['cat', `/proc/${pid}/status`]);
      expect(status).toMatch(/^Uid:\t65534\t.*^CapBnd:\t0+$/ms);
      expect(Number(/VmHWM:\s+(\d+)/.exec(status)![1])).toBeLessThan(100 * 1024);
      const metrics = await eventually(() =>
        lab.exec('node1', ['curl', '-fsS', '-m5', `${pod.status.podIP}:9779/metrics`]),
      );
      expect(metrics).toContain(
        `netfabric_check_success{check="${network}-to-pod",from="node1",network="${network}",to="node2",family="4"}`,
      );
    },
  );

  test('one pair cut off', async () => {
    await drop('node1', `PREROUTING -s ${lab.ip('node2')}`);
    const expected = ['pod-to-pod', 'pod-to-host', 'host-to-pod'].flatMap((check) => [
      `${check} node1>node2`,
      `${check} node2>node1`,
    ]);
    const { log } = await expectFailures(lab, expected, ['service']);
    expect(log).toMatch(/^pod-to-pod +node1 +node2 +no answer in 2 s +a firewall or a policy drops/m);
  });

  test('large packets dropped on one path', async () => {
    await drop('node3', `PREROUTING -s ${lab.ip('node1')} -m length --length 1400:65535`);
    const { log } = await expectFailures(lab, ['full-size node1>node3']);
    expect(log).toContain(`packets of ${POD_MTU} bytes vanish, small ones arrive`);
  });

  test('a path that is narrower than the pods, and says so', async () => {
    const {
      status: { podIP },
    } = await agentOn(lab, 'node3', 'pod');
    const route = `${podIP} via ${podIP.replace(/\d+$/, '0')} dev flannel.1 onlink mtu 1200`;
    await fault(
      'node2',
      `ip route add ${route}`,
      `ip route del ${route}; ${await insidePodOn('node2')} ip route flush cache`,
    );
    const { log } = await expectFailures(lab, ['full-size node2>node3']);
    expect(log).toContain(`packets of ${POD_MTU} bytes have to be fragmented`);
  });

  test('a wrong pod MTU', async () => {
    const setMtu = `${await insidePodOn('node2')} ip link set eth0 mtu`;
    await fault('node2', `${setMtu} 1300`, `${setMtu} ${POD_MTU}`);
    const { log } = await expectFailures(lab, ['pod-mtu node2 (pod)'], ['full-size']);
    expect(log).toContain(`the MTU is 1300, not ${POD_MTU}`);
  });

  test('DNS down', async () => {
    await drop('control', 'PREROUTING -p udp --dport 53');
    await expectFailures(
      lab,
      lab.nodes.flatMap((node) => [`dns ${node} (pod)`, `dns ${node} (host)`]),
    );
  });

  test('a node with no Calico WireGuard key', async () => {
    await lab.kubectl(['annotate', 'node', 'node2', `${CALICO_KEY}-`]);
    repairs.push(() => publishKey('node2'));
    await expectFailures(lab, ['wireguard-key node2']);
  });

  test('a route that bypasses the mesh', async () => {
    const [from, to] = await Promise.all(
      (['node1', 'node2'] as const).map(async (node) => (await lab.get('node', node)).spec.podCIDR),
    );
    for (const [node, range, peer] of [
      ['node1', to, 'node2'],
      ['node2', from, 'node1'],
    ] as const) {
      await fault(
        node,
        `ip route add ${range} via ${lab.ip(peer)} table 7; ip rule add table 7`,
        'ip rule del table 7; ip route flush table 7',
      );
    }
    const { log } = await expectFailures(lab, ['tunnel node1>node2', 'tunnel node2>node1'], CUT_BY_GUARDS);
    expect(log).toContain('leaves by eth0, not flannel.1');
  });

  test("a route that takes the overlay's packets around the mesh", async () => {
    const route = `${await meshIp(lab, 'node1')} via ${lab.ip('node1')} table 7`;
    await fault('node3', `ip route add ${route}; ip rule add table 7`, 'ip rule del table 7; ip route flush table 7');
    const { log } = await expectFailures(lab, ['tunnel node3>node1'], CUT_BY_GUARDS);
    expect(log).toMatch(/flannel\.1 sends to 10\.250\.0\.\d by eth0, not wg0/);
  });

  test('a dead agent', async () => {
    repairs.push(await freeze(lab, await agentOn(lab, 'node3', 'pod'), 'agent'));
    await expectFailures(lab, ['agents node3 (pod)'], ['service']);
  });

  test('with every fault mended it passes again, and no agent has restarted', async () => {
    await eventually(async () => expect(failuresOf((await runCheck(lab)).verdict)).toEqual([]));
    const { items } = await lab.get('pods', '-n', CHECK_NAMESPACE);
    expect(items.filter(({ status }: any) => status.containerStatuses[0].restartCount > 0)).toEqual([]);
  });
});
