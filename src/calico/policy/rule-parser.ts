import { ICMP_FAMILY, protocol, protocolName, PROTOCOLS, WITH_PORTS } from './protocols';
import { Action, Entity, netsOf, portsOf, Rule } from './rule-model';
import {
  CalicoEntityRule,
  CalicoHttpMatch,
  CalicoIcmpMatch,
  CalicoRuleOptions,
  CalicoServiceAccountMatch,
  CalicoServiceMatch,
} from './rule-options';
import { splitRule } from './split';
import { cidr, IpFamily } from '../../values/address';
import { annotations, dnsLabel, dnsSubdomain } from '../../values/names';
import {
  distinct,
  entriesOf,
  expected,
  integer,
  matching,
  nonEmptyListOf,
  optional,
  Parser,
  rawText,
  refine,
  struct,
} from '../../values/parse';
import { port } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { anySelector, namespaceSelector, Selector, selector } from '../../values/selector';

const MOST_HTTP_ITEMS = 20;

function list<T>(item: Parser<T>): Parser<T[] | undefined> {
  return optional(
    distinct(nonEmptyListOf(item, 'Calico reads that as "any", so give at least one item, or leave it out')),
  );
}

function isEmpty(fields: object): boolean {
  return Object.values(fields).every((value) => value === undefined);
}

function filled<T extends object>(parser: Parser<T>, example: string): Parser<T | undefined> {
  return optional(
    refine(parser, (fields, propPath) =>
      isEmpty(fields)
        ? propPath.error(`is empty, which Calico reads as "any"; give ${example}, or leave it out`)
        : fields,
    ),
  );
}

export const portName: Parser<string> = (value, propPath) => {
  if (typeof value === 'number' || /^\d+([-:]\d+)?$/.test(rawText(value, propPath))) {
    propPath.invalid(value, 'is a number, not a name; use Port.tcp or Port.tcpRange in ports');
  }
  const problem =
    'is not a port name; use up to 15 lower-case letters, digits and single "-", with at least one letter';
  return matching(/^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/, problem)(value, propPath);
};

const excludedRange = refine(cidr, (range, propPath) =>
  range.prefix > 0
    ? range
    : propPath.invalid(
        String(range),
        `excludes all of IPv${range.family}, and Calico refuses it; set ipVersion to the other family`,
      ),
);

const peerNamespaces: Parser<Selector> = (value, propPath) => {
  const parsed = anySelector(value, propPath);
  return parsed.tree.op === 'global' ? parsed : namespaceSelector(value, propPath);
};

const ipVersion: Parser<IpFamily> = (value, propPath) => {
  if (typeof value !== 'number') return expected('4 or 6', value, propPath);
  return value === 4 || value === 6 ? value : propPath.invalid(value, 'is no IP version; give 4 or 6');
};

const icmp = optional(struct<CalicoIcmpMatch>()({ type: integer(0, 254), code: optional(integer(0, 255)) }));

const httpPath = matching(
  /^\/[^\s?#]{0,1023}$/,
  'is not a path; start it with "/", and use at most 1024 characters, with no space, "?" or "#"',
);

const http = filled(
  refine(
    struct<CalicoHttpMatch>()({
      methods: list(
        refine(matching(/^([a-z][-a-z]*|\*)$/i, 'is not an HTTP method; write it like "GET"'), (method) =>
          method.toUpperCase(),
        ),
      ),
      exactPaths: list(httpPath),
      pathPrefixes: list(httpPath),
    }),
    (match, propPath) => {
      const longest = Math.max(
        match.methods?.length ?? 0,
        (match.exactPaths?.length ?? 0) + (match.pathPrefixes?.length ?? 0),
      );
      return longest > MOST_HTTP_ITEMS
        ? propPath.error(`has ${longest} methods or paths; give at most ${MOST_HTTP_ITEMS} in one rule`)
        : match;
    },
  ),
  'methods or paths',
);

const entity = filled(
  refine(
    struct<CalicoEntityRule>()({
      nets: list(cidr),
      notNets: list(excludedRange),
      selector: optional(selector),
      notSelector: optional(selector),
      namespaceSelector: optional(peerNamespaces),
      ports: list(port),
      notPorts: list(port),
      namedPorts: list(portName),
      notNamedPorts: list(portName),
      serviceAccounts: filled(
        struct<CalicoServiceAccountMatch>()({ names: list(dnsSubdomain), selector: optional(selector) }),
        'names or a selector',
      ),
      services: optional(struct<CalicoServiceMatch>()({ name: dnsLabel, namespace: optional(dnsLabel) })),
    }),
    (parsed, propPath): Entity => {
      const rival = (
        ['nets', 'notNets', 'selector', 'notSelector', 'namespaceSelector', 'serviceAccounts'] as const
      ).find((field) => parsed[field]);
      if (parsed.services && rival) {
        propPath.at('services').invalid(parsed.services.name, `cannot go with ${rival}; write a rule for each`);
      }
      return parsed;
    },
  ),
  'nets or a selector',
);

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
export function parseRule(action: Action, options: unknown, propPath: PropPath): Rule[] {
  const { ports, ...fields } = parseOptions(options ?? {}, propPath);
  if (action === 'Allow' || action === 'Pass') {
    refuseGaps(options ?? {}, propPath);
    if (isEmpty({ ...fields, ports, annotations: undefined })) {
      propPath.error(
        `match every packet; give source, destination or ports, or use CalicoRule.${action.toLowerCase()}All() if you mean that`,
      );
    }
  }
  if (ports && fields.destination?.ports) {
    propPath.at('ports').invalid(ports, 'and destination.ports are the same field; keep one of them');
  }
  const rule: Rule = { ...fields, action, destination: ports ? { ...fields.destination, ports } : fields.destination };
  checkProtocol(rule, propPath);
  const parts = splitRule({ ...rule, ipVersion: checkFamily(rule, propPath) });
  if (parts.length === 0) {
    propPath.error(
      'can match no packet, as their nets, ports and protocol share no address family or no protocol; write a rule for each',
    );
  }
  parts.forEach((part) => checkPart(part, propPath));
  return parts;
}

/** A lookup that found nothing must not turn into "any". */
function refuseGaps(fields: unknown, propPath: PropPath): void {
  for (const [key, value] of entriesOf(fields, propPath)) {
    if (key === 'annotations' || (key === 'namespace' && propPath.prop.endsWith('services'))) continue;
    if (value === undefined || value === null) {
      propPath.at(key).invalid(value, 'would be read as "any"; give a value, or leave the key out');
    }
    if (typeof value === 'object' && !Array.isArray(value)) refuseGaps(value, propPath.at(key));
  }
}

function checkProtocol(rule: Rule, propPath: PropPath): void {
  for (const field of ['icmp', 'notIcmp'] as const) {
    if (rule[field] && !ICMP_FAMILY.has(rule.protocol)) {
      propPath.at(field).invalid(rule[field], 'needs its protocol; set protocol to "ICMP" or "ICMPv6"');
    }
  }
  if (!rule.protocol) return;
  const refuse = (problem: string): never => propPath.at('protocol').invalid(protocolName(rule.protocol!), problem);
  // iptables takes one protocol match, and Felix would fail to load any rule on the node.
  if (rule.notProtocol) refuse('cannot go with notProtocol; keep one of them');
  const stray = portsOf(rule).find((each) => PROTOCOLS[each.protocol] !== rule.protocol);
  if (stray) refuse(`does not fit the port ${stray}; leave it out, as each port names its own`);
  const named = [rule.source, rule.destination].some((end) => end?.namedPorts ?? end?.notNamedPorts);
  if (named && !WITH_PORTS.includes(rule.protocol)) refuse('has no ports; use TCP, UDP or SCTP with a named port');
}

function checkFamily(rule: Rule, propPath: PropPath): IpFamily | undefined {
  const { ipVersion: given } = rule;
  const implied = ICMP_FAMILY.get(rule.protocol);
  if (!given) return implied;
  if (implied && implied !== given) {
    propPath
      .at('ipVersion')
      .invalid(given, `does not carry ${protocolName(rule.protocol!)}; use "ICMP" with 4 and "ICMPv6" with 6`);
  }
  const stray = netsOf(rule).find(({ family }) => family !== given);
  return stray
    ? propPath
        .at('ipVersion')
        .invalid(given, `does not fit the range ${stray}; leave it out, as each range names its own`)
    : given;
}

function checkPart({ action, http: requests, protocol: number, destination = {} }: Rule, propPath: PropPath): void {
  if (requests && action !== 'Allow') propPath.at('http').error('works in an Allow only; list the requests to allow');
  if (requests && number && number !== PROTOCOLS.TCP) {
    propPath.at('http').error(`does not run over ${protocolName(number)}; keep the rule to TCP`);
  }
  const { services, ports, notPorts, namedPorts, notNamedPorts } = destination;
  if (services && (ports ?? notPorts ?? namedPorts ?? notNamedPorts)) {
    propPath
      .at('destination')
      .at('services')
      .invalid(services.name, "brings the Service's own ports; leave the ports out, or use a selector");
  }
}
