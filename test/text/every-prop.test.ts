import { isDeepStrictEqual } from 'util';
import { Yaml } from 'cdk8s';
import { CALLS, NOT_WRITTEN, objectsOf } from './calls';
import { findStringProps, StringProp } from './string-props';
import { distinctObjects, Trial, tryTexts } from './trials';
import { parseManifests } from '../../src/analysis/manifest-reader';

let props: StringProp[];
let trials: Trial[];

beforeAll(() => {
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  props = findStringProps();
  trials = tryTexts(props, 2);
}, 600_000);

/** The library's reader takes YAML 1.1's unquoted values as kubectl does, and refuses its further line breaks. */
function readsBack(object: unknown): boolean {
  try {
    const [read] = parseManifests(Yaml.stringify(object), 'output');
    return isDeepStrictEqual(JSON.parse(JSON.stringify(read.object)), JSON.parse(JSON.stringify(object)));
  } catch {
    return false;
  }
}

test('every call that takes a string is in calls.ts', () => {
  const calls = [...new Set(props.map(({ call }) => call))].filter((call) => !NOT_WRITTEN.test(call));
  expect(calls.sort()).toEqual(Object.keys(CALLS).sort());
});

test.each(Object.keys(CALLS))('%s is valid there as it stands', (call) => {
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  expect(objectsOf(call).length).toBeGreaterThan(0);
});

test('text that is accepted reads back the same', () => {
  const objects = distinctObjects(trials);
  expect(objects.length).toBeGreaterThan(200);
  expect(objects.filter(({ object }) => !readsBack(object)).map(({ title }) => title)).toEqual([]);
});

test('text that is refused gets an error of the library, and not for a prop that the test left out', () => {
  const isOwnError = ({ name, message }: Error) => name === 'Error' && /; /.test(message);
  const badRefusals = trials.filter(
    ({ error }) => error && (!isOwnError(error) || / is required;/.test(error.message)),
  );
  expect(badRefusals.map(({ title, error }) => `${title}: ${error!.message}`)).toEqual([]);
});
