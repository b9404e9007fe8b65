import { Cidr } from '../../values/address';
import { Selector } from '../../values/selector';
import { Encapsulation } from '../encapsulation';

/** What a pool's addresses are for. */
export enum IpPoolUse {
  /** Pods. */
  WORKLOAD = 'Workload',
  /** The nodes' VXLAN, IPIP and WireGuard interfaces. */
  TUNNEL = 'Tunnel',
  /** Services of the type LoadBalancer. It excludes the other two. */
  LOAD_BALANCER = 'LoadBalancer',
}

/** When addresses are taken from a pool. */
export enum IpPoolAssignmentMode {
  /** Whenever its selectors match. */
  AUTOMATIC = 'Automatic',
  /** Only where an annotation names the pool. */
  MANUAL = 'Manual',
}

/** An IPPool, settled. */
export interface PoolConfig {
  readonly name: string;
  readonly cidr: Cidr;
  readonly blockSize: number;
  readonly encapsulation: Encapsulation;
  readonly natOutgoing: boolean;
  readonly nodeSelector: Selector;
  readonly namespaceSelector?: Selector;
  readonly allowedUses: readonly IpPoolUse[];
  readonly assignmentMode: IpPoolAssignmentMode;
  readonly disabled: boolean;
  readonly disableBgpExport: boolean;
}
