import { ApiResource, ApiResources } from './api-resources';
import { App, AppObject, resolveApp } from './app';
import { Inventory, readInventories } from './inventory';
import { Kubectl } from './kubectl';
import { CALICO_GROUPS, KubeObject, ObjectSet, refOf } from './objects';
import { CALICO_CRD_GROUP, groupOf, roleOf } from '../analysis/input/objects';
import { itemsOf } from '../analysis/manifest-reader';
import { ObjectRef } from '../model/cluster-model';
import { unique } from '../values/lists';

/** Calico's kinds that the checks read, besides those that bear on policy. */
const CALICO_KINDS = ['BGPConfiguration', 'BGPPeer', 'BGPFilter', 'IPReservation'];
/** Calico's own records, which its API server does not offer in full. */
const CALICO_RECORDS = ['ClusterInformation', 'IPAMBlock'];

/** The pod networks' own settings, which the checks compare with the app's. */
const SETTINGS: readonly ObjectRef[] = [
  { apiGroup: '', kind: 'ConfigMap', namespace: 'kube-system', name: 'calico-config' },
];

/** kubectl takes longer to decode and indent these than the API server does to send them. */
const RAW_LISTS: Readonly<Record<string, string>> = {
  Pod: '/api/v1/pods?fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed',
  ReplicaSet: '/apis/apps/v1/replicasets',
  Deployment: '/apis/apps/v1/deployments',
};

/** An app and its cluster at one moment. */
export interface Snapshot {
  readonly app: App;
  /** Such as `v1.34.3`. */
  readonly kubernetesVersion: string;
  readonly resources: ApiResources;
  readonly inventories: readonly Inventory[];
  /** The objects of the app and of its inventory, and all that bears on the network. */
  readonly live: ObjectSet;
}

/** The number of calls does not depend on the number of objects. */
export async function takeSnapshot(kubectl: Kubectl, input: readonly AppObject[], name: string): Promise<Snapshot> {
  const [version, resources, inventories] = await Promise.all([
    kubectl.json(['version', '--output=json']),
    ApiResources.discover(kubectl),
    readInventories(kubectl),
  ]);
  const app = resolveApp(input, resources, kubectl.defaultNamespace);
  const held = inventories.find((inventory) => inventory.name === name)?.entries ?? [];
  const listed = listedResources(resources, app);

  // Other kinds are read by name, so that no Secret or ConfigMap is read that is not the app's.
  const byName = [...app.objects.all.map(refOf), ...held, ...SETTINGS].flatMap((ref): KubeObject[] => {
    const resource = resources.find(ref.apiGroup, ref.kind);
    if (!resource || listed.includes(resource)) return [];
    const apiVersion = app.objects.get(ref)?.apiVersion ?? resource.apiVersion;
    return [{ apiVersion, kind: ref.kind, metadata: { namespace: ref.namespace, name: ref.name } }];
  });
  const lists = await Promise.all([listAll(kubectl, listed), kubectl.reread(new ObjectSet(byName).all)]);
  const live = new ObjectSet(lists.flat());
  return { app, kubernetesVersion: version.serverVersion.gitVersion, resources, inventories, live };
}

async function listAll(kubectl: Kubectl, resources: readonly ApiResource[]): Promise<KubeObject[]> {
  const names = resources
    .filter(({ kind }) => !Object.hasOwn(RAW_LISTS, kind))
    .map(({ plural, apiGroup, apiVersion }) => `${plural}.${apiVersion.split('/').at(-1)}.${apiGroup}`);
  const lists = await Promise.all([
    kubectl.get([names.join(','), '--all-namespaces']),
    ...Object.values(RAW_LISTS).map(async (path) => itemsOf(await kubectl.json(['get', `--raw=${path}`]))),
  ]);
  return lists.flat();
}

function listedResources(resources: ApiResources, app: App): ApiResource[] {
  const calicoGroup = calicoGroupOf(resources, app);
  return resources.all.filter(({ apiVersion, apiGroup, kind }) => {
    if (apiGroup === CALICO_CRD_GROUP && CALICO_RECORDS.includes(kind)) return true;
    // Calico's API server shows each object in both groups.
    if (CALICO_GROUPS.includes(apiGroup) && apiGroup !== calicoGroup) return false;
    if (apiGroup === calicoGroup && [...CALICO_KINDS, ...CALICO_RECORDS].includes(kind)) return true;
    const role = roleOf(apiVersion, kind);
    // What a HelmRelease installs is in the cluster itself, and EndpointSlices say all that Endpoints do.
    if (role === 'unread') return kind.endsWith('NetworkPolicy');
    return role !== undefined && kind !== 'Endpoints';
  });
}

/** The API group in which Calico's objects are read: the app's own, if the cluster serves it. */
function calicoGroupOf(resources: ApiResources, app: App): string | undefined {
  const ofApp = unique(app.objects.all.map(({ apiVersion }) => groupOf(apiVersion)));
  const served = CALICO_GROUPS.filter((group) => resources.servesGroup(group));
  return served.find((group) => ofApp.includes(group)) ?? served[0];
}
