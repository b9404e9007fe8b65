import { Situation } from './situation';
import { groupOf } from '../../analysis/input/objects';
import { grouped, someOf, unique } from '../../values/lists';
import { ApiResources } from '../api-resources';
import { crdOf } from '../app';
import { advice, Notice, refusal } from '../notices';
import { CALICO_GROUPS, isCalico, keyOf, keyOfRef, KubeObject, titleOf } from '../objects';

// Whether the cluster can take the app's objects at all, and whether they are someone else's.

const PROVIDERS: Readonly<Record<string, string>> = {
  'cert-manager.io': 'install cert-manager first; on a new cluster, apply the pod network under its own --name before',
  'monitoring.coreos.com': "install the Prometheus Operator's CRDs first",
  'admissionregistration.k8s.io': "it needs Kubernetes 1.30, so set the network's kubernetesVersion to the cluster's",
};

export function checkApis({ app, resources }: Situation): Notice[] {
  const crds = app.objects.ofKind('CustomResourceDefinition');
  const unserved = app.objects.all.filter(
    (object) => !resources.find(groupOf(object.apiVersion), object.kind) && !crdOf(object, crds),
  );
  const notices = grouped(unserved, ({ apiVersion }) => apiVersion).map((objects) => {
    const [{ apiVersion }] = objects;
    const kinds = unique(objects.map(({ kind }) => kind)).join(' or ');
    const location = app.locations.get(keyOf(objects[0]));
    const problem = `the cluster serves no ${kinds} of ${apiVersion}, first used at ${location}`;
    return refusal('kind-not-served', `${problem}; ${howToServe(groupOf(apiVersion), resources)}`);
  });

  const [crdGroup, v3Group] = CALICO_GROUPS;
  if (
    crds.some(({ spec }) => spec?.group === crdGroup) &&
    resources.servesGroup(v3Group) &&
    !resources.servesGroup(crdGroup)
  ) {
    const problem = `the cluster has Calico's objects in ${v3Group}, and this install would use ${crdGroup}`;
    notices.push(refusal('calico-api-group', `${problem}; use Calico.fromExisting with CalicoApiGroup.V3`));
  }
  return notices;
}

function howToServe(apiGroup: string, resources: ApiResources): string {
  if (!CALICO_GROUPS.includes(apiGroup)) return PROVIDERS[apiGroup] ?? 'check the spelling, or install its CRD first';
  if (resources.servesGroup(apiGroup)) return "check the spelling, and that version is the cluster's Calico";
  const other = CALICO_GROUPS.find((group) => resources.servesGroup(group));
  return other
    ? `it serves ${other}, so set the apiGroup of Calico.fromExisting to that`
    : "install Calico's CRDs first";
}

export function checkNamespaces({ app, after }: Situation): Notice[] {
  const namespaces = unique(app.objects.all.flatMap(({ metadata }) => metadata.namespace ?? []));
  return namespaces
    .filter((name) => !after.get({ apiGroup: '', kind: 'Namespace', name }))
    .map((name) =>
      refusal('namespace-missing', `the namespace ${name} does not exist; create it, or add it to the app`),
    );
}

/** Labels and annotations by which a tool marks the objects that it applies again and again. */
const MANAGER_MARKS: Readonly<Record<string, string>> = {
  'addon.kops.k8s.io/name': 'kops',
  'argocd.argoproj.io/tracking-id': 'Argo CD',
  'kustomize.toolkit.fluxcd.io/name': 'Flux',
  'meta.helm.sh/release-name': 'Helm',
};

export function checkOwners({ app, live, inventories, name }: Situation): Notice[] {
  const existing = app.objects.all.flatMap((object) => live.versionOf(object) ?? []);
  const ownKeys = new Set(inventories.find((each) => each.name === name)?.entries.map(keyOfRef));
  const newcomers = existing.filter((object) => !ownKeys.has(keyOf(object)) && !isShareable(object));

  const clashes = inventories.flatMap((other) => {
    const keys = new Set(other.entries.map(keyOfRef));
    const titles = newcomers.filter((object) => keys.has(keyOf(object))).map(titleOf);
    const fix = `apply with --name ${other.name}, if this is the same app`;
    return titles.length > 0
      ? [refusal('other-inventory', `the inventory ${other.name} holds ${someOf(titles)}; ${fix}`)]
      : [];
  });
  const managers = Object.entries(MANAGER_MARKS).flatMap(([mark, tool]) => {
    const titles = newcomers
      .filter(({ metadata }) => metadata.labels?.[mark] ?? metadata.annotations?.[mark])
      .map(titleOf);
    const fix = 'stop it from doing so before you use apply, or it may undo the change';
    return titles.length > 0 ? [advice('other-manager', `${tool} applies ${someOf(titles)}; ${fix}`)] : [];
  });
  return [...clashes, ...managers];
}

function isShareable(object: KubeObject): boolean {
  const isCalicoSettings =
    isCalico(object) && object.kind.endsWith('Configuration') && object.metadata.name === 'default';
  return isCalicoSettings || object.kind === 'Namespace';
}
