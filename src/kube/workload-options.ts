import { NodeRequirement, nodeRequirements } from './node-affinity';
import { rollout, RolloutOptions } from './rollout';
import { annotations, labelKey, labels, labelValue } from '../values/names';
import {
  absentMeans,
  integer,
  listOf,
  mapOf,
  matching,
  oneOf,
  optional,
  Parsed,
  Parser,
  refine,
  struct,
  verbatim,
  withDefault,
} from '../values/parse';
import { suggest } from '../values/prop-path';
import { quantity, Quantity } from '../values/quantity';

/** A container's resources, as in a pod's YAML: `{ requests: { cpu: '250m' }, limits: { memory: '512Mi' } }`. */
export interface ContainerResources {
  /**
   * Requests by resource name. Each replaces the component's default request for that resource.
   *
   * @default - the component's default requests
   */
  readonly requests?: Record<string, string>;
  /**
   * Limits by resource name.
   *
   * @default - none
   */
  readonly limits?: Record<string, string>;
}

/** A toleration, as in a pod's YAML. */
export interface Toleration {
  /** The taint's key, or `*` for every key. */
  readonly key: string;
  /**
   * How the taint's value is matched: `Equal` or `Exists`.
   *
   * @default - `Equal`, but `Exists` for the key `*`
   */
  readonly operator?: string;
  /**
   * The taint's value.
   *
   * @default - the empty value
   */
  readonly value?: string;
  /**
   * The taint's effect: `NoSchedule`, `PreferNoSchedule`, `NoExecute`, or `*` for every effect.
   *
   * @default - every effect; required with the key `*`
   */
  readonly effect?: string;
  /**
   * How long a `NoExecute` taint is tolerated.
   *
   * @default - forever
   */
  readonly tolerationSeconds?: number;
}

/** Options for the pods of any DaemonSet, Deployment or Job that the library creates. */
export interface WorkloadOptions {
  /**
   * Requests and limits of the main container.
   *
   * @default - the component's default requests, and no limits
   */
  readonly resources?: ContainerResources;
  /**
   * Runs the pods only on nodes that have these labels.
   *
   * @default - every Linux node
   */
  readonly nodeSelector?: Record<string, string>;
  /**
   * Runs the pods only on nodes that meet all of these conditions.
   *
   * @default - every node that `nodeSelector` matches
   */
  readonly nodeAffinity?: NodeRequirement[];
  /**
   * Schedules the pods on the nodes that meet the most of these conditions. A DaemonSet has no such choice.
   *
   * @default - no preference
   */
  readonly preferredNodeAffinity?: NodeRequirement[];
  /**
   * How fast the pods are replaced after a change. Not for a Job.
   *
   * @default - the component's own pace
   */
  readonly rollout?: RolloutOptions;
  /**
   * Tolerations to add to the ones that the component sets.
   *
   * @default - none
   */
  readonly tolerations?: Toleration[];
  /**
   * Extra labels for the pods.
   *
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * Extra annotations for the pods.
   *
   * @default - none
   */
  readonly annotations?: Record<string, string>;
  /**
   * Extra environment variables for the main container. A variable that the construct already sets is refused.
   *
   * @default - none
   */
  readonly env?: Record<string, string>;
}

const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const MEBIBYTE = 2 ** 20;

function isExtendedResource(name: string): boolean {
  return name.includes('/');
}

const resourceName = refine(labelKey, (name, propPath) => {
  if (STANDARD_RESOURCES.includes(name) || isExtendedResource(name) || name.startsWith('hugepages-')) return name;
  return propPath.invalid(name, `is no resource; ${suggest(name, STANDARD_RESOURCES)}`);
});

const resourceList: Parser<Record<string, Quantity>> = refine(mapOf(resourceName, quantity), (parsed, propPath) => {
  const { memory } = parsed;
  if (memory && memory.amount > 0 && memory.amount < MEBIBYTE) {
    propPath.at('memory').invalid(memory.text, 'is less than a megabyte; write it like "128Mi"');
  }
  for (const [name, { text, amount }] of Object.entries(parsed)) {
    if (isExtendedResource(name) && !Number.isInteger(amount)) {
      propPath.at(name).invalid(text, 'is a fraction, which an extended resource cannot be; give a whole number');
    }
  }
  return parsed;
});

const resourceFields = struct<ContainerResources>()({
  requests: withDefault(resourceList, {}),
  limits: withDefault(resourceList, {}),
});

const resources = refine(resourceFields, (parsed, propPath) => {
  for (const [name, request] of Object.entries(parsed.requests)) {
    const limit = parsed.limits[name];
    const requestPath = propPath.at('requests').at(name);
    if (limit && request.amount > limit.amount) {
      requestPath.invalid(request.text, `is above its limit ${limit.text}; lower it or raise the limit`);
    }
    if (!STANDARD_RESOURCES.includes(name) && request.amount !== limit?.amount) {
      requestPath.invalid(request.text, 'cannot be overcommitted; give the same limit');
    }
  }
  return parsed;
});

const EVERY = '*';

// Python drops a misspelt key of a dict in a list, so a toleration with no key may be one that lost it.
const taintKey: Parser<string> = (value, propPath) => {
  if (value === undefined || value === null) {
    propPath.error(`is required; give the taint's key, or { key: "*", effect: "*" } to tolerate every taint`);
  }
  return value === EVERY ? EVERY : labelKey(value, propPath);
};

const tolerationFields = struct<Toleration>()({
  key: taintKey,
  operator: optional(oneOf(['Equal', 'Exists'])),
  value: optional(labelValue),
  effect: absentMeans('every effect', optional(oneOf(['NoSchedule', 'PreferNoSchedule', 'NoExecute', EVERY]))),
  tolerationSeconds: absentMeans('forever', optional(integer(0, 2 ** 31 - 1))),
});

/** A toleration as Kubernetes takes it, where a missing key or effect matches all. */
const toleration = refine(tolerationFields, ({ key, value, effect, tolerationSeconds, ...given }, propPath) => {
  const operator = given.operator ?? (key === EVERY ? 'Exists' : undefined);
  if (key === EVERY && operator !== 'Exists') {
    propPath.at('operator').invalid(operator, 'cannot go with the key "*"; leave it out');
  }
  if (key === EVERY && effect === undefined) {
    propPath.at('effect').error('is required with the key "*"; give one, or "*" for every effect');
  }
  if (operator === 'Exists' && value) {
    propPath.at('value').invalid(value, 'cannot go with the operator Exists; remove one of them');
  }
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    const secondsPath = propPath.at('tolerationSeconds');
    secondsPath.invalid(tolerationSeconds, 'applies to one effect only; set effect to "NoExecute"');
  }
  return { key: unlessEvery(key), operator, value, effect: unlessEvery(effect), tolerationSeconds };
});

function unlessEvery(word: string | undefined): string | undefined {
  return word === EVERY ? undefined : word;
}

const envVarName = matching(/^[A-Za-z_][-\w.]*$/, 'is not a variable name; use letters, digits and "_"');

/** The parsers of `WorkloadOptions`, to spread into the fields of props that extend it. */
export const WORKLOAD_FIELDS = {
  resources: withDefault(resources, {}),
  nodeSelector: absentMeans('every Linux node', withDefault(labels, {})),
  nodeAffinity: absentMeans('every Linux node', optional(nodeRequirements)),
  preferredNodeAffinity: optional(nodeRequirements),
  rollout: optional(rollout),
  tolerations: withDefault(listOf(toleration), []),
  labels: withDefault(labels, {}),
  annotations: withDefault(annotations, {}),
  env: withDefault(mapOf(envVarName, verbatim), {}),
};

/** `WorkloadOptions`, parsed. */
export type Workload = Parsed<typeof WORKLOAD_FIELDS>;

/** An optional prop of the type `WorkloadOptions`. */
export const workload: Parser<Workload> = withDefault(struct<WorkloadOptions>()(WORKLOAD_FIELDS), {});
