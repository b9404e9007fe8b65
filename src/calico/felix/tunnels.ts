import { EncryptionClaim, ListenerClaim } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';
import { IpFamily } from '../../values/address';
import { grouped } from '../../values/lists';
import { CalicoCapabilities } from '../capabilities';
import { MODES, Tunnel } from '../encapsulation';
import { VXLAN_PORT } from '../ports';
import { Spec } from '../spec';

const WIREGUARD_FIELDS = {
  4: { enabled: 'wireguardEnabled', port: 'wireguardListeningPort', defaultPort: 51820 },
  6: { enabled: 'wireguardEnabledV6', port: 'wireguardListeningPortV6', defaultPort: 51821 },
} as const;

const FAMILIES: readonly IpFamily[] = [4, 6];

/** The families that WireGuard encrypts under these Felix settings. */
export function wireguardFamilies(felix: Spec): IpFamily[] {
  return FAMILIES.filter((family) => felix[WIREGUARD_FIELDS[family].enabled] === true);
}

/** Claims the tunnels that Felix runs between the nodes. They follow from the pools and the merged Felix settings. */
export function claimTunnels(calico: CalicoCapabilities, context: ConstructContext): void {
  context.claimListener(() => {
    const listeners = settingsOfAllNodes(calico).flatMap((felix) => [
      ...vxlanListeners(calico, felix),
      ...wireguardListeners(felix),
    ]);
    return grouped(listeners, ({ purpose, port }) => `${purpose} ${port}`).map(([first]) => first);
  });
  context.claim('hostFlows', () =>
    hasPoolWith(calico, 'IPIP') ? [{ protocol: 'IPIP', purpose: 'Calico IPIP', from: ['nodes'], family: 4 }] : [],
  );
  context.claim('encryption', () => wireguardEncryption(calico));
}

/** The settings of most nodes, and then those of each group of nodes that has its own. */
function settingsOfAllNodes(calico: CalicoCapabilities): Spec[] {
  const shared = calico.felixSettings();
  return [shared, ...calico.addOns.felixOverrides.list().map(({ spec }) => ({ ...shared, ...spec }))];
}

function hasPoolWith({ addOns }: CalicoCapabilities, tunnel: Tunnel): boolean {
  return addOns.pools.list().some(({ encapsulation }) => MODES[encapsulation].tunnel === tunnel);
}

function vxlanListeners(calico: CalicoCapabilities, felix: Spec): ListenerClaim[] {
  // Where the app does not know all pools, settings for VXLAN show that one of them uses it.
  const isConfigured = calico.ipam.kind === 'unknown' && (felix.vxlanEnabled ?? felix.vxlanPort !== undefined);
  // The eBPF data plane forwards node ports in VXLAN, whatever the pools use.
  if (!isConfigured && !felix.bpfEnabled && !hasPoolWith(calico, 'VXLAN')) return [];
  const port = (felix.vxlanPort as number | undefined) ?? VXLAN_PORT;
  return [{ protocol: 'UDP', port, purpose: 'Calico VXLAN', prop: 'felix.vxlanPort', from: ['nodes'] }];
}

function wireguardListeners(felix: Spec): ListenerClaim[] {
  return wireguardFamilies(felix).map((family) => {
    const fields = WIREGUARD_FIELDS[family];
    const port = (felix[fields.port] as number | undefined) ?? fields.defaultPort;
    return {
      protocol: 'UDP',
      port,
      purpose: `Calico WireGuard for IPv${family}`,
      prop: `felix.${fields.port}`,
      from: ['nodes'],
      family,
    };
  });
}

function wireguardEncryption(calico: CalicoCapabilities): EncryptionClaim[] {
  const felix = calico.felixSettings();
  const overrides = calico.addOns.felixOverrides.list();
  return wireguardFamilies(felix).map((family) => ({
    kind: 'nodeKeys',
    family,
    name: "Calico's WireGuard",
    hostTraffic: felix.wireguardHostEncryptionEnabled === true,
    exceptNodes: overrides
      .filter(({ spec }) => spec[WIREGUARD_FIELDS[family].enabled] === false)
      .map(({ nodes }) => nodes),
  }));
}
