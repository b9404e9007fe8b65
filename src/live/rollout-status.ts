import { KubeObject } from './objects';

/** How far an object is from being ready. */
export interface Progress {
  readonly state: 'done' | 'waiting' | 'failed';
  /** Grows as the rollout goes on. */
  readonly score: number;
  readonly text: string;
}

function conditionOf({ status }: KubeObject, type: string): any {
  return status?.conditions?.find((condition: any) => condition.type === type && condition.status === 'True');
}

/** Judges as `kubectl rollout status` does, which can watch only one workload at a time, and no Job or CRD. */
export function progressOf(object: KubeObject): Progress {
  const { kind, metadata, spec, status = {} } = object;
  if (kind === 'CustomResourceDefinition') return milestone(conditionOf(object, 'Established'), 'established');
  if (kind === 'Job') {
    const failure = conditionOf(object, 'Failed');
    if (failure) return { state: 'failed', score: 0, text: `failed (${failure.message ?? failure.reason})` };
    return milestone(spec.suspend || conditionOf(object, 'Complete'), 'complete');
  }
  if ((status.observedGeneration ?? 0) < metadata.generation) return milestone(false, 'seen by its controller');
  if (spec.updateStrategy?.type === 'OnDelete' || spec.paused) return milestone(true, 'left to be rolled out by hand');

  const isDaemonSet = kind === 'DaemonSet';
  const wanted = (isDaemonSet ? status.desiredNumberScheduled : spec.replicas) ?? 0;
  const updated = (isDaemonSet ? status.updatedNumberScheduled : status.updatedReplicas) ?? 0;
  const available = (isDaemonSet ? status.numberAvailable : status.availableReplicas) ?? 0;
  const heldBack = spec.updateStrategy?.rollingUpdate?.partition ?? 0;
  const hasOldPods = kind === 'Deployment' && status.replicas > updated;
  return {
    state: updated >= wanted - heldBack && available >= wanted && !hasOldPods ? 'done' : 'waiting',
    score: 1 + 2 * updated + available,
    text: `${updated} of ${wanted} pods updated, ${available} available`,
  };
}

function milestone(isReached: unknown, name: string): Progress {
  return isReached ? { state: 'done', score: 1, text: name } : { state: 'waiting', score: 0, text: `not yet ${name}` };
}

/** Why a pod is not ready, from its status and its last warning event. Undefined if it is ready. */
export function troubleOf(pod: KubeObject, lastWarning: string | undefined): string | undefined {
  const { status = {} } = pod;
  if (pod.metadata.deletionTimestamp) return 'it is still terminating';
  if (conditionOf(pod, 'Ready') || status.phase === 'Succeeded') return undefined;
  const unscheduled = status.conditions?.find((each: any) => each.type === 'PodScheduled' && each.status === 'False');
  if (unscheduled) return `it cannot be scheduled: ${unscheduled.message}`;

  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const container = containers.find(({ ready, state }) => !ready && state?.terminated?.exitCode !== 0);
  const cause = container ? containerTrouble(container) : `it is ${status.phase ?? 'Pending'}`;
  return lastWarning ? `${cause}; its last warning: ${lastWarning}` : cause;
}

function containerTrouble({ name, state = {}, lastState = {} }: any): string {
  const withMessage = (text: string, message?: string): string => (message ? `${text} (${message.trim()})` : text);
  const ended = state.terminated ?? lastState.terminated;
  const facts = [
    ...(state.waiting ? [withMessage(`is in ${state.waiting.reason}`, state.waiting.message)] : []),
    ...(state.running ? ['runs but is not ready'] : []),
    ...(ended ? [withMessage(`exited with ${ended.exitCode}`, ended.message ?? ended.reason)] : []),
  ];
  return `the container ${name} ${facts.join(', and ')}`;
}
