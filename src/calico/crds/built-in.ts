import { KindDefinition, KINDS, openObject, Schema } from './schemas';
import { Manifest } from '../../kube/manifest';

export const CRD_GROUP = 'crd.projectcalico.org';

/** The library's own compact definitions. */
export function builtInCrds(): Manifest[] {
  return Object.entries(KINDS).map(([kind, definition]) => crdManifest(kind, definition));
}

function crdManifest(kind: string, definition: KindDefinition): Manifest {
  const plural = pluralOf(kind);
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${CRD_GROUP}` },
    spec: {
      group: CRD_GROUP,
      names: { kind, plural },
      scope: definition.namespaced ? 'Namespaced' : 'Cluster',
      versions: [crdVersion(definition)],
    },
  };
}

function crdVersion({ spec, status }: KindDefinition): object {
  const properties: Record<string, Schema> = {};
  if (spec) properties.spec = spec;
  if (status) properties.status = status;
  return {
    name: 'v1',
    served: true,
    storage: true,
    subresources: status && { status: {} },
    schema: { openAPIV3Schema: spec ? openObject(properties) : openObject() },
  };
}

function pluralOf(kind: string): string {
  const singular = kind.toLowerCase();
  if (singular.endsWith('y')) return `${singular.slice(0, -1)}ies`;
  return singular.endsWith('s') ? `${singular}es` : `${singular}s`;
}
