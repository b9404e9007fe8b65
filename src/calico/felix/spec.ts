import { FELIX_FIELDS } from '../../../imports/felix-fields';
import { cidrOrAddress, ipAddress, IpFamily } from '../../values/address';
import { duration } from '../../values/duration';
import { mtu } from '../../values/mtu';
import { goRegex, interfaceName } from '../../values/names';
import {
  bool,
  entriesOf,
  integer,
  listOf,
  mapOf,
  oneOf,
  Parser,
  refine,
  refuseKeyWithoutValue,
  text as parseText,
  verbatim,
} from '../../values/parse';
import { portNumber } from '../../values/port';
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
  readonly values?: FieldSchema;
}

const cidrText = refine(cidrOrAddress, String);
const portOrOff = integer(0, 65535);
const mtuOrAuto: Parser<number> = (value, propPath) => (value === 0 ? 0 : mtu(value, propPath));

function addressOf(family: IpFamily): Parser<string> {
  return refine(ipAddress, (address, propPath) => {
    const text = String(address);
    if (address.family !== family) propPath.invalid(text, `has the wrong family; give an IPv${family} address`);
    return text;
  });
}

// The generated classes for "number or string" hold the number or string in `value`.
function unwrapUnion(value: unknown): unknown {
  return typeof value === 'object' && value !== null && 'value' in value ? value.value : value;
}

const portRange: Parser<number | string> = (given, propPath) => {
  const value = unwrapUnion(given);
  if (typeof value === 'number') return portNumber(value, propPath);
  const match = /^(?<first>\d+)[:-](?<last>\d+)$/.exec(parseText(value, propPath));
  if (!match) return propPath.invalid(value, 'is not a port range; write it like "30000:32767"');
  const first = portNumber(Number(match.groups!.first), propPath);
  const last = portNumber(Number(match.groups!.last), propPath);
  if (first > last) propPath.invalid(value, 'ends before it starts; swap the two');
  return `${first}:${last}`;
};

const nodePortRanges = refine(listOf(portRange), (ranges, propPath) =>
  ranges.length > 7 ? propPath.invalid(ranges, 'is too long; give at most 7 ranges') : ranges,
);

const dscpMark: Parser<number | string> = (value, propPath) =>
  typeof value === 'number' ? integer(0, 63)(value, propPath) : parseText(value, propPath);

const uint32 = integer(0, 2 ** 32 - 1);

/** From Python, jsii drops a misspelt `net` unseen, so a failsafe for every address has to say so. */
function failsafesOf(field: FieldSchema): Parser<Spec[]> {
  const { properties, required } = field.items!;
  const failsafe = refine(objectOf(properties!, required), (entry, propPath) => {
    const fix = 'give a CIDR, or one entry for "0.0.0.0/0" and one for "::/0" to open the port to every address';
    return entry.net ? entry : propPath.at('net').error(`is required; ${fix}`);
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

/** What Calico checks or needs beyond its schema. A name also matches nested fields, such as a failsafe's `port`. */
const STRICTER_PARSERS: Readonly<Record<string, Parser<unknown>>> = {
  port: portNumber,
  healthPort: portNumber,
  metadataPort: portNumber,
  prometheusMetricsPort: portNumber,
  vxlanPort: portNumber,
  wireguardListeningPort: portNumber,
  wireguardListeningPortV6: portNumber,
  bpfKubeProxyHealthzPort: portOrOff,
  debugPort: portOrOff,
  bpfPSNATPorts: portRange,
  natPortRange: portRange,
  kubeNodePortRanges: nodePortRanges,

  ipipMTU: mtuOrAuto,
  vxlanMTU: mtuOrAuto,
  vxlanMTUV6: mtuOrAuto,
  wireguardMTU: mtuOrAuto,
  wireguardMTUV6: mtuOrAuto,

  bpfDataIfacePattern: goRegex,
  bpfDisableGROForIfaces: goRegex,
  bpfL3IfacePattern: goRegex,
  logDebugFilenameRegex: goRegex,
  mtuIfacePattern: goRegex,
  wireguardInterfaceName: interfaceName,
  wireguardInterfaceNameV6: interfaceName,

  failsafeInboundHostPorts: failsafesOf(FELIX_FIELDS.failsafeInboundHostPorts),
  failsafeOutboundHostPorts: failsafesOf(FELIX_FIELDS.failsafeOutboundHostPorts),
  net: cidrText,
  bpfDSROptoutCIDRs: listOf(cidrText),
  bpfExcludeCIDRsFromNAT: listOf(cidrText),
  externalNodesList: listOf(cidrText),
  deviceRouteSourceAddress: addressOf(4),
  deviceRouteSourceAddressIPv6: addressOf(6),
  natOutgoingAddress: addressOf(4),

  // A duration that Go cannot decode stops Calico from listing any FelixConfiguration.
  dataplaneWatchdogTimeout: duration,
  nftablesRefreshInterval: duration,
  timeout: duration,

  bpfExtToServiceConnmark: uint32,
  iptablesMarkMask: uint32,
  nftablesMarkMask: uint32,
  istioDSCPMark: dscpMark,
  protocol: oneOf(['TCP', 'UDP']),
  vxlanVNI: integer(1, 2 ** 24 - 1),
  wireguardRoutingRulePriority: integer(1, 32765),
};

/** Upstream writes some enums as a pattern, such as `^(?i)(Drop|Accept)?$`. This captures the alternatives. */
const ENUM_PATTERN = /^\^\(\?i\)\(([\w|]+)\)\?\$$/;
const DURATION_PATTERN_END = '(ms|s|m|h))*$';

function patternParser(pattern: string): Parser<string> {
  const alternatives = ENUM_PATTERN.exec(pattern)?.[1];
  if (alternatives) return oneOf(alternatives.split('|'));
  if (pattern.endsWith(DURATION_PATTERN_END)) return duration;
  return refine(verbatim, (text, propPath) =>
    new RegExp(pattern).test(text) ? text : propPath.invalid(text, `is not what Felix takes; it must match ${pattern}`),
  );
}

function parserOf(field: FieldSchema): Parser<unknown> {
  if (field.choices) return oneOf(field.choices);
  if (field.properties) return objectOf(field.properties, field.required);
  if (field.items) return listOf(parserOf(field.items));
  if (field.values) return mapOf(parseText, parserOf(field.values));
  if (field.type === 'boolean') return bool;
  if (field.type === 'integer') return integer(field.minimum ?? -1, field.maximum ?? 2 ** 31 - 1);
  return field.pattern ? patternParser(field.pattern) : verbatim;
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
      const parse = STRICTER_PARSERS[name] ?? parserOf(fields[name]);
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
