import { Chart, JsonPatch, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { CheckedObject } from './checked-object';
import { Manifest, SYNC_WAVE } from './manifest';

/**
 * Argo CD's sync waves, by kind. Tiers and network sets come before the policies that refer to them, and policies come
 * before whatever enforces or obeys them. Within a single wave, Argo CD would apply custom resources last.
 * Argo CD itself moves a Namespace up to the first wave that needs it.
 */
const SYNC_WAVES: Readonly<Record<string, number>> = {
  CustomResourceDefinition: -4,
  Tier: -3,
  GlobalNetworkSet: -3,
  NetworkSet: -3,
  GlobalNetworkPolicy: -2,
  NetworkPolicy: -2,
};
const CLUSTER_SCOPED_WAVE = -1;

function gitOpsAnnotations({ kind, metadata }: Manifest): Record<string, string> {
  const annotations: Record<string, string> = {};
  const defaultWave = metadata.namespace === undefined ? CLUSTER_SCOPED_WAVE : undefined;
  const wave = SYNC_WAVES[kind] ?? defaultWave;
  if (wave !== undefined) annotations[SYNC_WAVE] = String(wave);
  // Flux's variable substitution would blank every ${name} in a pod's scripts.
  if (kind === 'ConfigMap') annotations['kustomize.toolkit.fluxcd.io/substitute'] = 'disabled';
  return annotations;
}

/** Creates an object of no generated class, which would drop every patched field that its schema lacks. */
export function createObject(scope: Construct, id: string, manifest: Manifest): CheckedObject {
  const { metadata } = manifest;
  const annotations = { ...gitOpsAnnotations(manifest), ...metadata.annotations };
  const object = new CheckedObject(scope, id, { ...manifest, metadata: { ...metadata, annotations } });
  // cdk8s stamps the chart's namespace on every object, cluster-scoped or not.
  if (metadata.namespace === undefined && Chart.of(scope).namespace !== undefined) {
    object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }
  return object;
}

/** A manifest whose kind and metadata are fixed now, and whose other top-level fields are rendered again at synth. */
export function lazyManifest(render: () => Manifest): Manifest {
  const { apiVersion, kind, metadata, ...body } = render();
  const lazyBody: Record<string, unknown> = {};
  for (const field of Object.keys(body)) {
    lazyBody[field] = Lazy.any({ produce: () => render()[field] });
  }
  return { apiVersion, kind, metadata, ...lazyBody };
}
