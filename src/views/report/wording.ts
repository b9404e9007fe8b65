import { Grantee, HostFlowClaim } from '../../model/claims';
import { ClusterModel, podMeshOf, podNetworkOf } from '../../model/cluster-model';

// The words for the model's values, where more than one section of the report needs them.

/** Such as `VXLAN over wg0`. */
export function describeDatapath(model: ClusterModel): string {
  const datapath = podNetworkOf(model)?.datapath;
  if (!datapath) return 'installed elsewhere';
  const encapsulations = datapath.encapsulations.join(' and ');
  const mesh = podMeshOf(model);
  return mesh ? `${encapsulations} over ${mesh.interfaceName}` : encapsulations;
}

export function describePort({ protocol, port }: Pick<HostFlowClaim, 'protocol' | 'port'>): string {
  return protocol === 'IPIP' ? 'IP protocol 4' : `${protocol} ${port}`;
}

export function describeGrantee(grantee: Grantee): string {
  if (grantee.kind === 'service') return `pods, by Service ${grantee.namespace}/${grantee.name}`;
  return grantee.kind === 'group' ? `group ${grantee.name}` : grantee.name;
}
