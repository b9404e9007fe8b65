import { AppObject } from './app';
import { runChecks } from './checks';
import { calicoNodeOf } from './checks/installs';
import { analyzerOf, bearsOnConnections, changesBetween, isMoreOpenThanBoth } from './connections';
import { fieldManagerOf, Inventory } from './inventory';
import { Kubectl } from './kubectl';
import { advice, Notice, RefusalId } from './notices';
import { isController, keyOf, keyOfRef, KubeObject, ObjectSet, titleOf } from './objects';
import { dependentsIn } from './pods';
import { orderByAnalysis, orderByRule, PolicyEdit, PolicyOrder } from './policy-order';
import { checkEmptyPaths, planPruning } from './pruning';
import { Snapshot, takeSnapshot } from './snapshot';
import { orderSteps, stageOf, Step } from './steps';
import { isAppliedBy, Ownership } from './takeover';
import { changesCluster, previewWrites, Write } from './writes';
import { isVpnAccessList } from '../analysis/input/vpn';
import { Change } from '../analysis/map/diff';
import { describeOrigin } from '../analysis/policy';

/** Bounds the search for a safe order: the states that it analyses, times the objects of each. */
const MAX_ANALYSED_OBJECTS = 50_000;
const MAX_ANALYSED_STATES = 100;
/** The pairs of peers that a plan compares. Each takes some 20 microseconds, and nobody reads that many. */
const MAX_PAIRS = 250_000;

export interface PlanRequest {
  readonly input: readonly AppObject[];
  /** The files and folders of the input that hold no object. */
  readonly emptyPaths: readonly string[];
  /** The inventory's name. */
  readonly name: string;
  readonly allowed: readonly RefusalId[];
}

/** A workload whose pods would be replaced. */
export interface Restart {
  readonly workload: KubeObject;
  readonly pods: readonly string[];
}

export interface Plan {
  readonly name: string;
  readonly context: string;
  readonly kubernetesVersion: string;
  /** One for each object of the app, changed or not. */
  readonly writes: readonly Write[];
  readonly removed: readonly KubeObject[];
  /** Objects of the app that exist, and that the inventory does not hold yet. */
  readonly adopted: readonly KubeObject[];
  readonly restarts: readonly Restart[];
  readonly connections: readonly Change[];
  /** Refusals first. */
  readonly notices: readonly Notice[];
  readonly steps: readonly Step[];
  /** All inventories of the cluster, as they were when the plan was made. */
  readonly inventories: readonly Inventory[];
  /** Whether the last apply under this name did not reach its end. */
  readonly isResumed: boolean;
  readonly ownership: Ownership;
}

export function hasChanges({ writes, removed, isResumed }: Plan): boolean {
  return writes.some(changesCluster) || removed.length > 0 || isResumed;
}

export function isRefused({ notices }: Plan): boolean {
  return notices.some(({ isRefusal }) => isRefusal);
}

/** Reads the cluster, and changes nothing in it. */
export async function makePlan(kubectl: Kubectl, { input, emptyPaths, name, allowed }: PlanRequest): Promise<Plan> {
  const snapshot = await takeSnapshot(kubectl, input, name);
  const { app, live, inventories } = snapshot;
  const ownership = { manager: fieldManagerOf(name), installsCalico: calicoNodeOf(app.objects) !== undefined };
  const preview = await previewWrites(kubectl, snapshot, ownership);
  const { writes } = preview;
  const pruning = planPruning(snapshot, name);
  const { removed } = pruning;

  const changed = writes.filter(changesCluster);
  const dependentsOf = dependentsIn(live);
  const rolled = changed.filter(replacesPods).map((write) => write.live!);
  const endedPods = [...rolled, ...removed].flatMap(dependentsOf);
  const stored = changed.map((write) => write.after);
  const after = live.changed(stored, removed);
  const analysis = analyse(snapshot, after.changed([], endedPods), changed, removed);

  const notices = [
    ...runChecks({ ...snapshot, name, after, removed, manager: ownership.manager }),
    ...preview.notices,
    ...checkEmptyPaths(emptyPaths, removed),
    ...pruning.notices,
    ...analysis.notices,
    ...stored.filter(isVpnAccessList).map(vpnAccessChanges),
  ].map((notice) => ({ ...notice, isRefusal: notice.isRefusal && !allowed.includes(notice.id as RefusalId) }));

  const inventory = inventories.find((each) => each.name === name);
  const held = new Set(inventory?.entries.map(keyOfRef));
  const isResumed = inventory?.isComplete === false;
  return {
    name,
    context: kubectl.context,
    kubernetesVersion: snapshot.kubernetesVersion,
    writes,
    removed,
    adopted: writes.flatMap((write) => (write.live && !held.has(keyOf(write.live)) ? [write.live] : [])),
    restarts: rolled.map((workload) => ({ workload, pods: podNames(dependentsOf(workload)) })),
    connections: analysis.connections,
    notices: [...notices.filter(({ isRefusal }) => isRefusal), ...notices.filter(({ isRefusal }) => !isRefusal)],
    steps: stepsOf({ writes, removed, isResumed, ownership }, analysis.policyOrder),
    inventories,
    isResumed,
    ownership,
  };
}

/** A bare ServiceAccount has no field to own, and the server records no manager for it. */
function lacksOwnership({ desired, live }: Write, { manager }: Ownership): boolean {
  const { apiVersion: _version, kind: _kind, metadata, ...content } = desired;
  const hasFields = Object.keys({ ...content, ...metadata.labels, ...metadata.annotations }).length > 0;
  return hasFields && !isAppliedBy(live!, manager);
}

function replacesPods({ desired, fields }: Write): boolean {
  return isController(desired) && fields.some(({ path }) => path.startsWith('spec.template'));
}

function podNames(objects: readonly KubeObject[]): string[] {
  return objects.filter(({ kind }) => kind === 'Pod').map(({ metadata }) => metadata.name);
}

function stepsOf(
  { writes, removed, isResumed, ownership }: Pick<Plan, 'writes' | 'removed' | 'isResumed' | 'ownership'>,
  order: PolicyOrder,
): Step[] {
  const desiredByKey = new Map(writes.map(({ desired }) => [keyOf(desired), desired]));
  // The order was found with the objects as they would be stored.
  const early = order.early.map((batch) =>
    batch.map((edit) => ({ ...edit, object: desiredByKey.get(keyOf(edit.object)) ?? edit.object })),
  );
  const ordered = new Set(early.flat().map(({ object }) => object));
  const isUnsettled = (write: Write): boolean => isResumed || changesCluster(write);
  const needsWrite = (write: Write): boolean => isUnsettled(write) || lacksOwnership(write, ownership);
  return orderSteps({
    written: writes.flatMap((write) => (needsWrite(write) && !ordered.has(write.desired) ? [write.desired] : [])),
    removed,
    policyOrder: { ...order, early },
    unsettled: writes.filter(isUnsettled).map(({ desired }) => desired),
  });
}

interface Analysis {
  readonly connections: readonly Change[];
  readonly policyOrder: PolicyOrder;
  readonly notices: readonly Notice[];
}

function analyse(
  snapshot: Snapshot,
  after: ObjectSet,
  changed: readonly Write[],
  removed: readonly KubeObject[],
): Analysis {
  const edits = policyEdits(changed, removed);
  const byRule: Analysis = { connections: [], policyOrder: orderByRule(edits), notices: [] };
  const relevant = [...changed.map((write) => write.after), ...removed].filter(bearsOnConnections);
  if (relevant.length === 0) return byRule;

  try {
    const [older, newer] = [snapshot.live, after].map((state) => analyzerOf(state, snapshot));
    const connections = changesBetween(older, newer, MAX_PAIRS);
    if (!connections) {
      return { ...byRule, notices: edits.length > 1 ? [TOO_MANY_PAIRS, UNPROVEN_ORDER] : [TOO_MANY_PAIRS] };
    }
    const notices = newer.cluster.unread.map(({ origin }) =>
      advice('connections-unknown', `${describeOrigin(origin)} cannot be read, so more may open or close`),
    );
    const hasStatesBetween = edits.length > 0 && relevant.length > 1;
    if (!hasStatesBetween || older.cluster.workloads.length === 0) return { ...byRule, connections, notices };

    const tiers = changed.map((write) => write.after).filter((object) => stageOf(object) === 'tier');
    const isTooOpen = (state: ObjectSet): boolean =>
      isMoreOpenThanBoth(analyzerOf(state, snapshot), older, newer, MAX_PAIRS / edits.length);
    const maxTrials = Math.min(MAX_ANALYSED_STATES, Math.max(1, Math.floor(MAX_ANALYSED_OBJECTS / after.all.length)));
    const policyOrder =
      edits.length > maxTrials
        ? byRule.policyOrder
        : orderByAnalysis(edits, snapshot.live.changed(tiers), isTooOpen, maxTrials);
    return { connections, policyOrder, notices: policyOrder.isProven ? notices : [...notices, UNPROVEN_ORDER] };
  } catch (error) {
    // Anyone may have put a policy in the cluster that the analysis refuses, and that must not block a repair.
    if ((error as Error).name !== 'Error') throw error;
    const message = `no connection is listed, as the analysis stopped at ${(error as Error).message}`;
    return { ...byRule, notices: [advice('connections-unknown', message)] };
  }
}

function vpnAccessChanges(accessList: KubeObject): Notice {
  const problem = `${titleOf(accessList)} sets who reaches what through a VPN gateway, which is not listed here`;
  return advice('connections-unknown', `${problem}; read its fields, or the app's network.report()`);
}

const TOO_MANY_PAIRS = advice(
  'connections-unknown',
  `the change bears on more than ${MAX_PAIRS} pairs of peers, so no connection is listed; ` +
    'apply the policies of a few namespaces at a time to see them',
);

const UNPROVEN_ORDER = advice(
  'order-not-safe',
  'no order of the policy changes was found that is never more open than both the old and the new state, so what ' +
    'closes is written first; to be sure, apply what closes and what opens in two runs',
);

function policyEdits(changed: readonly Write[], removed: readonly KubeObject[]): PolicyEdit[] {
  const edits: PolicyEdit[] = [
    ...changed.map(({ live, after }): PolicyEdit => ({ action: live ? 'change' : 'create', object: after })),
    ...removed.map((object): PolicyEdit => ({ action: 'remove', object })),
  ];
  // Policies select namespaces and accounts by their labels.
  const relabels = ({ action, object }: PolicyEdit): boolean =>
    action === 'change' && ['Namespace', 'ServiceAccount'].includes(object.kind);
  return edits.filter((edit) => stageOf(edit.object) === 'policy' || relabels(edit));
}
