import { Construct } from 'constructs';
import { bgpContext, grantPassword, requireSameCalico } from './add-on';
import { CalicoBgpFilter, warnOfUnfilteredFamilies } from './filter';
import { BgpNextHopMode, CalicoBgpPeerProps } from './peer-props';
import { calicoRack } from './rack';
import { asNumber } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { secretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, IpAddress, ipAddress, IpFamily } from '../../values/address';
import { duration } from '../../values/duration';
import { formatHostAndPort, hostAndPort } from '../../values/host-and-port';
import { instanceOf } from '../../values/instance';
import { dnsSubdomain } from '../../values/names';
import {
  absentMeans,
  bool,
  distinct,
  integer,
  memberOf,
  nonEmptyListOf,
  optional,
  Parser,
  refine,
  struct,
} from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Selector, selector } from '../../values/selector';
import { calicoCapabilities } from '../calico-base';
import { bgpPortOf } from '../capabilities';
import { addMainResource } from '../resources';

const MAX_LOCAL_AS_REPEATS = 10;

/** An unspecified or link-local IPv6 neighbour makes BIRD refuse its whole configuration. */
const UNREACHABLE_ADDRESSES = [
  { cidr: Cidr.of('0.0.0.0/8'), use: 'unspecified' },
  { cidr: Cidr.of('224.0.0.0/4'), use: 'multicast' },
  { cidr: Cidr.of('255.255.255.255/32'), use: 'the broadcast address' },
  { cidr: Cidr.of('::/128'), use: 'unspecified' },
  { cidr: Cidr.of('fe80::/10'), use: 'link-local with no interface' },
  { cidr: Cidr.of('ff00::/8'), use: 'multicast' },
];

function reachableAddress(address: IpAddress, propPath: PropPath): IpAddress {
  const unreachable = UNREACHABLE_ADDRESSES.find(({ cidr }) => cidr.contains(address));
  if (!unreachable) return address;
  const problem = `is ${unreachable.use}, which BIRD cannot connect to; give the router's own address`;
  return propPath.invalid(String(address), problem);
}

const routerAddress = refine(hostAndPort, ({ host, port }, propPath) =>
  host instanceof IpAddress
    ? { host: reachableAddress(host, propPath), port }
    : propPath.invalid(host, 'is a name, which BIRD cannot look up; give the address'),
);

const repeatCount: Parser<number> = (value, propPath) => {
  if (typeof value === 'number' && value > MAX_LOCAL_AS_REPEATS) {
    propPath.invalid(
      value,
      `counts how often the local AS may occur in a path, and is no AS number; give at most ${MAX_LOCAL_AS_REPEATS}`,
    );
  }
  return integer(0, MAX_LOCAL_AS_REPEATS)(value, propPath);
};

const bgpFilter = instanceOf(() => CalicoBgpFilter, 'a CalicoBgpFilter');

const parseProps = struct<CalicoBgpPeerProps>()({
  calico: calicoCapabilities,
  name: optional(dnsSubdomain),
  peerIp: optional(routerAddress),
  asNumber: optional(asNumber),
  peerSelector: optional(selector),
  node: absentMeans('every node', optional(dnsSubdomain)),
  nodeSelector: absentMeans('every node', optional(selector)),
  rack: absentMeans('every node', optional(calicoRack)),
  password: absentMeans('no password', optional(secretKeyRef)),
  filters: absentMeans('every route', optional(distinct(nonEmptyListOf(bgpFilter), ({ name }) => name))),
  localAsNumber: optional(asNumber),
  numAllowedLocalAsNumbers: optional(repeatCount),
  nextHopMode: optional(memberOf(BgpNextHopMode, 'BgpNextHopMode')),
  useNodeIp: optional(bool),
  reachableBy: optional(refine(ipAddress, reachableAddress)),
  ttlSecurity: absentMeans('any number of hops', optional(integer(1, 255))),
  keepaliveTime: optional(duration),
  maxRestartTime: optional(duration),
});

type Props = ReturnType<typeof parseProps>;

/** A BGP session from every node, a rack or a single node to a router, or to other nodes. */
export class CalicoBgpPeer extends Component {
  constructor(scope: Construct, id: string, props: CalicoBgpPeerProps) {
    super(scope, id);
    const peer = parseProps(props, propPathOf(this));
    const { calico, peerIp, password } = peer;
    const context = bgpContext(calico, this);
    const name = nameOf(this, peer.name);
    checkLocalNodes(peer, context);
    checkRemotePeer(peer, context.propPath);
    warnOfUnfilteredFamilies(context, peer.filters ?? [], sessionFamilies(peer));
    const nodeSelector = (peer.rack?._selector ?? peer.nodeSelector)?.toString();

    if (password) grantPassword(calico, context, `calico-bgp-password-${name}`, password);
    const spec = crd.toJson_BgpPeerSpec(peerSpec(peer, nodeSelector));
    addMainResource(calico, context, { ...crd.BgpPeer.GVK, metadata: { name }, spec });
    calico.addOns.peerings.add(this, {
      nodes: peer.node ? undefined : (nodeSelector ?? String(Selector.ALL)),
      family: peerIp?.host.family,
    });
    if (peerIp) claimRouter(context, peer, peerIp.host);
  }
}

/** A session with a router carries the family of its address, and sessions between nodes every family in use. */
function sessionFamilies({ calico, peerIp }: Props): readonly IpFamily[] {
  return peerIp ? [peerIp.host.family] : (calico.facts?.families ?? []);
}

function peerSpec(peer: Props, nodeSelector: string | undefined): crd.BgpPeerSpec {
  return {
    node: peer.node,
    nodeSelector,
    peerIp: peer.peerIp && formatHostAndPort(peer.peerIp),
    asNumber: peer.asNumber,
    peerSelector: peer.peerSelector?.toString(),
    password: peer.password && { secretKeyRef: peer.password },
    filters: peer.filters?.map((filter) => filter.name),
    localAsNumber: peer.localAsNumber,
    numAllowedLocalAsNumbers: peer.numAllowedLocalAsNumbers,
    nextHopMode: peer.nextHopMode as string as crd.BgpPeerSpecNextHopMode,
    sourceAddress: peer.useNodeIp === false ? crd.BgpPeerSpecSourceAddress.NONE : undefined,
    reachableBy: peer.reachableBy?.toString(),
    ttlSecurity: peer.ttlSecurity,
    keepaliveTime: peer.keepaliveTime,
    maxRestartTime: peer.maxRestartTime,
  };
}

function checkLocalNodes(peer: Props, context: ConstructContext): void {
  const { propPath } = context;
  const givenProps = (['node', 'nodeSelector', 'rack'] as const).filter((prop) => peer[prop]);
  const [first, second] = givenProps;
  if (second) propPath.at(second).invalid(String(peer[second]), `cannot go with ${first}; keep one of them`);
  requireSameCalico(peer.calico, context, peer.rack, propPath.at('rack'));
  peer.filters?.forEach((filter, index) =>
    requireSameCalico(peer.calico, context, filter, propPath.at('filters').at(index)),
  );
}

function checkRemotePeer(peer: Props, propPath: PropPath): void {
  const { peerIp, reachableBy } = peer;
  if (reachableBy && reachableBy.family !== peerIp?.host.family) {
    const problem = `is a gateway to an IPv${reachableBy.family} peerIp, and there is none; give both in one family`;
    propPath.at('reachableBy').invalid(String(reachableBy), problem);
  }
  if (peerIp) checkRouterPeer(peer, peerIp.host, propPath);
  else checkNodePeer(peer, propPath);
}

function checkNodePeer({ peerSelector, asNumber: peerAs }: Props, propPath: PropPath): void {
  if (!peerSelector) propPath.error('name no remote peer; give peerIp with asNumber, or peerSelector');
  if (peerAs !== undefined) {
    propPath.at('asNumber').invalid(peerAs, "cannot go with peerSelector, which takes each node's own AS; remove it");
  }
}

function checkRouterPeer({ calico, peerSelector, asNumber: peerAs }: Props, host: IpAddress, propPath: PropPath): void {
  const { facts, bgp } = calico;
  if (peerSelector) {
    propPath.at('peerSelector').invalid(String(peerSelector), 'cannot go with peerIp; keep one of them');
  }
  if (peerAs === undefined) propPath.at('asNumber').error(`is required with peerIp; give the AS of ${host}`);
  if (bgp.state === 'on' && !bgp.families.includes(host.family)) {
    const problem = `is IPv${host.family}, for which the nodes run no BGP; give an address in the family of podCidrs`;
    propPath.at('peerIp').invalid(String(host), problem);
  }
  const serviceCidr = facts?.serviceCidrs.find((cidr) => cidr.contains(host));
  if (serviceCidr) {
    const problem = `lies in the Service range ${serviceCidr}; give the router's own address`;
    propPath.at('peerIp').invalid(String(host), problem);
  }
}

function claimRouter(context: ConstructContext, { calico, asNumber: peerAs }: Props, address: IpAddress): void {
  const from = [address.toCidr()];
  context.claim('hostFlows', () => [
    { protocol: 'TCP', port: bgpPortOf(calico), purpose: 'BGP', from, family: address.family, bgp: true },
  ]);
  context.claim('neighbours', { name: String(address), kind: 'router', asNumber: peerAs! });
}
