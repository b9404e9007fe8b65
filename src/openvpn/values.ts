import { LONGEST_LINE } from './directives';
import { Cidr, cidr, cidrOrAddress, IpAddress, ipAddress } from '../values/address';
import { dnsLabel, host } from '../values/names';
import { distinct, matching, memberOf, nonEmptyListOf, Parser, refine } from '../values/parse';
import { Port, port, Protocol } from '../values/port';
import { PropPath } from '../values/prop-path';
import { refuseUnusableRange } from '../values/unusable-ranges';

/**
 * The port that the server binds in its pod. A privileged port would need a capability, so the Service maps the port
 * that clients use to this one.
 */
export const SERVER_PORT = 1194;

/** The TCP port on the pod's loopback through which the updater ends sessions. */
export const MANAGEMENT_PORT = 1195;

export const DATA_CIPHERS = ['AES-256-GCM', 'AES-128-GCM', 'CHACHA20-POLY1305'] as const;

export type TunnelProtocol = 'TCP' | 'UDP';

/** What a client must know to connect to a gateway. */
export interface Remote {
  readonly host: IpAddress | string;
  readonly port: number;
  readonly protocol: TunnelProtocol;
  readonly serverCommonName: string;
}

const LONGEST_HOST = LONGEST_LINE - 'remote  65535'.length;

function onlyIpv4<T extends Cidr | IpAddress | string>(parser: Parser<T>): Parser<T> {
  return refine(parser, (parsed, propPath) =>
    typeof parsed !== 'string' && parsed.family === 6
      ? propPath.invalid(String(parsed), 'is IPv6, which the OpenVPN constructs do not carry; use IPv4')
      : parsed,
  );
}

/** "This host", and multicast with the reserved addresses above it. Loopback can be a forwarded port. */
const UNDIALABLE = ['0.0.0.0/8', '224.0.0.0/3'].map(Cidr.of);

export function dialable<T extends IpAddress | string>(target: T, propPath: PropPath): T {
  if (target instanceof IpAddress && UNDIALABLE.some((range) => range.contains(target))) {
    propPath.invalid(String(target), 'is no address that a client can dial; give the one at which clients reach it');
  }
  return target;
}

export const ipv4Address: Parser<IpAddress> = onlyIpv4(ipAddress);
export const ipv4Cidr: Parser<Cidr> = onlyIpv4(cidr);
export const ipv4CidrOrAddress: Parser<Cidr> = onlyIpv4(cidrOrAddress);
export const ipv4Host: Parser<IpAddress | string> = refine(refine(onlyIpv4(host), dialable), (name, propPath) =>
  String(name).length <= LONGEST_HOST
    ? name
    : propPath.invalid(name, `is too long for a line of OpenVPN's; use at most ${LONGEST_HOST} characters`),
);

/** A CIDR that is routed into a tunnel. */
export const routedCidr: Parser<Cidr> = refine(ipv4Cidr, (range, propPath) => {
  refuseUnusableRange(range, propPath);
  return range;
});

export const siteCidrs: Parser<Cidr[]> = distinct(
  nonEmptyListOf(routedCidr, 'give the ranges behind the site, or use addClient'),
);

export const tunnelCidr: Parser<Cidr> = refine(routedCidr, (range, propPath) =>
  range.prefix >= 16 && range.prefix <= 29
    ? range
    : propPath.invalid(String(range), 'has a size that OpenVPN refuses; use a prefix from /16 to /29'),
);

/** The gateway's own address in the tunnel: the first host address. */
export function gatewayAddress(tunnel: Cidr): IpAddress {
  return tunnel.addressAt(1);
}

/** The addresses that clients can have: all of the tunnel's CIDR but the network, gateway and broadcast addresses. */
function clientAddresses(tunnel: Cidr): { first: IpAddress; last: IpAddress } {
  return { first: tunnel.addressAt(2), last: tunnel.addressAt(tunnel.size - 2n) };
}

/** The addresses of a shared clients' pool that clients can have. */
export function poolBounds(pool: Cidr, tunnel: Cidr): { first: IpAddress; last: IpAddress; size: number } {
  const usable = clientAddresses(tunnel);
  const first = pool.first.value > usable.first.value ? pool.first : usable.first;
  const last = pool.last.value < usable.last.value ? pool.last : usable.last;
  return { first, last, size: Number(last.value - first.value) + 1 };
}

/**
 * A fixed address in `tunnel`. OpenVPN does not check fixed addresses, and hands out a pool address instead of a bad
 * one.
 */
export function tunnelAddress(tunnel: Cidr): Parser<IpAddress> {
  const { first, last } = clientAddresses(tunnel);
  return refine(ipv4Address, (address, propPath) => {
    if (address.value >= first.value && address.value <= last.value) return address;
    const problem = tunnel.contains(address) ? 'is the network, gateway or broadcast address of' : 'lies outside';
    return propPath.invalid(String(address), `${problem} clientCidr ${tunnel}; pick one from ${first} to ${last}`);
  });
}

export const tunnelProtocol: Parser<TunnelProtocol> = refine(memberOf(Protocol, 'Protocol'), (protocol, propPath) =>
  protocol === Protocol.SCTP
    ? propPath.invalid(protocol, 'cannot carry OpenVPN; use Protocol.UDP or Protocol.TCP')
    : protocol,
);

/** A name that a Service can have, with room left for `reserved` more characters. */
export function serviceName(reserved: number = 0): Parser<string> {
  const maxLength = 63 - reserved;
  return refine(dnsLabel, (name, propPath) => {
    if (name.length > maxLength) propPath.invalid(name, `is too long; use at most ${maxLength} characters`);
    if (/^\d/.test(name)) {
      propPath.invalid(name, "starts with a digit, which a Service's name cannot; start it with a letter");
    }
    return name;
  });
}

/** The server's common name, which a profile puts in quotes. */
export const serverCommonName: Parser<string> = matching(
  /^[\w*][-\w.:@ ]{0,63}$/,
  'is not a common name that a profile can hold; use at most 64 letters, digits, spaces and ".", "_", "-", ":", "@"',
);

export const tcpOrUdpPort: Parser<Port> = refine(port, (parsed, propPath) =>
  parsed.protocol === Protocol.SCTP
    ? propPath.invalid(parsed, 'is SCTP, which the tunnel does not translate; use a TCP or UDP port')
    : parsed,
);
