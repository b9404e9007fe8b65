import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { parseManifests, readManifestFile } from '../../src/analysis/manifest-reader';
import { UNQUOTED_VALUES } from '../support/unquoted-values';

const folder = mkdtempSync(join(tmpdir(), 'netfabric-reader-'));
afterAll(() => rmSync(folder, { recursive: true }));

const parse = (text: string) => parseManifests(text, 'a.yaml');
const places = (text: string) => parse(text).map(({ object, line }) => `${object.kind}:${line}`);

const DOCUMENTS = '# head\nkind: A\n---\n---\n# only a comment\n---\n\nkind: B\n---\njust text\n';

test.each([
  ['documents', DOCUMENTS, ['A:2', 'B:8']],
  ['Windows line ends', DOCUMENTS.replace(/\n/g, '\r\n'), ['A:2', 'B:8']],
  ['joined files with byte order marks', '\ufeffkind: A\n---\n\ufeffkind: B', ['A:1', 'B:3']],
  ['a List with its items first', 'items:\n- kind: A\n  x: 1\n- kind: B\nkind: List', ['A:2', 'B:4']],
  ['a typed list, whose items have no kind', 'kind: PodList\nitems:\n- metadata: {}', ['Pod:3']],
  ['a List in a List', 'kind: List\nitems:\n- kind: List\n  items:\n  - kind: A', ['A:5']],
  ['an empty List', 'kind: List\nitems:\n', []],
  ['a kind that only sounds like a list', 'kind: AccessList\nspec: {}', ['AccessList:1']],
  [
    'JSON with tabs',
    JSON.stringify({ kind: 'List', items: [{ kind: 'A' }, { kind: 'B' }] }, null, '\t'),
    ['A:4', 'B:7'],
  ],
  ['a bare array', '[{"kind": "A"},\n {"kind": "B"}]', ['A:1', 'B:2']],
  ['no text', '', []],
])('%s: each object comes with its line', (_, text, expected) => {
  expect(places(text)).toEqual(expected);
});

test.each(UNQUOTED_VALUES)('unquoted %s is read as kubectl reads it', (text, value) => {
  expect(parse(`a: ${text}\nb: "${text}"`)[0].object).toEqual({ a: value, b: text });
});

test('aliases and merge keys are expanded, and the later of two equal keys wins', () => {
  const [{ object }] = parse('a: &base {p: 1, q: 2}\nb: {<<: *base, q: 3}\nc: 1\nc: *base\nd: !!str 5');
  expect(object).toEqual({ a: { p: 1, q: 2 }, b: { p: 1, q: 3 }, c: { p: 1, q: 2 }, d: '5' });
});

const doublings = Array.from({ length: 40 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);

test.each([
  ['bad syntax', 'kind: A\n---\na: 1\n b: 2', /^a.yaml:4: cannot be read as YAML \(bad indentation/],
  ['a template value', 'kind: A\nname: {{ .Values.name }}', /^a.yaml:2: .*helm template/],
  ['a template block', 'kind: A\n{{- if .Values.on }}\na: 1', /^a.yaml:\d: .*helm template/],
  ['deep nesting', `a: 1\nb: ${'['.repeat(10_000)}`, /^a.yaml:2: nests deeper than the limit of 100 levels/],
  ['an anchor that holds itself', 'a: 1\n---\nb: &b\n  c: *b', /^a.yaml:3: has an anchor that holds itself/],
  ['aliases that double 40 times', `a0: &a0 x\n${doublings.join('\n')}`, /^a.yaml:1: has aliases that add more/],
  ['a raw line separator', 'a: 1\nb: x\u2028c: 2', /^a.yaml:2: has the character U\+2028/],
  ['a huge unknown alias', `a: *${'x'.repeat(300_000)}`, /^a.yaml:1: .{0,300}$/],
])('%s is refused with the file and line', (_, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('a file gives its path, and one that is missing, UTF-16 or too large names the cause', () => {
  const file = join(folder, 'a.yaml');
  expect(() => readManifestFile(file)).toThrow(`${file}: cannot be read (ENOENT`);
  writeFileSync(file, 'kind: A');
  expect(readManifestFile(file)).toEqual([{ object: { kind: 'A' }, file, line: 1 }]);
  writeFileSync(file, Buffer.from('\ufeffkind: A', 'utf16le'));
  expect(() => readManifestFile(file)).toThrow(/a.yaml:1: .*UTF-16.*save it as UTF-8/);
  truncateSync(file, 129 * 1024 * 1024);
  expect(() => readManifestFile(file)).toThrow('is larger than the limit of 128 MiB');
});
