import { isDeepStrictEqual } from 'util';
import { labelMap, optionalString, someFields } from './fields';
import { describeObject } from '../../model/cluster-model';
import { Parser, refine } from '../../values/parse';
import { PropPath, suggest } from '../../values/prop-path';
import { Origin } from '../policy';

/** A manifest, and where it comes from. */
export interface InputObject {
  readonly manifest: Readonly<Record<string, any>>;
  /** `file:line`, or a construct's path. */
  readonly location: string;
}

/** What the analysis takes from an object. */
export type Role =
  | 'kubernetesPolicy'
  | 'adminPolicy'
  | 'calicoPolicy'
  | 'tier'
  | 'networkSet'
  | 'hostEndpoint'
  | 'settings'
  | 'workload'
  | 'namespace'
  | 'account'
  | 'service'
  | 'endpoints'
  | 'node'
  | 'unread';

/** An object that bears on what the network lets through. */
export interface KnownObject {
  readonly role: Role;
  readonly origin: Origin;
  readonly labels: ReadonlyMap<string, string>;
  readonly manifest: Readonly<Record<string, any>>;
}

export const CALICO_CRD_GROUP = 'crd.projectcalico.org';
const CALICO = ['projectcalico.org', CALICO_CRD_GROUP];
const CORE = [''];

type KindRow = readonly [role: Role, scope: 'namespace' | 'cluster', groups: readonly string[], kinds: string[]];

const KINDS: readonly KindRow[] = [
  ['kubernetesPolicy', 'namespace', ['networking.k8s.io', 'extensions'], ['NetworkPolicy']],
  [
    'adminPolicy',
    'cluster',
    ['policy.networking.k8s.io'],
    ['ClusterNetworkPolicy', 'AdminNetworkPolicy', 'BaselineAdminNetworkPolicy'],
  ],
  ['calicoPolicy', 'namespace', CALICO, ['NetworkPolicy']],
  ['calicoPolicy', 'cluster', CALICO, ['GlobalNetworkPolicy']],
  ['tier', 'cluster', CALICO, ['Tier']],
  ['networkSet', 'namespace', CALICO, ['NetworkSet']],
  ['networkSet', 'cluster', CALICO, ['GlobalNetworkSet']],
  ['hostEndpoint', 'cluster', CALICO, ['HostEndpoint']],
  ['settings', 'cluster', CALICO, ['FelixConfiguration', 'KubeControllersConfiguration', 'IPPool']],
  ['workload', 'namespace', ['apps', 'extensions'], ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet']],
  ['workload', 'namespace', ['batch'], ['Job', 'CronJob']],
  ['workload', 'namespace', CORE, ['Pod', 'ReplicationController']],
  ['workload', 'namespace', ['argoproj.io'], ['Rollout']],
  ['workload', 'namespace', ['apps.openshift.io'], ['DeploymentConfig']],
  ['namespace', 'cluster', CORE, ['Namespace']],
  ['account', 'namespace', CORE, ['ServiceAccount']],
  ['service', 'namespace', CORE, ['Service']],
  ['endpoints', 'namespace', CORE, ['Endpoints']],
  ['endpoints', 'namespace', ['discovery.k8s.io'], ['EndpointSlice']],
  ['node', 'cluster', CORE, ['Node']],
  ['unread', 'namespace', ['cilium.io'], ['CiliumNetworkPolicy']],
  ['unread', 'cluster', ['cilium.io'], ['CiliumClusterwideNetworkPolicy']],
  ['unread', 'namespace', ['crd.antrea.io'], ['NetworkPolicy']],
  ['unread', 'cluster', ['crd.antrea.io'], ['ClusterNetworkPolicy']],
  ['unread', 'namespace', ['helm.toolkit.fluxcd.io'], ['HelmRelease']],
  ['unread', 'namespace', ['kustomize.toolkit.fluxcd.io'], ['Kustomization']],
  ['unread', 'namespace', ['helm.cattle.io'], ['HelmChart']],
  ['unread', 'namespace', ['argoproj.io'], ['Application', 'ApplicationSet']],
];

const ROWS_BY_TYPE: ReadonlyMap<string, KindRow> = new Map(
  KINDS.flatMap((row) => row[2].flatMap((group) => row[3].map((kind) => [`${group}/${kind}`, row] as const))),
);

export const POLICY_ROLES: readonly Role[] = ['kubernetesPolicy', 'adminPolicy', 'calicoPolicy'];
const POLICY_KINDS = KINDS.flatMap(([role, , , kinds]) => (POLICY_ROLES.includes(role) ? kinds : []));
export const UNREAD_KINDS: readonly string[] = KINDS.flatMap(([role, , , kinds]) => (role === 'unread' ? kinds : []));

/** Undefined for an object that does not matter here, and so need not be rendered. */
export function roleOf(apiVersion: string, kind: string): Role | undefined {
  return ROWS_BY_TYPE.get(`${groupOf(apiVersion)}/${kind}`)?.[0];
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
}

/** The path to the object itself, with which an error about one of its fields starts. */
export function pathOf({ origin }: KnownObject): PropPath {
  return new PropPath(`${origin.location}: ${describeObject(origin)}`);
}

export function specOf<T>(object: KnownObject, parse: Parser<T>): T {
  return parse(object.manifest.spec, pathOf(object).at('spec'));
}

/** Whether the object was read back from a cluster. */
export function isFromCluster({ manifest }: KnownObject): boolean {
  return manifest.metadata.uid !== undefined || manifest.metadata.resourceVersion !== undefined;
}

/** The objects that matter, by role. One that is given twice counts once; policies are compared once compiled. */
export class KnownObjects {
  private readonly byRole = new Map<Role, KnownObject[]>();

  constructor(input: readonly InputObject[], defaultNamespace: string) {
    const seen = new Map<string, KnownObject>();
    for (const each of input) {
      const object = recognize(each, defaultNamespace);
      if (!object || isRepeat(object, seen)) continue;
      if (!this.byRole.has(object.role)) this.byRole.set(object.role, []);
      this.byRole.get(object.role)!.push(object);
    }
  }

  public of(role: Role, kind?: string): readonly KnownObject[] {
    const objects = this.byRole.get(role) ?? [];
    return kind === undefined ? objects : objects.filter(({ origin }) => origin.kind === kind);
  }
}

function isRepeat(object: KnownObject, seen: Map<string, KnownObject>): boolean {
  if (POLICY_ROLES.includes(object.role) || object.manifest.metadata.name === undefined) return false;
  const key = `${object.role} ${describeObject(object.origin)}`;
  const first = seen.get(key);
  if (!first) {
    seen.set(key, object);
    return false;
  }
  const contentOf = ({ labels, manifest }: KnownObject): unknown => [labels, manifest.spec ?? {}];
  return isDeepStrictEqual(contentOf(object), contentOf(first)) || refuseConflict(object.origin, first.origin);
}

export function refuseConflict(origin: Origin, first: Origin): never {
  const problem = `is also at ${first.location}, with other content; give the manifests of one cluster, each once`;
  throw new Error(`${origin.location}: ${describeObject(origin)} ${problem}`);
}

/** A slip here would move the object out of its policies' reach, in a way that the API server does not accept. */
const namespaceName = refine(optionalString, (name, path) => {
  if (name === undefined || /^[a-z\d]([-a-z\d]*[a-z\d])?$/.test(name)) return name;
  return path.invalid(name, 'is not the name of a namespace; use lower-case letters, digits and "-"');
});

const metadataFields = someFields({
  name: optionalString,
  generateName: optionalString,
  namespace: namespaceName,
  labels: labelMap,
});

function recognize({ manifest, location }: InputObject, defaultNamespace: string): KnownObject | undefined {
  const { apiVersion, kind } = manifest;
  if (typeof kind !== 'string') return undefined;
  const apiGroup = groupOf(String(apiVersion));
  const row = typeof apiVersion === 'string' ? ROWS_BY_TYPE.get(`${apiGroup}/${kind}`) : undefined;
  if (!row) return refuseIfMistyped(manifest, new PropPath(location));

  const [role, scope] = row;
  const path = new PropPath(`${location}: ${kind}`, 'metadata');
  const written = metadataFields(manifest.metadata, path);
  const stored = apiGroup === CALICO_CRD_GROUP ? storedMetadata(manifest, path) : undefined;
  const name = written.name ?? written.generateName ?? path.at('name').error('is missing; give the object a name');
  const namespace = scope === 'namespace' ? (written.namespace ?? defaultNamespace) : undefined;
  const labels = stored ? new Map([...written.labels, ...stored.labels]) : written.labels;
  return { role, origin: { apiGroup, kind, namespace, name, location }, labels, manifest };
}

/** Calico's client moves the labels of an object into an annotation when it stores the object. */
function storedMetadata(manifest: any, path: PropPath): ReturnType<typeof metadataFields> | undefined {
  const key = 'projectcalico.org/metadata';
  const text = manifest.metadata?.annotations?.[key];
  if (typeof text !== 'string') return undefined;
  const annotationPath = path.at('annotations').at(key);
  try {
    return metadataFields(JSON.parse(text), annotationPath);
  } catch (error) {
    if (error instanceof SyntaxError) annotationPath.invalid(text, 'is not JSON; dump the object again');
    throw error;
  }
}

/** Skipping an object because of a slip in its type would give answers without it. */
function refuseIfMistyped({ apiVersion, kind }: any, path: PropPath): undefined {
  if (apiVersion === 'v1' && kind === 'policy') {
    path.at('kind').invalid(kind, 'is from Calico 2; convert it with `calicoctl convert`');
  }
  const group = groupOf(String(apiVersion));
  // Other groups, and files such as Helm's values, have kinds like Service too. Only a policy's kind counts anywhere.
  const rowsOfGroup = typeof apiVersion === 'string' ? KINDS.filter(([, , groups]) => groups.includes(group)) : [];
  const kindsOfGroup = rowsOfGroup.flatMap(([, , , kinds]) => kinds);
  const letters = kind.normalize('NFKC').replace(/\W/g, '').toLowerCase();
  const meant = [...POLICY_KINDS, ...kindsOfGroup].find((known) => known.toLowerCase() === letters);
  if (meant === undefined) return undefined;
  if (meant !== kind) path.at('kind').invalid(kind, `is unknown; did you mean ${meant}?`);
  const groups = KINDS.flatMap(([, , known, kinds]) => (kinds.includes(kind) ? known : []));
  const fix = suggest(group, groups);
  return path.at('apiVersion').invalid(apiVersion, `has no API group that is known for a ${kind}; ${fix}`);
}
