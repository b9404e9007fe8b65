import { claimPool, emitPool, IpPoolUse } from './pool';
import { CalicoContext } from '../context';
import { MODES } from '../encapsulation';
import { Routing } from '../routing';

/** Adds the install's own pools, and the check that each family ends up with the pools that it needs. */
export function addDefaultPools(calico: CalicoContext, routing: Routing): void {
  const { home, site } = calico;
  const { etcd, facts } = site.install!;
  routing.defaultPools.forEach((pool, index) => {
    claimPool(calico, home, pool, `the pool of podCidrs[${index}]`);
    // In etcd, calico-node makes the pool from its variables.
    if (!etcd) emitPool(calico, home, pool);
  });
  if (etcd) return;
  home.check(() => facts.families.flatMap((family) => {
    const pools = calico.pools.filter(({ cidr, disabled }) => cidr.family === family && !disabled);
    const serves = (use: IpPoolUse): boolean => pools.some(({ allowedUses }) => allowedUses.includes(use));
    if (!serves(IpPoolUse.WORKLOAD)) return [`defaultPools is false, and no enabled pool gives pods an IPv${family} address; add a CalicoIpPool`];
    const tunnelled = routing.wireguard.includes(family) || pools.some(({ encapsulation }) => MODES[encapsulation].tunnel);
    return tunnelled && !serves(IpPoolUse.TUNNEL)
      ? [`no enabled pool gives the nodes' tunnels an IPv${family} address; add IpPoolUse.TUNNEL to the allowedUses of one`]
      : [];
  }));
}
