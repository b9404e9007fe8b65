import { Cluster } from './cluster';

export interface Subject {
  readonly user: string;
  readonly groups?: readonly string[];
}

/** Every verb on every resource. */
export interface AccessRule {
  readonly verbs: readonly string[];
  /** As kubectl spells them: `pods`, `nodes/status`, `ippools.crd.projectcalico.org`. */
  readonly resources: readonly string[];
  /** @default - all namespaces, or a cluster-wide resource */
  readonly namespace?: string;
  /** @default - every object */
  readonly name?: string;
}

/** Each entry reads like `get secrets`, or `get secrets named bgp in kube-system`. */
export interface Access {
  readonly allowed: string[];
  readonly denied: string[];
}

export function serviceAccount(namespace: string, name: string): Subject {
  return {
    user: `system:serviceaccount:${namespace}:${name}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`],
  };
}

/** Asks the API server, in one kubectl call, which of `rules` the subject may do. */
export async function reviewAccess(cluster: Cluster, subject: Subject, rules: readonly AccessRule[]): Promise<Access> {
  const questions = rules.flatMap((rule) =>
    rule.resources.flatMap((resource) => rule.verbs.map((verb) => question(rule, verb, resource))),
  );
  const items = questions.map(({ resourceAttributes }) => ({
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { user: subject.user, groups: ['system:authenticated', ...(subject.groups ?? [])], resourceAttributes },
  }));
  const output = await cluster.kubectl(
    ['create', '--validate=false', '--filename=-', '--output=jsonpath={.status.allowed}{"\\n"}'],
    {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    },
  );
  const answers = output.split('\n');
  if (answers.length !== questions.length) {
    throw new Error(`${questions.length} access reviews got these answers: ${output}`);
  }
  const answered = (allowed: boolean) =>
    questions.filter((_, i) => (answers[i] === 'true') === allowed).map(({ text }) => text);
  return { allowed: answered(true), denied: answered(false) };
}

function question({ namespace, name }: AccessRule, verb: string, spelling: string) {
  const [qualified, subresource] = spelling.split('/');
  const [resource, ...group] = qualified.split('.');
  return {
    text: [verb, spelling, name && `named ${name}`, namespace && `in ${namespace}`].filter(Boolean).join(' '),
    resourceAttributes: { verb, group: group.join('.'), resource, subresource, namespace, name },
  };
}
