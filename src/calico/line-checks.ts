// Refuses what the Calico line in use lacks. An API server would drop an unknown field, which can widen a rule.
import { CalicoRelease, RELEASES } from './releases';
import { firstViolation } from './schema-violations';
import { KindDefinitions, loadKinds, Schema } from './schemas';
import { CalicoVersion } from './version';
import { PropPath } from '../values/prop-path';

/** The props that are not spelled as the fields which they become. */
const PROP_OF_FIELD = new Map<string | number, string>([['localASNumber', 'localAsNumber']]);

/** Refuses a prop unless the line in use has the feature, and names the first line that has it. */
export function requireFeature(
  version: CalicoVersion,
  hasFeature: (release: CalicoRelease) => boolean,
  propPath: PropPath,
  value: unknown,
): void {
  if (!hasFeature(version.release)) refuseUntil(version, laterReleases(version).find(hasFeature)!, propPath, value);
}

/** Refuses a prop that makes an object of a kind which the line in use lacks. */
export function requireKind(version: CalicoVersion, kind: string, propPath: PropPath, value: unknown): void {
  if (!version.kinds[kind]) requireFeature(version, ({ line }) => kind in loadKinds(line), propPath, value);
}

/** Whether the spec of a kind has a field, such as `controllers.loadBalancer`, on the line in use. */
export function hasField({ kinds }: CalicoVersion, kind: string, field: string): boolean {
  return schemaAt(kinds, kind, field) !== undefined;
}

/** Refuses a spec that the line's own CRD would refuse or cut down. Its fields are taken for props below `propPath`. */
export function checkSpec(version: CalicoVersion, kind: string, spec: unknown, propPath: PropPath): void {
  const violation = firstViolation(schemaAt(version.kinds, kind)!, spec);
  if (!violation) return;
  const { steps, value, problem } = violation;
  const fieldPath = steps.reduce<PropPath>((path, step) => path.at(PROP_OF_FIELD.get(step) ?? step), propPath);
  const field = steps.map((step) => (typeof step === 'number' ? '[]' : step)).join('.');
  const firstWithIt = laterReleases(version).find(({ line }) => {
    const schema = schemaAt(loadKinds(line), kind, field);
    return schema && !firstViolation(schema, value);
  });
  if (firstWithIt) refuseUntil(version, firstWithIt, fieldPath, value);
  fieldPath.invalid(value, problem);
}

/** Refuses a prop that sets a field which the line in use lacks. `[]` in the field's path stands for a list's items. */
export function requireField(
  version: CalicoVersion,
  { kind, field }: { readonly kind: string; readonly field: string },
  propPath: PropPath,
  value: unknown,
): void {
  if (hasField(version, kind, field)) return;
  requireFeature(version, ({ line }) => schemaAt(loadKinds(line), kind, field) !== undefined, propPath, value);
}

function schemaAt(kinds: KindDefinitions, kind: string, field: string = ''): Schema | undefined {
  let schema = kinds[kind]?.schema.properties?.spec;
  for (const step of field.match(/\w+|\[\]/g) ?? []) {
    schema = step === '[]' ? schema?.items : schema?.properties?.[step];
  }
  return schema;
}

function laterReleases({ release }: CalicoVersion): CalicoRelease[] {
  return RELEASES.slice(RELEASES.indexOf(release) + 1);
}

function refuseUntil(version: CalicoVersion, first: CalicoRelease, propPath: PropPath, value: unknown): never {
  return propPath.invalid(
    value,
    `needs Calico ${first.line}, and ${version.owner} runs ${version.release.line}; ` +
      'leave it out, or upgrade Calico and raise its version',
  );
}
