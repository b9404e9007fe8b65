import { Cidr } from '../../values/address';
import { Selector } from '../../values/selector';
import { Encapsulation } from '../encapsulation';

/** What a pool's addresses are for. */
export enum IpPoolUse {
  /** Pods. */
  WORKLOAD = 'Workload',
  /** The nodes' VXLAN, IPIP and WireGuard interfaces. */
  TUNNEL = 'Tunnel',
  /** Services of the type LoadBalancer. Cannot be combined with another use. */
  LOAD_BALANCER = 'LoadBalancer',
}

/** When addresses are taken from a pool. */
export enum IpPoolAssignmentMode {
  /** Whenever the pool's selectors match. */
  AUTOMATIC = 'Automatic',
  /** Only when an annotation names the pool. */
  MANUAL = 'Manual',
}

/** An IPPool's props, checked and with defaults applied. */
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
  /** True for a disabled pool over the nodes, which never held a pod. Pods reach any pool's addresses without NAT. */
  readonly onlyExemptsFromNat?: boolean;
}

export function isLoadBalancerPool({ allowedUses }: Pick<PoolConfig, 'allowedUses'>): boolean {
  return allowedUses.includes(IpPoolUse.LOAD_BALANCER);
}
