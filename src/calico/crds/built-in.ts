import { KINDS, open } from './schemas';
import { Manifest } from '../../kube/manifest';

export const CRD_GROUP = 'crd.projectcalico.org';

/** The library's own compact definitions. */
export function builtInCrds(): Manifest[] {
  return Object.entries(KINDS).map(([kind, { namespaced, spec, status }]) => {
    const singular = kind.toLowerCase();
    const plural = `${singular.replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${CRD_GROUP}` },
      spec: {
        group: CRD_GROUP,
        names: { kind, plural },
        scope: namespaced ? 'Namespaced' : 'Cluster',
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            subresources: status && { status: {} },
            schema: { openAPIV3Schema: open(spec && { spec, ...(status && { status }) }) },
          },
        ],
      },
    };
  });
}
