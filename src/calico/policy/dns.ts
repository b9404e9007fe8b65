import { PROTOCOLS } from './protocols';
import { Rule } from './rule-model';
import { splitRule } from './split';
import { ClusterFacts, KUBE_DNS } from '../../model/facts';
import { Cidr, IpAddress } from '../../values/address';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** The egress rules that let a pod reach the cluster's DNS, and any additional resolvers. */
export function dnsRules(dnsCidrs: readonly Cidr[], facts?: ClusterFacts): Rule[] {
  const resolvers = withDnsIp(dnsCidrs, facts?.dnsIp);
  const { namespace, labels, serviceName, podPort } = facts?.dnsPods ?? KUBE_DNS;
  const toDnsPods: Rule = {
    action: 'Allow',
    destination: {
      namespaceSelector: Selector.ofNamespaces([namespace]),
      selector: Selector.ofLabels(labels),
      ports: [Port.udp(podPort), Port.tcp(podPort)],
    },
  };
  // The Service also finds a DNS server that has other labels, or runs outside the pod network.
  // The rule is for UDP only, because the Service's TCP ports include the metrics port.
  const toDnsService: Rule = {
    action: 'Allow',
    protocol: PROTOCOLS.UDP,
    destination: { services: { name: serviceName, namespace } },
  };
  const rules = [toDnsPods, toDnsService];
  if (resolvers.length > 0) {
    rules.push({ action: 'Allow', destination: { nets: resolvers, ports: [Port.udp(53), Port.tcp(53)] } });
  }
  return rules.flatMap(splitRule);
}

/** A node-local cache takes over the DNS Service's address. Policy then sees that address, and not a DNS pod's. */
function withDnsIp(dnsCidrs: readonly Cidr[], dnsIp: IpAddress | undefined): readonly Cidr[] {
  if (!dnsIp || dnsCidrs.some((cidr) => cidr.contains(dnsIp))) return dnsCidrs;
  return [dnsIp.toCidr(), ...dnsCidrs];
}
