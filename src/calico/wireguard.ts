import { Spec } from './default-objects';
import { ConstructContext } from '../network/construct-context';
import { IpFamily } from '../values/address';

export const WIREGUARD_PORTS: Readonly<Record<IpFamily, { readonly field: string; readonly port: number }>> = {
  4: { field: 'wireguardListeningPort', port: 51820 },
  6: { field: 'wireguardListeningPortV6', port: 51821 },
};

/** Enters Calico's WireGuard on the ledger, for the families that it encrypts, as the Felix fields `felix` configure it. */
export function claimWireGuard(context: ConstructContext, families: readonly IpFamily[], felix: Spec): void {
  if (families.length === 0) return;
  context.enter('encryption', { kind: 'calico', families, hostTraffic: felix.wireguardHostEncryptionEnabled === true });
  for (const family of families) {
    const { field, port } = WIREGUARD_PORTS[family];
    const purpose = `Calico WireGuard for IPv${family}`;
    context.listen({ protocol: 'UDP', port: felix[field] as number ?? port, purpose, prop: `felix.${field}`, from: ['nodes'], family });
  }
}
