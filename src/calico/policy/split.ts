import { PROTOCOLS, PROTOCOLS_WITH_PORTS } from './protocols';
import { Entity, letsThrough, netsOf, portsOf, Rule } from './rule-model';
import { Cidr, IpFamily } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { Port } from '../../values/port';

const EVERY_PROTOCOL = Array.from({ length: 255 }, (_, index) => index + 1);

/** Each of the two IP families needs a part for each of the three protocols with ports, and one for the rest. */
const MAX_USUAL_PARTS = 8;

/**
 * Splits a rule into rules of one protocol and one IP family each, which together match the same packets.
 * No packet matches two of them, so a Log rule logs once. Returns no rules if `rule` can match no packet.
 *
 * In an Allow or Pass, `notNets` and `notPorts` match only within the families and protocols that they name, as in
 * Calico. In a Deny or Log they also match every other family and protocol.
 */
export function splitRule(rule: Rule): Rule[] {
  return splitByFamily(rule).flatMap(splitByProtocol);
}

/** Whether `splitRule` had to make a part for every protocol. */
export function listsEveryProtocol(parts: readonly Rule[]): boolean {
  return parts.length > MAX_USUAL_PARTS;
}

/** Narrows the source and the destination. Returns no rule if either can then match no packet. */
function narrowRule(rule: Rule, narrowEntity: (entity: Entity) => Entity | undefined): Rule[] {
  const source = narrowEntity(rule.source ?? {});
  const destination = narrowEntity(rule.destination ?? {});
  return source && destination ? [{ ...rule, source, destination }] : [];
}

function splitByFamily(rule: Rule): Rule[] {
  if (netsOf(rule).length === 0) return [rule];
  const families: IpFamily[] = rule.ipVersion ? [rule.ipVersion] : [4, 6];
  return families.flatMap((family) => ruleForFamily(rule, family));
}

function ruleForFamily(rule: Rule, family: IpFamily): Rule[] {
  const namesFamily = [rule.source, rule.destination].every((entity) => isMeantForFamily(entity, family));
  if (letsThrough(rule.action) && !namesFamily) return [];
  const parts = narrowRule(rule, (entity) => entityForFamily(entity, family));
  // Felix skips a rule for the family that its notNets lack, so that family needs a rule of its own.
  return parts.map((part) => (netsOf(part).length > 0 ? part : { ...part, ipVersion: family }));
}

function isMeantForFamily(entity: Entity | undefined, family: IpFamily): boolean {
  const cidrs = entity?.nets ?? entity?.notNets;
  return cidrs?.some((cidr) => cidr.family === family) ?? true;
}

function entityForFamily(entity: Entity, family: IpFamily): Entity | undefined {
  const nets = cidrsOfFamily(entity.nets, family);
  if (entity.nets && !nets) return undefined;
  return { ...entity, nets, notNets: cidrsOfFamily(entity.notNets, family) };
}

function cidrsOfFamily(cidrs: readonly Cidr[] | undefined, family: IpFamily): Cidr[] | undefined {
  return unlessEmpty(cidrs?.filter((cidr) => cidr.family === family));
}

function splitByProtocol(rule: Rule): Rule[] {
  if (rule.protocol) return ruleForProtocol(rule, rule.protocol);
  const portProtocols = new Set<number>(portsOf(rule).map((port) => PROTOCOLS[port.protocol]));
  if (portProtocols.size === 0) return [rule];

  const matchedProtocols = [...portProtocols].filter((protocol) => protocol !== rule.notProtocol);
  const parts = matchedProtocols.flatMap((protocol) => ruleForProtocol(rule, protocol));
  return [...parts, ...rulesForOtherProtocols(rule, portProtocols)];
}

/**
 * The rules for the protocols that none of the rule's ports has. A packet of such a protocol is outside every
 * `notPorts`, and can still match a named port.
 */
function rulesForOtherProtocols(rule: Rule, portProtocols: ReadonlySet<number>): Rule[] {
  const hasNamedPorts = rule.source?.namedPorts ?? rule.destination?.namedPorts;
  if (letsThrough(rule.action) && !hasNamedPorts) return [];
  const [portlessRule] = narrowRule(rule, withoutNumberedPorts);
  if (!portlessRule) return [];

  const excluded = new Set(portProtocols);
  if (rule.notProtocol) excluded.add(rule.notProtocol);
  if (excluded.size === 1) {
    const [notProtocol] = excluded;
    return [{ ...portlessRule, notProtocol }];
  }
  // A rule has room for only one notProtocol, so every remaining protocol gets a rule.
  const remaining = EVERY_PROTOCOL.filter((protocol) => !excluded.has(protocol));
  return remaining.flatMap((protocol) => ruleForProtocol(rule, protocol));
}

function withoutNumberedPorts(entity: Entity): Entity | undefined {
  if (entity.ports && !entity.namedPorts) return undefined;
  return { ...entity, ports: undefined, notPorts: undefined };
}

function ruleForProtocol(rule: Rule, protocol: number): Rule[] {
  return narrowRule({ ...rule, protocol, notProtocol: undefined }, (entity) => entityForProtocol(entity, protocol));
}

function entityForProtocol(entity: Entity, protocol: number): Entity | undefined {
  const notPorts = portsOfProtocol(entity.notPorts, protocol);
  if (hasEveryPort(notPorts)) return undefined;

  const protocolHasPorts = PROTOCOLS_WITH_PORTS.includes(protocol);
  const ports = portsOfProtocol(entity.ports, protocol);
  const namedPorts = protocolHasPorts ? entity.namedPorts : undefined;
  const requiresPort = entity.ports || entity.namedPorts;
  if (requiresPort && !ports && !namedPorts) return undefined;

  const matchesEveryPort = hasEveryPort(ports);
  return {
    ...entity,
    ports: matchesEveryPort ? undefined : ports,
    namedPorts: matchesEveryPort ? undefined : namedPorts,
    notPorts,
    notNamedPorts: protocolHasPorts ? entity.notNamedPorts : undefined,
  };
}

function portsOfProtocol(ports: readonly Port[] | undefined, protocol: number): Port[] | undefined {
  return unlessEmpty(ports?.filter((port) => PROTOCOLS[port.protocol] === protocol));
}

/** Whether the list has an item such as `Port.allTcp()`. */
function hasEveryPort(ports: readonly Port[] | undefined): boolean {
  return ports?.some(({ first }) => first === undefined) ?? false;
}
