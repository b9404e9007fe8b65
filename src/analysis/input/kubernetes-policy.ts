import { allFields, list, numberOrString, optionalFields, word } from './fields';
import { expandRule, PortEntry, portProtocol } from './kubernetes-rules';
import { IS_POD, optionalNamespaceSelector, podSelector } from './kubernetes-selectors';
import { net, netsEnd } from './nets';
import { KnownObject, specOf } from './objects';
import { DEFAULT_TIER } from '../../model/policy-order';
import { integer, optional, Parser, refine } from '../../values/parse';
import { portNumber } from '../../values/port';
import { allOf, labelEquals, NAMESPACE_LABEL } from '../labels';
import { Direction, Policy, Rule, RuleEnd } from '../policy';
import { portTraffic, protocolTraffic } from '../sets/traffic';

/** The order that Calico gives every Kubernetes NetworkPolicy. */
const ORDER = 1000;

const portEntry: Parser<PortEntry> = refine(
  allFields({ protocol: portProtocol, port: optional(numberOrString), endPort: optional(portNumber) }),
  ({ protocol, port, endPort }, path): PortEntry => {
    if (port === undefined) return { protocol, numbers: protocolTraffic(protocol) };
    if (typeof port === 'string' && !/^\d+$/.test(port)) return { protocol, name: port };
    const first = portNumber(Number(port), path.at('port'));
    const last = integer(first, 65535)(endPort ?? first, path.at('endPort'));
    return { protocol, numbers: portTraffic(protocol, first, last) };
  },
);

const peer = allFields({
  podSelector: optional(podSelector),
  namespaceSelector: optionalNamespaceSelector,
  ipBlock: optionalFields({ cidr: net, except: list(net) }),
});

const policySpec = allFields({
  podSelector,
  policyTypes: list(word(['Ingress', 'Egress'])),
  ingress: list(allFields({ from: list(peer), ports: list(portEntry) })),
  egress: list(allFields({ to: list(peer), ports: list(portEntry) })),
});

/** Compiles a NetworkPolicy of `networking.k8s.io`. */
export function kubernetesPolicy(object: KnownObject): Policy {
  const spec = specOf(object, policySpec);
  const inNamespace = labelEquals(NAMESPACE_LABEL, object.origin.namespace!);

  const endOf = (written: ReturnType<typeof peer>): RuleEnd => {
    if (written.ipBlock) return netsEnd([written.ipBlock.cidr], written.ipBlock.except);
    return { selector: allOf([written.namespaceSelector ?? inNamespace, written.podSelector ?? IS_POD]) };
  };
  const rulesOf = (direction: Direction): Rule[] =>
    spec[direction].flatMap((rule, index) => {
      const written = 'from' in rule ? rule.from : rule.to;
      const peers = written.length > 0 ? written.map(endOf) : [{}];
      return expandRule({ path: `${direction}[${index}]`, action: 'Allow', peers, ports: rule.ports }, direction);
    });

  const defaultTypes = spec.egress.length > 0 ? ['Ingress', 'Egress'] : ['Ingress'];
  const types: readonly string[] = spec.policyTypes.length > 0 ? spec.policyTypes : defaultTypes;
  return {
    origin: object.origin,
    tier: DEFAULT_TIER.name,
    order: ORDER,
    stage: 'normal',
    selector: allOf([inNamespace, spec.podSelector]),
    rules: {
      ingress: types.includes('Ingress') ? rulesOf('ingress') : undefined,
      egress: types.includes('Egress') ? rulesOf('egress') : undefined,
    },
  };
}
