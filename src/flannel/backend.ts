import {
  FlannelIpipOptions,
  FlannelVxlanOptions,
  FlannelWireGuardMode,
  FlannelWireGuardOptions,
} from './backend-options';
import { hostGwTransport, ipipTransport, TransportOf, vxlanTransport, wireguardTransport } from './transports';
import { secretKeyRef } from '../kube/secret-key-ref';
import { instanceOf } from '../values/instance';
import { mtu } from '../values/mtu';
import { bool, integer, memberOf, optional, Parser, struct, withDefault } from '../values/parse';
import { portNumber } from '../values/port';
import { PropPath } from '../values/prop-path';
import { WIREGUARD_PORT } from '../wireguard/protocol';

const off = withDefault(bool, false);

/** How Flannel carries packets between nodes. Nodes ignore peers with another backend, so do not change it on a live cluster. */
export class FlannelBackend {
  /** VXLAN, which works wherever UDP passes between the nodes. It takes 50 bytes, or 70 with IPv6. */
  public static vxlan(options: FlannelVxlanOptions = {}): FlannelBackend {
    return new FlannelBackend(
      'vxlan',
      vxlanTransport(
        struct<FlannelVxlanOptions>()({
          // A device's name holds 15 characters.
          vni: withDefault(integer(1, 9999999), 1),
          port: withDefault(portNumber, 8472),
          mtu: optional(mtu),
          directRouting: off,
          gbp: off,
          learning: off,
        })(options, new PropPath('FlannelBackend.vxlan')),
      ),
    );
  }

  /** Plain routes, with no overhead. Every node must be on the same link, as they are on a mesh. */
  public static hostGw(): FlannelBackend {
    const [options] = arguments;
    if (Object.keys(options ?? {}).length > 0) {
      new PropPath('FlannelBackend.hostGw', 'options').invalid(
        options,
        "would be ignored, as host-gw has none; for a smaller MTU set the network's mtu, or ifaceMtu",
      );
    }
    return new FlannelBackend('host-gw', hostGwTransport);
  }

  /** Flannel's own WireGuard tunnels, which need WireGuard in the kernel. It takes 80 bytes. */
  public static wireguard(options: FlannelWireGuardOptions = {}): FlannelBackend {
    return new FlannelBackend(
      'wireguard',
      wireguardTransport(
        struct<FlannelWireGuardOptions>()({
          listenPort: withDefault(portNumber, WIREGUARD_PORT),
          listenPortV6: withDefault(portNumber, WIREGUARD_PORT + 1),
          mtu: optional(mtu),
          presharedKey: optional(secretKeyRef),
          persistentKeepaliveSeconds: withDefault(integer(0, 65535), 0),
          mode: withDefault(memberOf(FlannelWireGuardMode, 'FlannelWireGuardMode'), FlannelWireGuardMode.SEPARATE),
        })(options, new PropPath('FlannelBackend.wireguard')),
      ),
    );
  }

  /** IP in IP, for IPv4 only. It takes 20 bytes. Upstream calls it experimental. */
  public static ipip(options: FlannelIpipOptions = {}): FlannelBackend {
    return new FlannelBackend(
      'ipip',
      ipipTransport(struct<FlannelIpipOptions>()({ directRouting: off })(options, new PropPath('FlannelBackend.ipip'))),
    );
  }

  /** Its `Type` in `net-conf.json`. */
  public readonly type: string;

  /** @internal */
  public readonly _transport: TransportOf;

  private constructor(type: string, transport: TransportOf) {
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
