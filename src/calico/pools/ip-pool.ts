import { Construct } from 'constructs';
import { CalicoCapabilities, PoolIpam } from '../capabilities';
import { requireFeature } from '../line-checks';
import { claimPool, needsNat, poolManifest, refuseIpipOnIpv6, resolveBlockSize } from './pool';
import { IpPoolAssignmentMode, IpPoolUse, isLoadBalancerPool, PoolConfig } from './pool-config';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { cidr } from '../../values/address';
import { dnsSubdomain } from '../../values/names';
import {
  absentMeans,
  bool,
  distinct,
  integer,
  memberOf,
  nonEmptyListOf,
  optional,
  struct,
  withDefault,
} from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector, selector } from '../../values/selector';
import { refuseUnusableRange } from '../../values/unusable-ranges';
import { calicoCapabilities, ICalico } from '../calico-base';
import { Encapsulation, encapsulation, MODES, needsBgp, overhead } from '../encapsulation';
import { addMainResource, addOnContext } from '../resources';

/** Props of `CalicoIpPool`. */
export interface CalicoIpPoolProps {
  /** The Calico that assigns the pool's addresses. */
  readonly calico: ICalico;
  /**
   * The pool's CIDR. Cannot be changed once the pool exists. A pool for pods must lie inside the network's `podCidrs`.
   */
  readonly cidr: string;
  /**
   * The name of the IPPool.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The prefix length of the blocks that nodes take: 20 to 32, or 116 to 128 for IPv6. Cannot be changed once the pool
   * exists.
   *
   * @default - 26, or 122 for IPv6
   */
  readonly blockSize?: number;
  /**
   * How the traffic of the pool's pods is carried between nodes.
   *
   * @default - the install's encapsulation; required for an existing install; none for a LoadBalancer pool
   */
  readonly encapsulation?: Encapsulation;
  /**
   * Masquerades traffic from the pool's pods to addresses outside every pool.
   *
   * @default - true, but false for a global IPv6 CIDR and for a LoadBalancer pool
   */
  readonly natOutgoing?: boolean;
  /**
   * Selects the nodes that take addresses from the pool.
   *
   * @default "all()"
   */
  readonly nodeSelector?: string;
  /**
   * Selects the namespaces whose pods take addresses from the pool.
   *
   * @default - all namespaces
   */
  readonly namespaceSelector?: string;
  /**
   * What the pool's addresses are for.
   *
   * @default - workloads and tunnels; with a `namespaceSelector`, workloads only
   */
  readonly allowedUses?: IpPoolUse[];
  /**
   * When addresses are taken from the pool.
   *
   * @default IpPoolAssignmentMode.AUTOMATIC
   */
  readonly assignmentMode?: IpPoolAssignmentMode;
  /**
   * Stops assigning addresses from the pool. Addresses in use keep working.
   *
   * A disabled pool may cover `nodeCidrs`, to exempt that range from NAT. Under `Calico`, it then has no encapsulation,
   * NAT or BGP export by default.
   *
   * @default false
   */
  readonly disabled?: boolean;
  /**
   * Keeps the pool's routes out of BGP.
   *
   * @default false
   */
  readonly disableBgpExport?: boolean;
}

const parseProps = struct<CalicoIpPoolProps>()({
  calico: calicoCapabilities,
  cidr,
  name: optional(dnsSubdomain),
  blockSize: optional(integer(0, 128)),
  encapsulation: optional(encapsulation),
  natOutgoing: optional(bool),
  nodeSelector: absentMeans('every node', withDefault(selector, 'all()')),
  namespaceSelector: absentMeans('every namespace', optional(selector)),
  allowedUses: absentMeans('a pool for pods', optional(distinct(nonEmptyListOf(memberOf(IpPoolUse, 'IpPoolUse'))))),
  assignmentMode: absentMeans(
    'that the pool is used without being asked for',
    withDefault(memberOf(IpPoolAssignmentMode, 'IpPoolAssignmentMode'), IpPoolAssignmentMode.AUTOMATIC),
  ),
  disabled: withDefault(bool, false),
  disableBgpExport: absentMeans('that every BGP peer gets its routes', optional(bool)),
});

type Props = ReturnType<typeof parseProps>;

/** A CIDR from which Calico assigns addresses to pods or to LoadBalancer Services. */
export class CalicoIpPool extends Component {
  /** The name of the IPPool, which the annotation `cni.projectcalico.org/ipv4pools` takes. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoIpPoolProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico } = parsed;
    const context = addOnContext(calico, this);
    if (calico.ipam.kind === 'nodePodCidr') {
      const problem = "takes its pods' addresses from each Node's podCIDR, and has no pools; remove this pool";
      context.propPath.at('calico').invalid(calico.context.path, problem);
    }
    this.name = nameOf(this, parsed.name);
    const pool = resolvePool(this.name, parsed, context.propPath);
    claimPool(calico, context, pool, 'cidr');
    addMainResource(calico, context, poolManifest(pool, calico.version));
    if (isLoadBalancerPool(pool)) context.warn('calico-pool-unadvertised', () => unadvertisedWarning(calico, pool));
  }
}

function unadvertisedWarning({ bgp, addOns, context }: CalicoCapabilities, pool: PoolConfig): string | undefined {
  const problem = `nothing advertises ${pool.cidr}`;
  if (bgp.state === 'off') {
    return `${problem}, as ${context.path} runs no BGP; set its bgp prop, or route the range to the nodes yourself`;
  }
  const peersWithoutSettings = bgp.state === 'unknown' && addOns.peerings.first() && !addOns.bgpSettings.first();
  if (!peersWithoutSettings) return undefined;
  return `${problem} to the app's BGP peers; add a CalicoBgpSettings, or list the range in the BGPConfiguration`;
}

function resolvePool(name: string, props: Props, propPath: PropPath): PoolConfig {
  const { cidr: range, namespaceSelector } = props;
  refuseUnusableRange(range, propPath.at('cidr'));
  const defaultUses = namespaceSelector ? [IpPoolUse.WORKLOAD] : [IpPoolUse.WORKLOAD, IpPoolUse.TUNNEL];
  const allowedUses = props.allowedUses ?? defaultUses;
  if (namespaceSelector && allowedUses.includes(IpPoolUse.TUNNEL)) {
    const problem = 'cannot choose tunnel addresses, which have no namespace; take IpPoolUse.TUNNEL out of allowedUses';
    propPath.at('namespaceSelector').invalid(String(namespaceSelector), problem);
  }
  const blockSize = resolveBlockSize(range, props.blockSize, propPath.at('blockSize'), props.disabled);
  const onlyExemptsFromNat = isNatExemption(props);
  const disableBgpExport = props.disableBgpExport ?? onlyExemptsFromNat;
  const pool = { ...props, name, allowedUses, blockSize, onlyExemptsFromNat, disableBgpExport };

  if (isLoadBalancerPool(pool)) {
    checkLoadBalancerPool(props, propPath);
    return { ...pool, encapsulation: Encapsulation.NONE, natOutgoing: props.natOutgoing ?? false };
  }
  checkInsidePodCidrs(props, propPath);
  return {
    ...pool,
    encapsulation: resolveEncapsulation(props, propPath),
    natOutgoing: props.natOutgoing ?? (needsNat(range) && !onlyExemptsFromNat),
  };
}

function checkLoadBalancerPool(props: Props, propPath: PropPath): void {
  const refuse = (prop: keyof Props, value: unknown): never =>
    propPath.at(prop).invalid(value, 'does not apply to a LoadBalancer pool; leave it out');
  const { version } = props.calico;
  requireFeature(version, (release) => release.hasLoadBalancerIpam, propPath.at('allowedUses'), props.allowedUses);
  if (props.allowedUses!.length > 1) {
    propPath.at('allowedUses').invalid(props.allowedUses, 'mixes LoadBalancer with another use; make a pool for each');
  }
  if ((props.encapsulation ?? Encapsulation.NONE) !== Encapsulation.NONE) refuse('encapsulation', props.encapsulation);
  if (String(props.nodeSelector) !== String(Selector.ALL)) refuse('nodeSelector', String(props.nodeSelector));
  if (props.disableBgpExport) refuse('disableBgpExport', true);
}

function checkInsidePodCidrs({ calico, cidr: range, disabled }: Props, propPath: PropPath): void {
  // A disabled pool is being retired, and podCidrs may have changed already.
  if (!calico.facts || disabled) return;
  const { podCidrs } = calico.facts;
  if (podCidrs.some((podCidr) => podCidr.contains(range))) return;
  const problem =
    `lies outside podCidrs ${podCidrs.join(', ')}, so kube-proxy would take its pods for outsiders; ` +
    'pick a range inside';
  propPath.at('cidr').invalid(String(range), problem);
}

/** Calico's way to exempt a range from NAT. A tunnel, NAT or a BGP export would apply to the nodes' own traffic. */
function isNatExemption({ calico, cidr: range, disabled }: Props): boolean {
  const coversNodes = calico.facts?.nodeCidrs?.some((nodeCidr) => nodeCidr.overlaps(range)) ?? false;
  return disabled && coversNodes && calico.ipam.kind === 'pools';
}

/** The encapsulation of a pool for pods. Refuses a pool that does not fit the install's IPAM. */
function resolveEncapsulation(props: Props, propPath: PropPath): Encapsulation {
  const { ipam } = props.calico;
  if (ipam.kind !== 'pools') return requireEncapsulation(props, propPath.at('encapsulation'));
  refuseDefaultPoolOverlap(props, ipam, propPath);
  if (isNatExemption(props) && (props.encapsulation ?? Encapsulation.NONE) === Encapsulation.NONE) {
    return Encapsulation.NONE;
  }
  const mode = props.encapsulation ?? ipam.encapsulation[props.cidr.family];
  refuseIpipOnIpv6(mode, props.cidr.family, propPath.at('encapsulation'));
  if (needsBgp(mode)) checkBgpRoutes(props, mode, propPath);
  checkFitsPodMtu(props, mode, ipam, propPath);
  return mode;
}

function requireEncapsulation({ encapsulation: mode, cidr: range }: Props, propPath: PropPath): Encapsulation {
  if (!mode) {
    propPath.error(
      'is required, as the install is not known; give what its other pools use, such as Encapsulation.VXLAN',
    );
  }
  refuseIpipOnIpv6(mode, range.family, propPath);
  return mode;
}

function refuseDefaultPoolOverlap({ calico, cidr: range }: Props, ipam: PoolIpam, propPath: PropPath): void {
  const defaultPool = ipam.defaultPools.find((pool) => pool.cidr.overlaps(range));
  if (!defaultPool) return;
  const problem =
    `overlaps ${defaultPool.name} ${defaultPool.cidr} of ${calico.context.path}; ` +
    'set defaultPools to false there, and add each pool yourself';
  propPath.at('cidr').invalid(String(range), problem);
}

function checkBgpRoutes({ calico, disableBgpExport, disabled }: Props, mode: Encapsulation, propPath: PropPath): void {
  if (calico.bgp.state === 'off') {
    const problem = `gets its routes from BGP, which ${calico.context.path} does not run; set its bgp prop`;
    propPath.at('encapsulation').invalid(mode, problem);
  }
  if (disableBgpExport && !disabled) {
    const problem =
      'would leave other nodes with no route to these pods; ' +
      'use Encapsulation.VXLAN, or a CalicoBgpFilter on the routers';
    propPath.at('disableBgpExport').invalid(true, problem);
  }
}

function checkFitsPodMtu(props: Props, mode: Encapsulation, ipam: PoolIpam, propPath: PropPath): void {
  if (ipam.podMtu === undefined) return;
  if (overhead(MODES[mode].tunnel, props.cidr.family) <= ipam.maxTunnelOverhead) return;
  const problem =
    `does not fit the pod MTU ${ipam.podMtu}; ` +
    `set it as the encapsulation of ${props.calico.context.path}, and give the other pools their own`;
  propPath.at('encapsulation').invalid(mode, problem);
}
