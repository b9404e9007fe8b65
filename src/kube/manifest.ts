import { ApiObject } from 'cdk8s';

/**
 * A Kubernetes object with the field names of the YAML, as the static `manifest` of a generated class returns it.
 * An object without a namespace is cluster-scoped.
 */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, string>;
  };
  readonly [field: string]: unknown;
}

/** Receives the objects that one construct emits. */
export interface ObjectSink {
  addObject(manifest: Manifest): ApiObject;
}

/** The prefix of the library's own annotation and label keys. */
export const KEY_PREFIX = 'cdk8s-netfabric';

/** The annotation that orders Argo CD's sync. */
export const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

/** Annotations that stop Argo CD and Flux from deleting an object. */
export const KEEP_ON_PRUNE: Readonly<Record<string, string>> = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};
