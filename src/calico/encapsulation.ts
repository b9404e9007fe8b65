import { IpPoolSpecIpipMode as IpipMode, IpPoolSpecVxlanMode as VxlanMode } from '../../imports/crd.projectcalico.org';
import { IpFamily } from '../values/address';
import { memberOf, Parser } from '../values/parse';

/** How pod traffic is carried between nodes. */
export enum Encapsulation {
  /** VXLAN between all nodes. Needs no BGP, and works on any IP network. */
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

/** What an `Encapsulation` means for the nodes and for an IPPool. */
export interface EncapsulationMode {
  /** The name in reports and errors. */
  readonly label: string;
  readonly tunnel?: Tunnel;
  readonly ipipMode: IpipMode;
  readonly vxlanMode: VxlanMode;
}

export const MODES: Readonly<Record<Encapsulation, EncapsulationMode>> = {
  [Encapsulation.VXLAN]: { label: 'VXLAN', tunnel: 'VXLAN', ipipMode: IpipMode.NEVER, vxlanMode: VxlanMode.ALWAYS },
  [Encapsulation.VXLAN_CROSS_SUBNET]: {
    label: 'VXLAN across subnets',
    tunnel: 'VXLAN',
    ipipMode: IpipMode.NEVER,
    vxlanMode: VxlanMode.CROSS_SUBNET,
  },
  [Encapsulation.IPIP]: { label: 'IPIP', tunnel: 'IPIP', ipipMode: IpipMode.ALWAYS, vxlanMode: VxlanMode.NEVER },
  [Encapsulation.IPIP_CROSS_SUBNET]: {
    label: 'IPIP across subnets',
    tunnel: 'IPIP',
    ipipMode: IpipMode.CROSS_SUBNET,
    vxlanMode: VxlanMode.NEVER,
  },
  [Encapsulation.NONE]: { label: 'plain routing', ipipMode: IpipMode.NEVER, vxlanMode: VxlanMode.NEVER },
};

const IP_HEADER_BYTES: Readonly<Record<IpFamily, number>> = { 4: 20, 6: 40 };
const TUNNEL_HEADER_BYTES: Readonly<Record<Tunnel | 'WireGuard', number>> = { IPIP: 0, VXLAN: 30, WireGuard: 40 };

/** The bytes that a tunnel adds. Calico carries each family's pods over the same family. */
export function overhead(tunnel: Tunnel | 'WireGuard' | undefined, family: IpFamily): number {
  return tunnel === undefined ? 0 : IP_HEADER_BYTES[family] + TUNNEL_HEADER_BYTES[tunnel];
}

/** Felix writes the routes of VXLAN pools; the routes of all other pools come from BGP. */
export function needsBgp(mode: Encapsulation): boolean {
  return MODES[mode].tunnel !== 'VXLAN';
}
