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
   * Requests by resource name; each replaces the component's own for that resource.
   *
   * @default - the component's own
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
   * `Equal` or `Exists`.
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
   * `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
   *
   * @default - every effect
   */
  readonly effect?: string;
  /**
   * How long a `NoExecute` taint is tolerated.
   *
   * @default - for ever
   */
  readonly tolerationSeconds?: number;
}

/** What every workload of the library takes. */
export interface WorkloadOptions {
  /**
   * Requests and limits of the main container.
   *
   * @default - the component's own requests, and no limits
   */
  readonly resources?: ContainerResources;
  /**
   * Node labels that the pods need.
   *
   * @default - every Linux node
   */
  readonly nodeSelector?: Record<string, string>;
  /**
   * Tolerations beside the component's own.
   *
   * @default - none
   */
  readonly tolerations?: Toleration[];
  /**
   * More labels for the pods.
   *
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * More annotations for the pods.
   *
   * @default - none
   */
  readonly annotations?: Record<string, string>;
  /**
   * More environment variables for the main container. One that the construct sets itself is refused.
   *
   * @default - none
   */
  readonly env?: Record<string, string>;
}

const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];

const resourceName = refine(labelKey, (name, propPath) =>
  STANDARD_RESOURCES.includes(name) || /\/|^hugepages-/.test(name)
    ? name
    : propPath.invalid(name, `is no resource; ${suggest(name, STANDARD_RESOURCES)}`),
);

const amounts: Parser<Record<string, Quantity>> = refine(mapOf(resourceName, quantity), (parsed, propPath) => {
  const { memory } = parsed;
  if (memory && memory.amount > 0 && memory.amount < 2 ** 20) {
    propPath.at('memory').invalid(memory.text, 'is less than a megabyte; write it like "128Mi"');
  }
  return parsed;
});

const resources = refine(
  struct<ContainerResources>()({ requests: withDefault(amounts, {}), limits: withDefault(amounts, {}) }),
  (parsed, propPath) => {
    for (const [name, request] of Object.entries(parsed.requests)) {
      const limit = parsed.limits[name];
      const at = propPath.at('requests').at(name);
      if (limit && request.amount > limit.amount) {
        at.invalid(request.text, `is above its limit ${limit.text}; lower it or raise the limit`);
      }
      if (!STANDARD_RESOURCES.includes(name) && request.amount !== limit?.amount) {
        at.invalid(request.text, 'cannot be overcommitted; give the same limit');
      }
    }
    return parsed;
  },
);

const toleration = refine(
  struct<Toleration>()({
    key: optional(labelKey),
    operator: optional(oneOf(['Equal', 'Exists'])),
    value: optional(labelValue),
    effect: optional(oneOf(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])),
    tolerationSeconds: optional(integer(0, 2 ** 31 - 1)),
  }),
  (parsed, propPath) => {
    if (parsed.operator === 'Exists' && parsed.value) {
      propPath.at('value').invalid(parsed.value, 'cannot go with the operator Exists; remove one of them');
    }
    if (parsed.operator !== 'Exists' && !parsed.key) {
      propPath.error('has no key; give one, or the operator "Exists" to tolerate every taint');
    }
    if (parsed.tolerationSeconds !== undefined && parsed.effect !== 'NoExecute') {
      propPath
        .at('tolerationSeconds')
        .invalid(parsed.tolerationSeconds, 'applies to one effect only; set effect to "NoExecute"');
    }
    return parsed;
  },
);

/** The parsers of `WorkloadOptions`, to spread into the fields of props that extend it. */
export const WORKLOAD_FIELDS = {
  resources: withDefault(resources, {}),
  nodeSelector: withDefault(labels, {}),
  tolerations: withDefault(listOf(toleration), []),
  labels: withDefault(labels, {}),
  annotations: withDefault(annotations, {}),
  env: withDefault(
    mapOf(matching(/^[A-Za-z_][-\w.]*$/, 'is not a variable name; use letters, digits and "_"'), verbatim),
    {},
  ),
};

/** `WorkloadOptions`, parsed. */
export type Workload = Parsed<typeof WORKLOAD_FIELDS>;

/** An optional prop of the type `WorkloadOptions`. */
export const workload: Parser<Workload> = withDefault(struct<WorkloadOptions>()(WORKLOAD_FIELDS), {});
