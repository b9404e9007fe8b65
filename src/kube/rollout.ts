import { k8s } from './k8s';
import { integer, optional, Parser, refine, struct } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** How fast a DaemonSet or a Deployment replaces its pods. */
export interface RolloutOptions {
  /**
   * How many pods may be unavailable at once.
   *
   * @default - the component's own: one for a pod network, and all for what nothing depends on
   */
  readonly maxUnavailable?: number;
  /**
   * The same as a percentage of the pods, from 1 to 100.
   *
   * @default - see `maxUnavailable`
   */
  readonly maxUnavailablePercent?: number;
  /**
   * How long a new pod must have been ready before the rollout goes on.
   *
   * @default 0
   */
  readonly minReadySeconds?: number;
}

/** `RolloutOptions`, parsed. */
export interface Rollout {
  /** A count, or a percentage such as `10%`. */
  readonly maxUnavailable?: number | string;
  readonly minReadySeconds?: number;
  readonly propPath: PropPath;
}

/** Kubernetes' default, which a Deployment's `minReadySeconds` must stay below. */
const PROGRESS_DEADLINE_SECONDS = 600;

const rolloutFields = struct<RolloutOptions>()({
  maxUnavailable: optional(integer(1, 2 ** 31 - 1)),
  maxUnavailablePercent: optional(integer(1, 100)),
  minReadySeconds: optional(integer(0, 86400)),
});

export const rollout: Parser<Rollout> = refine(rolloutFields, (parsed, propPath) => {
  const { maxUnavailable: count, maxUnavailablePercent: percent, minReadySeconds } = parsed;
  if (count !== undefined && percent !== undefined) {
    propPath.at('maxUnavailablePercent').invalid(percent, 'cannot go with maxUnavailable; remove one of them');
  }
  return { maxUnavailable: percent === undefined ? count : `${percent}%`, minReadySeconds, propPath };
});

/** The rollout fields of a DaemonSet. With no default of the component's, Kubernetes' own applies. */
export function daemonSetRollout(
  given: Rollout | undefined,
  defaultMaxUnavailable?: number | string,
): Pick<k8s.DaemonSetSpec, 'updateStrategy' | 'minReadySeconds'> {
  const maxUnavailable = intOrString(given?.maxUnavailable ?? defaultMaxUnavailable);
  return {
    updateStrategy: maxUnavailable && { type: 'RollingUpdate', rollingUpdate: { maxUnavailable } },
    minReadySeconds: given?.minReadySeconds,
  };
}

/** The rollout fields of a Deployment whose own strategy is `strategy`. */
export function deploymentRollout(
  given: Rollout | undefined,
  strategy: k8s.DeploymentStrategy,
): Pick<k8s.DeploymentSpec, 'strategy' | 'minReadySeconds' | 'progressDeadlineSeconds'> {
  const maxUnavailable = intOrString(given?.maxUnavailable);
  if (maxUnavailable && strategy.type === 'Recreate') {
    given!.propPath.error('limits the unavailable pods, but the only pod stops before the next starts; leave that out');
  }
  const minReadySeconds = given?.minReadySeconds;
  return {
    strategy: maxUnavailable ? { ...strategy, rollingUpdate: { ...strategy.rollingUpdate, maxUnavailable } } : strategy,
    minReadySeconds,
    progressDeadlineSeconds: minReadySeconds ? minReadySeconds + PROGRESS_DEADLINE_SECONDS : undefined,
  };
}

function intOrString(value: number | string | undefined): k8s.IntOrString | undefined {
  if (value === undefined) return undefined;
  return typeof value === 'number' ? k8s.IntOrString.fromNumber(value) : k8s.IntOrString.fromString(value);
}
