import { optionalString, someFields, strings } from './fields';
import { Install } from './install';
import { net } from './nets';
import { isFromCluster, KnownObjects, specOf } from './objects';
import { bool, optional } from '../../values/parse';

const poolSpec = someFields({
  cidr: net,
  ipipMode: optionalString,
  vxlanMode: optionalString,
  natOutgoing: optional(bool),
  allowedUses: strings,
});

export type Pool = ReturnType<typeof poolSpec>;

export interface Pools {
  /** Those from which pods get their addresses. */
  readonly list: readonly Pool[];
  /** Whether the cluster has no others: the input installs Calico, or is a dump. */
  readonly isComplete: boolean;
}

export function readPools(objects: KnownObjects, install: Install): Pools {
  const poolObjects = objects.of('settings', 'IPPool');
  const list = poolObjects
    .map((object) => specOf(object, poolSpec))
    .filter(({ allowedUses }) => !allowedUses.includes('LoadBalancer'));
  const hasAllPools = install.calicoNamespace !== undefined || poolObjects.some(isFromCluster);
  return { list, isComplete: list.length > 0 && hasAllPools };
}
