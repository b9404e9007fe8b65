import { createServer } from 'http';
import { addressOf, describeOnLinux, SERVICE_IP, useLoopbackClusters } from './loopback-cluster';
import { useTurnClock } from './test-clock';
import { codedError } from '../../../src/check/program/client';
import { KubeApi } from '../../../src/check/program/kube-api';
import { failuresOf, statusesOf, summaryOf } from '../verdicts';

jest.mock('node:timers/promises', () => jest.requireActual('./test-clock').timersOnGlobalClock);
useTurnClock();

const KEY = 'projectcalico.org/WireguardPublicKey';
const keyOf = (letter: string) => `${letter.repeat(42)}A=`;
const noApi = (): Promise<never> => Promise.reject(codedError('ETIMEDOUT', 'no answer in 1 s'));

describeOnLinux('the Job and its agents', () => {
  const loopback = useLoopbackClusters();

  test('a healthy cluster passes, and what the app does not ask for is skipped', async () => {
    const cluster = await loopback(3).up();
    const verdict = await cluster.check();
    expect(verdict).toMatchObject({ ok: true, nodes: 3, pairs: 6, attempts: 1, failures: [] });
    expect(verdict.checks.map(({ check, status, passed }) => `${check} ${status} ${passed}`)).toEqual([
      'agents passed 6',
      'rollout skipped 0',
      'pod-to-pod passed 6',
      'pod-to-host passed 6',
      'host-to-pod passed 6',
      'service passed 6',
      'dns passed 6',
      'api-server passed 6',
      'pod-mtu passed 3',
      'full-size passed 6',
      'wireguard-key skipped 0',
      'tunnel skipped 0',
    ]);
    const lines = cluster.log.join('\n').split('\n');
    expect(JSON.parse(lines[0])).toEqual(verdict);
    expect(lines.at(-1)).toBe('OK: checks: 9 passed, 0 failed, 3 skipped; nodes: 3; pairs probed: 6 of 6');
  });

  test('on one node, the checks between nodes are skipped, not passed', async () => {
    const verdict = await (await loopback(1).up()).check();
    expect(verdict.ok).toBe(true);
    expect(statusesOf(verdict)).toMatchObject({
      'pod-to-pod': 'skipped',
      'host-to-pod': 'skipped',
      'full-size': 'skipped',
      'service': 'passed',
    });
    expect(summaryOf(verdict, 'pod-to-pod').skipReasons).toEqual(['there is only one node']);
  });

  test('with two peers each, five nodes make ten pairs', async () => {
    expect(await (await loopback(5, { maxPeers: 2 }).up()).check()).toMatchObject({ ok: true, nodes: 5, pairs: 10 });
  });

  test('an MTU that nobody stated is skipped, as is a check in skipChecks', async () => {
    const cluster = await loopback(2, { podMtu: undefined, skip: ['dns', 'api-server'] }).up(() => ({
      machine: { resolve: noApi },
    }));
    const verdict = await cluster.check();
    expect(verdict.ok).toBe(true);
    expect(statusesOf(verdict)).toMatchObject({
      'pod-mtu': 'skipped',
      'dns': 'skipped',
      'api-server': 'skipped',
      'full-size': 'passed',
    });
    expect(summaryOf(verdict, 'dns').skipReasons).toEqual(['it is in skipChecks']);
  });

  test('a wrong MTU, wrong DNS and fragments are each laid at their node, in the table too', async () => {
    let fragments = 0;
    const quirks = {
      n1: { mtuOf: () => 1500 },
      n2: { resolve: async () => ['127.0.3.9'] },
      n3: { fragmented: () => fragments++ },
    };
    const cluster = await loopback(3).up((node, network) => network === 'pod' && { machine: quirks[node as 'n1'] });
    const verdict = await cluster.check();
    expect(verdict.ok).toBe(false);
    expect(failuresOf(verdict)).toEqual(['dns n2 (pod)', 'pod-mtu n1 (pod)', 'full-size n3>n1', 'full-size n3>n2']);
    expect(cluster.log[0]).toMatch(/^pod-mtu +n1 \(pod\) +- +the MTU is 1500, not 1450 +the node's CNI/m);
    expect(cluster.log[0]).toMatch(/^full-size +n3 +n1 +packets of 1450 bytes have to be fragmented/m);
    expect(cluster.log[0]).toContain('Every failure between nodes involves n3.');
  });

  test('a Service that answers only on its own node fails, apart from pod-to-pod', async () => {
    const cluster = loopback(2);
    cluster.backends = ['n1'];
    const verdict = await (await cluster.up()).check();
    expect(failuresOf(verdict).sort()).toEqual(['service n1 (host)', 'service n1 (pod)']);
    expect(verdict.failures[0].detail).toBe(`only this node's backend answers at ${SERVICE_IP}`);
  });

  test("a dead agent is one failure, and its peers' probes are skipped", async () => {
    const cluster = await loopback(3).up();
    cluster.kill('n2', 'host');
    const verdict = await cluster.check();
    expect(failuresOf(verdict)).toEqual(['agents n2 (host)']);
    expect(summaryOf(verdict, 'pod-to-host')).toMatchObject({
      status: 'skipped',
      passed: 4,
      skipped: 2,
      skipReasons: ['the host agent on n2 is silent'],
    });
  });

  test("a missing agent is named, with its pod's state", async () => {
    const cluster = loopback(3);
    cluster.unlisted.add('n3 pod');
    const verdict = await (await cluster.up()).check();
    expect(verdict.failures).toEqual([
      {
        check: 'agents',
        from: 'n3',
        network: 'pod',
        status: 'failed',
        detail: 'the agent is missing',
        cause: 'its pod pod-n3 is in ImagePullBackOff',
      },
    ]);
  });

  test.each([
    [3, '2 of 3 host agents run'],
    [0, 'the DaemonSet check-host has no node to run on'],
  ])('a DaemonSet that wants %i agents on two nodes fails', async (desiredNumberScheduled, detail) => {
    const cluster = await loopback(2).up();
    cluster.answers['/apis/apps/v1/namespaces/net/daemonsets/check-host'] = {
      spec: { template: { spec: {} } },
      status: { desiredNumberScheduled },
    };
    expect((await cluster.check()).failures).toMatchObject([{ check: 'agents', network: 'host', detail }]);
  });

  test('a stale result fails, though all its probes passed', async () => {
    const cluster = loopback(1);
    let stuck = false;
    const api: KubeApi = (path) => (stuck ? new Promise(() => {}) : cluster.api(path));
    await cluster.up((_, network) => network === 'pod' && { api });
    expect((await cluster.check()).ok).toBe(true);
    stuck = true;
    const verdict = await cluster.check();
    expect(verdict.failures).toMatchObject([
      { check: 'agents', from: 'n1', network: 'pod', detail: expect.stringContaining('stale') },
    ]);
    expect(statusesOf(verdict)['pod-mtu']).toBe('skipped');
  });

  test('an agent from before a change does not count', async () => {
    const cluster = await loopback(2).up(
      (node, network) => node === 'n1' && network === 'pod' && { settings: { revision: 'old' } },
    );
    expect((await cluster.check()).failures).toMatchObject([
      { check: 'agents', from: 'n1', detail: 'it runs with other settings than this Job' },
    ]);
  });

  test('an agent that cannot read the API, and so probes nobody, fails for both', async () => {
    const cluster = await loopback(2).up((node, network) => node === 'n2' && network === 'pod' && { api: noApi });
    expect(failuresOf(await cluster.check())).toEqual(['agents n2 (pod)', 'api-server n2 (pod)']);
  });

  test('a Job that cannot read the API fails', async () => {
    expect(await loopback(1).check({}, noApi)).toMatchObject({
      ok: false,
      failures: [{ check: 'agents', detail: 'no answer in 1 s' }],
    });
  });

  test('an agent that is throttled says so, and goes on probing the peers that it knows', async () => {
    const cluster = loopback(2);
    let isThrottled = false;
    const api: KubeApi = (path) =>
      isThrottled ? Promise.reject(codedError('HTTP 429', 'HTTP 429')) : cluster.api(path);
    await cluster.up((node) => node === 'n2' && { api });
    await cluster.check();
    isThrottled = true;
    const verdict = await cluster.check();
    expect(verdict).toMatchObject({ ok: true, pairs: 2 });
    expect(summaryOf(verdict, 'api-server')).toMatchObject({
      passed: 2,
      skipped: 2,
      skipReasons: ['the API server is throttling requests'],
    });
  });

  test('an agent that the Job cannot reach is asked through another', async () => {
    const cluster = await loopback(2).up();
    // The Job alone is given an address at which nothing listens.
    const api: KubeApi = async (path) =>
      JSON.parse(JSON.stringify(await cluster.api(path)).replace(addressOf('n2', 'pod'), '127.0.4.1'));
    expect(await cluster.check({}, api)).toMatchObject({ ok: true, pairs: 2 });
  });

  test.each(['null', '{"node":"n1","network":"host","ageMs":0,"peers":[],"results":[null]}', '<html>'])(
    "another program on an agent's port, answering %s, is no agent",
    async (body) => {
      const cluster = await loopback(1).up();
      cluster.kill('n1', 'host');
      await cluster.serve(
        addressOf('n1', 'host'),
        createServer((_, response) => response.end(body)),
      );
      expect(failuresOf(await cluster.check())).toEqual(['agents n1 (host)']);
    },
  );

  test('a source address that was rewritten on the way fails', async () => {
    const cluster = await loopback(2).up();
    cluster.kill('n2', 'pod');
    const echo = {
      node: 'n2',
      network: 'pod',
      source: '127.0.1.1',
      revision: 'current',
      ageMs: 0,
      peers: ['n1'],
      results: [],
    };
    await cluster.serve(
      addressOf('n2', 'pod'),
      createServer((_, response) => response.end(JSON.stringify(echo))),
    );
    expect((await cluster.check()).failures[0]).toMatchObject({
      check: 'pod-to-pod',
      from: 'n1',
      detail: 'the source 127.0.2.1 arrived as 127.0.1.1',
    });
  });

  test('in a dual-stack cluster, a pod without IPv6 fails and a node without it is skipped', async () => {
    const verdict = await (await loopback(2, { families: [4, 6] }).up()).check();
    expect(new Set(verdict.failures.map(({ network, family, detail }) => `${network} ${family} ${detail}`))).toEqual(
      new Set(['pod 6 the pod has no IPv6 address']),
    );
    expect(summaryOf(verdict, 'host-to-pod')).toMatchObject({ status: 'skipped', passed: 2, skipped: 2 });
  });

  test("nodes with no Calico key, a malformed one or another's are named, for each family", async () => {
    const cluster = loopback(4, { keyFamilies: [4, 6] });
    Object.assign(cluster.annotations, {
      n1: { [KEY]: keyOf('a'), [`${KEY}V6`]: keyOf('b') },
      n2: { [KEY]: keyOf('c') },
      n3: { [KEY]: keyOf('d'), [`${KEY}V6`]: 'none' },
      n4: { [KEY]: keyOf('d'), [`${KEY}V6`]: keyOf('e') },
    });
    const verdict = await (await cluster.up()).check();
    expect(verdict.failures.map(({ from, family, detail }) => `${from} ${family} ${detail!.split(',')[0]}`)).toEqual([
      'n2 6 it has published no key',
      'n3 4 it has the same key as n4',
      'n3 6 its key is malformed',
      'n4 4 it has the same key as n3',
    ]);
    expect(summaryOf(verdict, 'wireguard-key').passed).toBe(4);
  });

  describe("the network's rollout", () => {
    const path = '/apis/apps/v1/namespaces/kube-system/daemonsets/cni';
    const rollouts = [{ namespace: 'kube-system', name: 'cni' }];
    const daemonSet = (status: object, type = 'RollingUpdate') => ({
      metadata: { generation: 2 },
      spec: { updateStrategy: { type } },
      status: {
        observedGeneration: 2,
        desiredNumberScheduled: 3,
        updatedNumberScheduled: 3,
        numberAvailable: 3,
        ...status,
      },
    });

    test.each([
      ['failed', 'not applied', undefined],
      ['failed', 'not yet seen', daemonSet({ observedGeneration: 1 })],
      ['failed', 'not ready', daemonSet({ numberAvailable: 2 })],
      ['skipped', 'left to be done by hand', daemonSet({ updatedNumberScheduled: 1 }, 'OnDelete')],
    ])('is %s when %s', async (status, _, answer) => {
      const cluster = await loopback(1).up();
      cluster.answers[path] = answer;
      expect(statusesOf(await cluster.check({ rollouts })).rollout).toBe(status);
    });

    test('is waited for', async () => {
      const cluster = await loopback(1).up();
      const api: KubeApi = async (url) =>
        url === path ? (daemonSet({ updatedNumberScheduled: 2 + cluster.log.length }) as never) : cluster.api(url);
      expect(await cluster.check({ rollouts, timeoutMs: 20_000 }, api)).toMatchObject({ ok: true, attempts: 2 });
      expect(cluster.log[0]).toContain('attempt 1: rollout: kube-system/cni is up to date on 2 of 3 nodes');
    });
  });
});
