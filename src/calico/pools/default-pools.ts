import { claimPool, poolManifest } from './pool';
import { IpPoolAssignmentMode, IpPoolUse, PoolConfig } from './pool-config';
import { IpFamily } from '../../values/address';
import { printSelector, SelectorTree } from '../../values/selector-tree';
import { CalicoCapabilities, PoolIpam } from '../capabilities';
import { MODES } from '../encapsulation';
import { addResource } from '../resources';
import { wireguardFamilies } from '../wireguard/fields';

/** Adds the install's own pools, and the check that each family ends up with the pools that it needs. */
export function addDefaultPools(
  calico: CalicoCapabilities,
  families: readonly IpFamily[],
  { defaultPools }: Pick<PoolIpam, 'defaultPools'>,
): void {
  const { context } = calico;
  defaultPools.forEach((pool, index) => claimPool(calico, context, pool, `the pool of podCidrs[${index}]`));
  if (calico.datastore === 'etcd') {
    // With etcd, calico-node creates the pools from its environment variables.
    if (defaultPools.length === 0) {
      context.warn(
        'calico-pools-incomplete',
        'defaultPools is false, so pods get no address until a pool exists; create one with calicoctl',
      );
    }
    return;
  }
  for (const pool of defaultPools) addResource(calico, context, poolManifest(pool, calico.version));
  for (const family of families) {
    context.check(() => missingPools(calico, family));
    context.warn('calico-pools-incomplete', () => selectorGapWarning(calico, family));
  }
}

/** The pools from which Calico takes addresses without being asked to. */
function automaticPools({ addOns }: CalicoCapabilities, family: IpFamily): PoolConfig[] {
  const poolsOfFamily = addOns.pools.list().filter((pool) => pool.cidr.family === family);
  return poolsOfFamily.filter((pool) => !pool.disabled && pool.assignmentMode === IpPoolAssignmentMode.AUTOMATIC);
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

function selectorGapWarning(calico: CalicoCapabilities, family: IpFamily): string | undefined {
  const podPools = automaticPools(calico, family).filter((pool) => pool.allowedUses.includes(IpPoolUse.WORKLOAD));
  if (podPools.length === 0 || coverAllPods(podPools)) return undefined;
  return `every IPv${family} pool has a selector; make sure that each node and namespace matches one`;
}

/** Whether the pools certainly leave no pod out: one selects all nodes, or two have opposite node selectors. */
function coverAllPods(pools: PoolConfig[]): boolean {
  const poolsForAllNamespaces = pools.filter((pool) => !pool.namespaceSelector);
  const nodeSelectors = poolsForAllNamespaces.map((pool) => pool.nodeSelector.tree);
  const selectorTexts = new Set(nodeSelectors.map(printSelector));
  return nodeSelectors.some((tree) => tree.op === 'all' || selectorTexts.has(printSelector(negated(tree))));
}

function negated(tree: SelectorTree): SelectorTree {
  return tree.op === '==' ? { ...tree, op: '!=' } : { op: '!', operand: tree };
}
