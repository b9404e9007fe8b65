import { settingsOfAllNodes } from './overrides';
import { EncryptionClaim, ListenerClaim, NodeSet } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';
import { IpFamily } from '../../values/address';
import { grouped } from '../../values/lists';
import { CalicoCapabilities } from '../capabilities';
import { MODES, Tunnel } from '../encapsulation';
import { VXLAN_PORT } from '../ports';
import { Spec } from '../spec';
import { WIREGUARD_FIELDS, wireguardFamilies } from '../wireguard/fields';

/** Claims the tunnels that Felix runs between the nodes. They follow from the pools and the merged Felix settings. */
export function claimTunnels(calico: CalicoCapabilities, context: ConstructContext): void {
  context.claimListener(() => tunnelListeners(calico));
  context.claim('hostFlows', () =>
    hasPoolWith(calico, 'IPIP') ? [{ protocol: 'IPIP', purpose: 'Calico IPIP', from: ['nodes'], family: 4 }] : [],
  );
  context.claim('encryption', () => wireguardEncryption(calico));
}

function tunnelListeners(calico: CalicoCapabilities): ListenerClaim[] {
  const listeners = settingsOfAllNodes(calico).flatMap((felix) => [
    ...vxlanListeners(calico, felix),
    ...wireguardListeners(felix),
  ]);
  // Groups of nodes that use the same port need only one claim.
  const duplicates = grouped(listeners, ({ purpose, port }) => `${purpose} ${port}`);
  return duplicates.map((group) => group[0]);
}

function hasPoolWith({ addOns }: CalicoCapabilities, tunnel: Tunnel): boolean {
  return addOns.pools.list().some(({ encapsulation }) => MODES[encapsulation].tunnel === tunnel);
}

function vxlanListeners(calico: CalicoCapabilities, felix: Spec): ListenerClaim[] {
  // If the app does not know all pools, VXLAN settings are the sign that some pool uses VXLAN.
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
  return wireguardFamilies(felix).map((family) => ({
    kind: 'nodeKeys',
    family,
    name: "Calico's WireGuard",
    failsClosed: calico.addOns.wireguardModes.first()?.failsClosed ?? false,
    hostTraffic: felix.wireguardHostEncryptionEnabled === true,
    exceptNodes: nodesWithoutWireguard(calico, family),
  }));
}

function nodesWithoutWireguard({ addOns }: CalicoCapabilities, family: IpFamily): NodeSet[] {
  const field = WIREGUARD_FIELDS[family].enabled;
  const optOuts = addOns.felixOverrides.list().filter(({ spec }) => spec[field] === false);
  return optOuts.map(({ nodes }) => nodes);
}
