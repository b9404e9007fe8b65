import { fileOf } from './directives';
import { Cidr, IpAddress } from '../values/address';
import { Port } from '../values/port';

/** The iptables rules of one OpenVPN pod, in addition to those that `renderFirewall` gives every such pod. */
export interface Firewall {
  /** The pod's own address in the tunnel. */
  readonly address: IpAddress;
  /** Rules (match and target) for the packets that the pod is asked to forward. It drops all others. */
  readonly forward: readonly string[];
  /** Further chains of the filter table, with their rules. */
  readonly chains?: Readonly<Record<string, readonly string[]>>;
  /** Rules (match and target) of the nat table's PREROUTING chain. */
  readonly translate: readonly string[];
  /**
   * The source CIDRs that get the pod's address when they leave the tunnel, because nothing has a route back to them.
   */
  readonly masquerade: readonly Cidr[];
  /** Complete lines of the mangle table. */
  readonly mangle?: readonly string[];
}

/** The input of iptables-restore. */
export function renderFirewall({
  address,
  forward,
  chains = {},
  translate,
  masquerade,
  mangle = [],
}: Firewall): string {
  return fileOf([
    '*filter',
    ':INPUT ACCEPT [0:0]',
    ':FORWARD DROP [0:0]',
    ':OUTPUT ACCEPT [0:0]',
    ...Object.keys(chains).map((chain) => `:${chain} - [0:0]`),
    '-A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT',
    `-A INPUT -i tun0 -d ${address} -p icmp --icmp-type echo-request -j ACCEPT`,
    '-A INPUT -i tun0 -j DROP',
    ...forward.map((rule) => `-A FORWARD ${rule}`),
    ...Object.entries(chains).flatMap(([chain, rules]) => rules.map((rule) => `-A ${chain} ${rule}`)),
    'COMMIT',
    '*nat',
    ...translate.map((rule) => `-A PREROUTING ${rule}`),
    '-A POSTROUTING -o tun0 -j MASQUERADE',
    ...masquerade.map((source) => `-A POSTROUTING -s ${source} -j MASQUERADE`),
    'COMMIT',
    ...(mangle.length > 0 ? ['*mangle', ...mangle, 'COMMIT'] : []),
  ]);
}

/** The iptables match for a protocol and its destination ports. */
export function portMatch({ protocol, first, last }: Port, portOption: string = '--dport'): string {
  const protocolMatch = `-p ${protocol.toLowerCase()}`;
  if (first === undefined) return protocolMatch;
  const ports = first === last ? first : `${first}:${last}`;
  return `${protocolMatch} ${portOption} ${ports}`;
}
