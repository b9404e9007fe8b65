import { labelMap, list, optionalString, someFields } from './fields';
import { DEFAULT_NAME, InheritedLabels } from './inherited-labels';
import { portProtocol } from './kubernetes-rules';
import { net } from './nets';
import { KnownObject, pathOf } from './objects';
import { grouped, sortedBy } from '../../values/lists';
import { bool, optional } from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { PodDescription, Workload } from '../cluster';
import { CONTROLLER_LABELS, JOB_NAME_LABELS, LABELS_BY_CONTROLLER } from '../controller-labels';
import { ACCOUNT_LABEL, isInherited, NAMESPACE_LABEL, ORCHESTRATOR_LABEL } from '../labels';
import { Addresses, addressesOf } from '../sets/addresses';

const containers = list(
  someFields({
    ports: list(someFields({ name: optionalString, protocol: portProtocol, containerPort: optional(portNumber) })),
  }),
);

const podTemplate = someFields({
  metadata: someFields({ labels: labelMap }),
  spec: someFields({
    containers,
    initContainers: containers,
    serviceAccountName: optionalString,
    serviceAccount: optionalString,
    hostNetwork: optional(bool),
    nodeName: optionalString,
    nodeSelector: labelMap,
    dnsPolicy: optionalString,
  }),
});

const podStatus = someFields({
  phase: optionalString,
  podIPs: list(someFields({ ip: net })),
});

/** Makes pods as Calico sees them. */
export class PodFactory {
  /** @param addresses those that a pod can have */
  constructor(
    private readonly inherited: InheritedLabels,
    private readonly addresses: Addresses,
  ) {}

  public describe(pod: PodDescription, name: string = nameOfDescription(pod)): Workload {
    const { namespace, serviceAccount = DEFAULT_NAME } = pod;
    // A pod cannot pose as the member of another namespace or account.
    const values = new Map([...(pod.labels ?? [])].filter(([key]) => !isInherited(key)));
    values.set(NAMESPACE_LABEL, namespace).set(ORCHESTRATOR_LABEL, 'k8s').set(ACCOUNT_LABEL, serviceAccount);
    return {
      type: 'workload',
      name,
      namespace,
      labels: { owner: name, values },
      namespaceLabels: this.inherited.namespace(namespace),
      accountLabels: this.inherited.account(namespace, serviceAccount),
      ports: [],
      addresses: this.addresses,
      hostNetwork: false,
      nodeSelector: new Map(),
      usesClusterDns: true,
    };
  }

  /** Undefined for an object that runs no pods. */
  public read(object: KnownObject, name: string): Workload | undefined {
    const { origin, manifest } = object;
    const template = templateOf(object);
    const status = podStatus(origin.kind === 'Pod' ? manifest.status : undefined, pathOf(object).at('status'));
    if (!template || status.phase === 'Succeeded' || status.phase === 'Failed') return undefined;

    const { metadata, spec } = template;
    if (origin.kind === 'Job') JOB_NAME_LABELS.forEach((label) => metadata.labels.set(label, origin.name));
    const serviceAccount = spec.serviceAccountName ?? spec.serviceAccount;
    const pod = this.describe({ namespace: origin.namespace!, labels: metadata.labels, serviceAccount }, name);
    const ports = [...spec.containers, ...spec.initContainers].flatMap((container) => container.ports);
    return {
      ...pod,
      origin,
      labels: { ...pod.labels, generated: LABELS_BY_CONTROLLER[origin.kind] },
      ports: ports.flatMap(({ containerPort: port, ...declared }) => (port ? [{ ...declared, port }] : [])),
      addresses: status.podIPs.length > 0 ? addressesOf(status.podIPs.map(({ ip }) => ip)) : this.addresses,
      hostNetwork: spec.hostNetwork ?? false,
      nodeName: spec.nodeName,
      nodeSelector: spec.nodeSelector,
      usesClusterDns: spec.dnsPolicy !== 'None' && spec.dnsPolicy !== 'Default',
    };
  }
}

function nameOfDescription({ namespace, labels = new Map() }: PodDescription): string {
  const pairs = [...labels].map(([key, value]) => `${key}=${value}`);
  return pairs.length > 0 ? `a pod in ${namespace} with ${pairs.join(',')}` : `a pod in ${namespace}`;
}

/** The keys that lead from a workload to the `metadata` and `spec` of its pods. */
export function podTemplateKeys(kind: string): string[] {
  if (kind === 'Pod') return [];
  return kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

function templateOf(object: KnownObject): ReturnType<typeof podTemplate> | undefined {
  const { origin, manifest } = object;
  // Such a Rollout takes over the pods of a Deployment, which stands for them.
  if (manifest.spec?.workloadRef) return undefined;
  const keys = podTemplateKeys(origin.kind);
  const path = keys.reduce((parent: PropPath, key) => parent.at(key), pathOf(object));
  const template = keys.reduce((parent, key) => parent?.[key], manifest);
  return template ? podTemplate(template, path) : path.error('is missing; give whole objects, and not patches');
}

export interface Workloads {
  readonly workloads: readonly Workload[];
  readonly replicas: ReadonlyMap<Workload, Workload>;
}

/** The workloads, sorted by name. A dump has each as a Deployment, a ReplicaSet and Pods; the first stands for all. */
export function readWorkloads(objects: readonly KnownObject[], pods: PodFactory): Workloads {
  const shortName = ({ origin }: KnownObject): string => `${origin.namespace}/${origin.name}`;
  const longName = (namespace: unknown, kind: unknown, name: unknown): string =>
    `${namespace}/${String(kind).toLowerCase()}/${name}`;

  const entries = new Map<string, { readonly workload: Workload; readonly ownerName?: string }>();
  for (const namesakes of grouped(objects, shortName)) {
    for (const object of namesakes) {
      const { namespace, kind, name, location } = object.origin;
      const fullName = longName(namespace, kind, name);
      const workload = pods.read(object, namesakes.length > 1 ? fullName : shortName(object));
      const owner = object.manifest.metadata.ownerReferences?.[0];
      const ownerName = owner && longName(namespace, owner.kind, owner.name);
      // Objects with `generateName` can have equal names.
      if (workload) entries.set(entries.has(fullName) ? location : fullName, { workload, ownerName });
    }
  }

  const workloads: Workload[] = [];
  const replicas = new Map<Workload, Workload>();
  for (const { workload, ownerName } of entries.values()) {
    const owner = ownerName === undefined ? undefined : entries.get(ownerName);
    const top = owner?.ownerName === undefined ? owner : (entries.get(owner.ownerName) ?? owner);
    // A controller keeps its old ReplicaSets and Jobs. Those that still run have Pods, which count.
    const isReplica = top && (workload.origin!.kind !== 'Pod' || actsAlike(workload, top.workload));
    if (isReplica) replicas.set(workload, top.workload);
    else workloads.push(workload);
  }
  return { workloads: sortedBy(workloads, ({ name }) => name), replicas };
}

function actsAlike(pod: Workload, owner: Workload): boolean {
  const traits = ({ labels, ports, hostNetwork }: Workload): string => {
    const written = [...labels.values].filter(([key]) => !CONTROLLER_LABELS.has(key));
    return JSON.stringify([written.sort(), ports, hostNetwork]);
  };
  return traits(pod) === traits(owner);
}
