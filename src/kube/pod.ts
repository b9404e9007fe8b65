import { createHash } from 'crypto';
import { k8s } from './k8s';
import { KEY_PREFIX } from './manifest';
import { withNodeAffinity } from './node-affinity';
import { Workload } from './workload-options';
import { ClusterFacts } from '../model/facts';
import { unlessEmpty } from '../values/lists';
import { PropPath } from '../values/prop-path';
import { quantity, Quantity } from '../values/quantity';

/** The pod annotation that triggers a rollout when a workload's configuration changes. */
export const CONFIG_HASH = `${KEY_PREFIX}/config-hash`;

/** A component's pod, before the user's `WorkloadOptions` are applied. */
export interface PodDraft {
  /** Must include the labels of the workload's selector. */
  readonly labels: Record<string, string>;
  readonly annotations?: Record<string, string>;
  /** The first container is the main one, which takes the user's resources and env. */
  readonly spec: k8s.PodSpec;
  /** The main container's default requests. */
  readonly requests?: Record<string, string>;
  /** The configuration that the pod reads only at startup, as JSON data. A change triggers a rollout. */
  readonly config?: unknown;
}

/** Applies the user's options to a component's pod. `propPath` is the path to those options. */
export function podTemplate(
  draft: PodDraft,
  options: Workload,
  propPath: PropPath,
  pullSecrets: readonly string[],
): k8s.PodTemplateSpec {
  if (options.rollout && draft.spec.restartPolicy === 'Never') {
    propPath.at('rollout').error('does not apply to a Job, whose pod runs once; leave it out');
  }
  const [, ...sidecars] = draft.spec.containers;
  const containers = [mainContainer(draft, options, propPath), ...sidecars];
  return {
    metadata: podMetadata(draft, options, propPath),
    spec: {
      ...draft.spec,
      nodeSelector: nodeSelector(draft, options, propPath),
      affinity: withNodeAffinity(draft.spec.affinity, options),
      tolerations: unlessEmpty([...(draft.spec.tolerations ?? []), ...options.tolerations]),
      imagePullSecrets: unlessEmpty(pullSecrets.map((name) => ({ name }))),
      initContainers: unlessEmpty(draft.spec.initContainers?.map(withPullPolicy)),
      containers: containers.map(withPullPolicy),
    },
  };
}

function mainContainer(draft: PodDraft, options: Workload, propPath: PropPath): k8s.Container {
  const container = draft.spec.containers[0];
  const builtInEnv = container.env ?? [];
  for (const { name } of builtInEnv) {
    if (Object.hasOwn(options.env, name)) {
      propPath.at('env').at(name).invalid(options.env[name], 'is set by the construct; use its prop, or a JSON patch');
    }
  }
  return {
    ...container,
    env: unlessEmpty([...builtInEnv, ...envVars(options.env)]),
    resources: containerResources(draft.requests ?? {}, options),
  };
}

function withPullPolicy(container: k8s.Container): k8s.Container {
  return { imagePullPolicy: 'IfNotPresent', ...container };
}

function podMetadata(draft: PodDraft, options: Workload, propPath: PropPath): k8s.ObjectMeta {
  const builtInAnnotations = { ...draft.annotations };
  if (draft.config !== undefined) {
    builtInAnnotations[CONFIG_HASH] = createHash('sha256').update(JSON.stringify(draft.config)).digest('hex');
  }
  return {
    labels: mergeWithoutOverride(draft.labels, options.labels, propPath.at('labels')),
    annotations: mergeWithoutOverride(builtInAnnotations, options.annotations, propPath.at('annotations')),
  };
}

function nodeSelector(draft: PodDraft, options: Workload, propPath: PropPath): Record<string, string> | undefined {
  const builtIn = { 'kubernetes.io/os': 'linux', ...draft.spec.nodeSelector };
  return mergeWithoutOverride(builtIn, options.nodeSelector, propPath.at('nodeSelector'));
}

/** Adds the user's entries to the construct's, and refuses one that would change a built-in value. */
function mergeWithoutOverride(
  builtIn: Record<string, string>,
  given: Record<string, string>,
  propPath: PropPath,
): Record<string, string> | undefined {
  for (const [key, value] of Object.entries(given)) {
    if (Object.hasOwn(builtIn, key) && builtIn[key] !== value) {
      propPath.at(key).invalid(value, `would replace the construct's own "${builtIn[key]}"; use another key`);
    }
  }
  const merged = { ...builtIn, ...given };
  return Object.keys(merged).length > 0 ? merged : undefined;
}

/** The user's requests and limits, with a default for each request that the user left out. */
export function containerResources(
  defaultRequests: Record<string, string>,
  { resources: given }: Pick<Workload, 'resources'>,
): k8s.ResourceRequirements | undefined {
  const requests = { ...given.requests };
  for (const [name, text] of Object.entries(defaultRequests)) {
    const defaultRequest = quantity(text, new PropPath('default request', name));
    const limit = given.limits[name];
    // The API server refuses a request above its limit, so a default request is lowered to the user's limit.
    const exceedsLimit = limit !== undefined && defaultRequest.amount > limit.amount;
    requests[name] ??= exceedsLimit ? limit : defaultRequest;
  }
  const resources = { requests: renderQuantities(requests), limits: renderQuantities(given.limits) };
  return resources.requests || resources.limits ? resources : undefined;
}

function renderQuantities(quantities: Record<string, Quantity>): Record<string, k8s.Quantity> | undefined {
  const entries = Object.entries(quantities).map(([name, { text }]) => [name, k8s.Quantity.fromString(text)]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Environment variables whose values reach the program unchanged. Undefined values are left out. */
export function envVars(values: Record<string, string | number | boolean | undefined>): k8s.EnvVar[] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ name, value: literal(String(value)) }));
}

/** Escapes text for a container's command, arguments or env, where Kubernetes would expand `$(NAME)` and `$$`. */
export function literal(text: string): string {
  // In a replacement string, `$$$$` stands for `$$`.
  return text.replace(/\$(?=[$(])/g, '$$$$');
}

/** A variable from a field of the pod, such as `spec.nodeName`. */
export function fieldEnv(name: string, fieldPath: string): k8s.EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export function hostPathVolume(name: string, path: string, type?: string): k8s.Volume {
  return { name, hostPath: { path, type } };
}

/** The variables that make a pod bypass the `kubernetes` Service. Empty if the API server's address is unknown. */
export function apiServerEnv({ apiServer }: ClusterFacts): Record<string, string> {
  if (!apiServer) return {};
  return { KUBERNETES_SERVICE_HOST: String(apiServer.host), KUBERNETES_SERVICE_PORT: String(apiServer.port) };
}
