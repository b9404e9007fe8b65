import { Cluster, HostEndpoint, Node, Workload } from './cluster';
import { SelectorTree } from '../values/selector-tree';
import { automaticEndpoint } from './input/nodes';
import {
  ACCOUNT_LABEL,
  ACCOUNT_PREFIX,
  isInherited,
  LabelSource,
  matches,
  NAMESPACE_PREFIX,
  namespacesOf,
  termsOf,
} from './labels';

// Pods and nodes that are made up to fit a selector, so that a policy can be judged without its workloads.

const MAX_LABEL_SETS = 16;

const KUBELET_LABELS = Object.entries({
  'kubernetes.io/hostname': 'any node',
  'kubernetes.io/os': 'linux',
  'kubernetes.io/arch': 'amd64',
});

/** A host endpoint, and its node. */
export interface HostSubject {
  readonly node: Node;
  readonly endpoint: HostEndpoint;
}

/** A pod with no labels but those that the selector needs. */
export function examplePod(cluster: Cluster, selector: SelectorTree): Workload | undefined {
  const namespace = namespacesOf(selector)?.[0] ?? 'any namespace';
  const pods = labelSetsFor(selector).map((labels) => {
    const own = new Map([...labels].filter(([key]) => !isInherited(key) && !key.startsWith('projectcalico.org/')));
    const pod = cluster.describePod({ namespace, labels: own, serviceAccount: labels.get(ACCOUNT_LABEL) });
    const namespaceLabels = withInherited(pod.namespaceLabels!, NAMESPACE_PREFIX, labels);
    const accountLabels = withInherited(pod.accountLabels!, ACCOUNT_PREFIX, labels);
    return { ...pod, namespaceLabels, accountLabels };
  });
  return pods.find((pod) => matches(selector, pod));
}

/** A node's automatic host endpoint, with no labels but the kubelet's and those that the selector needs. */
export function exampleHost(cluster: Cluster, selector: SelectorTree): HostSubject | undefined {
  const hosts = labelSetsFor(selector).map((needed): HostSubject => {
    const node = cluster.describeNode(new Map([...KUBELET_LABELS, ...needed]));
    const endpoint = automaticEndpoint({ owner: node.labels.owner, values: node.labels.values });
    return { node: { ...node, hostEndpoints: [endpoint] }, endpoint };
  });
  return hosts.find(({ endpoint }) => matches(selector, endpoint));
}

/** The pod, if its namespace and its ServiceAccount have no labels but those in the input. */
export function withKnownLabels(pod: Workload): Workload {
  const known = ({ owner, values }: LabelSource): LabelSource => ({ owner, values });
  return { ...pod, namespaceLabels: known(pod.namespaceLabels!), accountLabels: known(pod.accountLabels!) };
}

/** The source's known labels and those with the prefix, and no unknown ones. */
function withInherited(source: LabelSource, prefix: string, labels: ReadonlyMap<string, string>): LabelSource {
  const values = new Map(source.values);
  for (const [key, value] of labels) if (key.startsWith(prefix)) values.set(key.slice(prefix.length), value);
  return { owner: source.owner, values };
}

/** Sets of labels that satisfy the selector's positive tests. */
function labelSetsFor(selector: SelectorTree): Map<string, string>[] {
  let sets = [new Map<string, string>()];
  for (const term of termsOf(selector)) {
    const alternatives = alternativesFor(term);
    sets = sets.flatMap((set) => alternatives.map((more) => new Map([...more, ...set]))).slice(0, MAX_LABEL_SETS);
  }
  return sets;
}

function alternativesFor(term: SelectorTree): Map<string, string>[] {
  if (term.op === '||') return term.operands.flatMap(labelSetsFor).slice(0, MAX_LABEL_SETS);
  if (term.op === 'in') return term.values.slice(0, MAX_LABEL_SETS).map((value) => new Map([[term.label, value]]));
  if (term.op === 'has') return [new Map([[term.label, '']])];
  return ['value' in term && term.op !== '!=' ? new Map([[term.label, term.value]]) : new Map()];
}
