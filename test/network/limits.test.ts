import { CalicoIpPool, CniPlugin } from '../../src';
import { PropPath } from '../../src/values/prop-path';
import { quantity } from '../../src/values/quantity';
import { selector } from '../../src/values/selector';
import { testCalico } from '../calico/support';
import { testCluster } from '../support/cluster';

const at = new PropPath('prod/x', 'p');

function messageOf(work: () => unknown): string {
  try {
    work();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error('it was accepted');
}

test('300 pools of one CIDR give the first ten clashes and a count', () => {
  const { chart, calico, synth } = testCalico({ defaultPools: false });
  for (let n = 0; n < 300; n++) new CalicoIpPool(chart, `pool-${n}`, { calico, cidr: '10.244.0.0/24' });
  const message = messageOf(synth);
  expect(message.match(/ overlaps /g)).toHaveLength(10);
  expect(message).toContain('and 289 more');
  expect(message.length).toBeLessThan(10_000);
});

test('an error about a huge unknown key is short, and keeps its fix', () => {
  const message = messageOf(() => testCluster({ ['k'.repeat(300_000)]: 1 }));
  expect(message).toMatch(/^prod\/cluster: k+\.\.\.k+ is not a known prop \(given 1\); use one of podCidrs/);
  expect(message.length).toBeLessThan(1000);
});

test('any other long error loses its middle', () => {
  expect(messageOf(() => at.error(`${'x'.repeat(5000)}; do this`))).toMatch(
    /^prod\/x: p x{400,500}\.\.\.x{400,500}; do this$/,
  );
});

describe("a custom CNI plugin's config", () => {
  const nested = (depth: number, wrap: (inner: unknown) => unknown) => Array.from({ length: depth }).reduce(wrap, 1);
  const cyclic: any = { a: {} };
  cyclic.a.b = cyclic.a;

  test.each([
    ['cyclic', cyclic, 'CniPlugin.custom: config.a.b contains itself'],
    ['10,000 deep', { a: nested(10_000, (a) => ({ a })) }, 'CniPlugin.custom: config.a nests deeper than 32 levels'],
    ['doubled 20 times', { a: nested(20, (a) => [a, a]) }, 'config.a has more than 100000 values'],
  ])('is refused if it is %s', (_, config, message) => {
    expect(() => CniPlugin.custom('own', { config })).toThrow(message);
  });

  test('may hold one value twice', () => {
    const shared = { b: 1 };
    const { _plugin } = CniPlugin.custom('own', { config: { a: [shared, shared] } });
    expect(_plugin.config({ binDir: '', confDir: '' })).toEqual({ a: [{ b: 1 }, { b: 1 }] });
  });
});

test("a selector's limit holds for what is written", () => {
  const terms = (count: number) => Array(count).fill("a=='b'").join('||');
  expect(String(selector(terms(683), at))).toHaveLength(8192);
  expect(() => selector(terms(900), at)).toThrow('is longer than 8192 characters as it is written, at 10796');
});

test.each([
  ['1e3', 1000],
  ['12E-1', 1.2],
  ['1E', 1e18],
  ['1Pi', 2 ** 50],
  ['1.5Ei', 1.5 * 2 ** 60],
  ['+5.', 5],
  ['500000u', 0.5],
  ['7n', 7e-9],
  ['3000m', 3],
])('the quantity %s is %d', (text, amount) => {
  expect(quantity(text, at)).toEqual({ text, amount });
});

test.each(['-1', '1K', '1e', '1e3m', '1ki', '1 Gi', '.'])('%s is no quantity', (text) => {
  expect(() => quantity(text, at)).toThrow('is not a quantity');
});
