import { ApiObject, Chart, JsonPatch, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { Manifest } from './manifest';

// Argo CD applies custom kinds last within a wave. Namespaced objects stay in wave 0, as their Namespace may be the user's.
const WAVES: Readonly<Record<string, number>> = { CustomResourceDefinition: -3, Tier: -2 };
const CLUSTER_SCOPED_WAVE = -1;

/** A plain `ApiObject`, not a generated class: those drop every patched field that their schema lacks. */
export function createObject(scope: Construct, id: string, manifest: Manifest): ApiObject {
  const { kind, metadata } = manifest;
  if (metadata.namespace !== undefined) return new ApiObject(scope, id, manifest);
  const annotations = { 'argocd.argoproj.io/sync-wave': String(WAVES[kind] ?? CLUSTER_SCOPED_WAVE), ...metadata.annotations };
  const object = new ApiObject(scope, id, { ...manifest, metadata: { ...metadata, annotations } });
  // cdk8s stamps the chart's namespace on every object, cluster-scoped or not.
  if (Chart.of(scope).namespace !== undefined) object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  return object;
}

/** A manifest whose kind and metadata are fixed now, and whose other top-level fields are rendered again at synth. */
export function lazyManifest(render: () => Manifest): Manifest {
  const { apiVersion, kind, metadata, ...body } = render();
  const fields = Object.keys(body).map((field) => [field, Lazy.any({ produce: () => render()[field] })]);
  return { apiVersion, kind, metadata, ...Object.fromEntries(fields) };
}
