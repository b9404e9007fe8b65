import { conntrackTimeout, MAX_INT_32, singleLine, STRICTER_PARSERS } from './field-parsers';
import { FELIX_FIELDS } from '../../../imports/felix-fields';
import { duration } from '../../values/duration';
import { bool, entriesOf, integer, listOf, oneOf, Parser, refine, refuseKeyWithoutValue } from '../../values/parse';
import { suggest } from '../../values/prop-path';
import { Spec } from '../spec';

/** The constraints of one field in upstream's schema. */
interface FieldSchema {
  readonly type: string;
  readonly choices?: readonly string[];
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, FieldSchema>>;
  readonly items?: FieldSchema;
}

/** From Python, jsii drops a misspelt `net` unseen, so a failsafe for every address has to say so. */
function failsafesOf(field: FieldSchema): Parser<Spec[]> {
  const { properties, required } = field.items!;
  const failsafe = refine(objectOf(properties!, required), (entry, propPath) => {
    const fix = 'give a CIDR, or one entry for "0.0.0.0/0" and one for "::/0" to open the port to every address';
    if (!entry.net) propPath.at('net').error(`is required; ${fix}`);
    // The schema lets the protocol be left out, and Felix then exits.
    return { protocol: 'TCP', ...entry };
  });
  return listOf(failsafe);
}

/** The fields whose default opens more than a value would. */
const MEANING_OF_ABSENCE: Readonly<Record<string, string>> = {
  failsafeInboundHostPorts: "Felix's default failsafes, which are open to every address",
  failsafeOutboundHostPorts: "Felix's default failsafes, which are open to every address",
  prometheusMetricsHost: 'every address of the node',
  prometheusMetricsCAFile: "metrics with no CA for the scrapers' certificates",
  prometheusMetricsCertFile: 'metrics without TLS',
  prometheusMetricsKeyFile: 'metrics without TLS',
};

const PARSERS: Readonly<Record<string, Parser<unknown>>> = {
  ...STRICTER_PARSERS,
  failsafeInboundHostPorts: failsafesOf(FELIX_FIELDS.failsafeInboundHostPorts),
  failsafeOutboundHostPorts: failsafesOf(FELIX_FIELDS.failsafeOutboundHostPorts),
};

/** Upstream writes some enums as a pattern, such as `^(?i)(Drop|Accept)?$`. This captures the alternatives. */
const ENUM_PATTERN = /^\^\(\?i\)\(([\w|]+)\)\?\$$/;
const DURATION_PATTERN_END = '(ms|s|m|h))*$';
const TIMEOUT_PATTERN_END = '|Auto)$';

function patternParser(pattern: string): Parser<string> {
  const alternatives = ENUM_PATTERN.exec(pattern)?.[1];
  if (alternatives) return oneOf(alternatives.split('|'));
  if (pattern.endsWith(DURATION_PATTERN_END)) return duration;
  if (pattern.endsWith(TIMEOUT_PATTERN_END)) return conntrackTimeout;
  return refine(singleLine, (text, propPath) =>
    new RegExp(pattern).test(text) ? text : propPath.invalid(text, `is not what Felix takes; it must match ${pattern}`),
  );
}

function parserOf(field: FieldSchema): Parser<unknown> {
  if (field.choices) return oneOf(field.choices);
  if (field.properties) return objectOf(field.properties, field.required);
  if (field.items) return listOf(parserOf(field.items));
  if (field.type === 'boolean') return bool;
  if (field.type === 'integer') return integer(field.minimum ?? 0, field.maximum ?? MAX_INT_32);
  return field.pattern ? patternParser(field.pattern) : singleLine;
}

function objectOf(fields: Readonly<Record<string, FieldSchema>>, required: readonly string[] = []): Parser<Spec> {
  // The generated type spells some names in another case than the YAML (bpfJitHardening, bpfJITHardening). Both work.
  const nameByLowerCase = new Map(Object.keys(fields).map((name) => [name.toLowerCase(), name]));
  return (value, propPath) => {
    const spec: Record<string, unknown> = {};
    for (const [key, given] of entriesOf(value, propPath)) {
      const keyPath = propPath.at(key);
      const name = nameByLowerCase.get(key.toLowerCase());
      if (name === undefined) return keyPath.error(`is not a known field; ${suggest(key, Object.keys(fields))}`);
      if (given === undefined || given === null) {
        if (name in MEANING_OF_ABSENCE) refuseKeyWithoutValue(MEANING_OF_ABSENCE[name], given, keyPath);
        continue;
      }
      if (name in spec) keyPath.invalid(given, `repeats ${name} in another spelling; remove one`);
      const parse = PARSERS[name] ?? parserOf(fields[name]);
      spec[name] = parse(given, keyPath);
    }
    const missing = required.find((name) => !(name in spec));
    if (missing) propPath.at(missing).error('is required; give a value');
    return spec;
  };
}

/** A `felix` prop, checked against upstream's schema and given the YAML's field names. */
export const felixSpec: Parser<Spec> = refine(objectOf(FELIX_FIELDS), (spec, propPath) => {
  if (spec.routeTableRange && spec.routeTableRanges) {
    propPath.at('routeTableRange').invalid(spec.routeTableRange, 'cannot go with routeTableRanges; keep that one');
  }
  if (spec.nodeSelector) {
    propPath
      .at('nodeSelector')
      .invalid(spec.nodeSelector, 'is no setting; use the nodeSelector prop of CalicoFelixSettings');
  }
  return spec;
});
