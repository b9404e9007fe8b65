import { ICMP_FAMILY, protocolName } from './protocols';
import { CalicoHttpMatch, CalicoIcmpMatch, CalicoServiceMatch } from './rule-options';
import { Cidr, IpFamily } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { Port } from '../../values/port';
import { Selector } from '../../values/selector';

/** `CalicoEntityRule`, parsed. A list is either undefined or not empty. */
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

/** Whether a packet gets further for matching a rule with this action. */
export function letsThrough(action: Action): boolean {
  return action === 'Allow' || action === 'Pass';
}

/** A parsed rule. It may mix IP families and protocols until `splitRule` turns it into rules that Calico accepts. */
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
export const LOCAL_END = { ingress: 'destination', egress: 'source' } as const;

/** Every CIDR in the rule, whether matched or excluded. */
export function netsOf({ source, destination }: Rule): Cidr[] {
  return [source?.nets, source?.notNets, destination?.nets, destination?.notNets].flatMap((list) => list ?? []);
}

/** Every numbered port in the rule, whether matched or excluded. */
export function portsOf({ source, destination }: Rule): Port[] {
  return [source?.ports, source?.notPorts, destination?.ports, destination?.notPorts].flatMap((list) => list ?? []);
}

/**
 * Renders a result of `splitRule` as plain JSON. The generated types have a separate class for each number-or-string
 * field of each kind's rules, so they cannot describe one rule that every kind accepts.
 *
 * @param namespace the policy's namespace; undefined for a global policy
 */
export function renderRule(rule: Rule, namespace?: string): object {
  const { ipVersion, protocol, notProtocol } = rule;
  return withoutUndefined({
    action: rule.action,
    ipVersion,
    protocol: protocol && renderProtocol(protocol, ipVersion),
    notProtocol: notProtocol && renderProtocol(notProtocol, ipVersion ?? ICMP_FAMILY.get(notProtocol)),
    icmp: rule.icmp,
    notICMP: rule.notIcmp,
    http: rule.http && renderHttp(rule.http),
    metadata: rule.annotations && { annotations: rule.annotations },
    source: rule.source && renderEntity(rule.source, namespace),
    destination: rule.destination && renderEntity(rule.destination, namespace),
  })!;
}

/** The names `ICMP` and `ICMPv6` tie a rule to their IP family. Their numbers do not, so other rules use the number. */
function renderProtocol(protocol: number, ruleFamily: IpFamily | undefined): string | number {
  const icmpFamily = ICMP_FAMILY.get(protocol);
  return icmpFamily && icmpFamily !== ruleFamily ? protocol : protocolName(protocol);
}

function renderHttp({ methods, exactPaths = [], pathPrefixes = [] }: CalicoHttpMatch): object {
  const exactMatches = exactPaths.map((exact) => ({ exact }));
  const prefixMatches = pathPrefixes.map((prefix) => ({ prefix }));
  return { methods, paths: unlessEmpty([...exactMatches, ...prefixMatches]) };
}

function renderEntity(entity: Entity, namespace?: string): object | undefined {
  const { serviceAccounts, services } = entity;
  return withoutUndefined({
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
  const numbered = ports.map(({ first, last }) => (first === last ? first! : `${first}:${last}`));
  return unlessEmpty([...numbered, ...names]);
}

/** Drops the fields that are undefined. Returns undefined if none is left. */
function withoutUndefined(fields: object): object | undefined {
  const defined = Object.entries(fields).filter(([, value]) => value !== undefined);
  return defined.length > 0 ? Object.fromEntries(defined) : undefined;
}
