import { wireguardDevice, wireguardFamilies } from './fields';
import { ClusterFacts } from '../../model/facts';
import { Guards, podTunnelGuards } from '../../wireguard/guards/guards';
import { Spec } from '../spec';

/** The nftables table, which users name to lift the guard by hand. */
export const GUARD_TABLE = 'netfabric-calico';

/** The rules that let pod traffic between nodes pass through Felix's WireGuard devices, and no other way. */
export function calicoGuards({ podCidrs }: ClusterFacts, felix: Spec): Guards {
  const families = wireguardFamilies(felix);
  const prefixes = ((felix.interfacePrefix as string | undefined) ?? 'cali').split(',');
  return podTunnelGuards(GUARD_TABLE, {
    cidrs: podCidrs.filter(({ family }) => families.includes(family)),
    interfaces: [
      ...prefixes.map((prefix) => `${prefix}*`),
      ...families.map((family) => wireguardDevice(felix, family)),
    ],
  });
}
