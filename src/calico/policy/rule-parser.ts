import { ICMP_FAMILY, protocolName, PROTOCOLS, PROTOCOLS_WITH_PORTS } from './protocols';
import { hasNoValues, parseRuleOptions } from './rule-fields';
import { Action, letsThrough, netsOf, portsOf, renderRule, Rule } from './rule-model';
import { listsEveryProtocol, splitRule } from './split';
import { IpFamily } from '../../values/address';
import { PropPath } from '../../values/prop-path';

const ETCD_REQUEST_BYTES = 1.5 * 1024 * 1024;

/** Checks a rule as the user wrote it, and returns the Calico rules that mean the same. */
export function parseRule(action: Action, options: unknown, propPath: PropPath): Rule[] {
  const { ports, ...fields } = parseRuleOptions(options ?? {}, propPath);
  if (letsThrough(action) && hasNoValues({ ...fields, ports, annotations: undefined })) {
    propPath.error(
      'match every packet; give source, destination or ports, ' +
        `or use CalicoRule.${action.toLowerCase()}All() if you mean that`,
    );
  }
  if (ports && fields.destination?.ports) {
    propPath.at('ports').invalid(ports, 'and destination.ports are the same field; keep one of them');
  }

  const destination = ports ? { ...fields.destination, ports } : fields.destination;
  const rule: Rule = { ...fields, action, destination };
  checkIcmp(rule, propPath);
  checkProtocol(rule, propPath);
  checkExcludedNames(rule, propPath);
  const ipVersion = resolveIpVersion(rule, propPath);

  const parts = splitRule({ ...rule, ipVersion });
  if (parts.length === 0) {
    propPath.error(
      'can match no packet, as their nets, ports and protocol share no address family or no protocol; ' +
        'write a rule for each, and in an Allow or Pass name each family in nets and each protocol in ports',
    );
  }
  checkSizeOfCopies(parts, propPath);
  for (const part of parts) {
    checkHttp(part, propPath);
    checkServicePorts(part, propPath);
  }
  return parts;
}

/** A port's name has no protocol, so an Allow or Pass that only excludes names does not say which it means. */
function checkExcludedNames(rule: Rule, propPath: PropPath): void {
  const hasNamedPorts = rule.source?.namedPorts ?? rule.destination?.namedPorts;
  if (!letsThrough(rule.action) || rule.protocol || portsOf(rule).length > 0 || hasNamedPorts) return;
  for (const end of ['source', 'destination'] as const) {
    const names = rule[end]?.notNamedPorts;
    if (!names) continue;
    const problem = 'would also match every other protocol; set protocol, or add ports such as Port.allTcp()';
    propPath.at(end).at('notNamedPorts').invalid(names, problem);
  }
}

/** The parts share their lists until they are rendered, so this stops before the copies exist. */
function checkSizeOfCopies(parts: readonly Rule[], propPath: PropPath): void {
  if (!listsEveryProtocol(parts)) return;
  let bytes = 0;
  for (const part of parts) {
    bytes += JSON.stringify(renderRule(part)).length;
    if (bytes <= ETCD_REQUEST_BYTES) continue;
    propPath.error(
      `take ${parts.length} rules, as Calico can exclude only one protocol, and together those are more than etcd ` +
        'stores in one object; put the nets in a CalicoGlobalNetworkSet, or add ports such as Port.allTcp()',
    );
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
