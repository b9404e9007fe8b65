import { ICMP_FAMILY, protocolName } from './protocols';
import { CalicoHttpMatch, CalicoIcmpMatch, CalicoServiceMatch } from './rule-options';
import { Cidr, IpFamily } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** `CalicoEntityRule`, parsed. A list that is there is never empty. */
export interface Entity {
  readonly nets?: readonly Cidr[];
  readonly notNets?: readonly Cidr[];
  readonly selector?: Selector;
  readonly notSelector?: Selector;
  readonly namespaceSelector?: Selector;
  readonly ports?: readonly Port[];
  readonly notPorts?: readonly Port[];
  readonly namedPorts?: readonly string[];
  readonly notNamedPorts?: readonly string[];
  readonly serviceAccounts?: { readonly names?: readonly string[]; readonly selector?: Selector };
  readonly services?: CalicoServiceMatch;
}

export type Action = 'Allow' | 'Deny' | 'Log' | 'Pass';

/** A rule, parsed. Before `splitRule` it may mix families and protocols; after it, it is one of Calico's. */
export interface Rule {
  readonly action: Action;
  readonly source?: Entity;
  readonly destination?: Entity;
  readonly protocol?: number;
  readonly notProtocol?: number;
  readonly ipVersion?: IpFamily;
  readonly icmp?: CalicoIcmpMatch;
  readonly notIcmp?: CalicoIcmpMatch;
  readonly http?: CalicoHttpMatch;
  readonly annotations?: Readonly<Record<string, string>>;
}

export type Direction = 'ingress' | 'egress';

export const DIRECTIONS: readonly Direction[] = ['ingress', 'egress'];

/** The end of a rule that is not the selected endpoint. */
export const PEER_END = { ingress: 'source', egress: 'destination' } as const;

/** The end of a rule that is the selected endpoint. */
export const OWN_END = { ingress: 'destination', egress: 'source' } as const;

export function netsOf({ source, destination }: Rule): Cidr[] {
  return [source?.nets, source?.notNets, destination?.nets, destination?.notNets].flatMap((list) => list ?? []);
}

export function portsOf({ source, destination }: Rule): Port[] {
  return [source?.ports, source?.notPorts, destination?.ports, destination?.notPorts].flatMap((list) => list ?? []);
}

/**
 * A split rule as the YAML has it. The generated types have a class for each number-or-string field of each kind's
 * rules, so they cannot describe one rule that every kind takes.
 */
export function renderRule(rule: Rule, namespace?: string): object {
  const { ipVersion, protocol, notProtocol, http } = rule;
  const paths = [
    ...(http?.exactPaths ?? []).map((exact) => ({ exact })),
    ...(http?.pathPrefixes ?? []).map((prefix) => ({ prefix })),
  ];
  // By name, ICMP ties a rule to its own family; by number it does not.
  const spelt = (number: number, family?: IpFamily): string | number =>
    (ICMP_FAMILY.get(number) ?? family) === family ? protocolName(number) : number;
  return withoutGaps({
    action: rule.action,
    ipVersion,
    protocol: protocol && spelt(protocol, ipVersion),
    notProtocol: notProtocol && spelt(notProtocol, ipVersion ?? ICMP_FAMILY.get(notProtocol)),
    icmp: rule.icmp,
    notICMP: rule.notIcmp,
    http: http && { methods: http.methods, paths: unlessEmpty(paths) },
    metadata: rule.annotations && { annotations: rule.annotations },
    source: rule.source && renderEntity(rule.source, namespace),
    destination: rule.destination && renderEntity(rule.destination, namespace),
  })!;
}

function renderEntity(entity: Entity, namespace?: string): object | undefined {
  const { serviceAccounts, services } = entity;
  return withoutGaps({
    nets: entity.nets?.map(String),
    notNets: entity.notNets?.map(String),
    selector: entity.selector?.toString(),
    notSelector: entity.notSelector?.toString(),
    namespaceSelector: entity.namespaceSelector?.toString(),
    ports: renderPorts(entity.ports, entity.namedPorts),
    notPorts: renderPorts(entity.notPorts, entity.notNamedPorts),
    serviceAccounts: serviceAccounts && {
      names: serviceAccounts.names,
      selector: serviceAccounts.selector?.toString(),
    },
    // Only Calico's own client fills in the namespace, and without one the Service is never found.
    services: services && { name: services.name, namespace: services.namespace ?? namespace },
  });
}

function renderPorts(ports: readonly Port[] = [], names: readonly string[] = []): (number | string)[] | undefined {
  const all = [...ports.map(({ first, last }) => (first === last ? first! : `${first}:${last}`)), ...names];
  return unlessEmpty(all);
}

function withoutGaps(fields: object): object | undefined {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}
