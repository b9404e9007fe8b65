import { IpPoolSpecIpipMode as Ipip, IpPoolSpecVxlanMode as Vxlan } from '../../imports/crd.projectcalico.org';
import { IpFamily } from '../values/address';
import { memberOf, Parser } from '../values/parse';

/** How a pod's packets cross between nodes. */
export enum Encapsulation {
  /** VXLAN between all nodes. It needs no BGP, and works on any IP network. */
  VXLAN = 'VXLAN',
  /** VXLAN only between nodes of different subnets. */
  VXLAN_CROSS_SUBNET = 'VXLANCrossSubnet',
  /** IP in IP between all nodes, with routes from BGP. IPv4 only. */
  IPIP = 'IPIP',
  /** IP in IP only between nodes of different subnets. IPv4 only. */
  IPIP_CROSS_SUBNET = 'IPIPCrossSubnet',
  /** Plain routing with BGP: the nodes share a layer 2 network, or peer with their routers. */
  NONE = 'None',
}

export const encapsulation: Parser<Encapsulation> = memberOf(Encapsulation, 'Encapsulation');

export type Tunnel = 'VXLAN' | 'IPIP';

export interface Mode {
  readonly label: string;
  readonly tunnel?: Tunnel;
  readonly ipipMode: Ipip;
  readonly vxlanMode: Vxlan;
}

export const MODES: Readonly<Record<Encapsulation, Mode>> = {
  [Encapsulation.VXLAN]: { label: 'VXLAN', tunnel: 'VXLAN', ipipMode: Ipip.NEVER, vxlanMode: Vxlan.ALWAYS },
  [Encapsulation.VXLAN_CROSS_SUBNET]: {
    label: 'VXLAN across subnets',
    tunnel: 'VXLAN',
    ipipMode: Ipip.NEVER,
    vxlanMode: Vxlan.CROSS_SUBNET,
  },
  [Encapsulation.IPIP]: { label: 'IPIP', tunnel: 'IPIP', ipipMode: Ipip.ALWAYS, vxlanMode: Vxlan.NEVER },
  [Encapsulation.IPIP_CROSS_SUBNET]: {
    label: 'IPIP across subnets',
    tunnel: 'IPIP',
    ipipMode: Ipip.CROSS_SUBNET,
    vxlanMode: Vxlan.NEVER,
  },
  [Encapsulation.NONE]: { label: 'plain routing', ipipMode: Ipip.NEVER, vxlanMode: Vxlan.NEVER },
};

const IP_HEADER: Readonly<Record<IpFamily, number>> = { 4: 20, 6: 40 };
const OWN_HEADERS: Readonly<Record<Tunnel | 'WireGuard', number>> = { IPIP: 0, VXLAN: 30, WireGuard: 40 };

/** The bytes that a tunnel adds. Calico carries each family's pods over the same family. */
export function overhead(tunnel: Tunnel | 'WireGuard' | undefined, family: IpFamily): number {
  return tunnel === undefined ? 0 : IP_HEADER[family] + OWN_HEADERS[tunnel];
}

/** Felix writes the routes of VXLAN pools; those of all others come from BGP. */
export function needsBgp(mode: Encapsulation): boolean {
  return MODES[mode].tunnel !== 'VXLAN';
}
