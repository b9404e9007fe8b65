// How Felix reads the YAML of a policy, written from upstream's source and apart from the library's splitting.
import { BlockList, isIP } from 'net';
import { felixSelects } from './felix-selector';

export interface End {
  readonly address: string;
  readonly port?: number;
  /** The name that the endpoint gives this port. */
  readonly portName?: string;
  /** Undefined for an address that is no endpoint. */
  readonly labels?: Record<string, string>;
}

export interface Packet {
  readonly protocol: number;
  readonly source: End;
  readonly destination: End;
}

export const NUMBERS: Record<string, number> = { ICMP: 1, TCP: 6, UDP: 17, ICMPv6: 58, SCTP: 132, UDPLite: 136 };

const LISTS = new Map<string, BlockList>();

export function familyOf(address: string): number {
  return isIP(address.split('/')[0]);
}

export function inRange(range: string, address: string): boolean {
  const type = familyOf(range) === 4 ? 'ipv4' : 'ipv6';
  if (!LISTS.has(range)) {
    LISTS.set(range, new BlockList())
      .get(range)!
      .addSubnet(range.split('/')[0], Number(range.split('/')[1]), type);
  }
  return familyOf(range) === familyOf(address) && LISTS.get(range)!.check(address, type);
}

function onPort(entry: number | string, end: End): boolean {
  const [first, last = first] = String(entry).split(':').map(Number);
  return Number.isNaN(first) ? entry === end.portName : first <= end.port! && end.port! <= last;
}

function endMatches({ nets, notNets, ports, notPorts, selector, notSelector }: any = {}, end: End): boolean {
  // A rule is left out of a family for which one of its lists, even a negated one, has no entry.
  if (notNets && !notNets.some((range: string) => familyOf(range) === familyOf(end.address))) return false;
  return (
    (nets?.some((range: string) => inRange(range, end.address)) ?? true) &&
    !notNets?.some((range: string) => inRange(range, end.address)) &&
    (ports?.some((entry: any) => onPort(entry, end)) ?? true) &&
    !notPorts?.some((entry: any) => onPort(entry, end)) &&
    (!selector || (end.labels !== undefined && felixSelects(selector, end.labels))) &&
    !(notSelector && end.labels !== undefined && felixSelects(notSelector, end.labels))
  );
}

export function felixMatches(rule: any, packet: Packet): boolean {
  const numberOf = (protocol: any) => NUMBERS[protocol] ?? protocol;
  const family = rule.ipVersion ?? { ICMP: 4, ICMPv6: 6 }[rule.protocol as string];
  return (
    (!rule.protocol || numberOf(rule.protocol) === packet.protocol) &&
    numberOf(rule.notProtocol) !== packet.protocol &&
    (!family || family === familyOf(packet.source.address)) &&
    !rule.icmp &&
    endMatches(rule.source, packet.source) &&
    endMatches(rule.destination, packet.destination)
  );
}

/** The actions of the rules that a packet meets: every Log, and then the one that decides. */
export function actionsOn(rules: any[], packet: Packet): string[] {
  const actions = rules.filter((rule) => felixMatches(rule, packet)).map(({ action }) => action);
  const last = actions.findIndex((action) => action !== 'Log');
  return last < 0 ? actions : actions.slice(0, last + 1);
}

/** What Calico's validator, or iptables, would hold against a rule. */
export function faultsOf(rule: any): string[] {
  const ends = [rule.source, rule.destination].filter(Boolean);
  const lists = (...fields: string[]) => ends.flatMap((end) => fields.map((field) => end[field])).filter(Boolean);
  const families = new Set([
    ...lists('nets', 'notNets').flat().map(familyOf),
    ...(rule.ipVersion ? [rule.ipVersion] : []),
  ]);
  const ports = lists('ports', 'notPorts').flat();
  return Object.entries({
    'two families': families.size > 1,
    'an empty list or end':
      lists('nets', 'notNets', 'ports', 'notPorts').some((list) => list.length === 0) ||
      ends.some((end) => Object.keys(end).length === 0),
    'a numeric port with no protocol': !rule.protocol && ports.some((entry) => /^\d/.test(entry)),
    'a port on a protocol without any':
      rule.protocol && ports.length > 0 && !['TCP', 'UDP', 'SCTP'].includes(rule.protocol),
    'two protocol matches': rule.protocol && rule.notProtocol,
    'ICMP of the other family': [rule.protocol, rule.notProtocol].includes(
      { 4: 'ICMPv6', 6: 'ICMP' }[rule.ipVersion as number] ?? 'none',
    ),
  })
    .filter(([, holds]) => holds)
    .map(([fault]) => fault);
}
