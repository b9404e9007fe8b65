import { ICMP_FAMILY, protocolName, PROTOCOLS, PROTOCOLS_WITH_PORTS } from './protocols';
import { hasNoValues, parseRuleOptions } from './rule-fields';
import { Action, netsOf, portsOf, Rule } from './rule-model';
import { splitRule } from './split';
import { IpFamily } from '../../values/address';
import { entriesOf } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

/** Checks a rule as the user wrote it, and returns the Calico rules that mean the same. */
export function parseRule(action: Action, options: unknown, propPath: PropPath): Rule[] {
  const { ports, ...fields } = parseRuleOptions(options ?? {}, propPath);
  if (action === 'Allow' || action === 'Pass') {
    checkNoUndefinedValues(options ?? {}, propPath);
    if (hasNoValues({ ...fields, ports, annotations: undefined })) {
      propPath.error(
        'match every packet; give source, destination or ports, ' +
          `or use CalicoRule.${action.toLowerCase()}All() if you mean that`,
      );
    }
  }
  if (ports && fields.destination?.ports) {
    propPath.at('ports').invalid(ports, 'and destination.ports are the same field; keep one of them');
  }

  const destination = ports ? { ...fields.destination, ports } : fields.destination;
  const rule: Rule = { ...fields, action, destination };
  checkIcmp(rule, propPath);
  checkProtocol(rule, propPath);
  const ipVersion = resolveIpVersion(rule, propPath);

  const parts = splitRule({ ...rule, ipVersion });
  if (parts.length === 0) {
    propPath.error(
      'can match no packet, as their nets, ports and protocol share no address family or no protocol; ' +
        'write a rule for each',
    );
  }
  for (const part of parts) {
    checkHttp(part, propPath);
    checkServicePorts(part, propPath);
  }
  return parts;
}

/** A lookup in the user's code that found nothing must not widen the rule to "any". */
function checkNoUndefinedValues(fields: unknown, propPath: PropPath): void {
  for (const [key, value] of entriesOf(fields, propPath)) {
    const isServiceNamespace = key === 'namespace' && propPath.prop.endsWith('services');
    // Leaving out one of these does not widen the rule.
    if (key === 'annotations' || isServiceNamespace) continue;
    if (value === undefined || value === null) {
      propPath.at(key).invalid(value, 'would be read as "any"; give a value, or leave the key out');
    }
    if (typeof value === 'object' && !Array.isArray(value)) checkNoUndefinedValues(value, propPath.at(key));
  }
}

function checkIcmp(rule: Rule, propPath: PropPath): void {
  for (const field of ['icmp', 'notIcmp'] as const) {
    if (rule[field] && !ICMP_FAMILY.has(rule.protocol)) {
      propPath.at(field).invalid(rule[field], 'needs its protocol; set protocol to "ICMP" or "ICMPv6"');
    }
  }
}

function checkProtocol(rule: Rule, propPath: PropPath): void {
  const { protocol } = rule;
  if (!protocol) return;
  const refuse = (problem: string): never => propPath.at('protocol').invalid(protocolName(protocol), problem);

  // iptables takes one protocol match. With two, Felix would fail to load any rule on the node.
  if (rule.notProtocol) refuse('cannot go with notProtocol; keep one of them');

  const mismatchedPort = portsOf(rule).find((port) => PROTOCOLS[port.protocol] !== protocol);
  if (mismatchedPort) refuse(`does not fit the port ${mismatchedPort}; leave it out, as each port names its own`);

  const hasNamedPorts = [rule.source, rule.destination].some((entity) => entity?.namedPorts ?? entity?.notNamedPorts);
  if (hasNamedPorts && !PROTOCOLS_WITH_PORTS.includes(protocol)) {
    refuse('has no ports; use TCP, UDP or SCTP with a named port');
  }
}

/** The rule's `ipVersion`, checked against its protocol and CIDRs, or else the version that ICMP or ICMPv6 implies. */
function resolveIpVersion(rule: Rule, propPath: PropPath): IpFamily | undefined {
  const { ipVersion } = rule;
  const icmpFamily = ICMP_FAMILY.get(rule.protocol);
  if (!ipVersion) return icmpFamily;
  const refuse = (problem: string): never => propPath.at('ipVersion').invalid(ipVersion, problem);

  if (icmpFamily && icmpFamily !== ipVersion) {
    refuse(`does not carry ${protocolName(rule.protocol!)}; use "ICMP" with 4 and "ICMPv6" with 6`);
  }
  const mismatchedCidr = netsOf(rule).find(({ family }) => family !== ipVersion);
  if (mismatchedCidr) refuse(`does not fit the range ${mismatchedCidr}; leave it out, as each range names its own`);
  return ipVersion;
}

function checkHttp({ action, http, protocol }: Rule, propPath: PropPath): void {
  if (!http) return;
  if (action !== 'Allow') propPath.at('http').error('works in an Allow only; list the requests to allow');
  if (protocol && protocol !== PROTOCOLS.TCP) {
    propPath.at('http').error(`does not run over ${protocolName(protocol)}; keep the rule to TCP`);
  }
}

function checkServicePorts({ destination = {} }: Rule, propPath: PropPath): void {
  const { services, ports, notPorts, namedPorts, notNamedPorts } = destination;
  if (services && (ports ?? notPorts ?? namedPorts ?? notNamedPorts)) {
    const problem = "brings the Service's own ports; leave the ports out, or use a selector";
    propPath.at('destination').at('services').invalid(services.name, problem);
  }
}
