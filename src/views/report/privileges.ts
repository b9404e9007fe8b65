import { code, list, table } from './markdown';
import { Subject } from './subject';
import { k8s } from '../../kube/k8s';
import { describeObject, RenderedObject } from '../../model/cluster-model';
import { sortedBy } from '../../values/lists';
import { RenderedWorkload } from '../workloads';

const READ_VERBS = ['get', 'list', 'watch'];

const WORKLOAD_HEADINGS = [
  'Workload',
  "Shares the host's",
  'User',
  'Privileged containers',
  'Added capabilities',
  'Host paths',
];
const ROLE_HEADINGS = ['Role', 'May write', 'Secrets'];

/** A rendered pod has the YAML's field names. The generated type spells two of them `hostPid` and `hostIpc`. */
const HOST_NAMESPACES = [
  { field: 'hostNetwork', title: 'network' },
  { field: 'hostPID', title: 'processes' },
  { field: 'hostIPC', title: 'IPC' },
];

export function privileges({ workloads, roles }: Subject): string[] {
  const workloadRows = sortedBy(workloads.map(workloadRow), String);
  const roleRows = sortedBy(roles.flatMap(rowsOfRole), String);
  return [
    table(WORKLOAD_HEADINGS, workloadRows, 'The app runs no pods.'),
    table(ROLE_HEADINGS, roleRows, 'No role may write anything, or read a Secret.'),
  ];
}

function workloadRow(workload: RenderedWorkload): string[] {
  const { pod, containers } = workload;
  return [
    code(describeObject(workload)),
    list(sharedHostNamespaces(pod)),
    list(containers.map((container) => describeUser(container, pod))),
    list(privilegedContainers(containers)),
    list(addedCapabilities(containers)),
    list(hostPaths(workload)),
  ];
}

function sharedHostNamespaces(pod: k8s.PodSpec): string[] {
  const shared = HOST_NAMESPACES.filter(({ field }) => pod[field as keyof k8s.PodSpec]);
  return shared.map(({ title }) => title);
}

function describeUser(container: k8s.Container, pod: k8s.PodSpec): string {
  const userId = container.securityContext?.runAsUser ?? pod.securityContext?.runAsUser;
  if (userId !== undefined) return userId === 0 ? 'root' : String(userId);
  const runAsNonRoot = container.securityContext?.runAsNonRoot ?? pod.securityContext?.runAsNonRoot;
  return runAsNonRoot ? 'not root' : "the image's";
}

function privilegedContainers(containers: readonly k8s.Container[]): string[] {
  const privileged = containers.filter(({ securityContext }) => securityContext?.privileged);
  return privileged.map(({ name }) => code(name));
}

function addedCapabilities(containers: readonly k8s.Container[]): string[] {
  const capabilities = containers.flatMap(({ securityContext }) => securityContext?.capabilities?.add ?? []);
  return capabilities.sort().map(code);
}

function hostPaths({ pod, containers }: RenderedWorkload): string[] {
  const mounts = containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  const paths: string[] = [];
  for (const { name, hostPath } of pod.volumes ?? []) {
    if (!hostPath) continue;
    const isWritable = mounts.some((mount) => mount.name === name && !mount.readOnly);
    paths.push(isWritable ? code(hostPath.path) : `${code(hostPath.path)} (read-only)`);
  }
  return paths.sort();
}

/** One row, or none for a role that writes nothing and has no access to Secrets. */
function rowsOfRole(role: RenderedObject): string[][] {
  const rules: k8s.PolicyRule[] = role.manifest.rules ?? [];
  const writableResources = rules.filter(allowsWriting).flatMap(({ resources = [] }) => resources);
  const secrets = rules.filter(coversSecrets).flatMap(({ resourceNames }) => resourceNames?.map(code) ?? ['**all**']);
  if (writableResources.length === 0 && secrets.length === 0) return [];
  return [[code(describeObject(role)), list(writableResources.sort().map(code)), list(secrets)]];
}

function allowsWriting({ verbs }: k8s.PolicyRule): boolean {
  return verbs.some((verb) => !READ_VERBS.includes(verb));
}

function coversSecrets({ apiGroups, resources }: k8s.PolicyRule): boolean {
  return includesOrWildcard(apiGroups ?? [], '') && includesOrWildcard(resources ?? [], 'secrets');
}

function includesOrWildcard(names: readonly string[], name: string): boolean {
  return names.includes(name) || names.includes('*');
}
