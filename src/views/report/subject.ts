import { Cluster } from '../../analysis/cluster';
import { RangeRole } from '../../model/claims';
import { ClusterModel, RenderedObject } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { NetworkWarning } from '../../model/warnings';
import { Cidr } from '../../values/address';
import { RenderedWorkload } from '../workloads';

/** The cluster that a report is about. */
export interface Subject {
  /** The path of the `ClusterNetwork`. */
  readonly path: string;
  readonly facts: ClusterFacts;
  readonly model: ClusterModel;
  readonly workloads: readonly RenderedWorkload[];
  /** The cluster's Roles and ClusterRoles. */
  readonly roles: readonly RenderedObject[];
  /** Reads every object of the cluster for the analysis. It throws if one cannot be read. */
  readonly readCluster: () => Cluster;
  /** The warnings that are not acknowledged. */
  readonly warnings: readonly NetworkWarning[];
  readonly acceptedHazards: readonly NetworkWarning[];
}

export function cidrsWithRole({ model }: Subject, role: RangeRole): Cidr[] {
  return model.ranges.filter((range) => range.role === role).map(({ cidr }) => cidr);
}
