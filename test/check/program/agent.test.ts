import { createSocket } from 'dgram';
import { once } from 'events';
import { createServer } from 'http';
import { connect } from 'net';
import {
  addressOf,
  describeOnLinux,
  freePort,
  HEALTHY_MACHINE,
  LoopbackCluster,
  useLoopbackClusters,
} from './loopback-cluster';
import { useTurnClock } from './test-clock';
import { askAgent } from '../../../src/check/program/client';
import { sendFullSize } from '../../../src/check/program/datagrams';
import { Directory } from '../../../src/check/program/directory';
import { KubeApi, listAll } from '../../../src/check/program/kube-api';
import { linuxMachine } from '../../../src/check/program/machine';

jest.mock('node:timers/promises', () => jest.requireActual('./test-clock').timersOnGlobalClock);
useTurnClock();

const POD = addressOf('n1', 'pod');

/** All that comes back for these bytes. */
async function exchange({ settings }: LoopbackCluster, request: string | Buffer): Promise<string> {
  let answer = '';
  const socket = connect(settings.port, POD)
    .on('data', (chunk) => (answer += chunk))
    .on('error', () => {});
  socket.write(request);
  await new Promise((resolve) => socket.on('close', resolve));
  return answer;
}

const get = (path: string) => `GET ${path} HTTP/1.1\r\nHost: agent\r\n\r\n`;
const statusOf = (answer: string) => Number(answer.split(' ')[1]);

describeOnLinux('an agent', () => {
  const loopback = useLoopbackClusters();

  test('serves its last round as Prometheus metrics, with no success for what was skipped', async () => {
    const cluster = await loopback(2, { podMtu: undefined }).up(() => ({ machine: { resolve: async () => [] } }));
    await cluster.check();
    const lines = (await exchange(cluster, get('/metrics'))).split('\n');
    expect(lines).toEqual(
      expect.arrayContaining([
        '# TYPE netfabric_check_success gauge',
        'netfabric_check_success{check="pod-to-pod",from="n1",network="pod",to="n2",family="4"} 1',
        'netfabric_check_success{check="dns",from="n1",network="pod",family="4"} 0',
        'netfabric_check_skipped{check="pod-mtu",from="n1",network="pod"} 1',
        expect.stringMatching(/^netfabric_check_duration_seconds\{check="service",.*\} [\d.]+$/),
        expect.stringMatching(/^netfabric_check_round_age_seconds\{from="n1",network="pod"\} [\d.]+$/),
      ]),
    );
    expect(lines.filter((line) => line.includes('pod-mtu'))).toHaveLength(1);
  });

  test.each<[string, string | Buffer, number]>([
    ['bytes that are not HTTP', Buffer.from([0, 255, 22, 3, 1, 10, 10]), 400],
    ['a path that is no URL', get('//['), 400],
    ['an age that is no number', get('/results?maxAgeMs=-1e9'), 400],
    ['an unknown path', get('/%00/../etc/passwd'), 404],
    ['a relay to an address', get('/results?node=127.0.0.1&network=pod'), 404],
    ['a POST', 'POST /echo HTTP/1.1\r\nHost: agent\r\n\r\n', 405],
    ['a body of a terabyte', 'GET /echo HTTP/1.1\r\nHost: agent\r\nContent-Length: 1000000000000\r\n\r\n', 413],
    ['an oversized header', get(`/${'x'.repeat(8000)}`), 431],
  ])('refuses %s, and serves on', async (_, request, status) => {
    const cluster = await loopback(1).up();
    expect(statusOf(await exchange(cluster, request))).toBe(status);
    expect(statusOf(await exchange(cluster, get('/healthz')))).toBe(200);
  });

  test('answers only the first of many pipelined requests', async () => {
    const answer = await exchange(await loopback(1).up(), get('/healthz').repeat(100));
    expect(answer.match(/^HTTP.*/gm)).toEqual(['HTTP/1.1 200 OK']);
  });

  test('lets 16 requests wait for a round, and turns the rest away', async () => {
    const cluster = await loopback(1).up(() => ({
      api: () => new Promise(() => {}),
      settings: { probeTimeoutMs: 400 },
    }));
    const answers = await Promise.all(Array.from({ length: 20 }, () => exchange(cluster, get('/results?maxAgeMs=0'))));
    expect(answers.map(statusOf).sort()).toEqual([...Array(4).fill(429), ...Array(16).fill(503)]);
  });

  test('drops the oldest idle connections to make room', async () => {
    const cluster = await loopback(1, { probeTimeoutMs: 60_000 }).up();
    const idle = [];
    for (let count = 0; count < 300; count++) {
      await once((idle[count] = connect(cluster.settings.port, POD).resume()), 'connect');
    }
    expect(statusOf(await exchange(cluster, get('/healthz')))).toBe(200);
    if (!idle[0].destroyed) await once(idle[0], 'close');
    expect(idle[299].destroyed).toBe(false);
    idle.forEach((socket) => socket.destroy());
  });

  test('answers only well-formed datagrams, and never with more than it got', async () => {
    const cluster = await loopback(1).up();
    const socket = createSocket('udp4');
    const receipt = once(socket, 'message');
    for (const message of ['', 'netfabric?', 'netfabric!....', 'x'.repeat(60_000), 'netfabric?'.padEnd(300)]) {
      socket.send(message, cluster.settings.port, POD);
    }
    const [message] = await receipt;
    socket.close();
    expect([message.length, message.readUInt32BE(10)]).toEqual([14, 300]);
  });

  test.each([
    ['127.0.0.1', 'udp4', 1422],
    ['::1', 'udp6', 1402],
  ] as const)('fills an MTU of 1450 to %s, and tells when only small packets arrive', async (address, type, bytes) => {
    const sizes = new Set<number>();
    const narrow = createSocket(type).on('message', (message, sender) => {
      sizes.add(message.length);
      if (message.length < 100) narrow.send('netfabric!\0\0\0\x0e', sender.port, sender.address);
    });
    await once(narrow.bind(0, address), 'listening');
    const delivery = await sendFullSize(address, narrow.address().port, 1450, 400, HEALTHY_MACHINE);
    narrow.close();
    expect(delivery).toEqual({ small: true, full: false, fragmented: false });
    expect([...sizes]).toEqual([14, bytes]);
  });

  test.each([
    ['an endless answer', 1_000_000, /longer than/],
    ['a trickle', 1, /no answer in 1 s/],
  ])('gives up on %s', async (_, bytes, error) => {
    const server = createServer((_request, response) => response.write(Buffer.alloc(bytes)));
    const port = await freePort();
    await once(server.listen(port, '127.0.0.1'), 'listening');
    await expect(askAgent({ host: '127.0.0.1', port, path: '/' }, 1000)).rejects.toThrow(error);
    server.close();
  });

  test("reads the kernel's own figures", () => {
    const machine = linuxMachine(1000);
    expect(machine.mtuOf('127.0.0.1')).toBeGreaterThanOrEqual(1280);
    expect([machine.fragmented(4), machine.sentBytes('lo')].every(Number.isInteger)).toBe(true);
    expect(machine.addressOn('lo', 4)).toBe('127.0.0.1');
  });
});

test('the list of agents costs one request while it stays the same, and outlasts the API', async () => {
  const cluster = new LoopbackCluster(3);
  const directory = new Directory(cluster.api, cluster.settings);
  await directory.refresh();
  cluster.requests.length = 0;
  await directory.refresh();
  expect(cluster.requests).toHaveLength(1);

  cluster.unlisted.add('n2 pod');
  await directory.refresh();
  expect(directory.addressesOf('n2', 'pod')).toEqual([]);

  cluster.answers['/apis/discovery.k8s.io/v1/namespaces/net/endpointslices'] = Promise.reject(new Error('it is down'));
  await expect(directory.refresh()).rejects.toThrow('it is down');
  expect(directory.addressesOf('n3', 'pod')).toEqual(['127.0.2.3']);
});

test('a long list is read to its last page', async () => {
  const api: KubeApi = async (path) =>
    (path.endsWith('continue=')
      ? { items: [1], metadata: { continue: 'more' } }
      : { items: [2], metadata: {} }) as never;
  const items = [];
  for await (const item of listAll(api, '/api/v1/nodes', {})) items.push(item);
  expect(items).toEqual([1, 2]);
});
