import { ApiObject, Chart, JsonPatch, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { Manifest } from './manifest';

/**
 * Argo CD's sync waves, which put what a policy refers to before it, and every policy before what enforces or obeys it.
 * Within one wave custom kinds would come last. Argo CD itself moves a Namespace up to the first wave that needs it.
 */
const WAVES: Readonly<Record<string, number>> = {
  CustomResourceDefinition: -4,
  Tier: -3,
  GlobalNetworkSet: -3,
  NetworkSet: -3,
  GlobalNetworkPolicy: -2,
  NetworkPolicy: -2,
};
const CLUSTER_SCOPED_WAVE = -1;

function gitOpsAnnotations({ kind, metadata }: Manifest): Record<string, string> {
  const wave = WAVES[kind] ?? (metadata.namespace === undefined ? CLUSTER_SCOPED_WAVE : undefined);
  return {
    ...(wave !== undefined && { 'argocd.argoproj.io/sync-wave': String(wave) }),
    // Flux's variable substitution would blank every ${name} in a pod's scripts.
    ...(kind === 'ConfigMap' && { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' }),
  };
}

/** A plain `ApiObject`, not a generated class: those drop every patched field that their schema lacks. */
export function createObject(scope: Construct, id: string, manifest: Manifest): ApiObject {
  const { metadata } = manifest;
  const annotations = { ...gitOpsAnnotations(manifest), ...metadata.annotations };
  const object = new ApiObject(scope, id, { ...manifest, metadata: { ...metadata, annotations } });
  // cdk8s stamps the chart's namespace on every object, cluster-scoped or not.
  if (metadata.namespace === undefined && Chart.of(scope).namespace !== undefined) {
    object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }
  return object;
}

/** A manifest whose kind and metadata are fixed now, and whose other top-level fields are rendered again at synth. */
export function lazyManifest(render: () => Manifest): Manifest {
  const { apiVersion, kind, metadata, ...body } = render();
  const fields = Object.keys(body).map((field) => [field, Lazy.any({ produce: () => render()[field] })]);
  return { apiVersion, kind, metadata, ...Object.fromEntries(fields) };
}
