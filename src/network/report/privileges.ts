import { code, grouped, list, prose, sortedBy, table } from './markdown';
import { Subject } from './subject';
import { k8s } from '../../kube/k8s';
import { RenderedWorkload } from '../workloads';

const READ_VERBS = ['get', 'list', 'watch'];

const covers = (names: readonly string[] | undefined, name: string): boolean => names?.includes(name) || names?.includes('*') || false;

function userOf({ pod, containers }: RenderedWorkload): string {
  return list(containers.map(({ securityContext: own }) => {
    const user = own?.runAsUser ?? pod.securityContext?.runAsUser;
    if (user !== undefined) return user === 0 ? 'root' : String(user);
    return own?.runAsNonRoot ?? pod.securityContext?.runAsNonRoot ? 'not root' : "the image's";
  }));
}

function workloadRow(workload: RenderedWorkload): string[] {
  const { pod, containers } = workload;
  // The rendered pod has the YAML's spelling, which the generated type changes.
  const shared = Object.entries({ hostNetwork: 'network', hostPID: 'processes', hostIPC: 'IPC' }).filter(([field]) => pod[field as keyof k8s.PodSpec]);
  const isWritten = (volume: string): boolean =>
    containers.some(({ volumeMounts = [] }) => volumeMounts.some(({ name, readOnly }) => name === volume && !readOnly));
  return [
    code(workload.identity),
    list(shared.map(([, word]) => word)),
    userOf(workload),
    list(containers.filter(({ securityContext }) => securityContext?.privileged).map(({ name }) => code(name))),
    list(containers.flatMap(({ securityContext }) => securityContext?.capabilities?.add ?? []).sort().map(code)),
    list((pod.volumes ?? []).flatMap(({ name, hostPath }) => (hostPath ? [code(hostPath.path) + (isWritten(name) ? '' : ' (read-only)')] : [])).sort()),
  ];
}

function roleRows({ ledger }: Subject): string[][] {
  return ledger.objects.filter(({ object }) => object.kind === 'Role' || object.kind === 'ClusterRole').flatMap(({ identity, object }) => {
    const rules: k8s.PolicyRule[] = object.toJson().rules ?? [];
    const writes = rules.filter(({ verbs }) => verbs.some((verb) => !READ_VERBS.includes(verb))).flatMap(({ resources = [] }) => resources);
    const secrets = rules.filter(({ apiGroups, resources }) => covers(apiGroups, '') && covers(resources, 'secrets'))
      .flatMap(({ resourceNames }) => resourceNames?.map(code) ?? ['**all**']);
    return writes.length + secrets.length > 0 ? [[code(identity), list(writes.sort().map(code)), list(secrets)]] : [];
  });
}

export function privileges(subject: Subject, workloads: readonly RenderedWorkload[]): string[] {
  const headings = ['Workload', "Shares the host's", 'User', 'Privileged containers', 'Added capabilities', 'Host paths'];
  return [
    table(headings, sortedBy(workloads.map(workloadRow), String), 'The app runs no pods.'),
    table(['Role', 'May write', 'Secrets'], sortedBy(roleRows(subject), String), 'No role may write anything, or read a Secret.'),
  ];
}

export function images(workloads: readonly RenderedWorkload[]): string[] {
  const uses = sortedBy(workloads.flatMap(({ identity, containers }) => containers.map(({ image }) => [code(image), code(identity)])), String);
  return [table(['Image', 'Used by'], grouped(uses, ([image]) => image).map((same) => [same[0][0], list(same.map(([, user]) => user))]))];
}

export function warnings({ ledger }: Subject): string[] {
  return [table(['Construct', 'Warning', 'Id'], ledger.warnings.list().map(({ path, message, id }) => [code(path), prose(message), code(id)]))];
}
