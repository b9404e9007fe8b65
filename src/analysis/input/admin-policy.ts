import { allFields, anything, list, optionalFields, optionalString, word } from './fields';
import { expandRule, PortEntry, portProtocol } from './kubernetes-rules';
import { IS_POD, namespaceSelector, optionalNamespaceSelector, podSelector } from './kubernetes-selectors';
import { net, netsEnd } from './nets';
import { KnownObject, specOf } from './objects';
import { PolicyContext, RejectedPolicy } from './policy-context';
import { integer, optional, Parser, refine } from '../../values/parse';
import { portNumber } from '../../values/port';
import { SelectorTree } from '../../values/selector-tree';
import { allOf } from '../labels';
import { Action, Direction, Policy, Rule, RuleEnd } from '../policy';
import { ALL_TRAFFIC, portTraffic, PROTOCOL_NUMBERS, protocolTraffic } from '../sets/traffic';

/** The order that Calico gives the BaselineAdminNetworkPolicy, which has no priority. */
const BASELINE_ORDER = 1000;

const pods: Parser<SelectorTree | undefined> = optional(
  refine(allFields({ namespaceSelector, podSelector }), (both) => allOf([both.namespaceSelector, both.podSelector])),
);

/** Undefined for a peer that Calico does not support. */
const peer: Parser<RuleEnd | undefined> = refine(
  allFields({
    namespaces: optionalNamespaceSelector,
    pods,
    networks: list(net),
    nodes: anything,
    domainNames: anything,
  }),
  (written) => {
    // Unlike a subject, a `namespaces` peer is not limited to pods, and so takes network sets too.
    const selector = written.pods ?? written.namespaces;
    return selector || written.networks.length > 0 ? { selector, ...netsEnd(written.networks, []) } : undefined;
  },
);

/** An entry of `ports`, in an AdminNetworkPolicy. */
const adminPort: Parser<PortEntry> = refine(
  allFields({
    portNumber: optionalFields({ protocol: portProtocol, port: portNumber }),
    portRange: optionalFields({ protocol: portProtocol, start: portNumber, end: portNumber }),
    namedPort: optionalString,
  }),
  ({ portNumber: one, portRange: range, namedPort }, path): PortEntry => {
    if (one) return { protocol: one.protocol, numbers: portTraffic(one.protocol, one.port) };
    if (range) return { protocol: range.protocol, numbers: portTraffic(range.protocol, range.start, range.end) };
    return { name: namedPort ?? path.error('is empty; give portNumber, portRange or namedPort') };
  },
);

function protocolEntry(protocol: number): Parser<PortEntry | undefined> {
  const range = optionalFields({ start: portNumber, end: portNumber });
  const fields = allFields({ destinationPort: allFields({ number: optional(portNumber), range }) });
  return optional(
    refine(fields, ({ destinationPort: port }): PortEntry => {
      const first = port.number ?? port.range?.start;
      const numbers = first ? portTraffic(protocol, first, port.number ?? port.range!.end) : protocolTraffic(protocol);
      return { protocol, numbers };
    }),
  );
}

/** An entry of `protocols`, in a ClusterNetworkPolicy. */
const clusterPort: Parser<PortEntry> = refine(
  allFields({
    tcp: protocolEntry(PROTOCOL_NUMBERS.TCP),
    udp: protocolEntry(PROTOCOL_NUMBERS.UDP),
    sctp: protocolEntry(PROTOCOL_NUMBERS.SCTP),
    destinationNamedPort: optionalString,
  }),
  ({ tcp, udp, sctp, destinationNamedPort: name }, path): PortEntry =>
    tcp ?? udp ?? sctp ?? { name: name ?? path.error('is empty; give tcp, udp, sctp or destinationNamedPort') },
);

const action: Parser<Action> = refine(word(['Accept', 'Allow', 'Deny', 'Pass']), (written) =>
  written === 'Accept' ? 'Allow' : written,
);
const ruleFields = { name: anything, action, ports: list(adminPort), protocols: list(clusterPort) };

const policySpec = allFields({
  tier: optional(word(['Admin', 'Baseline'])),
  priority: optional(integer(0, 1000)),
  subject: allFields({ namespaces: optionalNamespaceSelector, pods }),
  ingress: list(allFields({ ...ruleFields, from: list(peer) })),
  egress: list(allFields({ ...ruleFields, to: list(peer) })),
});

type AdminRule = ReturnType<typeof policySpec>[Direction][number];

/** Compiles a ClusterNetworkPolicy, an AdminNetworkPolicy or a BaselineAdminNetworkPolicy. */
export function adminPolicy(object: KnownObject, context: PolicyContext): Policy {
  const { origin } = object;
  const spec = specOf(object, policySpec);
  const { namespaces, pods: subjectPods } = spec.subject;
  const selector = namespaces ? allOf([namespaces, IS_POD]) : subjectPods;
  if (!selector) throw new RejectedPolicy('spec.subject is empty; give namespaces or pods');
  if (origin.kind === 'ClusterNetworkPolicy' && !spec.tier) {
    throw new RejectedPolicy('spec.tier is missing; give Admin or Baseline');
  }
  const order = origin.kind === 'BaselineAdminNetworkPolicy' ? BASELINE_ORDER : spec.priority;
  if (order === undefined) throw new RejectedPolicy('spec.priority is missing; give a number from 0 to 1000');

  const rulesOf = (direction: Direction): Rule[] | undefined => {
    const rules = spec[direction].flatMap((rule, index) => compileRule(rule, direction, index, context));
    return rules.length > 0 ? rules : undefined;
  };
  const { admin, baseline } = context.ordering.tiers;
  const isBaseline = origin.kind === 'BaselineAdminNetworkPolicy' || spec.tier === 'Baseline';
  return {
    origin,
    tier: isBaseline ? baseline!.name : admin.name,
    order,
    stage: 'normal',
    selector,
    rules: { ingress: rulesOf('ingress'), egress: rulesOf('egress') },
  };
}

function compileRule(rule: AdminRule, direction: Direction, index: number, context: PolicyContext): Rule[] {
  const path = `${direction}[${index}]`;
  const written = 'from' in rule ? rule.from : rule.to;
  const peers = written.filter((each) => each !== undefined);
  if (peers.length < written.length) return unsupportedRule(path, rule.action, context);

  const losesItsPorts = context.isVersionKnown && rule.ports.some(({ name }) => name !== undefined);
  if (losesItsPorts) {
    const message = `${path} has a namedPort, which Calico ${context.ordering.line} takes for all traffic`;
    context.report('rule-unsupported', `${message}; give a portNumber`, rule.action !== 'Deny');
  }
  const ports = losesItsPorts ? [] : [...rule.ports, ...rule.protocols];
  return expandRule({ path, action: rule.action, peers, ports }, direction);
}

/** Calico fails closed: an Allow vanishes, and a Deny or a Pass denies everything. */
function unsupportedRule(path: string, written: Action, { report }: PolicyContext): Rule[] {
  const effect = written === 'Allow' ? 'the whole rule is dropped' : 'the rule denies all traffic';
  const message = `${path} has a peer that Calico does not support, such as nodes or domainNames, so ${effect}`;
  report('rule-unsupported', `${message}; use networks, namespaces or pods`);
  return written === 'Allow' ? [] : [{ path, action: 'Deny', traffic: ALL_TRAFFIC, source: {}, destination: {} }];
}
