import { claimPool, poolManifest } from './pool';
import { IpPoolAssignmentMode, IpPoolUse, PoolConfig } from './pool-config';
import { IpFamily } from '../../values/address';
import { printSelector } from '../../values/selector-tree';
import { CalicoCapabilities, PoolIpam } from '../capabilities';
import { MODES } from '../encapsulation';
import { wireguardFamilies } from '../felix/tunnels';
import { addResource } from '../resources';

/** Whether selectors leave no pod out: one takes all, or two are each other's opposite. */
function coversAll(pools: PoolConfig[]): boolean {
  const trees = pools
    .filter(({ namespaceSelector }) => !namespaceSelector)
    .map(({ nodeSelector }) => nodeSelector.tree);
  const texts = new Set(trees.map(printSelector));
  return trees.some(
    (tree) =>
      tree.op === 'all' ||
      texts.has(printSelector(tree.op === '==' ? { ...tree, op: '!=' } : { op: '!', operand: tree })),
  );
}

/** Adds the install's own pools, and the check that each family ends up with the pools that it needs. */
export function addDefaultPools(
  calico: CalicoCapabilities,
  families: readonly IpFamily[],
  { defaultPools }: Pick<PoolIpam, 'defaultPools'>,
): void {
  const { context } = calico;
  defaultPools.forEach((pool, index) => claimPool(calico, context, pool, `the pool of podCidrs[${index}]`));
  if (calico.datastore === 'etcd') {
    // There, calico-node makes the pools from its variables.
    if (defaultPools.length === 0) {
      context.warn(
        'calico-pools-incomplete',
        'defaultPools is false, so pods get no address until a pool exists; create one with calicoctl',
      );
    }
    return;
  }
  for (const pool of defaultPools) addResource(calico, context, poolManifest(pool));
  for (const family of families) {
    context.check(() => missingPools(calico, family));
    context.warn('calico-pools-incomplete', () => {
      const pools = automaticPools(calico, family).filter(({ allowedUses }) =>
        allowedUses.includes(IpPoolUse.WORKLOAD),
      );
      if (pools.length === 0 || coversAll(pools)) return undefined;
      return `every IPv${family} pool has a selector; make sure that each node and namespace matches one`;
    });
  }
}

/** The pools from which Calico takes addresses without being asked to. */
function automaticPools({ addOns }: CalicoCapabilities, family: IpFamily): PoolConfig[] {
  return addOns.pools
    .list()
    .filter(
      ({ cidr, disabled, assignmentMode }) =>
        cidr.family === family && !disabled && assignmentMode === IpPoolAssignmentMode.AUTOMATIC,
    );
}

function missingPools(calico: CalicoCapabilities, family: IpFamily): string[] {
  const pools = automaticPools(calico, family);
  const hasPoolFor = (use: IpPoolUse): boolean => pools.some(({ allowedUses }) => allowedUses.includes(use));
  if (!hasPoolFor(IpPoolUse.WORKLOAD)) {
    return [
      `defaultPools is false, and no enabled, automatic pool gives pods an IPv${family} address; add a CalicoIpPool`,
    ];
  }
  const hasTunnels =
    wireguardFamilies(calico.felixSettings()).includes(family) ||
    pools.some(({ encapsulation }) => MODES[encapsulation].tunnel);
  if (!hasTunnels || hasPoolFor(IpPoolUse.TUNNEL)) return [];
  return [
    `no enabled pool gives the nodes' tunnels an IPv${family} address; add IpPoolUse.TUNNEL to the allowedUses of one`,
  ];
}
