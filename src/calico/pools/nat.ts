import { IpPoolUse, isLoadBalancerPool, PoolConfig } from './pool-config';
import { ClusterFacts } from '../../model/facts';
import { CalicoCapabilities } from '../capabilities';
import { settingsOfAllNodes } from '../felix/overrides';
import { Spec } from '../spec';
import { wireguardFamilies } from '../wireguard/fields';

/** Why pods reach the nodes' addresses without NAT, and how to change that. */
interface MissingNat {
  readonly cause: string;
  readonly fix: string;
}

/**
 * Without NAT, a node answers a pod of another node through WireGuard, from its own address. Felix puts that address
 * into the peer's allowed IPs only under host encryption, so the pod's node drops the answer.
 */
export function missingNatWarning(calico: CalicoCapabilities): string | undefined {
  const pools = calico.addOns.pools.list().filter((pool) => !isLoadBalancerPool(pool));
  const [missing] = settingsOfAllNodes(calico).flatMap((felix) => missingNat(felix, pools, calico.facts) ?? []);
  if (!missing) return undefined;
  return (
    `${missing.cause}, so WireGuard drops the replies to pods from other nodes' own addresses, such as the ` +
    `API server's; ${missing.fix}, or on EKS and AKS set wireguardHostEncryptionEnabled`
  );
}

function missingNat(felix: Spec, pools: readonly PoolConfig[], facts?: ClusterFacts): MissingNat | undefined {
  const families = wireguardFamilies(felix);
  if (families.length === 0 || felix.wireguardHostEncryptionEnabled) return undefined;
  if (felix.natOutgoingExclusions === 'IPPoolsAndHostIPs') {
    return { cause: 'felix.natOutgoingExclusions exempts the nodes from NAT', fix: 'leave that field out' };
  }

  const encryptedPools = pools.filter(({ cidr }) => families.includes(cidr.family));
  const overNodes = encryptedPools.find(({ cidr }) => facts?.nodeCidrs?.some((nodeCidr) => nodeCidr.overlaps(cidr)));
  if (overNodes) {
    return { cause: `the pool ${overNodes.name} exempts the nodes from NAT`, fix: 'keep pools outside nodeCidrs' };
  }
  const withoutNat = encryptedPools.find((pool) => !pool.natOutgoing && mayHoldPods(pool, facts));
  return withoutNat && { cause: `the pool ${withoutNat.name} has no NAT`, fix: 'set natOutgoing to true' };
}

/** A disabled pool outside `podCidrs` usually only exempts other hosts from NAT. */
function mayHoldPods({ allowedUses, disabled, cidr }: PoolConfig, facts?: ClusterFacts): boolean {
  if (!allowedUses.includes(IpPoolUse.WORKLOAD)) return false;
  return !disabled || (facts?.podCidrs.some((podCidr) => podCidr.contains(cidr)) ?? false);
}
