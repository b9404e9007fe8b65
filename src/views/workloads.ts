import { k8s } from '../kube/k8s';
import { RenderedObject } from '../model/cluster-model';
import { unique } from '../values/lists';

export const WORKLOAD_KINDS: readonly string[] = ['DaemonSet', 'Deployment', 'StatefulSet', 'Job', 'CronJob'];

/** A workload as it will be written, JSON patches included. */
export interface RenderedWorkload extends RenderedObject {
  readonly pod: k8s.PodSpec;
  /** Init containers first. */
  readonly containers: k8s.Container[];
}

export function toWorkload(object: RenderedObject): RenderedWorkload {
  const { spec } = object.manifest;
  const pod: k8s.PodSpec = (spec.jobTemplate?.spec ?? spec).template.spec;
  return { ...object, pod, containers: [...(pod.initContainers ?? []), ...pod.containers] };
}

/** Each image that the workloads pull, sorted. */
export function imagesOf(workloads: readonly RenderedObject[]): string[] {
  const containers = workloads.flatMap((workload) => toWorkload(workload).containers);
  return unique(containers.map(({ image }) => image!)).sort();
}
