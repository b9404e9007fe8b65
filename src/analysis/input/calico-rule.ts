import { calicoSelector, ruleNamespaces } from './calico-selectors';
import {
  allFields,
  anything,
  list,
  numberOrString,
  optionalFields,
  optionalString,
  someFields,
  strings,
  word,
} from './fields';
import { netsEnd } from './nets';
import { PolicyContext, RejectedPolicy } from './policy-context';
import { Cidr, IpFamily } from '../../values/address';
import { integer, optional, Parser, refine } from '../../values/parse';
import { show, suggest } from '../../values/prop-path';
import { joinTrees, SelectorTree } from '../../values/selector-tree';
import { ACCOUNT_LABEL, ACCOUNT_PREFIX, labelEquals, NAMESPACE_LABEL, withPrefix } from '../labels';
import { PortList, Rule, RuleEnd } from '../policy';
import { tryParseNet } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import {
  ALL_TRAFFIC,
  ICMP_PROTOCOLS,
  icmpTraffic,
  PORT_PROTOCOLS,
  portTraffic,
  PROTOCOL_NUMBERS,
  protocolNumber,
  protocolTraffic,
  Traffic,
} from '../sets/traffic';

export const calicoProtocol: Parser<number> = refine(numberOrString, (written, path) => {
  if (/^\d+$/.test(String(written))) return integer(1, 255)(Number(written), path);
  const name = String(written);
  return protocolNumber(name) ?? path.invalid(name, `is unknown; ${suggest(name, Object.keys(PROTOCOL_NUMBERS))}`);
});

type WrittenPort = string | readonly [first: number, last: number];

const port: Parser<WrittenPort> = refine(numberOrString, (written, path) => {
  const [, first, last = first] = /^(\d+)(?::(\d+))?$/.exec(String(written)) ?? [];
  if (first !== undefined) return [integer(0, 65535)(Number(first), path), integer(+first, 65535)(Number(last), path)];
  const isName = typeof written === 'string' && /^[\w.-]{1,128}$/.test(written);
  return isName ? written : path.invalid(written, 'is not a port; give a number, a range like "80:90", or a name');
});

const entity = allFields({
  selector: optionalString,
  notSelector: optionalString,
  namespaceSelector: optionalString,
  serviceAccounts: allFields({ names: strings, selector: optionalString }),
  services: allFields({ name: optionalString, namespace: optionalString }),
  nets: strings,
  notNets: strings,
  domains: strings,
  ports: list(port),
  notPorts: list(port),
});
const icmp = optionalFields({ type: optional(integer(0, 254)), code: optional(integer(0, 255)) });

export const calicoRuleFields = allFields({
  action: word(['Allow', 'Deny', 'Pass', 'Log']),
  ipVersion: optional(refine(integer(4, 6), (value, path) => (value === 5 ? path.invalid(5, 'is not 4 or 6') : value))),
  protocol: optional(calicoProtocol),
  notProtocol: optional(calicoProtocol),
  icmp,
  notICMP: icmp,
  source: entity,
  destination: entity,
  // Felix leaves `http` to Dikastes, and lets the connection through by the rule's other fields.
  http: anything,
  metadata: someFields({ annotations: anything }),
});

type WrittenRule = ReturnType<typeof calicoRuleFields>;
type WrittenEntity = ReturnType<typeof entity>;

export interface RuleContext extends PolicyContext {
  /** Undefined in a global policy. */
  readonly namespace?: string;
  /** Whether the policy passes through Calico's own API, which refuses what Felix would only skip. */
  readonly isValidated: boolean;
}

const ICMP_FAMILIES = new Map<number | undefined, IpFamily>([
  [PROTOCOL_NUMBERS.ICMP, 4],
  [PROTOCOL_NUMBERS.ICMPv6, 6],
]);

export function calicoRule(rule: WrittenRule, path: string, context: RuleContext): Rule {
  const endOf = (end: 'source' | 'destination'): RuleEnd => compileEnd(rule[end], rule, `${path}.${end}`, context);
  return {
    path,
    action: rule.action,
    family: (rule.ipVersion as IpFamily | undefined) ?? ICMP_FAMILIES.get(rule.protocol),
    traffic: trafficOf(rule, path),
    source: endOf('source'),
    destination: endOf('destination'),
    isAnnotated: Boolean(rule.metadata.annotations),
  };
}

function trafficOf({ protocol, notProtocol, icmp: included, notICMP: excluded }: WrittenRule, path: string): Traffic {
  let traffic = protocol === undefined ? ALL_TRAFFIC : protocolTraffic(protocol);
  if (notProtocol !== undefined) traffic = traffic.minus(protocolTraffic(notProtocol));
  if (included?.type === undefined && excluded?.type === undefined) return traffic;

  if (protocol === undefined || !ICMP_PROTOCOLS.includes(protocol)) {
    throw new RejectedPolicy(`${path} matches an ICMP type without protocol ICMP or ICMPv6; add the protocol`);
  }
  traffic = traffic.and(icmpTraffic(protocol, included?.type, included?.code));
  return excluded?.type === undefined ? traffic : traffic.minus(icmpTraffic(protocol, excluded.type, excluded.code));
}

function compileEnd(written: WrittenEntity, { protocol }: WrittenRule, path: string, context: RuleContext): RuleEnd {
  const { services, domains } = written;
  const netsIn = (field: 'nets' | 'notNets'): Cidr[] => parseNets(written[field], `${path}.${field}`, context);
  return {
    ...selectorsOf(written, path, context.namespace),
    ...netsEnd(netsIn('nets'), netsIn('notNets')),
    // Nothing fills in a missing namespace, so such a rule matches no Service.
    service: services.name && `${services.namespace ?? ''}/${services.name}`,
    domains: domains.length > 0 ? domains : undefined,
    ports: portList(written.ports, protocol, `${path}.ports`, context),
    notPorts: portList(written.notPorts, protocol, `${path}.notPorts`, context),
  };
}

function selectorsOf(written: WrittenEntity, path: string, namespace: string | undefined): RuleEnd {
  const { names, selector: accountText } = written.serviceAccounts;
  const accounts = calicoSelector(accountText, `${path}.serviceAccounts.selector`);
  const namespaces = calicoSelector(written.namespaceSelector, `${path}.namespaceSelector`);
  const notSelector = calicoSelector(written.notSelector, `${path}.notSelector`);
  const parts: SelectorTree[] = [
    accounts && withPrefix(ACCOUNT_PREFIX, accounts),
    names.length > 0 ? ({ op: 'in', label: ACCOUNT_LABEL, values: names } as const) : undefined,
    calicoSelector(written.selector, `${path}.selector`),
  ].filter((part) => part !== undefined);

  if (namespaces) parts.unshift(ruleNamespaces(namespaces));
  else if (namespace && (parts.length > 0 || notSelector)) parts.unshift(labelEquals(NAMESPACE_LABEL, namespace));
  if (parts.length === 0) return { notSelector };
  if (notSelector) parts.push({ op: '!', operand: notSelector });
  return { selector: joinTrees('&&', parts) };
}

function parseNets(texts: readonly string[], field: string, { isValidated, report }: RuleContext): Cidr[] {
  return texts.flatMap((text) => {
    const net = tryParseNet(text);
    if (net) return [net];
    const problem = `${field} has ${show(text)}, which is not a CIDR`;
    const fix = 'write it like "10.0.0.0/8"';
    if (isValidated) throw new RejectedPolicy(`${problem}; ${fix}`);
    report('policy-invalid', `${problem}. Felix skips it, and a list with nothing left is no limit; ${fix}`, true);
    return [];
  });
}

function portList(
  entries: readonly WrittenPort[],
  protocol: number | undefined,
  field: string,
  { ordering }: RuleContext,
): PortList | undefined {
  if (entries.length === 0) return undefined;
  const names = entries.filter((entry) => typeof entry === 'string');
  const ranges = entries.filter((entry) => typeof entry !== 'string');
  const needsProtocol = ranges.length > 0 || ordering.namedPortNeedsProtocol;
  if (protocol === undefined ? needsProtocol : !PORT_PROTOCOLS.includes(protocol)) {
    throw new RejectedPolicy(`${field} needs a protocol that has ports; set protocol to TCP, UDP or SCTP`);
  }
  return { names, numbers: RangeSet.union(ranges.map(([first, last]) => portTraffic(protocol!, first, last))) };
}
