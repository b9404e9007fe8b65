import { execFileSync } from 'child_process';
import { Yaml } from 'cdk8s';
import fc from 'fast-check';
import { checkText } from '../../src/kube/yaml-text';
import { PropPath } from '../../src/values/prop-path';
import { KUBERNETES_VERSIONS } from '../lab';
import { toolEnv } from '../lab/tools';
import { awkwardText } from '../support/awkward-text';
import { UNQUOTED_VALUES } from '../support/unquoted-values';
import { findStringProps } from '../text/string-props';
import { distinctObjects, tryTexts } from '../text/trials';

function isAccepted(text: string): boolean {
  try {
    checkText(text, new PropPath('test'));
    return true;
  } catch {
    return false;
  }
}

let sampleOfProps: any[];
beforeAll(() => {
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  const everyFifthProp = findStringProps().filter((_, index) => index % 5 === 0);
  sampleOfProps = distinctObjects(tryTexts(everyFifthProp, 1)).map(({ object }) => object);
});

describe.each(KUBERNETES_VERSIONS)('kubectl %s', (version) => {
  /** The objects as kubectl reads them. With --local it asks no server. */
  function read(yaml: string): any[] {
    const args = ['patch', '--local', '--filename=-', '--type=merge', '--patch={}', '--output=jsonpath={@}{"\\n"}'];
    const output = execFileSync('kubectl', args, { input: yaml, env: toolEnv(version), maxBuffer: 2 ** 28 });
    return String(output)
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }
  const holding = (spec: unknown) => ({ apiVersion: 'example.com/v1', kind: 'Text', metadata: { name: 'a' }, spec });

  test("reads back the objects of apps with awkward text in the library's props", () => {
    expect(sampleOfProps.length).toBeGreaterThan(50);
    expect(read(Yaml.stringify(...sampleOfProps))).toEqual(sampleOfProps);
  });

  test('reads back all text that the check accepts, as a value, an item and a key', () => {
    const texts = fc.sample(awkwardText, { seed: 1, numRuns: 3000 }).filter(isAccepted);
    const object = holding(texts.map((text) => ({ value: text, items: [text], map: { [text]: 1 } })));
    expect(texts.length).toBeGreaterThan(1500);
    expect(read(Yaml.stringify(object))).toEqual([object]);
  });

  test('reads a raw line separator as a line break, which is why it is refused', () => {
    const [{ spec }] = read(Yaml.stringify(holding({ note: 'a\nb\u2028  action: Log' })));
    expect(spec.action).toBe('Log');
  });

  test("reads unquoted values as the library's reader does", () => {
    const items = UNQUOTED_VALUES.map(([text]) => `- ${text}\n`).join('');
    const [{ spec }] = read(`${Yaml.stringify(holding(0)).replace('spec: 0', 'spec:')}${items}`);
    expect(spec).toEqual(UNQUOTED_VALUES.map(([, value]) => value));
  });
});
