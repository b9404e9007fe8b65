import { Owned } from '../model/cluster-model';
import { show } from '../values/prop-path';

/** Fields of a Calico resource's spec, by their names in the YAML. */
export type Spec = Readonly<Record<string, unknown>>;

/** The fields that the construct at `owner` sets. */
export type OwnedSpec = Owned<{ readonly fields: Spec }>;

/**
 * Merges what several constructs set in one object. The first value of a field wins; a different value is a conflict.
 */
export function mergeSpecs(objectTitle: string, parts: readonly OwnedSpec[]): { spec: Spec; conflicts: string[] } {
  const conflicts: string[] = [];
  const ownerOfField = new Map<string, string>();

  const mergeInto = (target: Record<string, unknown>, { owner, fields }: OwnedSpec, prefix: string): void => {
    for (const [key, value] of Object.entries(fields)) {
      const field = prefix + key;
      if (value === undefined) continue;
      if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
        target[key] ??= {};
        mergeInto(target[key] as Record<string, unknown>, { owner, fields: value as Spec }, `${field}.`);
      } else if (target[key] === undefined) {
        target[key] = value;
        ownerOfField.set(field, owner);
      } else if (JSON.stringify(value) !== JSON.stringify(target[key])) {
        conflicts.push(
          `${owner}: sets ${field} of ${objectTitle} to ${show(value)}, ` +
            `but ${ownerOfField.get(field)} sets it to ${show(target[key])}; set it in one place`,
        );
      }
    }
  };

  const spec = {};
  for (const part of parts) mergeInto(spec, part, '');
  return { spec, conflicts };
}

/** A copy of the spec without the fields whose value is undefined. */
export function withoutUndefined(spec: Spec): Spec {
  return Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== undefined));
}
