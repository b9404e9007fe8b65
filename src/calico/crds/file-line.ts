import { CalicoRelease, RELEASES } from '../releases';
import { KindDefinitions, loadKinds } from '../schemas';
import { CalicoVersion } from '../version';

/**
 * The line that a set of CRDs is from. They state no version, and patch releases add fields, so it is the line from
 * which they differ in the fewest kinds and fields. A tie goes to the line in use.
 */
export function lineOfCrds(crds: readonly any[], version: CalicoVersion): CalicoRelease {
  const fields = new Set(
    crds.flatMap(({ spec }) => fieldsOf(spec.names.kind, spec.versions[0].schema.openAPIV3Schema)),
  );
  let nearest = { release: version.release, distance: distance(fields, version.kinds) };
  if (nearest.distance === 0) return nearest.release;
  for (const release of RELEASES) {
    const candidate = { release, distance: distance(fields, loadKinds(release.line)) };
    if (candidate.distance < nearest.distance) nearest = candidate;
  }
  return nearest.release;
}

/** The number of kinds and fields that only one side has. The line's internal kinds list no fields to compare. */
function distance(fields: ReadonlySet<string>, kinds: KindDefinitions): number {
  const ofLine = new Set(Object.entries(kinds).flatMap(([kind, { schema }]) => fieldsOf(kind, schema)));
  const isComparable = (field: string): boolean =>
    !kinds[field.split('.')[0]]?.schema['x-kubernetes-preserve-unknown-fields'];
  const differing = [...fields, ...ofLine].filter((field) => fields.has(field) !== ofLine.has(field));
  return differing.filter(isComparable).length;
}

function fieldsOf(kind: string, schema: any): string[] {
  return [kind, ...Object.keys(schema?.properties?.spec?.properties ?? {}).map((field) => `${kind}.${field}`)];
}
