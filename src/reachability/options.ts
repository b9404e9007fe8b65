import { Chart } from 'cdk8s';
import { ReadOptions } from '../analysis/input/read-cluster';
import { calicoVersion, unreadKind } from '../analysis/options';
import { cidrs } from '../values/address';
import { expected, listOf, nonEmptyListOf, optional, Parser, text, struct } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** What the manifests may not say about their cluster. */
export interface ReachabilityOptions {
  /**
   * The version of Calico that enforces the policies, such as `3.30`. Lines differ in how they name and order policies.
   *
   * @default - that of the calico-node in the input; otherwise the newest that enforces the input's kinds of policy
   */
  readonly calicoVersion?: string;
  /**
   * The pods' CIDRs. Without them, an answer in which a CIDR could match a pod is `DEPENDS`.
   *
   * @default - those of the `ClusterNetwork`, or the pools of a Calico that the input installs
   */
  readonly podCidrs?: string[];
  /**
   * The Services' CIDRs.
   *
   * @default - those of the `ClusterNetwork`, or unknown
   */
  readonly serviceCidrs?: string[];
  /**
   * The nodes' CIDRs.
   *
   * @default - those of the `ClusterNetwork`, or unknown
   */
  readonly nodeCidrs?: string[];
  /**
   * The namespace of the objects that name none.
   *
   * @default "default"
   */
  readonly defaultNamespace?: string;
  /**
   * Kinds that cannot be read, such as `HelmRelease`, and that you know to hold no policy.
   *
   * @default - each such object makes the answers that it could change `DEPENDS`
   */
  readonly ignoreKinds?: string[];
}

/** Which part of an app to analyse. */
export interface AppReachabilityOptions extends ReachabilityOptions {
  /**
   * The charts that are applied to the cluster.
   *
   * @default - every chart, if the App has at most one `ClusterNetwork`
   */
  readonly charts?: Chart[];
}

const FIELDS = {
  calicoVersion: optional(calicoVersion),
  podCidrs: optional(cidrs),
  serviceCidrs: optional(cidrs),
  nodeCidrs: optional(cidrs),
  defaultNamespace: optional(text),
  ignoreKinds: optional(listOf(unreadKind)),
};

const chart: Parser<Chart> = (value, path) => (Chart.isChart(value) ? value : expected('a Chart', value, path));

export function parseFileOptions(options: unknown, path: PropPath): ReadOptions {
  const { calicoVersion: ordering, ...others } = struct<ReachabilityOptions>()(FIELDS)(options, path);
  return { ...others, ordering };
}

export function parseAppOptions(options: unknown, path: PropPath): ReadOptions & { readonly charts?: Chart[] } {
  const fields = { ...FIELDS, charts: optional(nonEmptyListOf(chart)) };
  const { calicoVersion: ordering, ...others } = struct<AppReachabilityOptions>()(fields)(options, path);
  return { ...others, ordering };
}
