import * as crd from '../../../imports/crd.projectcalico.org';
import { KEEP_ON_PRUNE } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, IpFamily } from '../../values/address';
import { integer } from '../../values/parse';
import { Selector } from '../../values/selector';
import { PropPath } from '../../values/prop-path';
import { CalicoContext } from '../context';
import { Encapsulation, MODES, Tunnel } from '../encapsulation';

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

const BLOCK_SIZES = { 4: { usual: 26, allowed: integer(20, 32) }, 6: { usual: 122, allowed: integer(116, 128) } };
const VXLAN_PORT = 4789;
const UNIQUE_LOCAL = Cidr.of('fc00::/7');

/** The block size for a range; `propPath` is the prop that gives it. */
export function resolveBlockSize(cidr: Cidr, given: number | undefined, propPath: PropPath, disabled: boolean = false): number {
  const { usual, allowed } = BLOCK_SIZES[cidr.family];
  const size = allowed(given ?? usual, propPath);
  if (size >= cidr.prefix || disabled) return size;
  return propPath.invalid(size, `${given === undefined ? '(the default) ' : ''}makes a block larger than the pool ${cidr}; set it to ${cidr.prefix} or more`);
}

/** Only a global IPv6 range can be expected to be routed outside the cluster. */
export function needsNat(cidr: Cidr): boolean {
  return cidr.family === 4 || UNIQUE_LOCAL.contains(cidr);
}

export function refuseIpipOnIpv6(mode: Encapsulation, family: IpFamily, propPath: PropPath): void {
  if (family === 6 && MODES[mode].tunnel === 'IPIP') propPath.invalid(mode, 'cannot carry IPv6; use Encapsulation.VXLAN or Encapsulation.NONE');
}

/** Enters a pool's range on the ledger, and among the install's pools. `prop` names the range in errors. */
export function claimPool(calico: CalicoContext, context: ConstructContext, pool: PoolConfig, prop: string): void {
  const { cidr, blockSize, disabled } = pool;
  claimTunnel(calico, MODES[pool.encapsulation].tunnel);
  calico.pools.push(pool);
  context.enter('ranges', pool.allowedUses.includes(IpPoolUse.LOAD_BALANCER)
    ? { prop, cidr, role: 'loadBalancers' }
    : { prop, cidr, role: 'pool', mayOverlap: ['pods'], blockSize: disabled ? undefined : blockSize });
}

/** Opens a kind of tunnel between the nodes, once however many use it. */
export function claimTunnel({ home, tunnels, site }: CalicoContext, tunnel: Tunnel | undefined): void {
  if (tunnel === undefined || tunnels.has(tunnel)) return;
  tunnels.add(tunnel);
  if (tunnel === 'IPIP') home.enter('hostFlows', { protocol: 'IPIP', purpose: 'Calico IPIP', from: ['nodes'], family: 4 });
  if (tunnel === 'VXLAN') {
    const port = site.install?.felix.vxlanPort as number ?? VXLAN_PORT;
    home.listen({ protocol: 'UDP', port, purpose: 'Calico VXLAN', prop: 'felix.vxlanPort', from: ['nodes'] });
  }
}

/** Emits a pool with every field written out, as the v1 API fills in no defaults. */
export function emitPool(calico: CalicoContext, context: ConstructContext, pool: PoolConfig): void {
  const { ipipMode, vxlanMode } = MODES[pool.encapsulation];
  calico.addResource(context, crd.IpPool.manifest({
    // Deleting a pool loses track of the addresses that pods still hold.
    metadata: { name: pool.name, annotations: KEEP_ON_PRUNE },
    spec: {
      cidr: String(pool.cidr),
      blockSize: pool.blockSize,
      ipipMode,
      vxlanMode,
      natOutgoing: pool.natOutgoing,
      nodeSelector: String(pool.nodeSelector),
      namespaceSelector: pool.namespaceSelector?.toString(),
      allowedUses: pool.allowedUses as readonly string[] as crd.IpPoolSpecAllowedUses[],
      assignmentMode: pool.assignmentMode as string as crd.IpPoolSpecAssignmentMode,
      // Calico drops a false one when it rewrites the pool, which would then differ from the YAML for ever.
      disabled: pool.disabled || undefined,
      disableBgpExport: pool.disableBgpExport || undefined,
    },
  }));
}
