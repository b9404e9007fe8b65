import { ICMP_FAMILY, protocol, protocolName, PROTOCOLS, WITH_PORTS } from './protocols';
import { Action, Entity, netsOf, portsOf, Rule } from './rule-model';
import { CalicoEntityRule, CalicoHttpMatch, CalicoIcmpMatch, CalicoRuleOptions, CalicoServiceAccountMatch, CalicoServiceMatch } from './rule-options';
import { splitRule } from './split';
import { cidr, IpFamily } from '../../values/address';
import { annotations, dnsLabel, dnsSubdomain } from '../../values/names';
import { distinct, entriesOf, expected, integer, matching, nonEmptyListOf, optional, Parser, rawText, refine, struct } from '../../values/parse';
import { port } from '../../values/port';
import { anySelector, namespaceSelector, Selector, selector } from '../../values/selector';
import { Where } from '../../values/where';

const MOST_HTTP_ITEMS = 20;

function list<T>(item: Parser<T>): Parser<T[] | undefined> {
  return optional(distinct(nonEmptyListOf(item, 'Calico reads that as "any", so give at least one item, or leave it out')));
}

function isEmpty(fields: object): boolean {
  return Object.values(fields).every((value) => value === undefined);
}

function filled<T extends object>(parser: Parser<T>, example: string): Parser<T | undefined> {
  return optional(refine(parser, (fields, where) => (isEmpty(fields) ? where.refuse(`is empty, which Calico reads as "any"; give ${example}, or leave it out`) : fields)));
}

export const portName: Parser<string> = (value, where) => {
  if (typeof value === 'number' || /^\d+([-:]\d+)?$/.test(rawText(value, where))) where.fail(value, 'is a number, not a name; use Port.tcp or Port.tcpRange in ports');
  const problem = 'is not a port name; use up to 15 lower-case letters, digits and single "-", with at least one letter';
  return matching(/^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/, problem)(value, where);
};

const excludedRange = refine(cidr, (range, where) =>
  (range.prefix > 0 ? range : where.fail(String(range), `excludes all of IPv${range.family}, and Calico refuses it; set ipVersion to the other family`)));

const peerNamespaces: Parser<Selector> = (value, where) => {
  const parsed = anySelector(value, where);
  return parsed.tree.op === 'global' ? parsed : namespaceSelector(value, where);
};

const ipVersion: Parser<IpFamily> = (value, where) => {
  if (typeof value !== 'number') return expected('4 or 6', value, where);
  return value === 4 || value === 6 ? value : where.fail(value, 'is no IP version; give 4 or 6');
};

const icmp = optional(struct<CalicoIcmpMatch>()({ type: integer(0, 254), code: optional(integer(0, 255)) }));

const httpPath = matching(/^\/[^\s?#]{0,1023}$/, 'is not a path; start it with "/", and use at most 1024 characters, with no space, "?" or "#"');

const http = filled(refine(struct<CalicoHttpMatch>()({
  methods: list(refine(matching(/^([a-z][-a-z]*|\*)$/i, 'is not an HTTP method; write it like "GET"'), (method) => method.toUpperCase())),
  exactPaths: list(httpPath),
  pathPrefixes: list(httpPath),
}), (match, where) => {
  const longest = Math.max(match.methods?.length ?? 0, (match.exactPaths?.length ?? 0) + (match.pathPrefixes?.length ?? 0));
  return longest > MOST_HTTP_ITEMS ? where.refuse(`has ${longest} methods or paths; give at most ${MOST_HTTP_ITEMS} in one rule`) : match;
}), 'methods or paths');

const entity = filled(refine(struct<CalicoEntityRule>()({
  nets: list(cidr),
  notNets: list(excludedRange),
  selector: optional(selector),
  notSelector: optional(selector),
  namespaceSelector: optional(peerNamespaces),
  ports: list(port),
  notPorts: list(port),
  namedPorts: list(portName),
  notNamedPorts: list(portName),
  serviceAccounts: filled(struct<CalicoServiceAccountMatch>()({ names: list(dnsSubdomain), selector: optional(selector) }), 'names or a selector'),
  services: optional(struct<CalicoServiceMatch>()({ name: dnsLabel, namespace: optional(dnsLabel) })),
}), (parsed, where): Entity => {
  const rival = (['nets', 'notNets', 'selector', 'notSelector', 'namespaceSelector', 'serviceAccounts'] as const).find((field) => parsed[field]);
  if (parsed.services && rival) where.at('services').fail(parsed.services.name, `cannot go with ${rival}; write a rule for each`);
  return parsed;
}), 'nets or a selector');

const parseOptions = struct<CalicoRuleOptions>()({
  source: entity,
  destination: entity,
  ports: list(port),
  protocol: optional(protocol),
  notProtocol: optional(protocol),
  ipVersion: optional(ipVersion),
  icmp,
  notIcmp: icmp,
  http,
  annotations: optional(annotations),
});

/** Checks a rule as it was written, and gives the rules of Calico's that mean the same. */
export function parseRule(action: Action, options: unknown, where: Where): Rule[] {
  const { ports, ...fields } = parseOptions(options ?? {}, where);
  if (action === 'Allow' || action === 'Pass') {
    refuseGaps(options ?? {}, where);
    if (isEmpty({ ...fields, ports, annotations: undefined })) {
      where.refuse(`match every packet; give source, destination or ports, or use CalicoRule.${action.toLowerCase()}All() if you mean that`);
    }
  }
  if (ports && fields.destination?.ports) where.at('ports').fail(ports, 'and destination.ports are the same field; keep one of them');
  const rule: Rule = { ...fields, action, destination: ports ? { ...fields.destination, ports } : fields.destination };
  checkProtocol(rule, where);
  const parts = splitRule({ ...rule, ipVersion: checkFamily(rule, where) });
  if (parts.length === 0) where.refuse('can match no packet, as their nets, ports and protocol share no address family or no protocol; write a rule for each');
  parts.forEach((part) => checkPart(part, where));
  return parts;
}

/** A lookup that found nothing must not turn into "any". */
function refuseGaps(fields: unknown, where: Where): void {
  for (const [key, value] of entriesOf(fields, where)) {
    if (key === 'annotations' || (key === 'namespace' && where.prop.endsWith('services'))) continue;
    if (value === undefined || value === null) where.at(key).fail(value, 'would be read as "any"; give a value, or leave the key out');
    if (typeof value === 'object' && !Array.isArray(value)) refuseGaps(value, where.at(key));
  }
}

function checkProtocol(rule: Rule, where: Where): void {
  for (const field of ['icmp', 'notIcmp'] as const) {
    if (rule[field] && !ICMP_FAMILY.has(rule.protocol)) where.at(field).fail(rule[field], 'needs its protocol; set protocol to "ICMP" or "ICMPv6"');
  }
  if (!rule.protocol) return;
  const refuse = (problem: string): never => where.at('protocol').fail(protocolName(rule.protocol!), problem);
  // iptables takes one protocol match, and Felix would fail to load any rule on the node.
  if (rule.notProtocol) refuse('cannot go with notProtocol; keep one of them');
  const stray = portsOf(rule).find((each) => PROTOCOLS[each.protocol] !== rule.protocol);
  if (stray) refuse(`does not fit the port ${stray}; leave it out, as each port names its own`);
  const named = [rule.source, rule.destination].some((end) => end?.namedPorts ?? end?.notNamedPorts);
  if (named && !WITH_PORTS.includes(rule.protocol)) refuse('has no ports; use TCP, UDP or SCTP with a named port');
}

function checkFamily(rule: Rule, where: Where): IpFamily | undefined {
  const { ipVersion: given } = rule;
  const implied = ICMP_FAMILY.get(rule.protocol);
  if (!given) return implied;
  if (implied && implied !== given) where.at('ipVersion').fail(given, `does not carry ${protocolName(rule.protocol!)}; use "ICMP" with 4 and "ICMPv6" with 6`);
  const stray = netsOf(rule).find(({ family }) => family !== given);
  return stray ? where.at('ipVersion').fail(given, `does not fit the range ${stray}; leave it out, as each range names its own`) : given;
}

function checkPart({ action, http: requests, protocol: number, destination = {} }: Rule, where: Where): void {
  if (requests && action !== 'Allow') where.at('http').refuse('works in an Allow only; list the requests to allow');
  if (requests && number && number !== PROTOCOLS.TCP) where.at('http').refuse(`does not run over ${protocolName(number)}; keep the rule to TCP`);
  const { services, ports, notPorts, namedPorts, notNamedPorts } = destination;
  if (services && (ports ?? notPorts ?? namedPorts ?? notNamedPorts)) {
    where.at('destination').at('services').fail(services.name, "brings the Service's own ports; leave the ports out, or use a selector");
  }
}
