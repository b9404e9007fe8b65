// The Job against thousands of made-up agents and a made-up API, on a clock that jumps from timer to timer.
import { SETTINGS as LOOPBACK_SETTINGS } from './loopback-cluster';
import { useStoppedClock } from './test-clock';
import { withBackOff } from '../../../src/check/program/back-off';
import * as client from '../../../src/check/program/client';
import { Directory } from '../../../src/check/program/directory';
import { runJob } from '../../../src/check/program/job';
import { KubeApi } from '../../../src/check/program/kube-api';
import { Ring } from '../../../src/check/program/peers';
import { NETWORKS, Settings } from '../../../src/check/program/protocol';
import { Verdict } from '../../../src/check/program/verdict';
import { failuresOf, summaryOf } from '../verdicts';

jest.mock('node:timers/promises', () => jest.requireActual('./test-clock').timersOnGlobalClock);
useStoppedClock();

const SETTINGS: Settings = { ...LOOPBACK_SETTINGS, probeTimeoutMs: 2000 };
const SLICE_SIZE = 100;

const { setTimeout: sleep } = jest.requireMock('node:timers/promises');
const throttled = (retryAfterMs?: number): Error =>
  Object.assign(client.codedError('HTTP 429', 'HTTP 429'), { retryAfterMs });

/** The result of some work, with the clock moved on as far as it needs. */
async function finish<T>(work: Promise<T>): Promise<T> {
  let isDone = false;
  const done = work.finally(() => (isDone = true));
  done.catch(() => {});
  while (!isDone) {
    jest.advanceTimersByTime(50);
    await new Promise(setImmediate);
  }
  return done;
}

class LargeCluster {
  public readonly nodes: string[];
  public readonly requests: { readonly path: string; readonly time: number }[] = [];
  /** Throws in place of the API's answer. */
  public fault?: (path: string) => unknown;
  private readonly slices: any[];

  constructor(size: number, isSilent: (node: string) => boolean = () => false) {
    this.nodes = Array.from({ length: size }, (_, index) => `n${index}`);
    this.slices = NETWORKS.flatMap((network) =>
      Array.from({ length: Math.ceil(size / SLICE_SIZE) }, (_, index) => ({
        metadata: {
          name: `${network}-${index}`,
          resourceVersion: '1',
          labels: { 'kubernetes.io/service-name': `check-${network}` },
        },
        endpoints: this.nodes
          .slice(index * SLICE_SIZE, (index + 1) * SLICE_SIZE)
          .map((nodeName) => ({ nodeName, addresses: [`${nodeName}.${network}`] })),
      })),
    );
    const ring = new Ring(this.nodes);
    jest.spyOn(client, 'askAgent').mockImplementation(async ({ host, path, signal }, timeoutMs) => {
      const [node, network] = host!.split('.');
      const isLost = isSilent(node) || path!.includes('node=');
      await sleep(isLost ? timeoutMs : 500, undefined, { signal });
      if (isLost) throw new Error('no answer');
      const peers = ring.peersOf(node, SETTINGS.maxPeers);
      return { node, network, revision: SETTINGS.revision, ageMs: 0, peers, results: [] };
    });
  }

  public readonly api: KubeApi = async (url) => {
    const path = url.split('?')[0];
    this.requests.push({ path, time: performance.now() });
    await this.fault?.(path);
    return this.answer(path) as never;
  };

  public async check(timeoutSeconds: number): Promise<Verdict & { readonly seconds: number }> {
    const start = performance.now();
    const job = { timeoutMs: timeoutSeconds * 1000, agentSelector: 'app=check', rollouts: [], transports: [] };
    const verdict = await finish(runJob({ settings: SETTINGS, job, api: this.api }, () => {}));
    return { ...verdict, seconds: (performance.now() - start) / 1000 };
  }

  private answer(path: string): unknown {
    const name = path.split('/').pop();
    if (name === 'endpointslices') return { items: this.slices };
    if (path.includes('/endpointslices/')) return this.slices.find(({ metadata }) => metadata.name === name);
    if (path.includes('/services/')) return { spec: { clusterIPs: [] } };
    if (name === 'nodes') return { metadata: {}, items: this.nodes.map((node) => ({ metadata: { name: node } })) };
    if (name === 'pods') return { metadata: {}, items: [] };
    return { spec: { template: { spec: {} } }, status: { desiredNumberScheduled: this.nodes.length } };
  }
}

describe("the Job's time", () => {
  test('with 10,000 silent agents, the verdict comes in time, and says how many were not heard', async () => {
    const verdict = await new LargeCluster(5000, () => true).check(60);
    expect(verdict.seconds).toBeLessThanOrEqual(60);
    const silent = summaryOf(verdict, 'agents').failed - 1;
    expect(silent).toBeGreaterThan(500);
    expect(verdict.failures.slice(0, 2)).toMatchObject([
      { detail: `time ran out before ${10_000 - silent} of 10000 agents had answered` },
      { detail: 'no answer', cause: expect.stringContaining('it has no pod') },
    ]);
  });

  test('5,000 healthy nodes pass in one attempt', async () => {
    const verdict = await new LargeCluster(5000).check(60);
    expect(verdict).toMatchObject({ ok: true, nodes: 5000, attempts: 1 });
    expect(summaryOf(verdict, 'agents').passed).toBe(10_000);
  });

  test.each([0, 1, 20, 45])('192 silent agents are all named with timeoutSeconds: %i', async (timeoutSeconds) => {
    const verdict = await new LargeCluster(96, () => true).check(timeoutSeconds);
    expect(verdict.seconds).toBeLessThanOrEqual(Math.max(timeoutSeconds, 20));
    expect(verdict.failures.filter(({ from }) => from)).toHaveLength(192);
  });

  test('an attempt that is cut short does not replace the whole one before it', async () => {
    const verdict = await new LargeCluster(3, (node) => node === 'n1').check(25);
    expect(verdict.attempts).toBe(2);
    expect(failuresOf(verdict)).toEqual(['agents n1 (pod)', 'agents n1 (host)']);
  });

  test('a long attempt that is cut short replaces an early failure', async () => {
    const cluster = new LargeCluster(1000, () => true);
    cluster.fault = () => cluster.requests.length === 1 && Promise.reject(new Error('it is starting'));
    expect((await cluster.check(60)).failures[0].detail).toContain('time ran out before');
  });

  test.each([
    ['nodes', 'time ran out while reading /api/v1/nodes'],
    ['pods', 'no answer'],
  ])('a list of %s that never ends does not hold up the verdict', async (resource, detail) => {
    const cluster = new LargeCluster(1, () => true);
    cluster.fault = (path) => path.endsWith(resource) && new Promise(() => {});
    const verdict = await cluster.check(30);
    expect(verdict.seconds).toBeLessThanOrEqual(30);
    expect(verdict.failures[0].detail).toBe(detail);
  });
});

describe('throttling', () => {
  /** 20 slices, and a 429 for every 15th request. */
  function throttledCluster(retryAfterMs: number): LargeCluster {
    const cluster = new LargeCluster(1000);
    cluster.fault = () => cluster.requests.length % 15 === 0 && Promise.reject(throttled(retryAfterMs));
    return cluster;
  }

  test('the Job waits as long as Retry-After says, repeats that request alone, and passes', async () => {
    const cluster = throttledCluster(3000);
    expect(await cluster.check(60)).toMatchObject({ ok: true, attempts: 1 });
    const [refused, repeated] = cluster.requests.slice(14);
    expect(repeated.path).toBe(refused.path);
    expect(repeated.time - refused.time).toBeGreaterThanOrEqual(3000);
    expect(cluster.requests.filter(({ path }) => path.includes('/endpointslices/'))).toHaveLength(21);
  });

  test('an agent that cannot wait so long keeps the slices it has read, and asks nothing until then', async () => {
    const cluster = throttledCluster(10_000);
    const directory = new Directory(
      withBackOff(cluster.api, () => 2000),
      SETTINGS,
    );
    for (let round = 0; round < 2; round++) await expect(finish(directory.refresh())).rejects.toThrow('HTTP 429');
    expect(cluster.requests).toHaveLength(15);
    jest.advanceTimersByTime(15_000);
    await finish(directory.refresh());
    expect(cluster.nodes.filter((node) => directory.addressesOf(node, 'host').length === 1)).toHaveLength(1000);
  });

  test('a Job that is always refused backs off, and names throttling in time', async () => {
    const cluster = new LargeCluster(3);
    cluster.fault = () => Promise.reject(throttled());
    const verdict = await cluster.check(60);
    expect(verdict.seconds).toBeLessThanOrEqual(60);
    expect(verdict.failures).toMatchObject([{ cause: expect.stringContaining('the API server is throttling') }]);
    // Waits that double from 250 ms fill a minute in eight steps.
    expect(cluster.requests.length).toBeLessThanOrEqual(9);
  });

  test('a slice that is deleted between the list and the get is left out', async () => {
    const cluster = new LargeCluster(200);
    cluster.fault = (path) => path.endsWith('/pod-0') && Promise.reject(client.codedError('HTTP 404', 'HTTP 404'));
    const directory = new Directory(cluster.api, SETTINGS);
    await directory.refresh();
    expect(['n0', 'n100'].map((node) => directory.addressesOf(node, 'pod'))).toEqual([[], ['n100.pod']]);
  });
});
