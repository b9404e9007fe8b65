import { Construct } from 'constructs';
import { bgpContext, grantPassword, requirePart } from './add-on';
import { CalicoBgpFilter } from './filter';
import { BgpNextHopMode, CalicoBgpPeerProps } from './peer-props';
import { calicoRack } from './rack';
import { asNumber } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { secretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { IpAddress, ipAddress } from '../../values/address';
import { duration } from '../../values/duration';
import { formatHostAndPort, hostAndPort } from '../../values/host-and-port';
import { instanceOf } from '../../values/instance';
import { dnsSubdomain } from '../../values/names';
import {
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

const MOST_REPEATS = 10;

const router = refine(hostAndPort, ({ host, port }, propPath) =>
  host instanceof IpAddress
    ? { host, port }
    : propPath.invalid(host, 'is a name, which BIRD cannot look up; give the address'),
);

const repeatCount: Parser<number> = (value, propPath) =>
  typeof value === 'number' && value > MOST_REPEATS
    ? propPath.invalid(
        value,
        `counts how often the local AS may occur in a path, and is no AS number; give at most ${MOST_REPEATS}`,
      )
    : integer(0, MOST_REPEATS)(value, propPath);

const parseProps = struct<CalicoBgpPeerProps>()({
  calico: calicoCapabilities,
  name: optional(dnsSubdomain),
  peerIp: optional(router),
  asNumber: optional(asNumber),
  peerSelector: optional(selector),
  node: optional(dnsSubdomain),
  nodeSelector: optional(selector),
  rack: optional(calicoRack),
  password: optional(secretKeyRef),
  filters: optional(
    distinct(nonEmptyListOf(instanceOf(() => CalicoBgpFilter, 'a CalicoBgpFilter')), ({ name }) => name),
  ),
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
    const peer = parseProps(props, propPathOf(this));
    const { calico, peerIp, password } = peer;
    const context = bgpContext(calico, this);
    const name = nameOf(this, peer.name);
    checkNearSide(peer, context);
    checkFarSide(peer, context.propPath);
    const nodeSelector = (peer.rack?._selector ?? peer.nodeSelector)?.toString();

    if (password) grantPassword(calico, context, `calico-bgp-password-${name}`, password);
    addMainResource(
      calico,
      context,
      crd.BgpPeer.manifest({
        metadata: { name },
        spec: {
          node: peer.node,
          nodeSelector,
          peerIp: peerIp && formatHostAndPort(peerIp),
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
      }),
    );
    calico.addOns.peerings.add(this, {
      nodes: peer.node ? undefined : (nodeSelector ?? String(Selector.ALL)),
      family: peerIp?.host.family,
    });
    if (peerIp) claimRouter(context, peer, peerIp.host);
  }
}

function checkNearSide(peer: Props, context: ConstructContext): void {
  const { propPath } = context;
  const [first, second] = (['node', 'nodeSelector', 'rack'] as const).filter((prop) => peer[prop]);
  if (second) propPath.at(second).invalid(String(peer[second]), `cannot go with ${first}; keep one of them`);
  requirePart(peer.calico, context, peer.rack, propPath.at('rack'));
  peer.filters?.forEach((filter, index) => requirePart(peer.calico, context, filter, propPath.at('filters').at(index)));
}

function checkFarSide(
  { calico, peerIp, asNumber: peerAs, peerSelector, reachableBy }: Props,
  propPath: PropPath,
): void {
  if (reachableBy && reachableBy.family !== peerIp?.host.family) {
    propPath
      .at('reachableBy')
      .invalid(
        String(reachableBy),
        `is a gateway to an IPv${reachableBy.family} peerIp, and there is none; give both in one family`,
      );
  }
  if (!peerIp) {
    if (!peerSelector) propPath.error('name no far side; give peerIp with asNumber, or peerSelector');
    if (peerAs !== undefined) {
      propPath.at('asNumber').invalid(peerAs, "cannot go with peerSelector, which takes each node's own AS; remove it");
    }
    return;
  }
  const { host } = peerIp;
  const { facts, bgp } = calico;
  if (peerSelector) {
    propPath.at('peerSelector').invalid(String(peerSelector), 'cannot go with peerIp; keep one of them');
  }
  if (peerAs === undefined) propPath.at('asNumber').error(`is required with peerIp; give the AS of ${host}`);
  if (bgp.state === 'on' && !bgp.families.includes(host.family)) {
    propPath
      .at('peerIp')
      .invalid(
        String(host),
        `is IPv${host.family}, for which the nodes run no BGP; give an address in the family of podCidrs`,
      );
  }
  const services = facts?.serviceCidrs.find((range) => range.contains(host));
  if (services) {
    propPath.at('peerIp').invalid(String(host), `lies in the Service range ${services}; give the router's own address`);
  }
}

function claimRouter(context: ConstructContext, { calico, asNumber: peerAs }: Props, address: IpAddress): void {
  const port = bgpPortOf(calico);
  context.claim('hostFlows', {
    protocol: 'TCP',
    port,
    purpose: 'BGP',
    from: [address.toCidr()],
    family: address.family,
    bgp: true,
  });
  context.claim('neighbours', { name: String(address), kind: 'router', asNumber: peerAs! });
}
