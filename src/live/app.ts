import { isDeepStrictEqual } from 'util';
import { ApiResources } from './api-resources';
import { isMap, keyOf, KubeObject, ObjectSet, titleOf } from './objects';
import { list, optionalString, someFields, string } from '../analysis/input/fields';
import { groupOf, InputObject } from '../analysis/input/objects';
import { FACTS_ANNOTATION } from '../model/stored-keys';
import { cidr } from '../values/address';
import { matching, optional } from '../values/parse';
import { PropPath } from '../values/prop-path';

const version = optional(matching(/^\d+\.\d+$/, 'is not a version; write it like 1.34'));

const factsFields = someFields({
  kubernetesVersion: version,
  calicoVersion: version,
  podCidrs: list(cidr),
  serviceCidrs: list(cidr),
  nodeCidrs: list(cidr),
});

/** `StatedFacts`, parsed. A list is empty if the app does not state it. */
export type Facts = ReturnType<typeof factsFields>;

/** What the server sets, and a dump of a cluster therefore has. */
const SERVER_METADATA = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

const identityFields = someFields({
  apiVersion: string,
  kind: string,
  metadata: someFields({ name: string, namespace: optionalString }),
});

/** An object of the input, with its `file:line`. */
export interface AppObject {
  readonly object: KubeObject;
  readonly location: string;
}

/** The manifests to apply. */
export interface App {
  /** Each has the namespace that it will have in the cluster. */
  readonly objects: ObjectSet;
  readonly locations: ReadonlyMap<string, string>;
  readonly facts: Facts;
}

/** Unlike the analysis, this skips no document: an object that is overlooked would be removed from the cluster. */
export function checkInput(input: readonly InputObject[]): AppObject[] {
  return input.map(({ manifest, location }) => {
    identityFields(manifest, new PropPath(location));
    const { status: _status, ...object } = withoutNulls(manifest);
    for (const field of SERVER_METADATA) delete object.metadata[field];
    return { object, location };
  });
}

/** A copy without null fields, which the API server takes for missing ones. */
function withoutNulls(value: any): any {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item)]));
}

export function resolveApp(input: readonly AppObject[], resources: ApiResources, defaultNamespace: string): App {
  const crds = input.map(({ object }) => object).filter(({ kind }) => kind === 'CustomResourceDefinition');
  const byKey = new Map<string, AppObject>();
  for (const { object: given, location } of input) {
    const namespace = isNamespaced(given, resources, crds) ? given.metadata.namespace || defaultNamespace : undefined;
    const { namespace: _given, ...metadata } = given.metadata;
    const object = { ...given, metadata: { ...metadata, ...(namespace && { namespace }) } };
    const first = byKey.get(keyOf(object));
    if (first && !isDeepStrictEqual(first.object, object)) {
      const problem = `is also at ${first.location}, with other content; give the manifests of one cluster, each once`;
      throw new Error(`${location}: ${titleOf(object)} ${problem}`);
    }
    byKey.set(keyOf(object), first ?? { object, location });
  }
  const objects = [...byKey.values()];
  return {
    objects: new ObjectSet(objects.map(({ object }) => object)),
    locations: new Map([...byKey].map(([key, { location }]) => [key, location])),
    facts: readFacts(objects),
  };
}

/** The one of some CRDs that defines an object's kind. */
export function crdOf({ apiVersion, kind }: KubeObject, crds: readonly KubeObject[]): KubeObject | undefined {
  return crds.find(({ spec }) => spec?.group === groupOf(apiVersion) && spec.names?.kind === kind);
}

function isNamespaced(object: KubeObject, resources: ApiResources, crds: readonly KubeObject[]): boolean {
  const served = resources.find(groupOf(object.apiVersion), object.kind);
  if (served) return served.isNamespaced;
  const crd = crdOf(object, crds);
  return crd ? crd.spec.scope === 'Namespaced' : object.metadata.namespace !== undefined;
}

/** Several apps may be applied as one, and each states some of the facts. */
function readFacts(objects: readonly AppObject[]): Facts {
  const stated: Record<string, unknown> = {};
  let firstLocation: string | undefined;
  for (const { object, location } of objects) {
    const text = object.metadata.annotations?.[FACTS_ANNOTATION];
    if (text === undefined) continue;
    firstLocation ??= location;
    for (const [fact, value] of Object.entries(parseFacts(text, new PropPath(location, FACTS_ANNOTATION)))) {
      stated[fact] ??= value;
      if (isDeepStrictEqual(stated[fact], value)) continue;
      throw new Error(`${location}: states other ${fact} than ${firstLocation}; give the manifests of one cluster`);
    }
  }
  return factsFields(stated, new PropPath(FACTS_ANNOTATION));
}

function parseFacts(text: string, path: PropPath): object {
  try {
    const facts = JSON.parse(text) ?? {};
    factsFields(facts, path);
    return facts;
  } catch (error) {
    if (error instanceof SyntaxError) path.invalid(text, 'is not JSON; synthesize the app again');
    throw error;
  }
}
