import { LONGEST_LINE } from './directives';
import { Cidr, cidr, cidrOrAddress, IpAddress, ipAddress } from '../values/address';
import { dnsLabel, host } from '../values/names';
import { distinct, matching, memberOf, nonEmptyListOf, Parser, rawText, refine } from '../values/parse';
import { Port, port, Protocol } from '../values/port';
import { refuseUnusableRange } from '../values/unusable-ranges';

/** The port that the server binds in its pod. A lower one would need a capability, so the Service maps any other. */
export const SERVER_PORT = 1194;

export const DATA_CIPHERS = ['AES-256-GCM', 'AES-128-GCM', 'CHACHA20-POLY1305'] as const;

export type Transport = 'TCP' | 'UDP';

/** What a client must know to dial a gateway. */
export interface Remote {
  readonly host: IpAddress | string;
  readonly port: number;
  readonly protocol: Transport;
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

export const ipv4Address: Parser<IpAddress> = onlyIpv4(ipAddress);
export const ipv4Cidr: Parser<Cidr> = onlyIpv4(cidr);
export const ipv4CidrOrAddress: Parser<Cidr> = onlyIpv4(cidrOrAddress);
export const ipv4Host: Parser<IpAddress | string> = refine(onlyIpv4(host), (name, propPath) =>
  String(name).length <= LONGEST_HOST
    ? name
    : propPath.invalid(name, `is too long for a line of OpenVPN's; use at most ${LONGEST_HOST} characters`),
);

/** A range that is routed into a tunnel. */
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

/** The addresses of a tunnel range that clients can have: all but its first, the gateway's and its last. */
export function clientAddresses(tunnel: Cidr): [IpAddress, IpAddress] {
  return [tunnel.addressAt(2), tunnel.addressAt(tunnel.size - 2n)];
}

/** A fixed address in `tunnel`. OpenVPN checks none, and takes a pool address in place of a bad one. */
export function tunnelAddress(tunnel: Cidr): Parser<IpAddress> {
  const [first, last] = clientAddresses(tunnel);
  return refine(ipv4Address, (address, propPath) => {
    if (address.value >= first.value && address.value <= last.value) return address;
    const problem = tunnel.contains(address) ? 'is the network, gateway or broadcast address of' : 'lies outside';
    return propPath.invalid(String(address), `${problem} clientCidr ${tunnel}; pick one from ${first} to ${last}`);
  });
}

export const transport: Parser<Transport> = refine(memberOf(Protocol, 'Protocol'), (protocol, propPath) =>
  protocol === Protocol.SCTP
    ? propPath.invalid(protocol, 'cannot carry OpenVPN; use Protocol.UDP or Protocol.TCP')
    : protocol,
);

/** A name that a Service can have, with room left for `reserved` more characters. */
export function serviceName(reserved: number = 0): Parser<string> {
  return refine(dnsLabel, (name, propPath) => {
    if (name.length > 63 - reserved) propPath.invalid(name, `is too long; use at most ${63 - reserved} characters`);
    return /^\d/.test(name)
      ? propPath.invalid(name, "starts with a digit, which a Service's name cannot; start it with a letter")
      : name;
  });
}

/** A client's or site's common name, which is also a file name and a ConfigMap key. */
export const peerName: Parser<string> = refine(
  matching(
    /^[\w-][-\w.]{0,63}$/,
    'is not a client name; use 1 to 64 letters, digits, ".", "_" and "-", and no dot at the start',
  ),
  (name, propPath) => {
    if (name === 'DEFAULT') {
      propPath.invalid(name, "is OpenVPN's name for every client that has no file of its own; choose another");
    }
    return name === 'constructor' || name === '__proto__'
      ? propPath.invalid(name, 'is a key that cdk8s cannot write; choose another')
      : name;
  },
);

/** The server's common name, which a profile holds in quotes. */
export const serverCommonName: Parser<string> = matching(
  /^[\w*][-\w.:@ ]{0,63}$/,
  'is not a common name that a profile can hold; use at most 64 letters, digits, spaces and ".", "_", "-", ":", "@"',
);

/** A certificate's serial number, in decimal: OpenVPN silently ignores a revocation in any other notation. */
export const serial: Parser<string> = (value, propPath) => {
  const given = rawText(value, propPath);
  const hex = /^(?:0x|serial=)([\da-f]+)$|^([\da-f]{2}(?::[\da-f]{2})+)$|^(\d*[a-f][\da-f]*)$/i
    .exec(given)
    ?.slice(1)
    .find(Boolean);
  if (hex === undefined && !/^\d+$/.test(given)) {
    propPath.invalid(
      value,
      'is not a serial number; write it as "openssl x509 -noout -serial" prints it, like "serial=4A1F", or like "0x4a1f"',
    );
  }
  // openssl prints whole bytes in hexadecimal, and a short serial often happens to have no letter.
  if (hex === undefined && (given.startsWith('0') || (given.length % 2 === 0 && given.length < 20))) {
    propPath.invalid(
      value,
      `could be hexadecimal or decimal; write "0x${given}" if openssl printed it, or "0x${BigInt(given).toString(16)}" if it is decimal`,
    );
  }
  const number = BigInt(hex === undefined ? given : `0x${hex.replace(/:/g, '')}`);
  return number < 2n ** 160n
    ? String(number)
    : propPath.invalid(value, 'is longer than the 20 bytes of a serial number; give the serial, not the fingerprint');
};

export const tcpOrUdpPort: Parser<Port> = refine(port, (parsed, propPath) =>
  parsed.protocol === Protocol.SCTP
    ? propPath.invalid(parsed, 'is SCTP, which the tunnel does not translate; use a TCP or UDP port')
    : parsed,
);
