import { grantPassword } from './add-on';
import { BgpConfig } from './options';
import { checkTopology, Topology } from './topology';
import { DEFAULT_AS_NUMBER } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { ClusterFacts } from '../../model/facts';
import { ConstructContext } from '../../network/construct-context';
import { Cidr } from '../../values/address';
import { unique, unlessEmpty } from '../../values/lists';
import { CalicoCapabilities } from '../capabilities';
import { needsBgp } from '../encapsulation';
import { isLoadBalancerPool, PoolConfig } from '../pools/pool-config';
import { Spec } from '../spec';

/**
 * Emits the `default` BGPConfiguration of an install that runs BIRD, and checks that its peerings give every node its
 * routes.
 */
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
  calico.defaults.bgp.set(calico, context, () => bgpConfigurationSpec(addOns.pools.list(), facts, bgp));
  if (bgp?.nodeMeshPassword) grantPassword(calico, context, 'calico-bgp-mesh-password', bgp.nodeMeshPassword);
  if (bgp) claimServiceCidrs(context, bgp);
  checkTopology(context, bgp?.nodeMesh ?? true, () => topologyOf(calico, bgp));
}

function claimServiceCidrs(context: ConstructContext, bgp: BgpConfig): void {
  for (const prop of ['serviceExternalIps', 'serviceLoadBalancerIps'] as const) {
    bgp[prop]?.forEach((cidr, index) => {
      context.claim('ranges', {
        prop: `bgp.${prop}[${index}]`,
        cidr,
        role: 'loadBalancers',
        // Such addresses may come from the nodes' network, or from a LoadBalancer pool.
        mayOverlap: ['nodes', 'loadBalancers'],
      });
    });
  }
}

function topologyOf({ addOns }: CalicoCapabilities, bgp: BgpConfig | undefined): Topology {
  return {
    asNumber: bgp?.asNumber ?? DEFAULT_AS_NUMBER,
    racks: addOns.racks.list(),
    peerings: addOns.peerings.list(),
    routedPools: addOns.pools.list().filter((pool) => needsBgp(pool.encapsulation) && !isLoadBalancerPool(pool)),
  };
}

function cidrEntries(cidrs: readonly Cidr[] = []): { cidr: string }[] | undefined {
  const sorted = unique(cidrs.map(String)).sort();
  return unlessEmpty(sorted.map((cidr) => ({ cidr })));
}

/** Writes only what was given, so that an apply over a running Calico leaves its AS number and mesh alone. */
function bgpConfigurationSpec(pools: readonly PoolConfig[], facts: ClusterFacts, bgp: BgpConfig | undefined): Spec {
  const poolCidrs = pools.filter(isLoadBalancerPool).map(({ cidr }) => cidr);
  const loadBalancerCidrs = [...(bgp?.serviceLoadBalancerIps ?? []), ...poolCidrs];
  const namedCommunities = Object.entries(bgp?.communities ?? {}).map(([name, value]) => ({ name, value }));
  return crd.toJson_BgpConfigurationSpec({
    logSeverityScreen: 'Info',
    asNumber: bgp?.asNumber,
    nodeToNodeMeshEnabled: bgp?.nodeMesh,
    nodeMeshPassword: bgp?.nodeMeshPassword && { secretKeyRef: bgp.nodeMeshPassword },
    nodeMeshMaxRestartTime: bgp?.nodeMeshMaxRestartTime,
    listenPort: bgp?.listenPort,
    bindMode: bgp?.bindToNodeIp ? crd.BgpConfigurationSpecBindMode.NODE_IP : undefined,
    serviceClusterIPs: bgp?.advertiseServiceClusterIps ? cidrEntries(facts.serviceCidrs) : undefined,
    serviceExternalIPs: cidrEntries(bgp?.serviceExternalIps),
    serviceLoadBalancerIPs: cidrEntries(loadBalancerCidrs),
    communities: unlessEmpty(namedCommunities),
    prefixAdvertisements: bgp?.prefixAdvertisements?.map(({ cidr, communities }) => ({
      cidr: String(cidr),
      communities,
    })),
    ignoredInterfaces: bgp?.ignoredInterfaces,
  })!;
}
