import { isDeepStrictEqual } from 'util';
import { isCalico, isController, isMap, KubeObject } from './objects';
import { SET_BY_PROPS } from '../calico/felix/owned';

// A server-side apply removes only the fields that nobody else has written. So what another installer set would stay,
// and an apply cannot even turn its `value` into a `valueFrom`. Such an object is first replaced, in one write, by what
// it should be. The apply that follows changes nothing, and records which fields are the app's.

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

/** Calico's own components, and other apps, also write these kinds. */
const SHARED_KINDS = ['FelixConfiguration', 'BGPConfiguration', 'KubeControllersConfiguration'];
const WHOLE_KINDS = ['ConfigMap', 'CronJob', 'NetworkPolicy'];

export interface Ownership {
  /** The inventory's field manager. */
  readonly manager: string;
  /** Whether the app installs Calico, and so decides which tunnels and data plane Felix uses. */
  readonly installsCalico: boolean;
}

/** Whether the object has been applied under this manager. */
export function isAppliedBy(live: KubeObject, manager: string): boolean {
  return ownEntry(live, manager) !== undefined;
}

/** The fields of the manager's last apply, as nested maps. A list's items are keyed by their names. */
export function appliedFields(live: KubeObject, manager: string): Record<string, any> {
  const plain = (fields: Record<string, any>): Record<string, any> => {
    // A key is `f:` and a field's name, or `k:` and the JSON that identifies an item.
    const nameOf = (key: string): string => (key.startsWith('k:') ? JSON.parse(key.slice(2)).name : key.slice(2));
    const entries = Object.entries(fields).filter(([key]) => /^[fk]:/.test(key));
    return Object.fromEntries(entries.map(([key, below]) => [nameOf(key), plain(below)]));
  };
  return plain(ownEntry(live, manager)?.fieldsV1 ?? {});
}

export interface Takeover {
  /** What the object should be, but for the defaults that the server fills in. */
  readonly result: KubeObject;
  /** False if a server-side apply alone gives that result. */
  readonly needsReplace: boolean;
}

export function takeoverOf(live: KubeObject, desired: KubeObject, ownership: Ownership): Takeover {
  const { status: _status, ...stored } = live;
  const { managedFields: _fields, resourceVersion: _version, ...metadata } = live.metadata;
  const current = { ...stored, metadata };

  const stale = [appliedFields(live, ownership.manager), lastApplied(live), decidedByProps(desired, ownership)];
  const kept = stale.reduce((object, fields) => withoutDropped(object, fields, desired), current);
  const hasStaleFields = !isDeepStrictEqual(kept, current);
  const merged = merge(kept, desired) as KubeObject;
  return {
    result: isStatedInFull(desired) ? withRuntimeState({ ...desired, metadata: merged.metadata }, live) : merged,
    needsReplace:
      keepsUnwantedNodePort(live, desired) ||
      (hasOtherWriter(live, ownership.manager) && (hasStaleFields || isStatedInFull(desired))),
  };
}

/** A node port that the server once gave out is nobody's field, so it would stay open beside the source ranges. */
export function keepsUnwantedNodePort(live: KubeObject, { kind, spec }: KubeObject): boolean {
  if (kind !== 'Service' || spec?.allocateLoadBalancerNodePorts !== false) return false;
  const countOf = (ports: any[] = []): number => ports.filter(({ nodePort }) => nodePort).length;
  return countOf(live.spec.ports) > countOf(spec.ports);
}

/** Whether anything in the object, outside its metadata, that the app does not state has no business there. */
function isStatedInFull(object: KubeObject): boolean {
  if (isCalico(object)) return !(SHARED_KINDS.includes(object.kind) && object.metadata.name === 'default');
  return isController(object) || WHOLE_KINDS.includes(object.kind);
}

function ownEntry({ metadata }: KubeObject, manager: string): any {
  return metadata.managedFields?.find((entry: any) => entry.manager === manager && entry.operation === 'Apply');
}

function hasOtherWriter(live: KubeObject, manager: string): boolean {
  const own = ownEntry(live, manager);
  return !own || live.metadata.managedFields.some((entry: any) => entry !== own && entry.subresource !== 'status');
}

/** The fields of the last client-side apply, and its record itself, which would mislead a later one. */
function lastApplied({ metadata }: KubeObject): Record<string, any> {
  const text = metadata.annotations?.[LAST_APPLIED];
  if (text === undefined) return {};
  const record = { metadata: { annotations: { [LAST_APPLIED]: {} } } };
  try {
    const { labels, annotations } = JSON.parse(text).metadata;
    return merge({ ...JSON.parse(text), metadata: { labels, annotations } }, record);
  } catch {
    return record;
  }
}

/** An install says "no tunnel of this kind" or "no WireGuard" by leaving these fields out. */
function decidedByProps(desired: KubeObject, { installsCalico }: Ownership): Record<string, any> {
  const isDefaultFelix = desired.kind === 'FelixConfiguration' && desired.metadata.name === 'default';
  return installsCalico && isDefaultFelix ? { spec: SET_BY_PROPS } : {};
}

/** `value` without those of `fields` that `desired` lacks. */
function withoutDropped(value: any, fields: unknown, desired: any): any {
  if (!isMap(value) || !isMap(fields)) return value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if (!Object.hasOwn(fields, key)) return [[key, item]];
    const rest = withoutDropped(item, fields[key], desired?.[key]);
    // Of a map, only the listed keys go: others may have added their own.
    const hasListedKeys = isMap(fields[key]) && Object.keys(fields[key]).length > 0;
    const isStillNeeded =
      desired?.[key] !== undefined || (hasListedKeys && isMap(rest) && Object.keys(rest).length > 0);
    return isStillNeeded ? [[key, rest]] : [];
  });
  return Object.fromEntries(entries);
}

/** Lays `over` on `base`. As in an apply, maps are merged, but lists and selectors are replaced. */
function merge(base: any, over: any): any {
  if (!isMap(base) || !isMap(over)) return over;
  return {
    ...base,
    ...Object.fromEntries(
      Object.entries(over).map(([key, item]) => [key, key === 'selector' ? item : merge(base[key], item)]),
    ),
  };
}

/** Keeps what an autoscaler and `kubectl rollout restart` have set, since dropping either would replace pods. */
function withRuntimeState(object: KubeObject, live: KubeObject): KubeObject {
  if (!isController(object)) return object;
  const restartedAt = live.spec.template.metadata?.annotations?.[RESTARTED_AT];
  const template = restartedAt && { metadata: { annotations: { [RESTARTED_AT]: restartedAt } } };
  return merge({ spec: { replicas: live.spec.replicas, template } }, object);
}
