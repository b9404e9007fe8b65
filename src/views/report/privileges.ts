import { code, list, table } from './markdown';
import { Subject } from './subject';
import { k8s } from '../../kube/k8s';
import { describeObject } from '../../model/cluster-model';
import { sortedBy } from '../../values/lists';
import { RenderedWorkload } from '../workloads';

const READ_VERBS = ['get', 'list', 'watch'];

const covers = (names: readonly string[] | undefined, name: string): boolean =>
  names?.includes(name) || names?.includes('*') || false;

function userOf({ pod, containers }: RenderedWorkload): string {
  return list(
    containers.map(({ securityContext: own }) => {
      const user = own?.runAsUser ?? pod.securityContext?.runAsUser;
      if (user !== undefined) return user === 0 ? 'root' : String(user);
      return (own?.runAsNonRoot ?? pod.securityContext?.runAsNonRoot) ? 'not root' : "the image's";
    }),
  );
}

function workloadRow(workload: RenderedWorkload): string[] {
  const { pod, containers } = workload;
  // The rendered pod has the YAML's spelling, which the generated type changes.
  const shared = Object.entries({ hostNetwork: 'network', hostPID: 'processes', hostIPC: 'IPC' }).filter(
    ([field]) => pod[field as keyof k8s.PodSpec],
  );
  const isWritten = (volume: string): boolean =>
    containers.some(({ volumeMounts = [] }) => volumeMounts.some(({ name, readOnly }) => name === volume && !readOnly));
  return [
    code(describeObject(workload)),
    list(shared.map(([, word]) => word)),
    userOf(workload),
    list(containers.filter(({ securityContext }) => securityContext?.privileged).map(({ name }) => code(name))),
    list(
      containers
        .flatMap(({ securityContext }) => securityContext?.capabilities?.add ?? [])
        .sort()
        .map(code),
    ),
    list(
      (pod.volumes ?? [])
        .flatMap(({ name, hostPath }) =>
          hostPath ? [code(hostPath.path) + (isWritten(name) ? '' : ' (read-only)')] : [],
        )
        .sort(),
    ),
  ];
}

function roleRows({ roles }: Subject): string[][] {
  return roles.flatMap((role) => {
    const rules: k8s.PolicyRule[] = role.manifest.rules ?? [];
    const writes = rules
      .filter(({ verbs }) => verbs.some((verb) => !READ_VERBS.includes(verb)))
      .flatMap(({ resources = [] }) => resources);
    const secrets = rules
      .filter(({ apiGroups, resources }) => covers(apiGroups, '') && covers(resources, 'secrets'))
      .flatMap(({ resourceNames }) => resourceNames?.map(code) ?? ['**all**']);
    return writes.length + secrets.length > 0
      ? [[code(describeObject(role)), list(writes.sort().map(code)), list(secrets)]]
      : [];
  });
}

export function privileges(subject: Subject): string[] {
  const headings = [
    'Workload',
    "Shares the host's",
    'User',
    'Privileged containers',
    'Added capabilities',
    'Host paths',
  ];
  return [
    table(headings, sortedBy(subject.workloads.map(workloadRow), String), 'The app runs no pods.'),
    table(
      ['Role', 'May write', 'Secrets'],
      sortedBy(roleRows(subject), String),
      'No role may write anything, or read a Secret.',
    ),
  ];
}
