import { BgpConfig } from './options';
import { BGP_PORT, DEFAULT_AS_NUMBER, grantPassword } from './values';
import * as crd from '../../../imports/crd.projectcalico.org';
import { unlessEmpty } from '../../kube/pod';
import { Cidr } from '../../values/address';
import { CalicoContext } from '../context';
import { Spec } from '../default-objects';
import { needsBgp } from '../encapsulation';
import { IpPoolUse } from '../pools/pool';
import { Routing } from '../routing';

/** Emits the `default` BGPConfiguration of an install that runs BIRD, and checks that its peerings give every node its routes. */
export function configureBgp(calico: CalicoContext, { bird, bgp }: Routing): void {
  if (!bird) return;
  const { home } = calico;
  home.listen({ protocol: 'TCP', port: bgp?.listenPort ?? BGP_PORT, purpose: 'BGP', prop: 'bgp.listenPort', from: ['nodes'], tag: 'bgp' });
  if (calico.site.install!.etcd) return;
  calico.defaults.set(home, 'BGPConfiguration', () => render(calico, bgp));
  if (bgp?.nodeMeshPassword) grantPassword(calico, home, 'calico-bgp-mesh-password', bgp.nodeMeshPassword);
  for (const prop of ['serviceExternalIps', 'serviceLoadBalancerIps'] as const) {
    // Such addresses may come from the nodes' network, or from a LoadBalancer pool.
    bgp?.[prop]?.forEach((cidr, index) =>
      home.enter('ranges', { prop: `bgp.${prop}[${index}]`, cidr, role: 'loadBalancers', mayOverlap: ['nodes', 'loadBalancers'] }));
  }
  calico.bgp.watch(home, {
    mesh: bgp?.nodeMesh ?? true,
    asNumber: bgp?.asNumber ?? DEFAULT_AS_NUMBER,
    routedPool: (family) => calico.pools.find(({ cidr, encapsulation, allowedUses }) =>
      cidr.family === family && needsBgp(encapsulation) && !allowedUses.includes(IpPoolUse.LOAD_BALANCER))?.name,
  });
}

function blocks(ranges: readonly Cidr[] = []): { cidr: string }[] | undefined {
  return unlessEmpty([...new Set(ranges.map(String))].sort().map((cidr) => ({ cidr })));
}

// Only what was given is written, so that a takeover leaves the live AS and mesh alone.
function render(calico: CalicoContext, bgp: BgpConfig | undefined): Spec {
  const pools = calico.pools.filter(({ allowedUses }) => allowedUses.includes(IpPoolUse.LOAD_BALANCER)).map(({ cidr }) => cidr);
  return crd.toJson_BgpConfigurationSpec({
    logSeverityScreen: 'Info',
    asNumber: bgp?.asNumber,
    nodeToNodeMeshEnabled: bgp?.nodeMesh,
    nodeMeshPassword: bgp?.nodeMeshPassword && { secretKeyRef: bgp.nodeMeshPassword },
    nodeMeshMaxRestartTime: bgp?.nodeMeshMaxRestartTime,
    listenPort: bgp?.listenPort,
    bindMode: bgp?.bindToNodeIp ? crd.BgpConfigurationSpecBindMode.NODE_IP : undefined,
    serviceClusterIPs: bgp?.advertiseServiceClusterIps ? blocks(calico.site.facts!.serviceCidrs) : undefined,
    serviceExternalIPs: blocks(bgp?.serviceExternalIps),
    serviceLoadBalancerIPs: blocks([...bgp?.serviceLoadBalancerIps ?? [], ...pools]),
    communities: unlessEmpty(Object.entries(bgp?.communities ?? {}).map(([name, value]) => ({ name, value }))),
    prefixAdvertisements: bgp?.prefixAdvertisements?.map(({ cidr, communities }) => ({ cidr: String(cidr), communities })),
    ignoredInterfaces: bgp?.ignoredInterfaces,
  })!;
}
