import { fieldManagerOf, InventoryEntry } from './inventory';
import { advice, Notice, refusal } from './notices';
import { CALICO_GROUPS, isCalico, keyOf, keyOfRef, KubeObject, titleOf } from './objects';
import { Snapshot } from './snapshot';
import { isAppliedBy } from './takeover';
import { ObjectRef } from '../model/cluster-model';
import { someOf } from '../values/lists';

/** The kinds that are never removed, and why. */
const KEPT_KINDS: Readonly<Record<string, string>> = {
  CustomResourceDefinition: 'every object of its kind would go with it',
  Namespace: 'all that is in it would go with it',
  Secret: 'it may hold keys',
  Certificate: 'its keys may go with it',
  PersistentVolume: 'it holds data',
  PersistentVolumeClaim: 'it holds data',
  IPAMBlock: 'it holds allocations',
  IPAMHandle: 'it holds allocations',
  BlockAffinity: 'it holds allocations',
  Node: 'it holds a range of pod addresses',
};

export interface Pruning {
  /** Live objects that have left the app. */
  readonly removed: readonly KubeObject[];
  readonly notices: readonly Notice[];
}

/** Decides about each object that the inventory holds and the app no longer has. */
export function planPruning(snapshot: Snapshot, name: string): Pruning {
  const { app, live, inventories } = snapshot;
  const others = inventories.filter((inventory) => inventory.name !== name);
  const holders = new Map(others.flatMap((other) => other.entries.map((entry) => [keyOfRef(entry), other.name])));
  const removed: KubeObject[] = [];
  const notices: Notice[] = [];

  for (const entry of inventories.find((inventory) => inventory.name === name)?.entries ?? []) {
    const object = live.get(entry);
    if (!object || aliasesOf(entry).some((alias) => app.objects.get(alias))) continue;
    const holder = aliasesOf(entry).flatMap((alias) => holders.get(keyOfRef(alias)) ?? [])[0];
    const reason = holder ? `the inventory ${holder} holds it too` : reasonToKeep(object, entry, name);
    if (reason === undefined) removed.push(object);
    else notices.push(advice('object-kept', `${titleOf(object)} has left the app, and stays: ${reason}`));
  }
  return { removed, notices: [...notices, ...leftOvers(snapshot)] };
}

/** A chart without objects has an empty file, but so has a synth or a download that failed. */
export function checkEmptyPaths(emptyPaths: readonly string[], removed: readonly KubeObject[]): Notice[] {
  if (emptyPaths.length === 0 || removed.length === 0) return [];
  const problem = `${someOf(emptyPaths)} is empty, and ${someOf(removed.map(titleOf))} would be removed`;
  return [refusal('empty-input', `${problem}; synthesize again, or delete what is empty if you mean that`)];
}

/** The names under which a cluster may show one object. Up to 3.31, Calico stores a policy with its tier's name. */
function aliasesOf(ref: ObjectRef): ObjectRef[] {
  if (!CALICO_GROUPS.includes(ref.apiGroup)) return [ref];
  const apiGroup = CALICO_GROUPS.find((group) => group !== ref.apiGroup)!;
  const names = [ref.name, `default.${ref.name}`, ref.name.replace(/^default\./, '')];
  return [ref, ...names.map((name) => ({ ...ref, apiGroup, name }))];
}

function reasonToKeep(object: KubeObject, entry: InventoryEntry, inventoryName: string): string | undefined {
  if (Object.hasOwn(KEPT_KINDS, object.kind)) return KEPT_KINDS[object.kind];
  const { uid, managedFields } = object.metadata;
  // An object without fields has no manager, and the apply that made it may have been killed before it noted the uid.
  const isBareAndNew = entry.uid === undefined && managedFields === undefined;
  // A restore from a backup gives a new uid, and keeps the field managers.
  const isOurs = uid === entry.uid || isBareAndNew || isAppliedBy(object, fieldManagerOf(inventoryName));
  if (!isOurs) return 'someone else has made the object that has this name now';
  // Argo CD and Flux are told to keep every pool, since they cannot see whether it has allocations.
  const isMarked = object.metadata.annotations?.['kustomize.toolkit.fluxcd.io/prune'] === 'disabled';
  return isMarked && object.kind !== 'IPPool' ? 'it is marked not to be pruned' : undefined;
}

const MAX_LISTED = 50;

function leftOvers({ app, live, inventories }: Snapshot): Notice[] {
  const held = new Set(inventories.flatMap(({ entries }) => entries.flatMap(aliasesOf).map(keyOfRef)));
  const found = live.all.filter((object) => looksLikeOurs(object) && !app.objects.versionOf(object));
  const titles = found.filter((object) => !held.has(keyOf(object))).map(titleOf);
  if (titles.length === 0) return [];
  const problem = "look like this library's, but are in neither the app nor an inventory";
  const fix = 'delete those that no other app has, as apply never will';
  return [advice('object-left-over', `these ${problem}: ${someOf(titles, MAX_LISTED)}; ${fix}`)];
}

const WORKLOAD_NAMES =
  /^(calico-(node|typha|kube-controllers|wireguard-guard)|canal|kube-flannel-ds)(-control-plane)?$/;
const APP_NAMES = /^(network-check|wireguard-mesh|openvpn-.*)$/;

/** The library has no label of its own, so this goes by its sync waves and by the names of its workloads. */
function looksLikeOurs(object: KubeObject): boolean {
  const { name, namespace, labels = {}, annotations = {}, ownerReferences } = object.metadata;
  if (ownerReferences) return false;
  if (isCalico(object) || object.kind === 'NetworkPolicy') {
    return /^-[123]$/.test(annotations['argocd.argoproj.io/sync-wave']);
  }
  if (APP_NAMES.test(labels['app.kubernetes.io/name'])) return object.kind !== 'Pod' && namespace !== undefined;
  const podAnnotations = object.spec?.template?.metadata?.annotations ?? {};
  return WORKLOAD_NAMES.test(name) && 'cdk8s-netfabric/config-hash' in podAnnotations;
}
