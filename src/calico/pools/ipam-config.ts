import { ApiObject } from 'cdk8s';
import { KEEP_ON_PRUNE } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { bool, integer, optional, Parsed } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { CalicoApiGroup } from '../api-group';
import { CalicoCapabilities } from '../capabilities';

/** How Calico's IP address management (IPAM) shares a pool's blocks between nodes. */
export interface CalicoIpamOptions {
  /**
   * Keeps a node from borrowing addresses out of another node's block. Its new pods then get no address once its own
   * blocks are full and the pools have no free one. Windows nodes need this. A new Calico has it off.
   */
  readonly strictAffinity: boolean;
  /**
   * The most blocks that one node may take. Requires `strictAffinity`.
   *
   * @default - Calico's own limit of 20
   */
  readonly maxBlocksPerHost?: number;
}

/** The parsers of `CalicoIpamOptions`. */
export const IPAM_FIELDS = { strictAffinity: bool, maxBlocksPerHost: optional(integer(1, 2 ** 31 - 1)) };

/** Emits the cluster's one IPAM configuration. `propPath` is where the options were given. */
export function addIpamConfig(
  calico: CalicoCapabilities,
  context: ConstructContext,
  { strictAffinity, maxBlocksPerHost }: Parsed<typeof IPAM_FIELDS>,
  propPath: PropPath,
): ApiObject {
  if (calico.datastore === 'etcd') {
    propPath.error('cannot be a Kubernetes object, as the datastore is etcd; use "calicoctl ipam configure"');
  }
  if (maxBlocksPerHost !== undefined && !strictAffinity) {
    const problem = 'would not hold, as a node can borrow from other blocks; set strictAffinity to true';
    propPath.at('maxBlocksPerHost').invalid(maxBlocksPerHost, problem);
  }
  // The v3 group has another name for the kind, and sets autoAllocateBlocks by itself.
  const isV3 = calico.apiGroup === CalicoApiGroup.V3;
  const object = context.addObject({
    apiVersion: calico.apiGroup,
    kind: isV3 ? 'IPAMConfiguration' : 'IPAMConfig',
    metadata: { name: 'default', annotations: KEEP_ON_PRUNE },
    spec: { strictAffinity, maxBlocksPerHost, autoAllocateBlocks: isV3 ? undefined : true },
  });
  calico.addOns.startupObjects.add(object, object);
  return object;
}
