import { isDeepStrictEqual } from 'util';
import { isMap, isSecret, KubeObject } from './objects';
import { LAST_APPLIED } from './takeover';
import { unique } from '../values/lists';

/** Stands for each value of a Secret. */
const HIDDEN = '(hidden)';

/** Annotations that record a write, and that nobody states. */
const BOOKKEEPING = [LAST_APPLIED, 'deprecated.daemonset.template.generation', 'deployment.kubernetes.io/revision'];

/** One field of an object. It lacks `before` if it is added, and `after` if it is removed. */
export interface FieldChange {
  /** Such as `spec.template.spec.containers[calico-node].image`. */
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

export function fieldChanges(before: KubeObject, after: KubeObject): FieldChange[] {
  const changes = compare(contentOf(before), contentOf(after), '');
  if (!isSecret(after)) return changes;
  const hide = (value: unknown): unknown => (value === undefined ? undefined : HIDDEN);
  return changes.map((change) => ({ path: change.path, before: hide(change.before), after: hide(change.after) }));
}

function contentOf({ apiVersion: _version, status: _status, metadata, ...content }: KubeObject): object {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => !BOOKKEEPING.includes(key));
  const { labels = {}, ownerReferences, finalizers } = metadata;
  return {
    metadata: { labels, annotations: Object.fromEntries(annotations), ownerReferences, finalizers },
    ...content,
  };
}

function compare(before: unknown, after: unknown, path: string): FieldChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (isMap(before) && isMap(after)) {
    const keys = unique([...Object.keys(before), ...Object.keys(after)]);
    return keys.flatMap((key) => compare(before[key], after[key], path === '' ? key : `${path}.${key}`));
  }
  if (Array.isArray(before) && Array.isArray(after)) return compareLists(before, after, path);
  return [{ path, before, after }];
}

function compareLists(before: any[], after: any[], path: string): FieldChange[] {
  const [older, newer] = [byName(before), byName(after)];
  if (older && newer) {
    const names = unique([...older.keys(), ...newer.keys()]);
    const changes = names.flatMap((name) => compare(older.get(name), newer.get(name), `${path}[${name}]`));
    // Only the order differs.
    return changes.length > 0 ? changes : [{ path, before: [...older.keys()], after: [...newer.keys()] }];
  }
  if (![...before, ...after].every(isMap)) return [{ path, before, after }];
  const length = Math.max(before.length, after.length);
  return Array.from({ length }, (_, index) => compare(before[index], after[index], `${path}[${index}]`)).flat();
}

/** Undefined unless each item has a name of its own, as containers and variables do. */
function byName(items: readonly any[]): Map<string, unknown> | undefined {
  const named = new Map(items.filter((item) => typeof item?.name === 'string').map((item) => [item.name, item]));
  return named.size === items.length ? named : undefined;
}
