import { readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { folderWith, runAwk } from './updater';

const NAME = 'admin.shop.svc.cluster.local';
const OTHER = 'kubernetes.default.svc.cluster.local';
const SERVER = 'Server:\t\t10.96.0.10\nAddress:\t10.96.0.10:53\n\n';
const record = (name: string, address: string): string => `Name:\t${name}\nAddress: ${address}\n`;
const FOUND = SERVER + record(NAME, '10.96.4.20');
const TIMED_OUT = ';; connection timed out; no servers could be reached\n';

/** The granted address after each of nslookup's answers, which come at the given seconds. */
function addressesAfter(...rounds: [now: number, answer: string][]): (string | undefined)[] {
  const work = folderWith({ names: `${NAME}\n` }, 'answers');
  return rounds.map(([now, answer]) => {
    writeFileSync(join(work, 'answers', NAME), answer);
    runAwk('answers.awk', { work, now, cidrs: '10.200.0.0/24 10.96.0.0/12' });
    return readFileSync(join(work, 'addresses'), 'utf8').trim().split(' ')[1];
  });
}

test.each([
  ['is missing', `** server can't find ${NAME}: NXDOMAIN\n`],
  ['has only IPv6', ''],
  ['is headless', record(NAME, '10.244.1.7')],
  ["is an ExternalName for another's Service", `${NAME}\tcanonical name = ${OTHER}\n${record(OTHER, '10.96.0.1')}`],
])('a Service that %s is granted no longer', (_, answer) => {
  expect(addressesAfter([1000, FOUND], [1003, SERVER + answer])).toEqual(['10.96.4.20', undefined]);
});

test.each([
  TIMED_OUT,
  `${SERVER}** server can't find ${NAME}: SERVFAIL\n`,
  `${SERVER}*** Can't find ${NAME}: No answer\n`,
  '',
])('an address outlasts a silent DNS for a minute, and no longer: %j', (silence) => {
  expect(addressesAfter([1000, FOUND], [1060, silence], [1061, silence], [1064, FOUND])).toEqual([
    '10.96.4.20',
    '10.96.4.20',
    undefined,
    '10.96.4.20',
  ]);
});
