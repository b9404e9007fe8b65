import { PROTOCOLS } from './protocols';
import { Rule } from './rule-model';
import { splitRule } from './split';
import { Cidr } from '../../values/address';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** The cluster's DNS pods. CoreDNS has kept its predecessor's label. */
export const DNS_PODS = { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } } as const;

/** The egress rules that let a pod reach the cluster's DNS, and any further resolvers. */
export function dnsRules(resolvers: readonly Cidr[]): Rule[] {
  const { namespace, labels } = DNS_PODS;
  const ports = [Port.udp(53), Port.tcp(53)];
  const rules: Rule[] = [
    {
      action: 'Allow',
      destination: {
        namespaceSelector: Selector.ofNamespaces([namespace]),
        selector: Selector.ofLabels(labels),
        ports,
      },
    },
    // This finds a server with other labels, or outside the pod network. The Service's TCP ports include the metrics.
    { action: 'Allow', protocol: PROTOCOLS.UDP, destination: { services: { name: 'kube-dns', namespace } } },
  ];
  if (resolvers.length > 0) rules.push({ action: 'Allow', destination: { nets: resolvers, ports } });
  return rules.flatMap(splitRule);
}
