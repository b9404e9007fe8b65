import { IpFamily } from '../../values/address';
import { Spec } from '../spec';

/** Felix's fields for each IP family's WireGuard device, with Felix's defaults. */
export const WIREGUARD_FIELDS = {
  4: {
    enabled: 'wireguardEnabled',
    port: 'wireguardListeningPort',
    defaultPort: 51820,
    device: 'wireguardInterfaceName',
    defaultDevice: 'wireguard.cali',
  },
  6: {
    enabled: 'wireguardEnabledV6',
    port: 'wireguardListeningPortV6',
    defaultPort: 51821,
    device: 'wireguardInterfaceNameV6',
    defaultDevice: 'wg-v6.cali',
  },
} as const;

/**
 * Felix repairs its WireGuard device, key and routing rule only at `routeRefreshInterval`, which is 90 seconds by
 * default. Under the guard, that is the length of an outage.
 */
export const ROUTE_REFRESH_SECONDS = 10;

const FAMILIES: readonly IpFamily[] = [4, 6];

/** The families that WireGuard encrypts under these Felix settings. */
export function wireguardFamilies(felix: Spec): IpFamily[] {
  return FAMILIES.filter((family) => felix[WIREGUARD_FIELDS[family].enabled] === true);
}

export function wireguardDevice(felix: Spec, family: IpFamily): string {
  const { device, defaultDevice } = WIREGUARD_FIELDS[family];
  return (felix[device] as string | undefined) ?? defaultDevice;
}
