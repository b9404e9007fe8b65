import { instanceOf } from './instance';
import { integer, Parser } from './parse';
import { PropPath } from './prop-path';

/** The first and last port of Kubernetes' default range for node ports. */
export const NODE_PORTS = [30000, 32767] as const;

export const portNumber: Parser<number> = integer(1, 65535);

/** A transport protocol that has ports. */
export enum Protocol {
  /** TCP. */
  TCP = 'TCP',
  /** UDP. */
  UDP = 'UDP',
  /** SCTP. */
  SCTP = 'SCTP',
}

/** A protocol with one port, a range of ports, or all of them. */
export class Port {
  /** One TCP port. */
  public static tcp(port: number): Port {
    return Port.single('Port.tcp', Protocol.TCP, port);
  }

  /** One UDP port. */
  public static udp(port: number): Port {
    return Port.single('Port.udp', Protocol.UDP, port);
  }

  /** One SCTP port. */
  public static sctp(port: number): Port {
    return Port.single('Port.sctp', Protocol.SCTP, port);
  }

  /** The TCP ports from `first` to `last`, both included. */
  public static tcpRange(first: number, last: number): Port {
    return Port.range('Port.tcpRange', Protocol.TCP, first, last);
  }

  /** The UDP ports from `first` to `last`, both included. */
  public static udpRange(first: number, last: number): Port {
    return Port.range('Port.udpRange', Protocol.UDP, first, last);
  }

  /** Every TCP port. */
  public static allTcp(): Port {
    return new Port(Protocol.TCP);
  }

  /** Every UDP port. */
  public static allUdp(): Port {
    return new Port(Protocol.UDP);
  }

  private static single(factory: string, protocol: Protocol, port: number): Port {
    portNumber(port, new PropPath(factory, 'port'));
    return new Port(protocol, port, port);
  }

  private static range(factory: string, protocol: Protocol, first: number, last: number): Port {
    portNumber(first, new PropPath(factory, 'first'));
    const lastPath = new PropPath(factory, 'last');
    portNumber(last, lastPath);
    if (last < first) lastPath.invalid(last, `is below first ${first}; swap the two`);
    return new Port(protocol, first, last);
  }

  /** The protocol. */
  public readonly protocol: Protocol;
  /** The lowest port; undefined for all ports. */
  public readonly first?: number;
  /** The highest port; undefined for all ports. */
  public readonly last?: number;

  private constructor(protocol: Protocol, first?: number, last?: number) {
    this.protocol = protocol;
    this.first = first;
    this.last = last;
  }

  /** Such as `TCP 443`, `UDP 5000-5010` or `all TCP`. */
  public toString(): string {
    if (this.first === undefined) return `all ${this.protocol}`;
    if (this.first === this.last) return `${this.protocol} ${this.first}`;
    return `${this.protocol} ${this.first}-${this.last}`;
  }
}

export const port: Parser<Port> = instanceOf(() => Port, 'a Port, such as Port.tcp(443)');
