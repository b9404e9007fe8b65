import { FELIX_FIELDS } from '../../../imports/felix-fields';
import { cidrOrAddress, ipAddress, IpFamily } from '../../values/address';
import { duration } from '../../values/duration';
import { mtu } from '../../values/mtu';
import { goRegex, interfaceName } from '../../values/names';
import { bool, entriesOf, integer, listOf, mapOf, oneOf, Parser, rawText, refine, verbatim } from '../../values/parse';
import { portNumber } from '../../values/port';
import { suggest } from '../../values/prop-path';
import { Spec } from '../spec';

/** The constraints of one field in upstream's schema. */
interface Field {
  readonly type: string;
  readonly choices?: readonly string[];
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Field>>;
  readonly items?: Field;
  readonly values?: Field;
}

const range = refine(cidrOrAddress, String);
const portOrOff = integer(0, 65535);
const mtuOrAuto: Parser<number> = (value, propPath) => (value === 0 ? 0 : mtu(value, propPath));

function addressOf(family: IpFamily): Parser<string> {
  return refine(ipAddress, (address, propPath) =>
    address.family === family
      ? String(address)
      : propPath.invalid(String(address), `has the wrong family; give an IPv${family} address`),
  );
}

// The generated classes for "number or string" hold theirs in `value`.
function unwrapped(value: unknown): unknown {
  return typeof value === 'object' && value !== null && 'value' in value ? value.value : value;
}

const portRange: Parser<number | string> = (given, propPath) => {
  const value = unwrapped(given);
  if (typeof value === 'number') return portNumber(value, propPath);
  const [, first, last] =
    /^(\d+)[:-](\d+)$/.exec(rawText(value, propPath)) ??
    propPath.invalid(value, 'is not a port range; write it like "30000:32767"');
  if (portNumber(Number(first), propPath) > portNumber(Number(last), propPath)) {
    propPath.invalid(value, 'ends before it starts; swap the two');
  }
  return `${Number(first)}:${Number(last)}`;
};

/** What Calico checks, or needs, beyond its schema; by field name, at any depth. */
const STRICTER: Readonly<Record<string, Parser<unknown>>> = {
  ...Object.fromEntries(
    (
      [
        [
          portNumber,
          [
            'port',
            'healthPort',
            'metadataPort',
            'prometheusMetricsPort',
            'vxlanPort',
            'wireguardListeningPort',
            'wireguardListeningPortV6',
          ],
        ],
        [portOrOff, ['bpfKubeProxyHealthzPort', 'debugPort']],
        [mtuOrAuto, ['ipipMTU', 'vxlanMTU', 'vxlanMTUV6', 'wireguardMTU', 'wireguardMTUV6']],
        [portRange, ['bpfPSNATPorts', 'natPortRange']],
        [
          goRegex,
          [
            'bpfDataIfacePattern',
            'bpfDisableGROForIfaces',
            'bpfL3IfacePattern',
            'logDebugFilenameRegex',
            'mtuIfacePattern',
          ],
        ],
        [interfaceName, ['wireguardInterfaceName', 'wireguardInterfaceNameV6']],
        [listOf(range), ['bpfDSROptoutCIDRs', 'bpfExcludeCIDRsFromNAT', 'externalNodesList']],
        [addressOf(4), ['deviceRouteSourceAddress', 'natOutgoingAddress']],
        // A duration that Go cannot decode stops Calico from listing any FelixConfiguration.
        [duration, ['dataplaneWatchdogTimeout', 'nftablesRefreshInterval', 'timeout']],
        [integer(0, 2 ** 32 - 1), ['bpfExtToServiceConnmark', 'iptablesMarkMask', 'nftablesMarkMask']],
      ] as const
    ).flatMap(([parser, names]) => names.map((name) => [name, parser])),
  ),
  deviceRouteSourceAddressIPv6: addressOf(6),
  istioDSCPMark: (value, propPath) => (typeof value === 'number' ? integer(0, 63) : rawText)(value, propPath),
  kubeNodePortRanges: refine(listOf(portRange), (ranges, propPath) =>
    ranges.length > 7 ? propPath.invalid(ranges, 'is too long; give at most 7 ranges') : ranges,
  ),
  net: range,
  protocol: oneOf(['TCP', 'UDP']),
  vxlanVNI: integer(1, 2 ** 24 - 1),
  wireguardRoutingRulePriority: integer(1, 32765),
};

function patterned(pattern: string): Parser<string> {
  const words = /^\^\(\?i\)\(([\w|]+)\)\?\$$/.exec(pattern);
  if (words) return oneOf(words[1].split('|'));
  if (pattern.endsWith('(ms|s|m|h))*$')) return duration;
  return refine(verbatim, (text, propPath) =>
    new RegExp(pattern).test(text) ? text : propPath.invalid(text, `is not what Felix takes; it must match ${pattern}`),
  );
}

function parserOf(field: Field): Parser<unknown> {
  if (field.choices) return oneOf(field.choices);
  if (field.properties) return objectOf(field.properties, field.required);
  if (field.items) return listOf(parserOf(field.items));
  if (field.values) return mapOf(rawText, parserOf(field.values));
  if (field.type === 'boolean') return bool;
  if (field.type === 'integer') return integer(field.minimum ?? -1, field.maximum ?? 2 ** 31 - 1);
  return field.pattern ? patterned(field.pattern) : verbatim;
}

function objectOf(fields: Readonly<Record<string, Field>>, required: readonly string[] = []): Parser<Spec> {
  // The generated type's names differ from the YAML's in letter case alone (bpfJitHardening, bpfJITHardening), so both work.
  const names = new Map(Object.keys(fields).map((name) => [name.toLowerCase(), name]));
  return (value, propPath) => {
    const spec: Record<string, unknown> = {};
    for (const [key, given] of entriesOf(value, propPath)) {
      const name =
        names.get(key.toLowerCase()) ??
        propPath.at(key).error(`is not a known field; ${suggest(key, Object.keys(fields))}`);
      if (given === undefined || given === null) continue;
      if (name in spec) propPath.at(key).invalid(given, `repeats ${name} in another spelling; remove one`);
      spec[name] = (STRICTER[name] ?? parserOf(fields[name]))(given, propPath.at(key));
    }
    for (const name of required) if (!(name in spec)) propPath.at(name).error('is required; give a value');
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
