import { existsSync } from 'fs';
import { join } from 'path';
import { Cluster, KubernetesVersion } from '../lab';
import { certManagerSchema } from '../support/cert-manager';
import { synthExample } from '../support/examples';

/** What an example needs of a cluster: the default export of test/api/setups/NAME.ts, if there is one. */
export interface ExampleSetup {
  /** Older API servers have to refuse the example, with an error that matches `refusal`. */
  readonly minKubernetes?: { readonly version: string; readonly refusal: RegExp };
  readonly namespaces?: readonly string[];
  /** The example whose CRDs are installed first. */
  readonly crdsOf?: string;
  /** Kinds of other projects, such as `CERT_MANAGER_KINDS`. */
  readonly standInCrds?: readonly StandInKind[];
  /** Anything else, run last. `clusterName` is empty in an example with one cluster. */
  readonly prepare?: (cluster: Cluster, clusterName: string) => Promise<unknown>;
}

export interface StandInKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** @default 'Namespaced' */
  readonly scope?: 'Namespaced' | 'Cluster';
  /** @default - one that accepts any field */
  readonly schema?: object;
}

export const CERT_MANAGER_KINDS: readonly StandInKind[] = [
  {
    apiVersion: 'cert-manager.io/v1',
    kind: 'Certificate',
    plural: 'certificates',
    schema: certManagerSchema('Certificate'),
  },
  { apiVersion: 'cert-manager.io/v1', kind: 'Issuer', plural: 'issuers', schema: certManagerSchema('Issuer') },
  {
    apiVersion: 'cert-manager.io/v1',
    kind: 'ClusterIssuer',
    plural: 'clusterissuers',
    scope: 'Cluster',
    schema: certManagerSchema('ClusterIssuer'),
  },
];

export function setupOf(example: string): ExampleSetup {
  const file = join(__dirname, 'setups', `${example}.ts`);
  if (!existsSync(file)) return {};
  const setup = jest.requireActual(file).default;
  if (!setup) throw new Error(`${file} has no default export`);
  return setup;
}

export function supports({ minKubernetes }: ExampleSetup, version: KubernetesVersion): boolean {
  return !minKubernetes || version.localeCompare(minKubernetes.version, 'en', { numeric: true }) >= 0;
}

/** Installs what `setup` asks for. */
export async function prepare(cluster: Cluster, setup: ExampleSetup, clusterName = ''): Promise<void> {
  const namespaces = (setup.namespaces ?? []).map((name) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name },
  }));
  const crds = [...(setup.crdsOf ? exampleCrds(setup.crdsOf) : []), ...(setup.standInCrds ?? []).map(standInCrd)];
  if (namespaces.length + crds.length > 0) await cluster.apply([...namespaces, ...crds]);
  if (crds.length > 0) await cluster.awaitCrds();
  await setup.prepare?.(cluster, clusterName);
}

function exampleCrds(example: string): object[] {
  const crds = synthExample(example).clusters[0].objects.filter((object) => object.kind === 'CustomResourceDefinition');
  if (crds.length === 0) throw new Error(`the example ${example} has no CRDs`);
  return crds;
}

function standInCrd({ apiVersion, kind, plural, scope = 'Namespaced', schema }: StandInKind): object {
  const [group, version] = apiVersion.split('/');
  const openAPIV3Schema = schema ?? { 'type': 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}
