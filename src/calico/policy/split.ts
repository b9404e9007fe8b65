import { PROTOCOLS, WITH_PORTS } from './protocols';
import { Entity, netsOf, portsOf, Rule } from './rule-model';
import { Cidr, IpFamily } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { Port } from '../../values/port';

const EVERY_PROTOCOL = Array.from({ length: 255 }, (_, index) => index + 1);

/**
 * The rules, each of one protocol and one address family, that together match the packets that `rule` describes.
 * No packet matches two of them, so a Log logs once. A rule that nothing can match gives none.
 */
export function splitRule(rule: Rule): Rule[] {
  return byFamily(rule).flatMap(byProtocol);
}

/** The rule with both ends narrowed, or nothing if one of them can then match no packet. */
function narrowed(rule: Rule, narrow: (entity: Entity) => Entity | undefined): Rule[] {
  const source = narrow(rule.source ?? {});
  const destination = narrow(rule.destination ?? {});
  return source && destination ? [{ ...rule, source, destination }] : [];
}

function byFamily(rule: Rule): Rule[] {
  if (netsOf(rule).length === 0) return [rule];
  const families: IpFamily[] = rule.ipVersion ? [rule.ipVersion] : [4, 6];
  return families.flatMap((family) =>
    narrowed(rule, (entity) => inFamily(entity, family))
      // Felix skips a rule for the family that its notNets lack, so that family needs a rule of its own.
      .map((part) => (netsOf(part).length > 0 ? part : { ...part, ipVersion: family })),
  );
}

function inFamily(entity: Entity, family: IpFamily): Entity | undefined {
  const own = (ranges?: readonly Cidr[]): readonly Cidr[] | undefined =>
    unlessEmpty(ranges?.filter((range) => range.family === family));
  const nets = own(entity.nets);
  return entity.nets && !nets ? undefined : { ...entity, nets, notNets: own(entity.notNets) };
}

function byProtocol(rule: Rule): Rule[] {
  const only = (protocol: number): Rule[] =>
    narrowed({ ...rule, protocol, notProtocol: undefined }, (entity) => inProtocol(entity, protocol));
  if (rule.protocol) return only(rule.protocol);
  const named = new Set<number>(portsOf(rule).map((port) => PROTOCOLS[port.protocol]));
  if (named.size === 0) return [rule];
  const parts = [...named].filter((protocol) => protocol !== rule.notProtocol).flatMap(only);

  // A packet of any other protocol is outside every notPorts, and can still meet a named port.
  const others = narrowed(rule, (entity) =>
    entity.ports && !entity.namedPorts ? undefined : { ...entity, ports: undefined, notPorts: undefined },
  );
  if (others.length === 0) return parts;
  const excluded = rule.notProtocol ? named.add(rule.notProtocol) : named;
  if (excluded.size === 1) return [...parts, { ...others[0], notProtocol: [...excluded][0] }];
  // A rule has room for one notProtocol only.
  return [...parts, ...EVERY_PROTOCOL.filter((protocol) => !excluded.has(protocol)).flatMap(only)];
}

function inProtocol(entity: Entity, protocol: number): Entity | undefined {
  const own = (list?: readonly Port[]): readonly Port[] | undefined =>
    unlessEmpty(list?.filter((port) => PROTOCOLS[port.protocol] === protocol));
  const whole = (list?: readonly Port[]): boolean => list?.some(({ first }) => first === undefined) ?? false;
  const hasPorts = WITH_PORTS.includes(protocol);
  const [ports, notPorts] = [own(entity.ports), own(entity.notPorts)];
  const namedPorts = hasPorts ? entity.namedPorts : undefined;
  if (whole(notPorts) || ((entity.ports || entity.namedPorts) && !ports && !namedPorts)) return undefined;
  const wanted = whole(ports) ? { ports: undefined, namedPorts: undefined } : { ports, namedPorts };
  return { ...entity, ...wanted, notPorts, notNamedPorts: hasPorts ? entity.notNamedPorts : undefined };
}
