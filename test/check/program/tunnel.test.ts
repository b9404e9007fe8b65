import { describeOnLinux, freePort, HEALTHY_MACHINE, LoopbackCluster } from './loopback-cluster';
import { codedError } from '../../../src/check/program/client';
import { Directory } from '../../../src/check/program/directory';
import { Machine } from '../../../src/check/program/machine';
import { failed, PASSED } from '../../../src/check/program/protocol';
import { probeTunnel } from '../../../src/check/program/tunnel';

const OWN_POD = '127.0.2.1';
const PEER_POD = '127.0.2.2';
const FORWARDED = `${PEER_POD} from ${OWN_POD} iif cni0`;
const DIRECT = { [OWN_POD]: 'cni0', [PEER_POD]: 'wg0', [FORWARDED]: 'wg0' };
const OVERLAID = {
  ...DIRECT,
  [PEER_POD]: 'flannel.1',
  [FORWARDED]: 'flannel.1',
  '10.250.0.2 from 10.250.0.1': 'wg0',
  '192.0.2.2 from 10.250.0.1': 'eth0',
};

interface Case {
  readonly announced?: string;
  readonly machine?: Partial<Machine>;
  readonly reached?: boolean;
}

async function probe(
  routes: Record<string, string>,
  { announced = '10.250.0.2', machine: quirks, reached = true }: Case = {},
) {
  const cluster = new LoopbackCluster(2, { port: await freePort() });
  cluster.annotations.n2 = {
    'flannel.example.com/kube-subnet-manager': 'true',
    'flannel.example.com/public-ip': announced,
  };
  const { api, settings } = cluster;
  const directory = new Directory(api, settings);
  await directory.refresh();
  let bytes = 0;
  const machine: Machine = {
    ...HEALTHY_MACHINE,
    sentBytes: () => (bytes += 30_000),
    routeDevice: async (...words) => routes[words.join(' ')] ?? Promise.reject(new Error('No route to host')),
    ...quirks,
  };
  const agent = { node: 'n1', network: 'host', addresses: ['127.0.1.1'], settings, api, directory, machine } as const;
  return probeTunnel(
    agent,
    'n2',
    { family: 4, interfaceName: 'wg0', overlayDevice: 'flannel.1' },
    reached ? PASSED : failed('', ''),
  );
}

describeOnLinux('the tunnel check', () => {
  test.each([
    ['straight', DIRECT],
    ['through the overlay', OVERLAID],
  ])('passes where the routes lead %s into wg0, and it counts the bytes', async (_, routes) => {
    expect(await probe(routes)).toEqual(PASSED);
  });

  test.each<[string, Record<string, string>, Case, string]>([
    ['a route around it', { ...DIRECT, [PEER_POD]: 'eth0' }, {}, `traffic to ${PEER_POD} leaves by eth0`],
    [
      "a rule for the pods' traffic alone",
      { ...DIRECT, [FORWARDED]: 'eth0' },
      {},
      `traffic to ${PEER_POD} leaves by eth0`,
    ],
    [
      'a peer that announces its underlay address',
      OVERLAID,
      { announced: '192.0.2.2' },
      'flannel.1 sends to 192.0.2.2 by eth0, not wg0',
    ],
    ['a peer that announces nothing', OVERLAID, { announced: '' }, 'n2 announces no address'],
    ['no route', {}, {}, 'there is no route to its pods: No route to host'],
    ['a counter that stands still', DIRECT, { machine: { sentBytes: () => 5 } }, 'wg0 did not carry the 24000 bytes'],
  ])('fails on %s', async (_, routes, given, detail) => {
    expect(await probe(routes, given)).toMatchObject({ status: 'failed', detail: expect.stringContaining(detail) });
  });

  test.each<[string, Case]>([
    ['the image has no ip', { machine: { routeDevice: () => Promise.reject(codedError('ENOENT', 'spawn ip')) } }],
    ['nothing gets through', { reached: false }],
  ])('is skipped where %s', async (_, given) => {
    expect((await probe(DIRECT, given)).status).toBe('skipped');
  });
});
