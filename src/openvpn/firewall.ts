import { fileOf } from './directives';
import { Cidr, IpAddress } from '../values/address';
import { Port } from '../values/port';

/** The rules of one pod's network namespace, beyond those that every pod has. */
export interface Firewall {
  /** The pod's own address in the tunnel. */
  readonly address: IpAddress;
  /** The matches of the new connections that are forwarded. */
  readonly accept: readonly string[];
  /** Whole rules of the nat table's PREROUTING chain. */
  readonly translate: readonly string[];
  /** The sources that leave the tunnel under the pod's address, since nothing else has a route back to them. */
  readonly masquerade: readonly Cidr[];
  /** Whole rules of the mangle table. */
  readonly mangle?: readonly string[];
}

/** The input of iptables-restore. */
export function renderFirewall({ address, accept, translate, masquerade, mangle = [] }: Firewall): string {
  return fileOf([
    '*filter',
    ':INPUT ACCEPT [0:0]',
    ':FORWARD DROP [0:0]',
    ':OUTPUT ACCEPT [0:0]',
    '-A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT',
    `-A INPUT -i tun0 -d ${address} -p icmp --icmp-type echo-request -j ACCEPT`,
    '-A INPUT -i tun0 -j DROP',
    '-A FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT',
    // NAT skips such a packet, which would leave with its tunnel address.
    '-A FORWARD -m conntrack --ctstate INVALID -j DROP',
    ...accept.map((match) => `-A FORWARD ${match} -j ACCEPT`),
    'COMMIT',
    '*nat',
    ...translate.map((rule) => `-A PREROUTING ${rule}`),
    '-A POSTROUTING -o tun0 -j MASQUERADE',
    ...masquerade.map((source) => `-A POSTROUTING -s ${source} -j MASQUERADE`),
    'COMMIT',
    ...(mangle.length > 0 ? ['*mangle', ...mangle, 'COMMIT'] : []),
  ]);
}

export function portMatch({ protocol, first, last }: Port): string {
  const ports = first === undefined ? '' : ` --dport ${first}${last === first ? '' : `:${last}`}`;
  return `-p ${protocol.toLowerCase()}${ports}`;
}
