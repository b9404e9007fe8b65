import { annotations, labelKey, labels, labelValue } from '../values/names';
import {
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
  /**
   * The taint's key.
   *
   * @default - every key, which needs the operator `Exists`
   */
  readonly key?: string;
  /**
   * How the taint's value is matched: `Equal` or `Exists`.
   *
   * @default "Equal"
   */
  readonly operator?: string;
  /**
   * The taint's value.
   *
   * @default - the empty value
   */
  readonly value?: string;
  /**
   * The taint's effect: `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
   *
   * @default - every effect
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

const resourceName = refine(labelKey, (name, propPath) => {
  const isExtendedResource = name.includes('/');
  if (STANDARD_RESOURCES.includes(name) || isExtendedResource || name.startsWith('hugepages-')) return name;
  return propPath.invalid(name, `is no resource; ${suggest(name, STANDARD_RESOURCES)}`);
});

const resourceList: Parser<Record<string, Quantity>> = refine(mapOf(resourceName, quantity), (parsed, propPath) => {
  const { memory } = parsed;
  if (memory && memory.amount > 0 && memory.amount < MEBIBYTE) {
    propPath.at('memory').invalid(memory.text, 'is less than a megabyte; write it like "128Mi"');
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

const tolerationFields = struct<Toleration>()({
  key: optional(labelKey),
  operator: optional(oneOf(['Equal', 'Exists'])),
  value: optional(labelValue),
  effect: optional(oneOf(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])),
  tolerationSeconds: optional(integer(0, 2 ** 31 - 1)),
});

const toleration = refine(tolerationFields, (parsed, propPath) => {
  const { key, operator, value, effect, tolerationSeconds } = parsed;
  if (operator === 'Exists' && value) {
    propPath.at('value').invalid(value, 'cannot go with the operator Exists; remove one of them');
  }
  if (operator !== 'Exists' && !key) {
    propPath.error('has no key; give one, or the operator "Exists" to tolerate every taint');
  }
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    const secondsPath = propPath.at('tolerationSeconds');
    secondsPath.invalid(tolerationSeconds, 'applies to one effect only; set effect to "NoExecute"');
  }
  return parsed;
});

const envVarName = matching(/^[A-Za-z_][-\w.]*$/, 'is not a variable name; use letters, digits and "_"');

/** The parsers of `WorkloadOptions`, to spread into the fields of props that extend it. */
export const WORKLOAD_FIELDS = {
  resources: withDefault(resources, {}),
  nodeSelector: withDefault(labels, {}),
  tolerations: withDefault(listOf(toleration), []),
  labels: withDefault(labels, {}),
  annotations: withDefault(annotations, {}),
  env: withDefault(mapOf(envVarName, verbatim), {}),
};

/** `WorkloadOptions`, parsed. */
export type Workload = Parsed<typeof WORKLOAD_FIELDS>;

/** An optional prop of the type `WorkloadOptions`. */
export const workload: Parser<Workload> = withDefault(struct<WorkloadOptions>()(WORKLOAD_FIELDS), {});
