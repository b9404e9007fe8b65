import { containersOf, isCalico, isController, isJob, KubeObject } from './objects';
import { isNetworkSet, isPolicy, PolicyEdit, PolicyOrder } from './policy-order';

/** One thing that `apply` does, to some objects. */
export interface Step {
  readonly verb: 'write' | 'remove' | 'await-crds' | 'await-rollouts' | 'await-pods-gone';
  readonly objects: readonly KubeObject[];
}

/** When an object is needed, from first to last. */
type Stage = 'foundation' | 'tier' | 'policy' | 'support' | 'setting' | 'workload' | 'job';

export function stageOf(object: KubeObject): Stage {
  const { kind } = object;
  if (kind === 'CustomResourceDefinition' || kind === 'Namespace') return 'foundation';
  if (isPolicy(object) || isNetworkSet(object)) return 'policy';
  if (isCalico(object)) return kind === 'Tier' ? 'tier' : 'setting';
  if (isJob(object)) return 'job';
  return isController(object) || kind === 'CronJob' || kind === 'Pod' ? 'workload' : 'support';
}

export interface StepInput {
  /** The objects to write, in the input's order, without those that `policyOrder` has. */
  readonly written: readonly KubeObject[];
  readonly removed: readonly KubeObject[];
  readonly policyOrder: PolicyOrder;
  /** The app's objects whose rollout may not have ended. */
  readonly unsettled: readonly KubeObject[];
}

/** Policies come before whatever enforces or obeys them, and settings before the pods that read them. */
export function orderSteps({ written, removed, policyOrder, unsettled }: StepInput): Step[] {
  const write = (stage: Stage): Step => ({ verb: 'write', objects: inStage(written, stage) });
  const remove = (objects: readonly KubeObject[]): Step => ({ verb: 'remove', objects });
  const edit = (batch: readonly PolicyEdit[]): Step => ({
    verb: batch[0].action === 'remove' ? 'remove' : 'write',
    objects: batch.map(({ object }) => object),
  });

  const oldWorkloads = [...inStage(removed, 'workload'), ...inStage(removed, 'job')];
  const superseded = oldWorkloads.filter((old) => unsettled.some((successor) => runSameDaemon(old, successor)));
  const oldSettings = inStage(removed, 'setting');
  // A host endpoint with no policy drops everything, so it goes before its policies do.
  const oldHostEndpoints = oldSettings.filter(({ kind }) => kind === 'HostEndpoint');

  const steps: Step[] = [
    write('foundation'),
    { verb: 'await-crds', objects: unsettled.filter(({ kind }) => kind === 'CustomResourceDefinition') },
    write('tier'),
    ...policyOrder.early.map(edit),
    write('policy'),
    write('support'),
    write('setting'),
    write('workload'),
    remove(superseded),
    { verb: 'await-rollouts', objects: unsettled.filter(isController) },
    remove([...oldWorkloads.filter((old) => !superseded.includes(old)), ...oldHostEndpoints]),
    // A pod needs its policies, and its account and settings, until it has ended.
    { verb: 'await-pods-gone', objects: oldWorkloads },
    ...policyOrder.late.map(edit),
    remove([...oldSettings.filter((old) => !oldHostEndpoints.includes(old)), ...inStage(removed, 'tier')]),
    remove(inStage(removed, 'support')),
    write('job'),
    { verb: 'await-rollouts', objects: unsettled.filter(isJob) },
  ];
  return steps.filter(({ objects }) => objects.length > 0);
}

function inStage(objects: readonly KubeObject[], stage: Stage): KubeObject[] {
  return objects.filter((object) => stageOf(object) === stage);
}

/** Two such pods on one node would fight over its ports, so the new one is never ready while the old one runs. */
function runSameDaemon(a: KubeObject, b: KubeObject): boolean {
  const isDaemon = ({ kind, spec }: KubeObject): boolean => kind === 'DaemonSet' && spec?.template?.spec?.hostNetwork;
  return isDaemon(a) && isDaemon(b) && containersOf(a)[0]?.name === containersOf(b)[0]?.name;
}
