import { WIREGUARD_FIELDS, wireguardDevice, wireguardFamilies } from './fields';
import { GUARD_TABLE } from './guard';
import { ConstructContext } from '../../network/construct-context';
import { show } from '../../values/prop-path';
import { declareTunnel, Tunnel } from '../../wireguard/exporter/tunnels';
import { FelixOverride } from '../add-ons';
import { CalicoCapabilities } from '../capabilities';
import { IpPoolUse } from '../pools/pool-config';

/** The end of each refusal: the way to do without the guard. */
export const OR_ALLOW_FALLBACK = 'set allowUnencryptedFallback: true, which lets traffic go unencrypted during a fault';

/**
 * Declares that the construct of `context` switches WireGuard on for all nodes. Where it is to fail closed, the synth
 * fails if the guard could not work. `nodes` are those that run Calico.
 */
export function declareWireguardMode(
  calico: CalicoCapabilities,
  context: ConstructContext,
  failsClosed: boolean,
  nodes: Tunnel['nodes'],
): void {
  calico.addOns.wireguardModes.add(context.construct, { path: context.path, failsClosed });
  declareTunnel(context, () => ({
    interfaces: wireguardFamilies(calico.felixSettings()).map((family) =>
      wireguardDevice(calico.felixSettings(), family),
    ),
    guardTable: failsClosed ? GUARD_TABLE : undefined,
    nodes,
    onSomeNodesOnly: optOuts(calico).length > 0,
  }));
  if (!failsClosed) return;
  context.check(() => [...dataplaneProblems(calico), ...optOutProblems(calico), ...modeConflicts(calico)]);
  context.warn('calico-wireguard-unguarded-pool', () => unguardedPool(calico));
}

function dataplaneProblems(calico: CalicoCapabilities): string[] {
  const felix = calico.felixSettings();
  const overrides = calico.addOns.felixOverrides.list().map(({ spec }) => spec);
  const problems: string[] = [];
  if ([felix, ...overrides].some(({ bpfEnabled }) => bpfEnabled)) {
    problems.push(
      'wireguardEnabled cannot fail closed under the eBPF data plane, which forwards packets around the guard; ' +
        `use another data plane, or ${OR_ALLOW_FALLBACK}`,
    );
  }
  const prefixes = felix.interfacePrefix as string | undefined;
  if (prefixes !== undefined && prefixes.split(',').some((prefix) => prefix.length > 14)) {
    problems.push(`felix.interfacePrefix ${show(prefixes)} has too long a prefix; use at most 14 characters`);
  }
  // Host encryption is for EKS and AKS, whose own CNI plugins name the pods' interfaces.
  if (calico.ipam.kind === 'unknown' && felix.wireguardHostEncryptionEnabled && prefixes === undefined) {
    problems.push(
      "wireguardEnabled cannot fail closed beside a cloud's CNI plugin without knowing the pods' interfaces; " +
        `set felix.interfacePrefix to what Felix uses there, such as "eni", or ${OR_ALLOW_FALLBACK}`,
    );
  }
  return problems;
}

/** The settings that switch WireGuard off on some nodes. */
function optOuts(calico: CalicoCapabilities): FelixOverride[] {
  const switches = wireguardFamilies(calico.felixSettings()).map((family) => WIREGUARD_FIELDS[family].enabled);
  return calico.addOns.felixOverrides.list().filter(({ spec }) => switches.some((field) => spec[field] === false));
}

function optOutProblems(calico: CalicoCapabilities): string[] {
  return optOuts(calico).map(
    ({ path }) =>
      `wireguardEnabled would cut off the pods of the nodes on which ${path} switches WireGuard off; ` +
      `leave it on there, or ${OR_ALLOW_FALLBACK}`,
  );
}

function modeConflicts({ addOns }: CalicoCapabilities): string[] {
  return addOns.wireguardModes
    .list()
    .filter(({ failsClosed }) => !failsClosed)
    .map(
      ({ path }) =>
        `wireguardEnabled fails closed here, but ${path} sets allowUnencryptedFallback; set it in both or in neither`,
    );
}

/** A disabled pool outside `podCidrs` may still hold pods, or may only exempt other hosts from NAT. */
function unguardedPool({ addOns, facts }: CalicoCapabilities): string | undefined {
  const pool = addOns.pools
    .list()
    .find(
      ({ cidr, allowedUses, onlyExemptsFromNat }) =>
        !onlyExemptsFromNat &&
        allowedUses.includes(IpPoolUse.WORKLOAD) &&
        !facts!.podCidrs.some((pods) => pods.contains(cidr)),
    );
  return (
    pool &&
    `the pool ${pool.name} ${pool.cidr} lies outside podCidrs, so during a fault its pods' traffic goes ` +
      'unencrypted; move its pods to another pool and remove it'
  );
}
