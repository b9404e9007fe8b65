import { Ledger, ObjectEntry } from './ledger';
import { k8s } from '../kube/k8s';

const WORKLOAD_KINDS = ['DaemonSet', 'Deployment', 'StatefulSet', 'Job', 'CronJob'];

/** A workload as it will be written, JSON patches included. */
export interface RenderedWorkload extends ObjectEntry {
  readonly pod: k8s.PodSpec;
  /** Init containers first. */
  readonly containers: k8s.Container[];
}

export function renderedWorkloads(ledger: Ledger): RenderedWorkload[] {
  return ledger.objects.filter(({ object }) => WORKLOAD_KINDS.includes(object.kind)).map((entry) => {
    const { spec } = entry.object.toJson();
    const pod: k8s.PodSpec = (spec.jobTemplate?.spec ?? spec).template.spec;
    return { ...entry, pod, containers: [...pod.initContainers ?? [], ...pod.containers] };
  });
}
