import { claimPool, emitPool, IpPoolAssignmentMode, IpPoolUse, PoolConfig } from './pool';
import { defineWarning } from '../../network/warnings';
import { IpFamily } from '../../values/address';
import { printSelector } from '../../values/selector-tree';
import { CalicoContext } from '../context';
import { MODES } from '../encapsulation';
import { Routing } from '../routing';

const INCOMPLETE = defineWarning('calico-pools-incomplete', 'Synth cannot tell that every pod gets an address: no pool is for all pods, or the pools are in etcd.');

/** Whether selectors leave no pod out: one takes all, or two are each other's opposite. */
function coversAll(pools: PoolConfig[]): boolean {
  const trees = pools.filter(({ namespaceSelector }) => !namespaceSelector).map(({ nodeSelector }) => nodeSelector.tree);
  const texts = new Set(trees.map(printSelector));
  return trees.some((tree) => tree.op === 'all' || texts.has(printSelector(tree.op === '==' ? { ...tree, op: '!=' } : { op: '!', operand: tree })));
}

/** Adds the install's own pools, and the check that each family ends up with the pools that it needs. */
export function addDefaultPools(calico: CalicoContext, routing: Routing): void {
  const { home, site } = calico;
  const { etcd, facts } = site.install!;
  routing.defaultPools.forEach((pool, index) => {
    claimPool(calico, home, pool, `the pool of podCidrs[${index}]`);
    // In etcd, calico-node makes the pool from its variables.
    if (!etcd) emitPool(calico, home, pool);
  });
  if (etcd) {
    if (routing.defaultPools.length === 0) home.warn(INCOMPLETE, 'defaultPools is false, so pods get no address until a pool exists; create one with calicoctl');
    return;
  }
  const automatic = (family: IpFamily): PoolConfig[] => calico.pools.filter(({ cidr, disabled, assignmentMode }) =>
    cidr.family === family && !disabled && assignmentMode === IpPoolAssignmentMode.AUTOMATIC);
  for (const family of facts.families) {
    home.warn(INCOMPLETE, () => {
      const pools = automatic(family).filter(({ allowedUses }) => allowedUses.includes(IpPoolUse.WORKLOAD));
      return pools.length === 0 || coversAll(pools) ? undefined : `every IPv${family} pool has a selector; make sure that each node and namespace matches one`;
    });
  }
  home.check(() => facts.families.flatMap((family) => {
    const pools = automatic(family);
    const serves = (use: IpPoolUse): boolean => pools.some(({ allowedUses }) => allowedUses.includes(use));
    if (!serves(IpPoolUse.WORKLOAD)) return [`defaultPools is false, and no enabled, automatic pool gives pods an IPv${family} address; add a CalicoIpPool`];
    const tunnelled = routing.wireguard.includes(family) || pools.some(({ encapsulation }) => MODES[encapsulation].tunnel);
    return tunnelled && !serves(IpPoolUse.TUNNEL)
      ? [`no enabled pool gives the nodes' tunnels an IPv${family} address; add IpPoolUse.TUNNEL to the allowedUses of one`]
      : [];
  }));
}
