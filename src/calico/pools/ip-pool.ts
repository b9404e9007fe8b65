import { Construct } from 'constructs';
import { claimPool, needsNat, poolManifest, refuseIpipOnIpv6, resolveBlockSize } from './pool';
import { IpPoolAssignmentMode, IpPoolUse, PoolConfig } from './pool-config';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { cidr } from '../../values/address';
import { dnsSubdomain } from '../../values/names';
import { bool, distinct, integer, memberOf, nonEmptyListOf, optional, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector, selector } from '../../values/selector';
import { refuseUnusableRange } from '../../values/unusable-ranges';
import { calicoCapabilities, ICalico } from '../calico-base';
import { Encapsulation, encapsulation, MODES, needsBgp, overhead } from '../encapsulation';
import { addMainResource, addOnContext } from '../resources';

/** Props of `CalicoIpPool`. */
export interface CalicoIpPoolProps {
  /** The Calico that hands out its addresses. */
  readonly calico: ICalico;
  /** The range. It can never change. A pool for pods lies inside the network's `podCidrs`. */
  readonly cidr: string;
  /**
   * The object's name.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The prefix length of the blocks that nodes take: 20 to 32, or 116 to 128 for IPv6. It can never change.
   *
   * @default - 26, or 122 for IPv6
   */
  readonly blockSize?: number;
  /**
   * How its pods' packets cross between nodes.
   *
   * @default - the install's; required for an existing install; none for a LoadBalancer pool
   */
  readonly encapsulation?: Encapsulation;
  /**
   * Masquerades its pods' traffic to addresses outside every pool.
   *
   * @default - true, but false for a global IPv6 range and for a LoadBalancer pool
   */
  readonly natOutgoing?: boolean;
  /**
   * The nodes that take addresses from it.
   *
   * @default "all()"
   */
  readonly nodeSelector?: string;
  /**
   * The namespaces whose pods take addresses from it.
   *
   * @default - all
   */
  readonly namespaceSelector?: string;
  /**
   * What its addresses are for.
   *
   * @default - workloads and tunnels; with a `namespaceSelector`, workloads alone
   */
  readonly allowedUses?: IpPoolUse[];
  /**
   * When addresses are taken from it.
   *
   * @default IpPoolAssignmentMode.AUTOMATIC
   */
  readonly assignmentMode?: IpPoolAssignmentMode;
  /**
   * Hands out no more addresses, while those in use keep working.
   *
   * @default false
   */
  readonly disabled?: boolean;
  /**
   * Keeps its routes out of BGP.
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
  nodeSelector: withDefault(selector, 'all()'),
  namespaceSelector: optional(selector),
  allowedUses: optional(distinct(nonEmptyListOf(memberOf(IpPoolUse, 'IpPoolUse')))),
  assignmentMode: withDefault(memberOf(IpPoolAssignmentMode, 'IpPoolAssignmentMode'), IpPoolAssignmentMode.AUTOMATIC),
  disabled: withDefault(bool, false),
  disableBgpExport: withDefault(bool, false),
});

type Props = ReturnType<typeof parseProps>;

/** A range from which Calico gives addresses to pods or to LoadBalancer Services. */
export class CalicoIpPool extends Component {
  /** The object's name, which the annotation `cni.projectcalico.org/ipv4pools` takes. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoIpPoolProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico } = parsed;
    const context = addOnContext(calico, this);
    this.name = nameOf(this, parsed.name);
    const pool = resolvePool(this.name, parsed, context.propPath);
    claimPool(calico, context, pool, 'cidr');
    addMainResource(calico, context, poolManifest(pool));
    if (pool.allowedUses.includes(IpPoolUse.LOAD_BALANCER) && calico.bgp.state === 'off') {
      context.warn(
        'calico-pool-unadvertised',
        `nothing advertises ${pool.cidr}, as ${calico.context.path} runs no BGP; set its bgp prop, or route the range to the nodes yourself`,
      );
    }
  }
}

function resolvePool(name: string, props: Props, propPath: PropPath): PoolConfig {
  const { cidr: range, namespaceSelector } = props;
  refuseUnusableRange(range, propPath.at('cidr'));
  const allowedUses =
    props.allowedUses ?? (namespaceSelector ? [IpPoolUse.WORKLOAD] : [IpPoolUse.WORKLOAD, IpPoolUse.TUNNEL]);
  if (namespaceSelector && allowedUses.includes(IpPoolUse.TUNNEL)) {
    propPath
      .at('namespaceSelector')
      .invalid(
        String(namespaceSelector),
        'cannot choose tunnel addresses, which have no namespace; take IpPoolUse.TUNNEL out of allowedUses',
      );
  }
  const forServices = allowedUses.includes(IpPoolUse.LOAD_BALANCER);
  return {
    ...props,
    name,
    allowedUses,
    blockSize: resolveBlockSize(range, props.blockSize, propPath.at('blockSize'), props.disabled),
    encapsulation: forServices ? checkLoadBalancerPool(props, propPath) : checkPodPool(props, propPath),
    natOutgoing: props.natOutgoing ?? (!forServices && needsNat(range)),
  };
}

function checkLoadBalancerPool(props: Props, propPath: PropPath): Encapsulation {
  const refuse = (prop: keyof Props, value: unknown): never =>
    propPath.at(prop).invalid(value, 'does not apply to a LoadBalancer pool; leave it out');
  if (props.allowedUses!.length > 1) {
    propPath.at('allowedUses').invalid(props.allowedUses, 'mixes LoadBalancer with another use; make a pool for each');
  }
  if ((props.encapsulation ?? Encapsulation.NONE) !== Encapsulation.NONE) refuse('encapsulation', props.encapsulation);
  if (String(props.nodeSelector) !== String(Selector.ALL)) refuse('nodeSelector', String(props.nodeSelector));
  if (props.disableBgpExport) refuse('disableBgpExport', true);
  return Encapsulation.NONE;
}

function checkPodPool(props: Props, propPath: PropPath): Encapsulation {
  const { cidr: range, calico } = props;
  const { facts, ipam } = calico;
  const installPath = calico.context.path;
  const at = propPath.at('encapsulation');
  // A disabled pool is on its way out, and the pod range may have moved on already.
  if (facts && !props.disabled && !facts.podCidrs.some((pods) => pods.contains(range))) {
    propPath
      .at('cidr')
      .invalid(
        String(range),
        `lies outside podCidrs ${facts.podCidrs.join(', ')}, so kube-proxy would take its pods for outsiders; pick a range inside`,
      );
  }
  if (ipam.kind === 'unknown') {
    const mode =
      props.encapsulation ??
      at.error('is required, as the install is not known; give what its other pools use, such as Encapsulation.VXLAN');
    refuseIpipOnIpv6(mode, range.family, at);
    return mode;
  }
  if (ipam.kind === 'nodePodCidr') {
    return propPath
      .at('calico')
      .invalid(installPath, "takes its pods' addresses from each Node's podCIDR, not from pools; remove this pool");
  }
  const taken = ipam.defaultPools.find((pool) => pool.cidr.overlaps(range));
  if (taken) {
    propPath
      .at('cidr')
      .invalid(
        String(range),
        `overlaps ${taken.name} ${taken.cidr} of ${installPath}; set defaultPools to false there, and add each pool yourself`,
      );
  }
  const mode = props.encapsulation ?? ipam.encapsulation[range.family];
  refuseIpipOnIpv6(mode, range.family, at);
  if (needsBgp(mode) && calico.bgp.state === 'off') {
    at.invalid(mode, `gets its routes from BGP, which ${installPath} does not run; set its bgp prop`);
  }
  if (props.disableBgpExport && needsBgp(mode) && !props.disabled) {
    propPath
      .at('disableBgpExport')
      .invalid(
        true,
        'would leave other nodes with no route to these pods; use Encapsulation.VXLAN, or a CalicoBgpFilter on the routers',
      );
  }
  if (ipam.podMtu !== undefined && overhead(MODES[mode].tunnel, range.family) > ipam.tunnelRoom) {
    at.invalid(
      mode,
      `does not fit the pod MTU ${ipam.podMtu}; set it as the encapsulation of ${installPath}, and give the other pools their own`,
    );
  }
  return mode;
}
