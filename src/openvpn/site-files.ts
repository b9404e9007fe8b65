import { renderFirewall } from './firewall';
import { ForwardedPort, forwardingRules } from './forwarded-ports';
import { podDirectives, podFiles } from './pod';
import { clientDirectives } from './profile';
import { SiteAttributes } from './site-attributes';
import { SiteConfig } from './site-config';
import { DATA_CIPHERS } from './values';

/** The data of a site client's ConfigMap. */
export function siteFiles(
  config: SiteConfig,
  site: SiteAttributes,
  forwarded: readonly ForwardedPort[],
): Record<string, string> {
  const { address, clientCidr, routes } = site;
  const forwarding = forwardingRules(forwarded);
  const firewall = renderFirewall({
    address,
    accept: [
      ...site.cidrs.map((range) => `-i tun0 ! -o tun0 -d ${range}`),
      ...config.netmap.map(({ to }) => `-i tun0 ! -o tun0 -d ${to} -m conntrack --ctstate DNAT`),
      ...forwarding.accept,
    ],
    translate: [
      ...config.netmap.map(({ from, to }) => `-i tun0 -d ${from} -j NETMAP --to ${to}`),
      ...forwarding.translate,
    ],
    masquerade: [clientCidr],
  });
  // There is no persist-tun, so that the device has a carrier only while the tunnel is up.
  const directives = [
    ...clientDirectives(site, DATA_CIPHERS),
    ...podDirectives(config),
    // The init container has set the address already. If the gateway hands out another, the pod must not turn ready.
    `pull-filter accept "ifconfig ${address} ${clientCidr.netmask}"`,
    'pull-filter reject "ifconfig "',
  ];
  return podFiles(directives, { address, tunnel: clientCidr, routes, firewall });
}
