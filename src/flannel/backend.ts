import {
  FlannelIpipOptions,
  FlannelVxlanOptions,
  FlannelWireGuardMode,
  FlannelWireGuardOptions,
} from './backend-options';
import { hostGwTransport, ipipTransport, TransportFactory, vxlanTransport, wireguardTransport } from './transports';
import { instanceOf } from '../values/instance';
import { mtu } from '../values/mtu';
import { bool, integer, memberOf, optional, Parser, struct, withDefault } from '../values/parse';
import { portNumber } from '../values/port';
import { PropPath } from '../values/prop-path';
import { WIREGUARD_PORT } from '../wireguard/protocol';
import { presharedKey } from '../wireguard/psk';

const parseVxlanOptions = struct<FlannelVxlanOptions>()({
  // The VNI is part of the device's name, which is limited to 15 characters.
  vni: withDefault(integer(1, 9999999), 1),
  port: withDefault(portNumber, 8472),
  mtu: optional(mtu),
  directRouting: withDefault(bool, false),
  gbp: withDefault(bool, false),
  learning: withDefault(bool, false),
});

const parseWireGuardOptions = struct<FlannelWireGuardOptions>()({
  listenPort: withDefault(portNumber, WIREGUARD_PORT),
  listenPortV6: withDefault(portNumber, WIREGUARD_PORT + 1),
  mtu: optional(mtu),
  presharedKey,
  persistentKeepaliveSeconds: withDefault(integer(0, 65535), 0),
  mode: withDefault(memberOf(FlannelWireGuardMode, 'FlannelWireGuardMode'), FlannelWireGuardMode.SEPARATE),
});

const parseIpipOptions = struct<FlannelIpipOptions>()({ directRouting: withDefault(bool, false) });

/**
 * How Flannel carries packets between nodes. Nodes ignore peers with another backend, so do not change the backend of a
 * live cluster.
 */
export class FlannelBackend {
  /** VXLAN, which works wherever UDP passes between the nodes. The overhead is 50 bytes, or 70 with IPv6. */
  public static vxlan(options: FlannelVxlanOptions = {}): FlannelBackend {
    const parsed = parseVxlanOptions(options, new PropPath('FlannelBackend.vxlan'));
    return new FlannelBackend('vxlan', vxlanTransport(parsed));
  }

  /** Plain routes, with no overhead. Every node must be on the same link, as they are on a mesh. */
  public static hostGw(): FlannelBackend {
    // JavaScript callers can pass options although the signature has none.
    const options = arguments[0];
    if (Object.keys(options ?? {}).length > 0) {
      new PropPath('FlannelBackend.hostGw', 'options').invalid(
        options,
        "would be ignored, as host-gw has none; for a smaller MTU set the network's mtu, or ifaceMtu",
      );
    }
    return new FlannelBackend('host-gw', hostGwTransport);
  }

  /** Flannel's own WireGuard tunnels, which need WireGuard in the kernel. The overhead is 80 bytes. */
  public static wireguard(options: FlannelWireGuardOptions = {}): FlannelBackend {
    const parsed = parseWireGuardOptions(options, new PropPath('FlannelBackend.wireguard'));
    return new FlannelBackend('wireguard', wireguardTransport(parsed));
  }

  /** IP in IP, for IPv4 only. The overhead is 20 bytes. Upstream calls this backend experimental. */
  public static ipip(options: FlannelIpipOptions = {}): FlannelBackend {
    const parsed = parseIpipOptions(options, new PropPath('FlannelBackend.ipip'));
    return new FlannelBackend('ipip', ipipTransport(parsed));
  }

  /** The backend's `Type` in `net-conf.json`. */
  public readonly type: string;

  /** @internal */
  public readonly _transport: TransportFactory;

  private constructor(type: string, transport: TransportFactory) {
    this.type = type;
    this._transport = transport;
  }

  /** The backend's type. */
  public toString(): string {
    return this.type;
  }
}

export const flannelBackend: Parser<FlannelBackend> = instanceOf(
  () => FlannelBackend,
  'a FlannelBackend, such as FlannelBackend.vxlan()',
);
