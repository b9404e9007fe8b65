import { progressOf, troubleOf } from '../../src/live/rollout-status';

const object = (kind: string, spec: object, status: object) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name: 'it', generation: 2 },
  spec,
  status: { observedGeneration: 2, ...status },
});
const DAEMONS = { desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 };
const REPLICAS = { replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
const having = (type: string) => ({ conditions: [{ type, status: 'True' }] });

test.each<[string, object, object, string]>([
  ['DaemonSet', {}, DAEMONS, 'done'],
  ['DaemonSet', {}, { ...DAEMONS, observedGeneration: 1 }, 'waiting'],
  ['DaemonSet', {}, { ...DAEMONS, updatedNumberScheduled: 2 }, 'waiting'],
  ['DaemonSet', {}, { ...DAEMONS, numberAvailable: 2 }, 'waiting'],
  ['DaemonSet', { updateStrategy: { type: 'OnDelete' } }, { ...DAEMONS, updatedNumberScheduled: 0 }, 'done'],
  ['Deployment', { replicas: 2 }, REPLICAS, 'done'],
  ['Deployment', { replicas: 2 }, { ...REPLICAS, replicas: 3 }, 'waiting'],
  ['Deployment', { replicas: 0 }, {}, 'done'],
  ['Job', {}, {}, 'waiting'],
  ['Job', {}, having('Complete'), 'done'],
  ['Job', {}, having('Failed'), 'failed'],
])('a %s with %j and the status %j is %s', (kind, spec, status, state) => {
  expect(progressOf(object(kind, spec, status)).state).toBe(state);
});

test("a pod's trouble is that of its first container that fails", () => {
  const initContainerStatuses = [
    { name: 'guard', ready: false, state: { terminated: { exitCode: 0 } } },
    {
      name: 'install-cni',
      ready: false,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { exitCode: 1, message: 'no token\n' } },
    },
  ];
  expect(troubleOf(object('Pod', {}, { initContainerStatuses }), 'Back-off')).toBe(
    'the container install-cni is in CrashLoopBackOff, and exited with 1 (no token); its last warning: Back-off',
  );
  const conditions = [{ type: 'PodScheduled', status: 'False', message: 'no free ports' }];
  expect(troubleOf(object('Pod', {}, { conditions }), undefined)).toBe('it cannot be scheduled: no free ports');
  expect(troubleOf(object('Pod', {}, having('Ready')), 'an old warning')).toBeUndefined();
});
