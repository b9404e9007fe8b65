import { PROTOCOLS } from './protocols';
import { Rule } from './rule-model';
import { splitRule } from './split';
import { Cidr, IpAddress } from '../../values/address';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** The cluster's DNS pods. CoreDNS still uses the label of kube-dns. */
const DNS_PODS = { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } } as const;

/** The egress rules that let a pod reach the cluster's DNS, and any additional resolvers. */
export function dnsRules(dnsCidrs: readonly Cidr[], dnsIp?: IpAddress): Rule[] {
  const resolvers = withDnsIp(dnsCidrs, dnsIp);
  const { namespace, labels } = DNS_PODS;
  const ports = [Port.udp(53), Port.tcp(53)];
  const toDnsPods: Rule = {
    action: 'Allow',
    destination: {
      namespaceSelector: Selector.ofNamespaces([namespace]),
      selector: Selector.ofLabels(labels),
      ports,
    },
  };
  // The Service also finds a DNS server that has other labels, or runs outside the pod network.
  // The rule is for UDP only, because the Service's TCP ports include the metrics port.
  const toDnsService: Rule = {
    action: 'Allow',
    protocol: PROTOCOLS.UDP,
    destination: { services: { name: 'kube-dns', namespace } },
  };
  const rules = [toDnsPods, toDnsService];
  if (resolvers.length > 0) rules.push({ action: 'Allow', destination: { nets: resolvers, ports } });
  return rules.flatMap(splitRule);
}

/** A node-local cache takes over the DNS Service's address. Policy then sees that address, and not a DNS pod's. */
function withDnsIp(dnsCidrs: readonly Cidr[], dnsIp: IpAddress | undefined): readonly Cidr[] {
  if (!dnsIp || dnsCidrs.some((cidr) => cidr.contains(dnsIp))) return dnsCidrs;
  return [dnsIp.toCidr(), ...dnsCidrs];
}
