import { crdOf } from './app';
import { FieldChange, fieldChanges } from './field-changes';
import { Kubectl, KubectlError } from './kubectl';
import { Notice, refusal } from './notices';
import { isCalico, KubeObject, ObjectSet } from './objects';
import { Snapshot } from './snapshot';
import { Ownership, Takeover, takeoverOf } from './takeover';
import { groupOf } from '../analysis/input/objects';

/** What becomes of one object of the app. */
export interface Write {
  readonly desired: KubeObject;
  /** Undefined if the object is new. */
  readonly live?: KubeObject;
  /** As the API server would store it, or without the server's defaults where no dry run is possible. */
  readonly after: KubeObject;
  /** Empty for a new object. */
  readonly fields: readonly FieldChange[];
}

export function changesCluster({ live, fields }: Write): boolean {
  return live === undefined || fields.length > 0;
}

export function applyArguments(manager: string): string[] {
  return ['apply', '--server-side', '--force-conflicts', `--field-manager=${manager}`];
}

export function replaceArguments(manager: string): string[] {
  return ['replace', `--field-manager=${manager}`];
}

/** Asks the API server, in dry runs, what it would make of the app's objects. */
export async function previewWrites(
  kubectl: Kubectl,
  { app, live, resources }: Snapshot,
  ownership: Ownership,
): Promise<{ writes: Write[]; notices: Notice[] }> {
  const notices: Notice[] = [];
  const dryRun = (args: readonly string[], objects: readonly KubeObject[]): Promise<KubeObject[]> =>
    kubectl.write([...args, '--dry-run=server'], objects).catch((error) => {
      if (!(error instanceof KubectlError)) throw error;
      notices.push(refusal('server-refuses', error.detail));
      return [];
    });

  const preview = async (
    objects: readonly KubeObject[],
    canBeTried: (object: KubeObject) => boolean,
  ): Promise<Write[]> => {
    const drafts = objects.map((desired) => draftOf(desired, live.versionOf(desired), ownership));
    const tried = drafts.filter(({ desired, isAsStated }) => !isAsStated && canBeTried(desired));
    const applied = tried.filter(({ needsReplace }) => !needsReplace).map(({ desired }) => desired);
    const replaced = tried.filter(({ needsReplace }) => needsReplace).map(({ result }) => result);
    const results = await Promise.all([
      dryRun(applyArguments(ownership.manager), applied),
      dryRun(replaceArguments(ownership.manager), replaced),
    ]);
    const stored = new ObjectSet(results.flat());
    return drafts.map(({ desired, current, result }): Write => {
      const after = stored.versionOf(desired) ?? result;
      return { desired, live: current, after, fields: current ? fieldChanges(current, after) : [] };
    });
  };

  const crds = app.objects.ofKind('CustomResourceDefinition');
  const crdWrites = await preview(crds, () => true);
  const changingCrds = crdWrites.filter(changesCluster).map(({ desired }) => desired);
  const newTiers = app.objects.ofCalicoKind('Tier').filter((tier) => !live.versionOf(tier));

  // The server cannot judge an object before the same apply has given it its schema, namespace or tier.
  const canBeTried = (object: KubeObject): boolean => {
    const { namespace } = object.metadata;
    const isServed = resources.find(groupOf(object.apiVersion), object.kind) !== undefined;
    const hasNamespace = !namespace || live.get({ apiGroup: '', kind: 'Namespace', name: namespace }) !== undefined;
    const awaitsTier = isCalico(object) && newTiers.some(({ metadata }) => metadata.name === object.spec?.tier);
    return isServed && hasNamespace && !awaitsTier && !crdOf(object, changingCrds);
  };
  const others = app.objects.all.filter((object) => !crds.includes(object));
  return { writes: [...crdWrites, ...(await preview(others, canBeTried))], notices };
}

interface Draft extends Takeover {
  readonly desired: KubeObject;
  readonly current?: KubeObject;
  /** Whether the object is certain not to change, so that no dry run is needed. */
  readonly isAsStated: boolean;
}

function draftOf(desired: KubeObject, current: KubeObject | undefined, ownership: Ownership): Draft {
  if (!current) return { desired, result: desired, needsReplace: false, isAsStated: false };
  const takeover = takeoverOf(current, desired, ownership);
  // Only the server knows which maps of a kind an apply merges. Those of a CRD are known, and its dry run is slow.
  const isResultExact = takeover.needsReplace || desired.kind === 'CustomResourceDefinition';
  const isAsStated = fieldChanges(current, isResultExact ? takeover.result : desired).length === 0;
  return { ...takeover, desired, current, isAsStated };
}
