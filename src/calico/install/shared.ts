import { k8s } from '../../kube/k8s';
import { ObjectSink } from '../../kube/manifest';

/** What one feature, such as TLS, adds to a container and its pod. */
export interface PodParts {
  readonly env: k8s.EnvVar[];
  readonly volumes: k8s.Volume[];
  readonly mounts: k8s.VolumeMount[];
}

export const TOLERATE_ALL: k8s.Toleration[] = [
  { effect: 'NoSchedule', operator: 'Exists' },
  { key: 'CriticalAddonsOnly', operator: 'Exists' },
  { effect: 'NoExecute', operator: 'Exists' },
];

export const SECCOMP: k8s.PodSecurityContext = { seccompProfile: { type: 'RuntimeDefault' } };

/** The group through which a pod that is not root reads its Secret. */
export const SECRET_GROUP = 65534;

/** The mode of a Secret's files that lets `SECRET_GROUP` read them. */
export const GROUP_READABLE = 0o440;

/** Upstream's label and selector for each workload. */
export function appLabels(name: string): Record<string, string> {
  return { 'k8s-app': name };
}

export function appMetadata(name: string, namespace: string): k8s.ObjectMeta {
  return { name, namespace, labels: appLabels(name) };
}

export function unprivileged(): k8s.SecurityContext {
  return { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
}

export function addDisruptionBudget(sink: ObjectSink, name: string, namespace: string): void {
  sink.addObject(
    k8s.KubePodDisruptionBudget.manifest({
      metadata: appMetadata(name, namespace),
      spec: { maxUnavailable: k8s.IntOrString.fromNumber(1), selector: { matchLabels: appLabels(name) } },
    }),
  );
}
