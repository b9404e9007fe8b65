import { k8s } from './k8s';
import { Manifest, ObjectSink } from './manifest';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const READ: readonly string[] = ['get', 'list', 'watch'];

/** One rule of a Role or ClusterRole. The API group `''` is the core group. */
export function rule(
  apiGroups: readonly string[],
  resources: readonly string[],
  verbs: readonly string[],
  resourceNames?: string[],
): k8s.PolicyRule {
  return { apiGroups: [...apiGroups], resources: [...resources], verbs: [...verbs], resourceNames };
}

/** Adds a ServiceAccount and returns it as the subject of a binding. */
export function addServiceAccount(sink: ObjectSink, name: string, namespace: string): k8s.Subject {
  sink.addObject(k8s.KubeServiceAccount.manifest({ metadata: { name, namespace } }));
  return { kind: 'ServiceAccount', name, namespace };
}

export function userSubject(name: string): k8s.Subject {
  return { apiGroup: RBAC_GROUP, kind: 'User', name };
}

/** Adds a ClusterRole and its binding, which has the same name unless told otherwise. */
export function addClusterRole(
  sink: ObjectSink,
  name: string,
  rules: k8s.PolicyRule[],
  subjects: k8s.Subject[],
  bindingName: string = name,
): void {
  sink.addObject(k8s.KubeClusterRole.manifest({ metadata: { name }, rules }));
  sink.addObject(clusterRoleBinding(bindingName, name, subjects));
}

export function clusterRoleBinding(name: string, roleName: string, subjects: k8s.Subject[]): Manifest {
  const roleRef = { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: roleName };
  return k8s.KubeClusterRoleBinding.manifest({ metadata: { name }, roleRef, subjects });
}

/** Adds a Role and a binding of the same name. */
export function addRole(
  sink: ObjectSink,
  name: string,
  namespace: string,
  rules: k8s.PolicyRule[],
  subjects: k8s.Subject[],
): void {
  const metadata = { name, namespace };
  const roleRef = { apiGroup: RBAC_GROUP, kind: 'Role', name };
  sink.addObject(k8s.KubeRole.manifest({ metadata, rules }));
  sink.addObject(k8s.KubeRoleBinding.manifest({ metadata, roleRef, subjects }));
}
