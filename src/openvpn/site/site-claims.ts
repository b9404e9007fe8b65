import { DNS_PORTS, EgressFlows } from '../egress';
import { SiteAttributes } from '../site-attributes';
import { SiteConfig } from './site-config';
import { PodFlowClaim, RangeClaim } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, IpAddress } from '../../values/address';
import { Port } from '../../values/port';
import { SERVER_PORT } from '../values';

/** Claims a site client's CIDRs, its gateway and its egress flows. */
export function claimSite(context: ConstructContext, config: SiteConfig, readSite: () => SiteAttributes): void {
  const site = readSite();
  const { host, port, protocol, clientCidr } = site;
  context.claim('ranges', { prop: "the site's clientCidr", cidr: clientCidr, role: 'tunnel', podLocal: true });
  context.claim('ranges', () => readSite().routes.map(routeClaim));
  context.claim('neighbours', { kind: 'vpnGateway', name: String(host), protocol, port });
  context.claim('podFlows', () => egressOf(config, site));
}

/** The pod routes this CIDR into the tunnel, so the CIDR must not overlap those of the pod's own cluster. */
function routeClaim(cidr: Cidr): RangeClaim {
  return { prop: "the site's access to", cidr, role: 'remote', mayOverlap: ['remote'], podLocal: true };
}

function egressOf(config: SiteConfig, { host, port, protocol, cidrs }: SiteAttributes): PodFlowClaim[] {
  const egress = new EgressFlows(config);
  const tunnelPort = (number: number): Port => (protocol === 'UDP' ? Port.udp(number) : Port.tcp(number));
  const gateway = host instanceof IpAddress ? host.toCidr() : 'anywhere';
  egress.add('its gateway', [gateway], tunnelPort(port));
  // For a gateway in the same cluster, a policy sees the pod behind the Service.
  egress.add('a gateway in this cluster', ['pods'], tunnelPort(SERVER_PORT));
  if (!(host instanceof IpAddress)) addClusterDns(egress, config);
  for (const cidr of cidrs) egress.addCidr(cidr, []);
  for (const { to } of config.netmap) egress.addCidr(to, []);
  return egress.flows;
}

function addClusterDns(egress: EgressFlows, { network }: SiteConfig): void {
  const { dnsIp } = network._facts;
  if (dnsIp) {
    egress.addCidr(dnsIp.toCidr(), DNS_PORTS);
  } else {
    for (const port of DNS_PORTS) egress.add('cluster DNS', ['pods'], port);
  }
}
