import { ApiObject } from 'cdk8s';
import { roleOf } from '../../analysis/input/objects';
import { podTemplateKeys } from '../../analysis/input/workloads';
import { anyConstruct, apiObjectsUnder } from '../../kube/tree';
import { someOf } from '../../values/lists';
import { dnsLabel, labels } from '../../values/names';
import { Parser, refine } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector } from '../../values/selector';

/** The pods of one workload. */
export interface WorkloadPods {
  readonly namespace: string;
  readonly selector: Selector;
}

/** Parses a `workload` prop: a construct with exactly one Deployment, Pod or the like in or under it. */
export const workloadPods: Parser<WorkloadPods> = refine(anyConstruct, (scope, propPath) => {
  const refuse = (problem: string): never => propPath.invalid(scope.node.path, problem);
  const objects = apiObjectsUnder(scope).filter(({ apiVersion, kind }) => roleOf(apiVersion, kind) === 'workload');
  if (objects.length === 0) refuse('holds no Deployment, Pod or other workload; give a construct that does');
  if (objects.length > 1) {
    refuse(`holds ${someOf(objects.map(({ kind, name }) => `${kind} ${name}`))}; give the construct of one of them`);
  }

  const [object] = objects;
  const namespace = object.metadata.namespace ?? refuse('has no namespace; give one to it, or to its chart');
  const podLabels = labels(labelsFromConstruct(object) ?? labelsFromManifest(object), propPath);
  if (Object.keys(podLabels).length === 0) refuse('gives its pods no labels, so they cannot be selected; add one');
  return { namespace: dnsLabel(namespace, propPath), selector: Selector.ofLabels(podLabels) };
});

/** Every version of cdk8s-plus answers this, even for a workload that has no container yet and cannot be rendered. */
function labelsFromConstruct(object: ApiObject): unknown {
  const owner: any = object.node.scope;
  return owner.node.defaultChild === object
    ? owner.toPodSelectorConfig?.().labelSelector._toKube().matchLabels
    : undefined;
}

/** A workload's own selector holds through a rollout, while its template may have a label for the version. */
function labelsFromManifest(object: ApiObject): unknown {
  const manifest = object.toJson();
  const { matchLabels, matchExpressions } = manifest.spec?.selector ?? {};
  if (matchLabels && !matchExpressions?.length) return matchLabels;
  const template = podTemplateKeys(object.kind).reduce((parent, key) => parent?.[key], manifest);
  return template?.metadata?.labels ?? {};
}

/** The props or fields through which something selects pods. */
interface PodChoice {
  readonly workload?: WorkloadPods;
  readonly selector?: Selector;
  readonly namespaceSelector?: Selector;
}

export function refuseBesideWorkload<T extends PodChoice>(
  given: T,
  fields: readonly (keyof T & string)[],
  propPath: PropPath,
): void {
  const field = given.workload && fields.find((each) => given[each] !== undefined);
  if (field) propPath.at(field).error('cannot go with workload, which selects the pods by itself; keep one of them');
}

/** Turns `workload`, if it is given, into the two selectors that it stands for. */
export function withWorkloadSelectors<T extends PodChoice>(given: T, propPath: PropPath): T {
  const { workload } = given;
  if (!workload) return given;
  refuseBesideWorkload(given, ['selector', 'namespaceSelector'], propPath);
  return { ...given, selector: workload.selector, namespaceSelector: Selector.ofNamespaces([workload.namespace]) };
}
