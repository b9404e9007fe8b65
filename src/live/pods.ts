import { KubeObject, ObjectSet } from './objects';
import { tryParseNet } from '../analysis/sets/addresses';
import { Cidr } from '../values/address';
import { grouped } from '../values/lists';

/** The pods that have an address from the pod network. */
export function networkedPods(cluster: ObjectSet): KubeObject[] {
  return cluster.ofKind('Pod').filter(({ spec, status }) => !spec.hostNetwork && status?.podIPs?.length > 0);
}

export function addressesOfPod({ status }: KubeObject): Cidr[] {
  return (status?.podIPs ?? []).flatMap(({ ip }: any) => tryParseNet(ip) ?? []);
}

/** Returns a function that gives what a workload owns, directly or not: its ReplicaSets, Jobs and Pods. */
export function dependentsIn(cluster: ObjectSet): (workload: KubeObject) => KubeObject[] {
  const ownerOf = ({ metadata }: KubeObject): string => metadata.ownerReferences?.[0]?.uid;
  const siblings = grouped(cluster.all.filter(ownerOf), ownerOf);
  const byOwner = new Map(siblings.map((group) => [ownerOf(group[0]), group]));
  const owned = ({ metadata }: KubeObject): KubeObject[] => byOwner.get(metadata.uid) ?? [];
  return (workload) => owned(workload).flatMap((child) => [child, ...owned(child)]);
}
