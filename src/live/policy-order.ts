import { isCalico, KubeObject, ObjectSet } from './objects';
import { POLICY_ROLES, roleOf } from '../analysis/input/objects';
import { grouped } from '../values/lists';

// The API server takes one object at a time, and Felix enforces each state on the way.

/** The write or the removal of an object that decides what may connect. */
export interface PolicyEdit {
  readonly action: 'create' | 'change' | 'remove';
  readonly object: KubeObject;
}

export interface PolicyOrder {
  /** Before the workloads change. The edits of a batch have the same action, and go in one call of kubectl. */
  readonly early: readonly (readonly PolicyEdit[])[];
  /** Removals that wait until the workloads which have left the app are gone. */
  readonly late: readonly (readonly PolicyEdit[])[];
  /** Whether each state on the way was analysed, and none is too open. */
  readonly isProven: boolean;
}

export function isPolicy({ apiVersion, kind }: KubeObject): boolean {
  const role = roleOf(apiVersion, kind);
  return role !== undefined && POLICY_ROLES.includes(role);
}

export function isNetworkSet(object: KubeObject): boolean {
  return isCalico(object) && object.kind.endsWith('NetworkSet');
}

/** The order to use without an analysis: what closes comes first, and what has left the app goes last. */
export function orderByRule(edits: readonly PolicyEdit[]): PolicyOrder {
  const batches = grouped(sortedByRank(edits, closingFirst), (edit) => String(closingFirst(edit)));
  const isRemoval = ([{ action }]: readonly PolicyEdit[]): boolean => action === 'remove';
  return { early: batches.filter((batch) => !isRemoval(batch)), late: batches.filter(isRemoval), isProven: false };
}

/**
 * Takes at each point the first edit after which the cluster is not too open. It tries the edits that open first, so
 * that traffic which both states allow goes on.
 *
 * @param maxTrials how many states may be analysed; the edits that are left then go by rule
 */
export function orderByAnalysis(
  edits: readonly PolicyEdit[],
  start: ObjectSet,
  isTooOpen: (state: ObjectSet) => boolean,
  maxTrials: number,
): PolicyOrder {
  const early: PolicyEdit[][] = [];
  let pending = sortedByRank(edits, openingFirst);
  let state = start;
  let trials = 0;
  for (;;) {
    const next = pending.find((edit) => trials++ < maxTrials && !isTooOpen(edited(state, edit)));
    if (!next) break;
    early.push([next]);
    pending = pending.filter((edit) => edit !== next);
    state = edited(state, next);
  }
  const rest = orderByRule(pending);
  // A removal that is left protects a workload which goes too, and is safe once that has gone.
  return {
    early: [...early, ...rest.early],
    late: rest.late,
    isProven: rest.early.length === 0 && trials <= maxTrials,
  };
}

function edited(state: ObjectSet, { action, object }: PolicyEdit): ObjectSet {
  return action === 'remove' ? state.changed([], [object]) : state.changed([object]);
}

function sortedByRank(edits: readonly PolicyEdit[], rankOf: (edit: PolicyEdit) => number): PolicyEdit[] {
  const orderOf = ({ object }: PolicyEdit): number => object.spec?.order ?? Number.MAX_VALUE;
  // Policies are written in the order in which they run, and removed in the opposite one.
  const byOrder = (a: PolicyEdit, b: PolicyEdit): number =>
    (orderOf(a) - orderOf(b)) * (a.action === 'remove' ? -1 : 1);
  return [...edits].sort((a, b) => rankOf(a) - rankOf(b) || byOrder(a, b));
}

function closingFirst({ action, object }: PolicyEdit): number {
  if (action === 'change') return 2;
  if (action === 'create') return isNetworkSet(object) ? 0 : onlyAllows(object) ? 3 : 1;
  if (isNetworkSet(object)) return 6;
  return onlyAllows(object) ? 4 : 5;
}

function openingFirst(edit: PolicyEdit): number {
  const isNewRestriction = closingFirst(edit) === 1;
  return isNewRestriction ? 3.5 : closingFirst(edit);
}

/** False for a policy with a Deny, and for one without rules, which isolates its pods. */
function onlyAllows({ spec }: KubeObject): boolean {
  const rules = [spec?.ingress ?? [], spec?.egress ?? []].flat();
  return rules.length > 0 && rules.every((rule) => rule?.action !== 'Deny');
}
