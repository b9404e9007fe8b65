import { ApiObject } from 'cdk8s';

/** An object in its wire form, as the static `manifest` of a generated class returns it. Without a namespace it is cluster-scoped. */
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

/** Takes the objects of one construct. */
export interface ObjectSink {
  addObject(manifest: Manifest): ApiObject;
}

/** The prefix of the library's own annotation and label keys. */
export const KEY_PREFIX = 'cdk8s-netfabric';

/** Annotations that stop Argo CD and Flux from deleting an object. */
export const KEEP_ON_PRUNE: Readonly<Record<string, string>> = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};
