import { ClusterNetwork } from '../../network/cluster-network';
import { Cidr, IpAddress } from '../../values/address';
import { PropPath } from '../../values/prop-path';
import { LONGEST_LINE } from '../directives';

const LONGEST_DOMAIN = LONGEST_LINE - 'push "dns server 0 resolve-domains "'.length;

/** The DNS settings that a gateway pushes to its clients. */
export interface Dns {
  readonly servers: readonly IpAddress[];
  readonly searchDomains: readonly string[];
  /** The domains that clients ask these servers about. */
  readonly resolveDomains: readonly string[];
}

/** The gateway's props that decide its DNS settings. */
export interface DnsProps {
  readonly network: ClusterNetwork;
  readonly clientCidr: Cidr;
  readonly dnsServers?: readonly IpAddress[];
  readonly searchDomains?: readonly string[];
}

/** Returns undefined if there is no DNS server to push. */
export function resolveDns(props: DnsProps, propPath: PropPath): Dns | undefined {
  const servers = resolveServers(props, propPath);
  const searchDomainsPath = propPath.at('searchDomains');
  if (servers.length === 0) {
    if (props.searchDomains?.length) {
      searchDomainsPath.invalid(props.searchDomains, "needs a resolver; set the network's dnsIp, or dnsServers");
    }
    return undefined;
  }

  const { clusterDomain } = props.network._facts;
  const searchDomains = props.searchDomains ?? [`svc.${clusterDomain}`, clusterDomain];
  const outsideClusterDomain = searchDomains.filter((domain) => !`.${domain}`.endsWith(`.${clusterDomain}`));
  const resolveDomains = [clusterDomain, ...outsideClusterDomain];
  const tooLong = [...searchDomains, ...resolveDomains].find((domain) => domain.length > LONGEST_DOMAIN);
  if (tooLong) {
    searchDomainsPath.invalid(tooLong, `is too long for a line of OpenVPN's; use at most ${LONGEST_DOMAIN} characters`);
  }
  return { servers, searchDomains, resolveDomains };
}

function resolveServers({ network, dnsServers, clientCidr }: DnsProps, propPath: PropPath): readonly IpAddress[] {
  const { dnsIp } = network._facts;
  if (dnsServers === undefined && dnsIp?.family === 6) {
    const problem = 'is IPv6, which the tunnel does not carry; give an IPv4 resolver, or [] for none';
    propPath.at("dnsServers (by default the network's dnsIp)").invalid(String(dnsIp), problem);
  }
  const servers = dnsServers ?? (dnsIp ? [dnsIp] : []);
  for (const [index, server] of servers.entries()) {
    if (!clientCidr.contains(server)) continue;
    const problem = `lies in clientCidr ${clientCidr}, where clients reach nothing; give another`;
    propPath.at('dnsServers').at(index).invalid(String(server), problem);
  }
  return servers;
}
