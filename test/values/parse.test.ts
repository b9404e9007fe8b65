import { Port } from '../../src';
import { goRegex } from '../../src/values/go-regex';
import { imageReference, imageRegistry } from '../../src/values/image';
import { absolutePath, dnsLabel, labels } from '../../src/values/names';
import { absentMeans, bool, integer, listOf, optional, struct, text } from '../../src/values/parse';
import { PropPath } from '../../src/values/prop-path';

const propPath = new PropPath('prod/x');
const at = propPath.at('p');
const parse = struct<{ wireguardEnabled?: boolean; ports?: number[] }>()({
  wireguardEnabled: optional(bool),
  ports: optional(listOf(integer(1, 9))),
});

test.each([
  [
    { wireGuardEnabled: true },
    'prod/x: wireGuardEnabled is not a known prop (given true); did you mean wireguardEnabled?',
  ],
  [{ wireguard_enabled: true }, 'did you mean wireguardEnabled?'],
  [{ colour: 'hunter2' }, 'prod/x: colour is not a known prop; use one of wireguardEnabled, ports'],
  [{ wireguardEnabled: 'false' }, 'prod/x: wireguardEnabled "false" has the wrong type; give true or false'],
  [{ ports: 1 }, 'prod/x: ports 1 has the wrong type; give a list'],
  [{ ports: [1, 1.5] }, 'prod/x: ports[1] 1.5 is not allowed; give a whole number from 1 to 9'],
  [{ ports: [null] }, 'prod/x: ports[0] is required'],
  [undefined, 'prod/x: props is required'],
  [[], 'prod/x: props [] has the wrong type'],
])('a caller with no compiler who passes %j is told', (props, message) => {
  expect(() => parse(props, propPath)).toThrow(message);
});

test('null means the same as leaving a prop out', () => {
  expect(parse({ wireguardEnabled: null }, propPath)).toEqual({});
});

test.each([
  [dnsLabel, 'myRack_1', 'such as "my-rack-1"'],
  [labels, { constructor: 'x' }, 'is a key that cdk8s cannot write'],
  [labels, { 'a': 'x', 'a ': 'y' }, 'p key "a " is the same key as "a"; remove one'],
  [labels, { ' constructor': 'x' }, 'is a key that cdk8s cannot write'],
  [labels, { 'a b': 'x' }, 'p key "a b" is not a valid key'],
  [labels, { a: 'x y' }, 'p.a "x y" is not a label value'],
  [absolutePath, '/opt/../etc', 'is not a plain absolute path'],
  [absolutePath, 'opt', 'is not a plain absolute path'],
  [goRegex, '^(?!lo)', 'that Go takes'],
  [goRegex, '(eth', 'is not a regular expression'],
  [imageRegistry, 'mirror', 'is not a registry'],
  [imageReference, 'example.com:5000/cni', 'has no tag or digest'],
  [imageReference, 'Example/CNI:v1', 'is not an image repository'],
])('bad name %#', (parser, value, message) => {
  expect(() => parser(value, at)).toThrow(message);
});

test('a path loses its extra slashes', () => {
  expect(absolutePath('/var//lib/cni/bin/', at)).toBe('/var/lib/cni/bin');
});

test('ports run from 1 to 65535, and "all" is no range', () => {
  expect(() => Port.tcp(0)).toThrow('Port.tcp: port 0 is not allowed; give a whole number from 1 to 65535');
  expect(() => Port.udpRange(90, 80)).toThrow('Port.udpRange: last 80 is below first 90; swap the two');
  expect([Port.allTcp().first, String(Port.allTcp()), String(Port.udpRange(80, 90))]).toEqual([
    undefined,
    'all TCP',
    'UDP 80-90',
  ]);
});

test('a prop whose absence widens may be left out, but not be there with no value', () => {
  const parseNode = struct<{ node?: string }>()({ node: absentMeans('every node', optional(text)) });
  expect([parseNode({}, propPath), parseNode({ node: 'a' }, propPath)]).toEqual([{ node: undefined }, { node: 'a' }]);
  for (const node of [undefined, null]) {
    expect(() => parseNode({ node }, propPath)).toThrow(`prod/x: node ${node} would mean every node; give a value`);
  }
});
