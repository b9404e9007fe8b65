import { Construct } from 'constructs';
import { CalicoBgpFilter } from './filter';
import { BgpNextHopMode, CalicoBgpPeerProps } from './peer-props';
import { calicoRack, refuseForeign } from './rack';
import { asNumber, BGP_PORT, bgpPage, grantPassword } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propsOf } from '../../kube/component';
import { secretKeyRef } from '../../kube/secret-key-ref';
import { LedgerPage } from '../../network/page';
import { IpAddress, ipAddress } from '../../values/address';
import { duration } from '../../values/duration';
import { endpoint, formatEndpoint } from '../../values/endpoint';
import { dnsSubdomain } from '../../values/names';
import { bool, distinct, instanceOf, integer, memberOf, nonEmptyListOf, optional, Parser, refine, struct } from '../../values/parse';
import { Selector, selector } from '../../values/selector';
import { Where } from '../../values/where';
import { calicoContext } from '../calico-base';

const MOST_REPEATS = 10;

const router = refine(endpoint, ({ host, port }, where) =>
  (host instanceof IpAddress ? { host, port } : where.fail(host, 'is a name, which BIRD cannot look up; give the address')));

const repeatCount: Parser<number> = (value, where) => (typeof value === 'number' && value > MOST_REPEATS
  ? where.fail(value, `counts how often the local AS may occur in a path, and is no AS number; give at most ${MOST_REPEATS}`)
  : integer(0, MOST_REPEATS)(value, where));

const parseProps = struct<CalicoBgpPeerProps>()({
  calico: calicoContext,
  name: optional(dnsSubdomain),
  peerIp: optional(router),
  asNumber: optional(asNumber),
  peerSelector: optional(selector),
  node: optional(dnsSubdomain),
  nodeSelector: optional(selector),
  rack: optional(calicoRack),
  password: optional(secretKeyRef),
  filters: optional(distinct(nonEmptyListOf(instanceOf(() => CalicoBgpFilter, 'a CalicoBgpFilter')), ({ name }) => name)),
  localAsNumber: optional(asNumber),
  numAllowedLocalAsNumbers: optional(repeatCount),
  nextHopMode: optional(memberOf(BgpNextHopMode, 'BgpNextHopMode')),
  useNodeIp: optional(bool),
  reachableBy: optional(ipAddress),
  ttlSecurity: optional(integer(1, 255)),
  keepaliveTime: optional(duration),
  maxRestartTime: optional(duration),
});

type Props = ReturnType<typeof parseProps>;

/** A BGP session from every node, a rack or a single node to a router, or to other nodes. */
export class CalicoBgpPeer extends Component {
  constructor(scope: Construct, id: string, props: CalicoBgpPeerProps) {
    super(scope, id);
    const peer = parseProps(props, propsOf(this));
    const { calico, peerIp, password } = peer;
    const page = bgpPage(calico, this);
    const name = nameOf(this, peer.name);
    checkNearSide(peer, page.where);
    checkFarSide(peer, page.where);
    const nodeSelector = (peer.rack?._selector ?? peer.nodeSelector)?.toString();

    if (password) grantPassword(calico, page, `calico-bgp-password-${name}`, password);
    calico.addResource(page, crd.BgpPeer.manifest({
      metadata: { name },
      spec: {
        node: peer.node,
        nodeSelector,
        peerIp: peerIp && formatEndpoint(peerIp),
        asNumber: peer.asNumber,
        peerSelector: peer.peerSelector?.toString(),
        password: password && { secretKeyRef: password },
        filters: peer.filters?.map((filter) => filter.name),
        localAsNumber: peer.localAsNumber,
        numAllowedLocalAsNumbers: peer.numAllowedLocalAsNumbers,
        nextHopMode: peer.nextHopMode as string as crd.BgpPeerSpecNextHopMode,
        sourceAddress: peer.useNodeIp === false ? crd.BgpPeerSpecSourceAddress.NONE : undefined,
        reachableBy: peer.reachableBy?.toString(),
        ttlSecurity: peer.ttlSecurity,
        keepaliveTime: peer.keepaliveTime,
        maxRestartTime: peer.maxRestartTime,
      },
    }));
    calico.bgp.peerings.push({ nodes: peer.node ? undefined : nodeSelector ?? String(Selector.ALL), family: peerIp?.host.family });
    if (peerIp) claimRouter(page, peer, peerIp.host);
  }
}

function checkNearSide(peer: Props, where: Where): void {
  const [first, second] = (['node', 'nodeSelector', 'rack'] as const).filter((prop) => peer[prop]);
  if (second) where.at(second).fail(String(peer[second]), `cannot go with ${first}; keep one of them`);
  refuseForeign(peer.calico, peer.rack, where.at('rack'));
  peer.filters?.forEach((filter, index) => refuseForeign(peer.calico, filter, where.at('filters').at(index)));
}

function checkFarSide({ calico, peerIp, asNumber: peerAs, peerSelector, reachableBy }: Props, where: Where): void {
  if (reachableBy && reachableBy.family !== peerIp?.host.family) {
    where.at('reachableBy').fail(String(reachableBy), `is a gateway to an IPv${reachableBy.family} peerIp, and there is none; give both in one family`);
  }
  if (!peerIp) {
    if (!peerSelector) where.refuse('name no far side; give peerIp with asNumber, or peerSelector');
    if (peerAs !== undefined) where.at('asNumber').fail(peerAs, "cannot go with peerSelector, which takes each node's own AS; remove it");
    return;
  }
  const { host } = peerIp;
  const { facts, install } = calico.site;
  if (peerSelector) where.at('peerSelector').fail(String(peerSelector), 'cannot go with peerIp; keep one of them');
  if (peerAs === undefined) where.at('asNumber').refuse(`is required with peerIp; give the AS of ${host}`);
  if (install && !install.facts.families.includes(host.family)) {
    where.at('peerIp').fail(String(host), `is IPv${host.family}, for which the nodes run no BGP; give an address in the family of podCidrs`);
  }
  const services = facts?.serviceCidrs.find((range) => range.contains(host));
  if (services) where.at('peerIp').fail(String(host), `lies in the Service range ${services}; give the router's own address`);
}

function claimRouter(page: LedgerPage, { calico, asNumber: peerAs }: Props, address: IpAddress): void {
  const port = calico.site.install?.routing?.bgp?.listenPort ?? BGP_PORT;
  page.enter('hostFlows', { protocol: 'TCP', port, purpose: 'BGP', from: [address.toCidr()], family: address.family, tag: 'bgp' });
  page.enter('neighbours', { name: String(address), kind: 'router', link: `BGP, AS ${peerAs}` });
}
