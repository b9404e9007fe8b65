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

/** What run-flanneld.sh replaces with the key. As it is no key, flanneld would refuse it. */
const PSK_PLACEHOLDER = '@PSK@';

/** A backend's packets between nodes. */
export interface TransportFlow {
  readonly protocol: 'UDP' | 'IPIP';
  readonly port?: number;
  /** The option that moves the port. */
  readonly option?: string;
  readonly family?: IpFamily;
}

/** A backend as it works in one cluster: its row in the table of backends. */
export interface Transport {
  /** For people, such as `VXLAN`. */
  readonly name: string;
  /** Its fields in `net-conf.json`, less `Type` and `MTU`. */
  readonly fields: object;
  /** The bytes that it takes from a packet. */
  readonly overhead: number;
  /** What flanneld subtracts from the field `MTU`; undefined for a backend without that field. */
  readonly flanneldOverhead?: number;
  /** The user's figure for the path between nodes. */
  readonly pathMtu?: number;
  /** The device that each family's pod routes lead into. */
  readonly devices: Partial<Record<IpFamily, string>>;
  readonly flows: readonly TransportFlow[];
  readonly directRouting?: boolean;
  readonly encrypts?: boolean;
  /** Whether peers may be behind NAT. */
  readonly keepsAlive?: boolean;
  readonly presharedKey?: SecretKeyRef;
}

/** `propPath` is the `backend` prop, for what the cluster's families rule out. */
export type TransportOf = (families: readonly IpFamily[], propPath: PropPath) => Transport;

type Settled<O, Optional extends keyof O = never> = Required<Omit<O, Optional>> & Pick<O, Optional>;

function devicesOf(families: readonly IpFamily[], v4: string, v6: string): Transport['devices'] {
  return Object.fromEntries(families.map((family) => [family, family === 4 ? v4 : v6]));
}

export function vxlanTransport({
  vni,
  port,
  mtu,
  directRouting,
  gbp,
  learning,
}: Settled<FlannelVxlanOptions, 'mtu'>): TransportOf {
  return (families, propPath) => {
    const ipv6 = families.includes(6);
    if (ipv6 && vni > 9999) {
      propPath
        .at('vni')
        .invalid(vni, `makes the name flannel-v6.${vni}, too long for a device; use 9999 or less with IPv6`);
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
      // flanneld takes off 50 whatever the family, though an IPv6 header is 20 bytes longer.
      overhead: ipv6 ? 70 : 50,
      flanneldOverhead: 50,
      pathMtu: mtu,
      devices: devicesOf(families, `flannel.${vni}`, `flannel-v6.${vni}`),
      flows: [{ protocol: 'UDP', port, option: 'port' }],
      directRouting,
    };
  };
}

export const hostGwTransport: TransportOf = () => ({
  name: 'host-gw',
  fields: {},
  overhead: 0,
  devices: {},
  flows: [],
});

export function wireguardTransport(options: Settled<FlannelWireGuardOptions, 'mtu' | 'presharedKey'>): TransportOf {
  const { listenPort, listenPortV6, mode, persistentKeepaliveSeconds: keepalive, presharedKey } = options;
  return (families, propPath) => {
    const separate = mode === FlannelWireGuardMode.SEPARATE;
    if (!separate && families.length < 2) {
      propPath
        .at('mode')
        .invalid(
          mode,
          `shares one tunnel between two families, but the pods have only IPv${families[0]}; leave it out`,
        );
    }
    if (separate && families.length > 1 && listenPort === listenPortV6) {
      propPath.at('listenPortV6').invalid(listenPortV6, 'is also listenPort; give each tunnel its own');
    }
    const flowOf = (family: IpFamily): TransportFlow =>
      family === 4
        ? { protocol: 'UDP', port: listenPort, option: 'listenPort', family }
        : { protocol: 'UDP', port: listenPortV6, option: 'listenPortV6', family };
    return {
      name: 'WireGuard',
      fields: {
        ListenPort: listenPort,
        // flanneld announces this port for IPv6 even where the one tunnel listens on the other.
        ListenPortV6: separate ? listenPortV6 : listenPort,
        Mode: mode,
        PersistentKeepaliveInterval: keepalive || undefined,
        PSK: presharedKey && PSK_PLACEHOLDER,
      },
      overhead: WIREGUARD_OVERHEAD,
      flanneldOverhead: WIREGUARD_OVERHEAD,
      pathMtu: options.mtu,
      devices: devicesOf(families, 'flannel-wg', separate ? 'flannel-wg-v6' : 'flannel-wg'),
      flows: separate ? families.map(flowOf) : [{ ...flowOf(4), family: undefined }],
      encrypts: true,
      keepsAlive: keepalive > 0,
      presharedKey,
    };
  };
}

export function ipipTransport({ directRouting }: Settled<FlannelIpipOptions>): TransportOf {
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
