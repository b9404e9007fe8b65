import { clientDirectives } from '../client-directives';
import { renderFirewall } from '../firewall';
import { ForwardedPort, forwardingRules } from '../forwarded-ports';
import { podDirectives, podFiles } from '../pod-files';
import { SiteAttributes } from '../site-attributes';
import { SiteConfig } from './site-config';
import { DATA_CIPHERS } from '../values';

/** The data of a site client's ConfigMap. */
export function siteFiles(
  config: SiteConfig,
  site: SiteAttributes,
  forwarded: readonly ForwardedPort[],
): Record<string, string> {
  return podFiles(siteDirectives(config, site), {
    address: site.address,
    tunnel: site.clientCidr,
    routes: site.routes,
    firewall: siteFirewall(config, site, forwarded),
  });
}

/** `persist-tun` is left out, so that the tun device has a carrier only while the tunnel is up. */
function siteDirectives(config: SiteConfig, site: SiteAttributes): string[] {
  return [
    ...clientDirectives(site, DATA_CIPHERS),
    ...podDirectives(config),
    // The init container has set the address already. If the gateway hands out another, the pod must not become ready.
    `pull-filter accept "ifconfig ${site.address} ${site.clientCidr.netmask}"`,
    'pull-filter reject "ifconfig "',
  ];
}

function siteFirewall({ netmap }: SiteConfig, site: SiteAttributes, forwarded: readonly ForwardedPort[]): string {
  const toSiteCidrs = site.cidrs.map((cidr) => `-i tun0 ! -o tun0 -d ${cidr}`);
  const toMappedCidrs = netmap.map(({ to }) => `-i tun0 ! -o tun0 -d ${to} -m conntrack --ctstate DNAT`);
  const netmapRules = netmap.map(({ from, to }) => `-i tun0 -d ${from} -j NETMAP --to ${to}`);
  const forwarding = forwardingRules(forwarded);
  return renderFirewall({
    address: site.address,
    forward: [
      '-m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT',
      // NAT skips an invalid packet, which would then leave with its tunnel address.
      '-m conntrack --ctstate INVALID -j DROP',
      ...[...toSiteCidrs, ...toMappedCidrs, ...forwarding.accept].map((match) => `${match} -j ACCEPT`),
    ],
    translate: [...netmapRules, ...forwarding.translate],
    masquerade: [site.clientCidr],
  });
}
