import { setTimeout as sleep } from 'timers/promises';
import { Kubectl, KubectlError } from './kubectl';
import { keyOf, KubeObject, ObjectSet, titleOf } from './objects';
import { progressOf, troubleOf } from './rollout-status';
import { someOf, sortedBy, unique } from '../values/lists';

const FIRST_POLL_MS = 250;
const SLOWEST_POLL_MS = 2000;

export interface WaitOptions {
  readonly kubectl: Kubectl;
  /** How long nothing may advance. A rollout to a thousand nodes takes hours, and is healthy all the while. */
  readonly limitMs: number;
  readonly report: (line: string) => void;
}

/** Waits for CRDs, workloads or Jobs. Throws, naming the pod and the cause, if one fails or stalls. */
export async function awaitReady(objects: readonly KubeObject[], options: WaitOptions): Promise<void> {
  const { kubectl, report } = options;
  const bestScores = new Map<string, number>();
  const reported = new Map<string, string>();
  let pending = objects;

  const isDone = await poll(options, async (noteProgress) => {
    const current = new ObjectSet(await kubectl.reread(pending));
    const waiting: KubeObject[] = [];
    for (const object of pending) {
      const live = current.versionOf(object);
      if (!live) throw new Error(`${titleOf(object)} was deleted while apply waited for it`);
      const { state, score, text } = progressOf(live);
      if (state === 'failed') throw new Error(`${await explain(kubectl, live)}; delete the Job to run it again`);
      if (state === 'waiting') waiting.push(live);

      const key = keyOf(live);
      if (score > (bestScores.get(key) ?? 0)) {
        bestScores.set(key, score);
        noteProgress();
      }
      if (reported.get(key) !== text && live.kind !== 'CustomResourceDefinition') report(`  ${titleOf(live)}: ${text}`);
      reported.set(key, text);
    }
    pending = waiting;
    return pending.length === 0;
  });
  if (isDone) return;
  const causes = await Promise.all(pending.slice(0, 3).map((object) => explain(kubectl, object)));
  throw new Error(`nothing has advanced for ${options.limitMs / 1000} s: ${causes.join('. ')}`);
}

export async function awaitPodsGone(workloads: readonly KubeObject[], options: WaitOptions): Promise<void> {
  let pods: KubeObject[] = [];
  const isDone = await poll(options, async () => {
    pods = [];
    for (const workload of workloads) pods.push(...(await podsOf(options.kubectl, workload)));
    return pods.length === 0;
  });
  if (isDone) return;
  throw new Error(`${someOf(pods.map(titleOf))} did not end within ${options.limitMs / 1000} s; see to its node`);
}

/** Returns false at the time limit. Outlasts an API server that is away for a while, as under a new network. */
async function poll({ limitMs }: WaitOptions, check: (noteProgress: () => void) => Promise<boolean>): Promise<boolean> {
  let advancedAt = performance.now();
  const isLate = (): boolean => performance.now() - advancedAt > limitMs;
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(2 * pause, SLOWEST_POLL_MS)) {
    try {
      if (await check(() => (advancedAt = performance.now()))) return true;
    } catch (error) {
      if (!(error instanceof KubectlError) || isLate()) throw error;
    }
    if (isLate()) return false;
    await sleep(pause);
  }
}

/** The pods that match the workload's selector, and that it or one of its ReplicaSets owns. */
async function podsOf(kubectl: Kubectl, { kind, metadata, spec }: KubeObject): Promise<KubeObject[]> {
  const labels = Object.entries(spec?.selector?.matchLabels ?? {}).map(([key, value]) => `${key}=${value}`);
  if (labels.length === 0) return [];
  const pods = await kubectl.get(['pods', `--namespace=${metadata.namespace}`, `--selector=${labels.join(',')}`]);
  return pods.filter((pod) => {
    const owner = pod.metadata.ownerReferences?.[0];
    return kind === 'Deployment'
      ? owner?.name === `${metadata.name}-${pod.metadata.labels['pod-template-hash']}`
      : owner?.uid === metadata.uid;
  });
}

async function explain(kubectl: Kubectl, object: KubeObject): Promise<string> {
  const { namespace } = object.metadata;
  const state = `${titleOf(object)}: ${progressOf(object).text}`;
  if (namespace === undefined) return state;

  const [pods, events] = await Promise.all([
    podsOf(kubectl, object),
    kubectl.get(['events', `--namespace=${namespace}`, '--field-selector=type=Warning']),
  ]);
  const inOrder = sortedBy(events, (event) => event.lastTimestamp ?? event.eventTime ?? '');
  const lastWarnings = new Map<string, string>(inOrder.map((event) => [event.involvedObject.uid, event.message]));
  const troubles = pods.flatMap((pod) => {
    const { name, uid } = pod.metadata;
    const trouble = troubleOf(pod, lastWarnings.get(uid));
    const place = pod.spec.nodeName ? ` on ${pod.spec.nodeName}` : '';
    return trouble
      ? [`pod ${name}${place}: ${trouble}; see "kubectl logs -n ${namespace} ${name} --all-containers"`]
      : [];
  });
  // A pod that admission refuses never exists, and only its workload tells.
  const refused = object.status?.conditions?.find(({ type }: any) => type === 'ReplicaFailure')?.message;
  const causes =
    troubles.length > 0 ? troubles : unique([refused ?? lastWarnings.get(object.metadata.uid) ?? []].flat());
  return causes.length > 0 ? `${state}; ${someOf(causes, 2)}` : state;
}
