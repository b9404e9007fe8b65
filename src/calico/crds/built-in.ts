import { CrdRules } from './rules';
import { Manifest } from '../../kube/manifest';
import { KindDefinition, Schema } from '../schemas';
import { CalicoVersion } from '../version';

export const CRD_GROUP = 'crd.projectcalico.org';

/** The library's own CRDs: the imported schemas, with the rules of `rules.ts`. */
export function builtInCrds({ kinds, release }: CalicoVersion): Manifest[] {
  return Object.entries(kinds).map(([kind, definition]) => crdManifest(kind, definition, release.crdRules[kind] ?? {}));
}

function crdManifest(kind: string, definition: KindDefinition, rules: CrdRules[string]): Manifest {
  const { group, plural, shortNames, scope, apiApproval } = definition;
  const version = {
    name: definition.version,
    served: true,
    storage: true,
    subresources: definition.hasStatusSubresource ? { status: {} } : undefined,
    additionalPrinterColumns: definition.printerColumns,
    schema: { openAPIV3Schema: withRules(definition.schema, rules) },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      annotations: apiApproval ? { 'api-approved.kubernetes.io': apiApproval } : undefined,
    },
    spec: { group, names: { kind, plural, shortNames }, scope, versions: [version] },
  };
}

function withRules(root: Schema, rulesByPath: CrdRules[string]): Schema {
  let schema = root;
  for (const [path, rules] of Object.entries(rulesByPath)) {
    const steps = path.match(/\w+|\[\]/g) ?? [];
    schema = withRulesAt(schema, steps, rules);
  }
  return schema;
}

function withRulesAt(schema: Schema, [step, ...rest]: readonly string[], rules: readonly object[]): Schema {
  if (step === undefined) return { ...schema, 'x-kubernetes-validations': rules };
  if (step === '[]') return { ...schema, items: withRulesAt(schema.items!, rest, rules) };
  return {
    ...schema,
    properties: { ...schema.properties, [step]: withRulesAt(schema.properties![step], rest, rules) },
  };
}
