export const JOB_NAME_LABELS = ['job-name', 'batch.kubernetes.io/job-name'];
const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

/** The labels that each controller adds to its pods. */
export const LABELS_BY_CONTROLLER: Readonly<Record<string, readonly string[]>> = {
  Deployment: ['pod-template-hash'],
  Rollout: ['rollouts-pod-template-hash'],
  StatefulSet: ['controller-revision-hash', 'statefulset.kubernetes.io/pod-name', 'apps.kubernetes.io/pod-index'],
  DaemonSet: ['controller-revision-hash', 'pod-template-generation'],
  Job: JOB_UID_LABELS,
  CronJob: [...JOB_NAME_LABELS, ...JOB_UID_LABELS],
};
export const CONTROLLER_LABELS: ReadonlySet<string> = new Set(Object.values(LABELS_BY_CONTROLLER).flat());
