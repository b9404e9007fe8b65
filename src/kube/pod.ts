import { createHash } from 'crypto';
import { k8s } from './k8s';
import { KEY_PREFIX } from './manifest';
import { Workload } from './workload-options';
import { ClusterFacts } from '../model/facts';
import { unlessEmpty } from '../values/lists';
import { PropPath } from '../values/prop-path';
import { quantity } from '../values/quantity';

/** The pod annotation that rolls a workload when its configuration changes. */
export const CONFIG_HASH = `${KEY_PREFIX}/config-hash`;

/** A component's own pod, before the user's options. */
export interface PodDraft {
  /** They must include the workload's selector. */
  readonly labels: Record<string, string>;
  readonly annotations?: Record<string, string>;
  /** The first container is the main one, which takes the user's resources and env. */
  readonly spec: k8s.PodSpec;
  /** The main container's default requests. */
  readonly requests?: Record<string, string>;
  /** What the pod reads only at its start, as JSON data: a change to it rolls the pods. */
  readonly config?: unknown;
}

/** Applies the user's options, which stand at `propPath`, to a component's pod. */
export function podTemplate(
  draft: PodDraft,
  options: Workload,
  propPath: PropPath,
  pullSecrets: readonly string[],
): k8s.PodTemplateSpec {
  const [main, ...sidecars] = draft.spec.containers;
  const ownEnv = main.env ?? [];
  for (const { name } of ownEnv) {
    if (Object.hasOwn(options.env, name)) {
      propPath.at('env').at(name).invalid(options.env[name], 'is set by the construct; use its prop, or a JSON patch');
    }
  }
  const hash: Record<string, string> =
    draft.config === undefined
      ? {}
      : { [CONFIG_HASH]: createHash('sha256').update(JSON.stringify(draft.config)).digest('hex') };
  const finish = (container: k8s.Container): k8s.Container => ({ imagePullPolicy: 'IfNotPresent', ...container });
  const env = unlessEmpty([...ownEnv, ...envVars(options.env)]);
  const mainContainer = { ...main, env, resources: containerResources(draft.requests ?? {}, options) };
  return {
    metadata: {
      labels: merge(draft.labels, options.labels, propPath.at('labels')),
      annotations: merge({ ...draft.annotations, ...hash }, options.annotations, propPath.at('annotations')),
    },
    spec: {
      ...draft.spec,
      nodeSelector: merge(
        { 'kubernetes.io/os': 'linux', ...draft.spec.nodeSelector },
        options.nodeSelector,
        propPath.at('nodeSelector'),
      ),
      tolerations: unlessEmpty([...(draft.spec.tolerations ?? []), ...options.tolerations]),
      imagePullSecrets: unlessEmpty(pullSecrets.map((name) => ({ name }))),
      initContainers: unlessEmpty((draft.spec.initContainers ?? []).map(finish)),
      containers: [mainContainer, ...sidecars].map(finish),
    },
  };
}

function merge(
  own: Record<string, string>,
  given: Record<string, string>,
  propPath: PropPath,
): Record<string, string> | undefined {
  for (const [key, value] of Object.entries(given)) {
    if (Object.hasOwn(own, key) && own[key] !== value) {
      propPath.at(key).invalid(value, `would replace the construct's own "${own[key]}"; use another key`);
    }
  }
  const merged = { ...own, ...given };
  return Object.keys(merged).length > 0 ? merged : undefined;
}

/** The user's resources over a container's default requests. */
export function containerResources(
  defaults: Record<string, string>,
  { resources: given }: Pick<Workload, 'resources'>,
): k8s.ResourceRequirements | undefined {
  const requests = { ...given.requests };
  for (const [name, text] of Object.entries(defaults)) {
    const own = quantity(text, new PropPath('default request', name));
    // The API server refuses a request above its limit, and the user did not choose this one.
    requests[name] ??= given.limits[name]?.amount < own.amount ? given.limits[name] : own;
  }
  const [renderedRequests, limits] = [requests, given.limits].map((amounts) => {
    const entries = unlessEmpty(Object.entries(amounts));
    return entries && Object.fromEntries(entries.map(([name, { text }]) => [name, k8s.Quantity.fromString(text)]));
  });
  return renderedRequests || limits ? { requests: renderedRequests, limits } : undefined;
}

/** Literal variables, without the undefined ones. Kubernetes expands `$(NAME)` in a value, so that is escaped. */
export function envVars(values: Record<string, string | number | boolean | undefined>): k8s.EnvVar[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : [{ name, value: literal(String(value)) }],
  );
}

/** Text for a container's command, arguments or env that reaches the program unchanged. */
export function literal(text: string): string {
  return text.replace(/\$(?=[$(])/g, '$$$$');
}

/** A variable from a field of the pod, such as `spec.nodeName`. */
export function fieldEnv(name: string, fieldPath: string): k8s.EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export function hostPathVolume(name: string, path: string, type?: string): k8s.Volume {
  return { name, hostPath: { path, type } };
}

/** The variables that send a pod straight to the API server, where its address is known. */
export function apiServerEnv({ apiServer: api }: ClusterFacts): Record<string, string> {
  return api ? { KUBERNETES_SERVICE_HOST: String(api.host), KUBERNETES_SERVICE_PORT: String(api.port) } : {};
}
