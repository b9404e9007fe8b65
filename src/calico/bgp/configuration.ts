import { grantPassword } from './add-on';
import { BgpConfig } from './options';
import { checkTopology } from './topology';
import { DEFAULT_AS_NUMBER } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { ClusterFacts } from '../../model/facts';
import { Cidr } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { CalicoCapabilities } from '../capabilities';
import { needsBgp } from '../encapsulation';
import { IpPoolUse, PoolConfig } from '../pools/pool-config';
import { Spec } from '../spec';

/** Emits the `default` BGPConfiguration of an install that runs BIRD, and checks that its peerings give every node its routes. */
export function configureBgp(calico: CalicoCapabilities, facts: ClusterFacts, bgp: BgpConfig | undefined): void {
  if (calico.bgp.state !== 'on') return;
  const { context, addOns } = calico;
  context.claimListener({
    protocol: 'TCP',
    port: calico.bgp.port,
    purpose: 'BGP',
    prop: 'bgp.listenPort',
    from: ['nodes'],
    bgp: true,
  });
  if (calico.datastore === 'etcd') return;
  calico.defaults.bgp.set(calico, context, () => render(addOns.pools.list(), facts, bgp));
  if (bgp?.nodeMeshPassword) grantPassword(calico, context, 'calico-bgp-mesh-password', bgp.nodeMeshPassword);
  for (const prop of ['serviceExternalIps', 'serviceLoadBalancerIps'] as const) {
    // Such addresses may come from the nodes' network, or from a LoadBalancer pool.
    bgp?.[prop]?.forEach((cidr, index) =>
      context.claim('ranges', {
        prop: `bgp.${prop}[${index}]`,
        cidr,
        role: 'loadBalancers',
        mayOverlap: ['nodes', 'loadBalancers'],
      }),
    );
  }
  checkTopology(context, bgp?.nodeMesh ?? true, () => ({
    asNumber: bgp?.asNumber ?? DEFAULT_AS_NUMBER,
    racks: addOns.racks.list(),
    peerings: addOns.peerings.list(),
    routedPools: addOns.pools
      .list()
      .filter(
        ({ encapsulation, allowedUses }) => needsBgp(encapsulation) && !allowedUses.includes(IpPoolUse.LOAD_BALANCER),
      ),
  }));
}

function blocks(ranges: readonly Cidr[] = []): { cidr: string }[] | undefined {
  return unlessEmpty([...new Set(ranges.map(String))].sort().map((cidr) => ({ cidr })));
}

// Only what was given is written, so that a takeover leaves the live AS and mesh alone.
function render(allPools: readonly PoolConfig[], facts: ClusterFacts, bgp: BgpConfig | undefined): Spec {
  const pools = allPools
    .filter(({ allowedUses }) => allowedUses.includes(IpPoolUse.LOAD_BALANCER))
    .map(({ cidr }) => cidr);
  return crd.toJson_BgpConfigurationSpec({
    logSeverityScreen: 'Info',
    asNumber: bgp?.asNumber,
    nodeToNodeMeshEnabled: bgp?.nodeMesh,
    nodeMeshPassword: bgp?.nodeMeshPassword && { secretKeyRef: bgp.nodeMeshPassword },
    nodeMeshMaxRestartTime: bgp?.nodeMeshMaxRestartTime,
    listenPort: bgp?.listenPort,
    bindMode: bgp?.bindToNodeIp ? crd.BgpConfigurationSpecBindMode.NODE_IP : undefined,
    serviceClusterIPs: bgp?.advertiseServiceClusterIps ? blocks(facts.serviceCidrs) : undefined,
    serviceExternalIPs: blocks(bgp?.serviceExternalIps),
    serviceLoadBalancerIPs: blocks([...(bgp?.serviceLoadBalancerIps ?? []), ...pools]),
    communities: unlessEmpty(Object.entries(bgp?.communities ?? {}).map(([name, value]) => ({ name, value }))),
    prefixAdvertisements: bgp?.prefixAdvertisements?.map(({ cidr, communities }) => ({
      cidr: String(cidr),
      communities,
    })),
    ignoredInterfaces: bgp?.ignoredInterfaces,
  })!;
}
