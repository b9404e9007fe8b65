import { hasField } from '../line-checks';
import { CalicoVersion } from '../version';
import { IpPoolAssignmentMode, isLoadBalancerPool, PoolConfig } from './pool-config';
import * as crd from '../../../imports/crd.projectcalico.org';
import { KEEP_ON_PRUNE, Manifest } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, IpFamily } from '../../values/address';
import { integer } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { CalicoCapabilities } from '../capabilities';
import { Encapsulation, MODES } from '../encapsulation';

const BLOCK_SIZES = {
  4: { defaultSize: 26, parseSize: integer(20, 32) },
  6: { defaultSize: 122, parseSize: integer(116, 128) },
};
const UNIQUE_LOCAL = Cidr.of('fc00::/7');

/** The block size of a pool, checked against the pool's CIDR. `propPath` is the block size's prop. */
export function resolveBlockSize(
  cidr: Cidr,
  given: number | undefined,
  propPath: PropPath,
  disabled: boolean = false,
): number {
  const { defaultSize, parseSize } = BLOCK_SIZES[cidr.family];
  const size = parseSize(given ?? defaultSize, propPath);
  if (size >= cidr.prefix || disabled) return size;
  const note = given === undefined ? '(the default) ' : '';
  return propPath.invalid(size, `${note}makes a block larger than the pool ${cidr}; set it to ${cidr.prefix} or more`);
}

/** Only a global IPv6 CIDR can be expected to be routed outside the cluster. */
export function needsNat(cidr: Cidr): boolean {
  return cidr.family === 4 || UNIQUE_LOCAL.contains(cidr);
}

export function refuseIpipOnIpv6(mode: Encapsulation, family: IpFamily, propPath: PropPath): void {
  if (family === 6 && MODES[mode].tunnel === 'IPIP') {
    propPath.invalid(mode, 'cannot carry IPv6; use Encapsulation.VXLAN or Encapsulation.NONE');
  }
}

/** Claims a pool's CIDR, and declares the pool to the install. `prop` names the CIDR in errors. */
export function claimPool(calico: CalicoCapabilities, context: ConstructContext, pool: PoolConfig, prop: string): void {
  const { cidr, blockSize, disabled } = pool;
  calico.addOns.pools.add(context.construct, pool);
  if (isLoadBalancerPool(pool)) {
    context.claim('ranges', { prop, cidr, role: 'loadBalancers' });
    return;
  }
  context.claim('ranges', {
    prop,
    cidr,
    role: 'pool',
    mayOverlap: disabled ? ['pods', 'nodes', 'services', 'mesh', 'tunnel', 'remote'] : ['pods'],
    blockSize: disabled ? undefined : blockSize,
    poolName: pool.name,
  });
}

/** Every field is written out, as the v1 API fills in no defaults. */
export function poolManifest(pool: PoolConfig, version: CalicoVersion): Manifest {
  // On a line without the field, every pool is automatic.
  const isImplied =
    pool.assignmentMode === IpPoolAssignmentMode.AUTOMATIC && !hasField(version, 'IPPool', 'assignmentMode');
  const { ipipMode, vxlanMode } = MODES[pool.encapsulation];
  return crd.IpPool.manifest({
    // Deleting a pool loses track of the addresses that pods still hold.
    metadata: { name: pool.name, annotations: KEEP_ON_PRUNE },
    spec: {
      cidr: String(pool.cidr),
      blockSize: pool.blockSize,
      ipipMode,
      vxlanMode,
      natOutgoing: pool.natOutgoing,
      nodeSelector: String(pool.nodeSelector),
      namespaceSelector: pool.namespaceSelector?.toString(),
      allowedUses: pool.allowedUses as readonly string[] as crd.IpPoolSpecAllowedUses[],
      assignmentMode: isImplied ? undefined : (pool.assignmentMode as string as crd.IpPoolSpecAssignmentMode),
      // Calico drops these two fields if false when it rewrites the pool, which would then differ from the YAML for
      // ever.
      disabled: pool.disabled || undefined,
      disableBgpExport: pool.disableBgpExport || undefined,
    },
  });
}
