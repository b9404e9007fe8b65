// The lab runs both commands against a real gateway. These tests are about what they refuse, with a scripted kubectl.
import { chmodSync, readdirSync } from 'fs';
import { join } from 'path';
import { run } from '../../src/cli/run';
import { folderWith } from '../openvpn/updater';

const deployments = (...namespaces: string[]) => ({
  kind: 'List',
  items: namespaces.map((namespace) => ({ metadata: { namespace, name: 'vpn' } })),
});
const CLUSTER = {
  'config view': { 'current-context': 'prod', 'contexts': [{ name: 'prod' }] },
  'get deployments': deployments('edge'),
  'vpn-clients': { data: { peers: 'ann@example.com#2 ~10.20.0.57 dns\n' } },
  'vpn-profile': { data: { template: '', secrets: '' } },
};

/** Runs the program with a kubectl that gives the answer whose key is among its arguments, and fails without one. */
async function runWith(answers: Record<string, unknown>, ...argv: string[]) {
  const cases = Object.entries(answers).map(([key, answer]) => {
    const text = typeof answer === 'string' ? answer : JSON.stringify(answer);
    return `*'${key}'*) printf %s '${text}' ;;`;
  });
  const otherwise = "*) echo SECRET; echo 'Error: not found' >&2; exit 1 ;;";
  const script = ['#!/bin/sh', 'case "$*" in', ...cases, otherwise, 'esac'].join('\n');
  const folder = folderWith({ kubectl: script });
  chmodSync(join(folder, 'kubectl'), 0o755);
  jest.replaceProperty(process, 'env', { PATH: folder });
  const file = argv[0] === 'vpn-profile' ? [`--file=${join(folder, 'out.ovpn')}`] : [];
  return { ...(await run([...argv, ...file])), files: readdirSync(folder) };
}

afterEach(() => jest.restoreAllMocks());

test.each<[string, Record<string, unknown>, string[]]>([
  ['Give the name of one client', {}, []],
  ['is not a namespace and a name', {}, ['ann', '--gateway=vpn']],
  ['has no OpenVPN gateway', { 'get deployments': deployments() }, ['ann']],
  ['has the gateways a/vpn, b/vpn; name one', { 'get deployments': deployments('a', 'b') }, ['ann']],
  ['has no client "anne@example.com"; did you mean ann@example.com?', {}, ['anne@example.com']],
  ['is from an earlier release', { 'vpn-clients': { data: { ann: '' } } }, ['ann']],
  ['kubectl get failed: Error: not found', {}, ['ann@example.com']],
  ['is no certificate in PEM form', { 'get secret': '<cert>SECRET</cert>' }, ['ann@example.com']],
])('vpn-profile writes and shows nothing if: %s', async (message, answers, argv) => {
  const outcome = await runWith({ ...CLUSTER, ...answers }, 'vpn-profile', ...argv);
  expect(outcome).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message), files: ['kubectl'] });
  expect(outcome.stderr).not.toContain('SECRET');
});

test('vpn-status lists the admitted sessions of every running replica, by the names of the people', async () => {
  const pod = (name: string, phase: string) => ({ metadata: { name }, status: { phase } });
  const status = (...clients: string[]) =>
    [
      '0',
      'HEADER,CLIENT_LIST,Common Name,Real Address,Virtual Address,Bytes Received,Bytes Sent,Connected Since (time_t)',
      ...clients.map((client) => `CLIENT_LIST,${client},10,20,86400`),
    ]
      .join('\n')
      .replace(/,/g, '\t');
  const { stdout } = await runWith(
    {
      ...CLUSTER,
      'get pods': { items: [pod('one', 'Running'), pod('two', 'Running'), pod('three', 'Pending')] },
      'exec one': status('ben,192.0.2.2:2,10.20.0.99', 'UNDEF,192.0.2.3:3,'),
      // Flags after the dashes would go to the program in the pod.
      'exec two --container=updater --context=prod --request-timeout=2m --namespace=edge -- ':
        status('ann#2,192.0.2.1:1,10.20.0.57'),
    },
    'vpn-status',
  );
  expect(stdout.split('\n')).toEqual([
    'NAME  ADDRESS     FROM         SINCE                     BYTES IN  BYTES OUT',
    'ann   10.20.0.57  192.0.2.1:1  1970-01-02T00:00:00.000Z  10        20',
    'ben   10.20.0.99  192.0.2.2:2  1970-01-02T00:00:00.000Z  10        20',
    '',
  ]);
});
