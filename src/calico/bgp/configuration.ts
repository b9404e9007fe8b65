import { grantPassword } from './add-on';
import { BgpConfig } from './options';
import { checkTopology, Topology } from './topology';
import { DEFAULT_AS_NUMBER } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { ConstructContext } from '../../network/construct-context';
import { Cidr } from '../../values/address';
import { unique, unlessEmpty } from '../../values/lists';
import { CalicoCapabilities } from '../capabilities';
import { needsBgp } from '../encapsulation';
import { isLoadBalancerPool } from '../pools/pool-config';
import { Spec } from '../spec';

/**
 * Emits the `default` BGPConfiguration of an install that runs BIRD, and checks that its peerings give every node its
 * routes.
 */
export function configureBgp(calico: CalicoCapabilities, bgp: BgpConfig | undefined): void {
  if (calico.bgp.state !== 'on') return;
  const { context } = calico;
  claimBgpListener(context, calico.bgp.port, 'bgp.listenPort');
  if (calico.datastore === 'etcd') return;
  calico.defaults.bgp.set(calico, context, { logSeverityScreen: 'Info' });
  setBgpConfiguration(calico, context, bgp, 'bgp.');
  checkTopology(context, bgp?.nodeMesh ?? true, () => topologyOf(calico, bgp));
}

export function claimBgpListener(context: ConstructContext, port: number, prop: string): void {
  context.claimListener({ protocol: 'TCP', port, purpose: 'BGP', prop, from: ['nodes'], bgp: true });
}

/**
 * Writes the options into the `default` BGPConfiguration, and advertises the LoadBalancer pools there.
 *
 * @param propPrefix what errors put before the name of an option
 */
export function setBgpConfiguration(
  calico: CalicoCapabilities,
  context: ConstructContext,
  bgp: BgpConfig | undefined,
  propPrefix: string,
): void {
  calico.defaults.bgp.set(calico, context, () => bgpConfigurationSpec(calico, bgp));
  if (bgp?.nodeMeshPassword) grantPassword(calico, context, 'calico-bgp-mesh-password', bgp.nodeMeshPassword);
  if (bgp) claimServiceCidrs(context, bgp, propPrefix);
}

function claimServiceCidrs(context: ConstructContext, bgp: BgpConfig, propPrefix: string): void {
  for (const prop of ['serviceExternalIps', 'serviceLoadBalancerIps'] as const) {
    bgp[prop]?.forEach((cidr, index) => {
      context.claim('ranges', {
        prop: `${propPrefix}${prop}[${index}]`,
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
    routedPools: addOns.pools
      .list()
      .filter((pool) => needsBgp(pool.encapsulation) && !isLoadBalancerPool(pool) && !pool.onlyExemptsFromNat),
  };
}

function cidrEntries(cidrs: readonly Cidr[] = []): { cidr: string }[] | undefined {
  const sorted = unique(cidrs.map(String)).sort();
  return unlessEmpty(sorted.map((cidr) => ({ cidr })));
}

/** Writes only what was given, so that an apply over a running Calico leaves its AS number and mesh alone. */
function bgpConfigurationSpec({ addOns, facts }: CalicoCapabilities, bgp: BgpConfig | undefined): Spec {
  const poolCidrs = addOns.pools
    .list()
    .filter(isLoadBalancerPool)
    .map(({ cidr }) => cidr);
  const loadBalancerCidrs = [...(bgp?.serviceLoadBalancerIps ?? []), ...poolCidrs];
  const namedCommunities = Object.entries(bgp?.communities ?? {}).map(([name, value]) => ({ name, value }));
  return crd.toJson_BgpConfigurationSpec({
    asNumber: bgp?.asNumber,
    nodeToNodeMeshEnabled: bgp?.nodeMesh,
    nodeMeshPassword: bgp?.nodeMeshPassword && { secretKeyRef: bgp.nodeMeshPassword },
    nodeMeshMaxRestartTime: bgp?.nodeMeshMaxRestartTime,
    listenPort: bgp?.listenPort,
    bindMode: bgp?.bindToNodeIp ? crd.BgpConfigurationSpecBindMode.NODE_IP : undefined,
    serviceClusterIPs: bgp?.advertiseServiceClusterIps ? cidrEntries(facts!.serviceCidrs) : undefined,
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
