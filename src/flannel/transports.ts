import {
  FlannelIpipOptions,
  FlannelVxlanOptions,
  FlannelWireGuardMode,
  FlannelWireGuardOptions,
} from './backend-options';
import { SecretKeyRef } from '../kube/secret-key-ref';
import { IpFamily } from '../values/address';
import { PropPath } from '../values/prop-path';
import { WIREGUARD_OVERHEAD } from '../wireguard/protocol';

/**
 * run-flanneld.sh replaces this with the pre-shared key. It is not a valid key, so flanneld would refuse it as it is.
 */
const PSK_PLACEHOLDER = '@PSK@';

/** A backend's packets between nodes. */
export interface TransportFlow {
  readonly protocol: 'UDP' | 'IPIP';
  readonly port?: number;
  /** The name of the backend option that sets the port. */
  readonly portOption?: string;
  readonly family?: IpFamily;
}

/** How a backend works in a cluster with given IP families. */
export interface Transport {
  /** The name in messages and reports, such as `VXLAN`. */
  readonly name: string;
  /** The backend's fields in `net-conf.json`, except `Type` and `MTU`. */
  readonly fields: object;
  /** The bytes that the backend adds to each packet. */
  readonly overhead: number;
  /** What flanneld subtracts from the field `MTU`. Undefined for a backend without that field. */
  readonly flanneldOverhead?: number;
  /** The backend's `mtu` option: the MTU of the path between nodes. */
  readonly pathMtu?: number;
  /** The device that each family's pod routes lead into. */
  readonly devices: Partial<Record<IpFamily, string>>;
  readonly flows: readonly TransportFlow[];
  readonly directRouting?: boolean;
  readonly encrypts?: boolean;
  /** True if keepalives are turned on, which suggests NAT. */
  readonly peersMayBeBehindNat?: boolean;
  readonly presharedKey?: SecretKeyRef;
}

/** Fits a backend to a cluster's IP families. Errors point at `propPath`, the `backend` prop. */
export type TransportFactory = (families: readonly IpFamily[], propPath: PropPath) => Transport;

/** Options with their defaults filled in. Only the keys in `Optional` can still be undefined. */
type Resolved<O, Optional extends keyof O = never> = Required<Omit<O, Optional>> & Pick<O, Optional>;

function devicesOf(families: readonly IpFamily[], ipv4Device: string, ipv6Device: string): Transport['devices'] {
  return Object.fromEntries(families.map((family) => [family, family === 4 ? ipv4Device : ipv6Device]));
}

export function vxlanTransport(options: Resolved<FlannelVxlanOptions, 'mtu'>): TransportFactory {
  const { vni, port, mtu, directRouting, gbp, learning } = options;
  return (families, propPath) => {
    const hasIpv6 = families.includes(6);
    if (hasIpv6 && vni > 9999) {
      const problem = `makes the name flannel-v6.${vni}, too long for a device; use 9999 or less with IPv6`;
      propPath.at('vni').invalid(vni, problem);
    }
    return {
      name: 'VXLAN',
      fields: {
        VNI: vni,
        Port: port,
        DirectRouting: directRouting || undefined,
        GBP: gbp || undefined,
        Learning: learning || undefined,
      },
      // flanneld subtracts 50 for both IP families, although an IPv6 header is 20 bytes longer.
      overhead: hasIpv6 ? 70 : 50,
      flanneldOverhead: 50,
      pathMtu: mtu,
      devices: devicesOf(families, `flannel.${vni}`, `flannel-v6.${vni}`),
      flows: [{ protocol: 'UDP', port, portOption: 'port' }],
      directRouting,
    };
  };
}

export const hostGwTransport: TransportFactory = () => ({
  name: 'host-gw',
  fields: {},
  overhead: 0,
  devices: {},
  flows: [],
});

type WireGuardOptions = Resolved<FlannelWireGuardOptions, 'mtu' | 'presharedKey'>;

function checkWireGuardMode(options: WireGuardOptions, families: readonly IpFamily[], propPath: PropPath): void {
  const { mode, listenPort, listenPortV6 } = options;
  const isSeparate = mode === FlannelWireGuardMode.SEPARATE;
  const isDualStack = families.length > 1;
  if (!isSeparate && !isDualStack) {
    const problem = `shares one tunnel between two families, but the pods have only IPv${families[0]}; leave it out`;
    propPath.at('mode').invalid(mode, problem);
  }
  if (isSeparate && isDualStack && listenPort === listenPortV6) {
    propPath.at('listenPortV6').invalid(listenPortV6, 'is also listenPort; give each tunnel its own');
  }
}

function wireguardFlows(options: WireGuardOptions, families: readonly IpFamily[]): TransportFlow[] {
  const mainTunnel: TransportFlow = { protocol: 'UDP', port: options.listenPort, portOption: 'listenPort' };
  if (options.mode !== FlannelWireGuardMode.SEPARATE) return [mainTunnel];
  const ipv6Tunnel: TransportFlow = { protocol: 'UDP', port: options.listenPortV6, portOption: 'listenPortV6' };
  return families.map((family) => ({ ...(family === 4 ? mainTunnel : ipv6Tunnel), family }));
}

export function wireguardTransport(options: WireGuardOptions): TransportFactory {
  const { listenPort, listenPortV6, mode, persistentKeepaliveSeconds, presharedKey } = options;
  const isSeparate = mode === FlannelWireGuardMode.SEPARATE;
  return (families, propPath) => {
    checkWireGuardMode(options, families, propPath);
    return {
      name: 'WireGuard',
      fields: {
        ListenPort: listenPort,
        // flanneld announces ListenPortV6 for IPv6 even if there is only one tunnel, which listens on ListenPort.
        ListenPortV6: isSeparate ? listenPortV6 : listenPort,
        Mode: mode,
        PersistentKeepaliveInterval: persistentKeepaliveSeconds || undefined,
        PSK: presharedKey && PSK_PLACEHOLDER,
      },
      overhead: WIREGUARD_OVERHEAD,
      flanneldOverhead: WIREGUARD_OVERHEAD,
      pathMtu: options.mtu,
      devices: devicesOf(families, 'flannel-wg', isSeparate ? 'flannel-wg-v6' : 'flannel-wg'),
      flows: wireguardFlows(options, families),
      encrypts: true,
      peersMayBeBehindNat: persistentKeepaliveSeconds > 0,
      presharedKey,
    };
  };
}

export function ipipTransport({ directRouting }: Resolved<FlannelIpipOptions>): TransportFactory {
  return (families, propPath) => {
    if (families.includes(6)) {
      propPath.invalid('ipip', 'cannot carry IPv6 pods; use FlannelBackend.vxlan(), .hostGw() or .wireguard()');
    }
    return {
      name: 'IPIP',
      fields: { DirectRouting: directRouting || undefined },
      overhead: 20,
      devices: { 4: 'flannel.ipip' },
      flows: [{ protocol: 'IPIP', family: 4 }],
      directRouting,
    };
  };
}
