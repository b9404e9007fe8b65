import { allocationsIn } from './checks/pools';
import { Inventory, InventoryEntry, inventoryManifest } from './inventory';
import { Kubectl, KubectlError } from './kubectl';
import { Lock } from './lock';
import { isCalico, keyOf, keyOfRef, KubeObject, ObjectSet, refOf, titleOf } from './objects';
import { Plan } from './plan';
import { Step } from './steps';
import { takeoverOf } from './takeover';
import { awaitPodsGone, awaitReady, WaitOptions } from './waiting';
import { applyArguments, replaceArguments } from './writes';
import { CALICO_CRD_GROUP, groupOf } from '../analysis/input/objects';
import { ALLOW_DELETE_ANNOTATION } from '../model/stored-keys';
import { someOf } from '../values/lists';

const MAX_REPLACE_ATTEMPTS = 5;

export interface ApplyOptions extends WaitOptions {
  readonly lock: Lock;
  /** Whether to wait for pods. CRDs are always waited for. */
  readonly waitsForPods: boolean;
}

/** Whether an apply would write anything, if only to the inventory. */
export function needsApply({ steps, adopted, isResumed, inventories, name, writes }: Plan): boolean {
  const heldCount = inventories.find((inventory) => inventory.name === name)?.entries.length;
  return steps.length > 0 || adopted.length > 0 || isResumed || heldCount !== writes.length;
}

/**
 * Carries a plan out. The inventory holds the old and the new objects from before the first change until after the
 * last, so a run that ends anywhere forgets nothing, and the next plan finds what is left to do.
 */
export async function applyPlan(plan: Plan, options: ApplyOptions): Promise<void> {
  const uids = new Map(plan.writes.map(({ desired, live }) => [keyOf(desired), live?.metadata.uid]));
  const entriesOfApp = (): InventoryEntry[] =>
    plan.writes.map(({ desired }) => ({ ...refOf(desired), uid: uids.get(keyOf(desired)) }));
  const held = plan.inventories.find(({ name }) => name === plan.name)?.entries ?? [];
  const departed = held.filter((entry) => !uids.has(keyOfRef(entry)));
  const record = async (inventory: Omit<Inventory, 'name'>): Promise<void> => {
    await options.lock.confirm();
    const manifest = inventoryManifest({ name: plan.name, ...inventory });
    await options.kubectl.write(applyArguments(plan.ownership.manager), [manifest]);
  };

  await record({ isComplete: false, entries: [...entriesOfApp(), ...departed] });
  for (const step of plan.steps) {
    await options.lock.confirm();
    for (const written of await runStep(step, plan, options)) uids.set(keyOf(written), written.metadata.uid);
  }
  await record({ isComplete: true, entries: entriesOfApp() });
}

/** Returns the objects that the step has written. */
async function runStep({ verb, objects }: Step, plan: Plan, options: ApplyOptions): Promise<KubeObject[]> {
  const { kubectl, report, waitsForPods } = options;
  const subject = someOf(objects.map(titleOf));
  switch (verb) {
    case 'write':
      report(`Applying ${subject}`);
      await takeOver(objects, plan, kubectl);
      return kubectl.write(applyArguments(plan.ownership.manager), objects);
    case 'remove':
      report(`Removing ${subject}`);
      for (const pool of objects.filter((each) => isCalico(each) && each.kind === 'IPPool')) {
        await unlock(pool, kubectl);
      }
      await kubectl.delete(objects);
      return [];
    case 'await-crds':
      await awaitReady(objects, options);
      return [];
    case 'await-rollouts':
    case 'await-pods-gone':
      if (!waitsForPods) return [];
      report(verb === 'await-rollouts' ? `Waiting for ${subject}` : `Waiting for the pods of ${subject} to end`);
      await (verb === 'await-rollouts' ? awaitReady : awaitPodsGone)(objects, options);
      return [];
  }
}

/** Replaces those of the objects that others have written to. Each is read anew, as its status may have moved on. */
async function takeOver(objects: readonly KubeObject[], { writes, ownership }: Plan, kubectl: Kubectl): Promise<void> {
  const desired = new ObjectSet(objects);
  const shared = writes.flatMap(({ live }) => {
    const wanted = live && desired.versionOf(live);
    return wanted && takeoverOf(live, wanted, ownership).needsReplace ? [wanted] : [];
  });
  for (let attempt = 1; ; attempt++) {
    const replacements = (await kubectl.reread(shared)).flatMap((live) => {
      const { result, needsReplace } = takeoverOf(live, desired.versionOf(live)!, ownership);
      const { resourceVersion } = live.metadata;
      return needsReplace ? [{ ...result, metadata: { ...result.metadata, resourceVersion } }] : [];
    });
    try {
      await kubectl.write(replaceArguments(ownership.manager), replacements);
      return;
    } catch (error) {
      if (!(error instanceof KubectlError && error.isConflict) || attempt === MAX_REPLACE_ATTEMPTS) throw error;
    }
  }
}

/** Lifts a pool's delete protection, unless the pool has given out an address since the plan was made. */
async function unlock(pool: KubeObject, kubectl: Kubectl): Promise<void> {
  const apiGroup = groupOf(pool.apiVersion);
  const blocks = await kubectl
    .get([`ipamblocks.${CALICO_CRD_GROUP}`])
    .catch((error) =>
      apiGroup === CALICO_CRD_GROUP ? Promise.reject(error) : kubectl.get([`ipamblocks.${apiGroup}`]),
    );
  if (allocationsIn(pool, new ObjectSet(blocks)) > 0) {
    throw new Error(`${titleOf(pool)} has given out an address since the plan was made, so it is not removed`);
  }
  const name = `ippools.${apiGroup}/${pool.metadata.name}`;
  await kubectl.run(['annotate', '--overwrite', name, `${ALLOW_DELETE_ANNOTATION}=true`]);
}
