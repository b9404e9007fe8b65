import { protocol } from './protocols';
import { Entity } from './rule-model';
import {
  CalicoEntityRule,
  CalicoHttpMatch,
  CalicoIcmpMatch,
  CalicoRuleOptions,
  CalicoServiceAccountMatch,
  CalicoServiceMatch,
} from './rule-options';
import { withWorkloadSelectors, workloadPods } from './workload';
import { cidrOrAddress, IpFamily } from '../../values/address';
import { annotations, dnsLabel, dnsSubdomain } from '../../values/names';
import {
  absentMeans,
  distinct,
  expected,
  integer,
  matching,
  nonEmptyListOf,
  optional,
  Parser,
  refine,
  struct,
  text,
} from '../../values/parse';
import { port } from '../../values/port';
import { anySelector, namespaceSelector, Selector, selector } from '../../values/selector';

// A parser for each field of a rule. `rule-parser.ts` checks how the fields fit together.

const MAX_HTTP_ITEMS = 20;

const FIELDS_EXCLUDED_BY_SERVICES = [
  'workload',
  'nets',
  'notNets',
  'selector',
  'notSelector',
  'namespaceSelector',
  'serviceAccounts',
] as const;

export function hasNoValues(fields: object): boolean {
  return Object.values(fields).every((value) => value === undefined);
}

/** A list that may be left out, but not be empty. */
function optionalList<T>(item: Parser<T>): Parser<T[] | undefined> {
  const fix = 'Calico reads that as "any", so give at least one item, or leave it out';
  return optional(distinct(nonEmptyListOf(item, fix)));
}

/** A struct that may be left out, but not be empty. */
function optionalStruct<T extends object>(parser: Parser<T>, exampleFields: string): Parser<T | undefined> {
  const nonEmpty = refine(parser, (fields, propPath) => {
    if (hasNoValues(fields)) {
      propPath.error(`is empty, which Calico reads as "any"; give ${exampleFields}, or leave it out`);
    }
    return fields;
  });
  return optional(nonEmpty);
}

export const portName: Parser<string> = (value, propPath) => {
  if (typeof value === 'number' || /^\d+([-:]\d+)?$/.test(text(value, propPath))) {
    propPath.invalid(value, 'is a number, not a name; use Port.tcp or Port.tcpRange in ports');
  }
  const problem =
    'is not a port name; use up to 15 lower-case letters, digits and single "-", with at least one letter';
  return matching(/^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/, problem)(value, propPath);
};

const excludedCidr = refine(cidrOrAddress, (parsed, propPath) => {
  if (parsed.prefix > 0) return parsed;
  const problem = `excludes all of IPv${parsed.family}, and Calico refuses it; set ipVersion to the other family`;
  return propPath.invalid(String(parsed), problem);
});

/** In a rule, a namespace selector may also be `global()`. */
const namespaceSelectorOrGlobal: Parser<Selector> = (value, propPath) => {
  const parsed = anySelector(value, propPath);
  return parsed.tree.op === 'global' ? parsed : namespaceSelector(value, propPath);
};

const ipVersion: Parser<IpFamily> = (value, propPath) => {
  if (typeof value !== 'number') return expected('4 or 6', value, propPath);
  return value === 4 || value === 6 ? value : propPath.invalid(value, 'is no IP version; give 4 or 6');
};

const icmpMatch = struct<CalicoIcmpMatch>()({
  type: integer(0, 254),
  code: absentMeans('every code', optional(integer(0, 255))),
});

const httpMethodName = matching(/^([a-z][-a-z]*|\*)$/i, 'is not an HTTP method; write it like "GET"');
const httpMethod = refine(httpMethodName, (method) => method.toUpperCase());

const httpPath = matching(
  /^\/[^\s?#]{0,1023}$/,
  'is not a path; start it with "/", and use at most 1024 characters, with no space, "?" or "#"',
);

const httpFields = struct<CalicoHttpMatch>()({
  methods: absentMeans('every method', optionalList(httpMethod)),
  exactPaths: absentMeans('every path', optionalList(httpPath)),
  pathPrefixes: absentMeans('every path', optionalList(httpPath)),
});

const httpMatch = refine(httpFields, (match, propPath) => {
  const { methods = [], exactPaths = [], pathPrefixes = [] } = match;
  const longest = Math.max(methods.length, exactPaths.length + pathPrefixes.length);
  if (longest > MAX_HTTP_ITEMS) {
    propPath.error(`has ${longest} methods or paths; give at most ${MAX_HTTP_ITEMS} in one rule`);
  }
  return match;
});

const serviceAccountMatch = struct<CalicoServiceAccountMatch>()({
  names: absentMeans('any ServiceAccount', optionalList(dnsSubdomain)),
  selector: absentMeans('any labels', optional(selector)),
});

const serviceMatch = struct<CalicoServiceMatch>()({ name: dnsLabel, namespace: optional(dnsLabel) });

const entityFields = struct<CalicoEntityRule>()({
  workload: absentMeans('every address', optional(workloadPods)),
  nets: absentMeans('every address', optionalList(cidrOrAddress)),
  notNets: absentMeans('that nothing is excluded', optionalList(excludedCidr)),
  selector: absentMeans('any labels', optional(selector)),
  notSelector: absentMeans('that nothing is excluded', optional(selector)),
  namespaceSelector: absentMeans(
    "the policy's own namespace, or in a global policy all of them",
    optional(namespaceSelectorOrGlobal),
  ),
  ports: absentMeans('every port', optionalList(port)),
  notPorts: absentMeans('that nothing is excluded', optionalList(port)),
  namedPorts: absentMeans('every port', optionalList(portName)),
  notNamedPorts: absentMeans('that nothing is excluded', optionalList(portName)),
  serviceAccounts: absentMeans('any ServiceAccount', optionalStruct(serviceAccountMatch, 'names or a selector')),
  services: absentMeans('every address', optional(serviceMatch)),
});

const entityRule = refine(entityFields, (entity, propPath): Entity => {
  const conflictingField = FIELDS_EXCLUDED_BY_SERVICES.find((field) => entity[field]);
  if (entity.services && conflictingField) {
    propPath.at('services').invalid(entity.services.name, `cannot go with ${conflictingField}; write a rule for each`);
  }
  return withWorkloadSelectors(entity, propPath);
});

const optionalEntityRule = optionalStruct(entityRule, 'nets or a selector');

export const parseRuleOptions = struct<CalicoRuleOptions>()({
  source: absentMeans('any source', optionalEntityRule),
  destination: absentMeans('any destination', optionalEntityRule),
  ports: absentMeans('every port', optionalList(port)),
  protocol: absentMeans('every protocol', optional(protocol)),
  notProtocol: absentMeans('that nothing is excluded', optional(protocol)),
  ipVersion: absentMeans('both IP versions', optional(ipVersion)),
  icmp: absentMeans('every message', optional(icmpMatch)),
  notIcmp: absentMeans('that nothing is excluded', optional(icmpMatch)),
  http: absentMeans('every request', optionalStruct(httpMatch, 'methods or paths')),
  annotations: optional(annotations),
});
