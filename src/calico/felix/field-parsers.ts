// What Felix's own parser and Calico's validator demand of a field beyond its schema. Felix exits on some bad values,
// and takes its default for the others.
import { markMask } from './mark-mask';
import { cidrOrAddress, ipAddress, IpFamily } from '../../values/address';
import { duration } from '../../values/duration';
import { goRegex } from '../../values/go-regex';
import { mtu } from '../../values/mtu';
import { dnsLabel, interfaceName } from '../../values/names';
import { integer, listOf, mapOf, matching, oneOf, Parser, refine, struct, text, verbatim } from '../../values/parse';
import { portNumber } from '../../values/port';

export const MAX_INT_32 = 2 ** 31 - 1;
const MAX_UINT_32 = 2 ** 32 - 1;

const positive = integer(1, MAX_INT_32);
/** -1 leaves the setting to Go's runtime. */
const goRuntimeSetting = integer(-1, MAX_INT_32);
const routePriority = integer(1, MAX_INT_32 - 1);
const portOrOff = integer(0, 65535);
const mtuOrAuto: Parser<number> = (value, propPath) => (value === 0 ? 0 : mtu(value, propPath));

/** Felix reads an empty string as a field that is not set. */
function orEmpty(parser: Parser<string>): Parser<string> {
  return (value, propPath) => (value === '' ? '' : parser(value, propPath));
}

/** Felix reads "none" as an empty value, and exits if the field must have one. */
function neverNone(parser: Parser<string>): Parser<string> {
  return refine(parser, (value, propPath) =>
    value.toLowerCase() === 'none' ? propPath.invalid(value, 'would make Felix exit; give another name') : value,
  );
}

export const singleLine: Parser<string> = refine(verbatim, (value, propPath) =>
  value.includes('\n') ? propPath.invalid(value, 'has a line break, which Felix refuses; remove it') : value,
);

/** A string of items with commas between them. Spaces around an item are dropped. */
function commaList(parseItem: Parser<string>): Parser<string> {
  return refine(text, (list, propPath) => listOf(parseItem)(list.split(','), propPath).join(','));
}

const cidrText = refine(cidrOrAddress, String);

const ipv4CidrText = refine(cidrOrAddress, (cidr, propPath) =>
  cidr.family === 4 ? String(cidr) : propPath.invalid(String(cidr), 'has the wrong family; give an IPv4 range'),
);

function addressOf(family: IpFamily): Parser<string> {
  return refine(ipAddress, (address, propPath) => {
    const written = String(address);
    if (address.family !== family) propPath.invalid(written, `has the wrong family; give an IPv${family} address`);
    return written;
  });
}

const bindHost = matching(/^[-\w:.+]{1,64}$/, 'is not a host to listen on; write it like "127.0.0.1" or "localhost"');
const hostName = matching(/^[-\w.]+$/, 'is not a host name or an IPv4 address; write it like "127.0.0.1"');

const plainInterface = matching(/^[-\w]{1,15}$/, 'is not an interface name; use 1 to 15 letters, digits, "-" and "_"');
const interfaceFilter = matching(/^[-\w:.+]{1,15}$/, 'is not an interface name; write it like "eth0" or "docker+"');

const excludedInterface: Parser<string> = refine(text, (item, propPath) => {
  const pattern = /^\/(\S+)\/$/.exec(item)?.[1];
  return pattern === undefined ? plainInterface(item, propPath) : `/${goRegex(pattern, propPath)}/`;
});

// The generated classes for "number or string" hold the number or string in `value`.
function unwrapUnion(value: unknown): unknown {
  return typeof value === 'object' && value !== null && 'value' in value ? value.value : value;
}

const portRange: Parser<number | string> = (given, propPath) => {
  const value = unwrapUnion(given);
  if (typeof value === 'number') return portNumber(value, propPath);
  const match = /^(?<first>\d+)[:-](?<last>\d+)$/.exec(text(value, propPath));
  if (!match) return propPath.invalid(value, 'is not a port range; write it like "30000:32767"');
  const first = portNumber(Number(match.groups!.first), propPath);
  const last = portNumber(Number(match.groups!.last), propPath);
  if (first > last) propPath.invalid(value, 'ends before it starts; swap the two');
  return `${first}:${last}`;
};

const nodePortRanges = refine(listOf(portRange), (ranges, propPath) =>
  ranges.length > 7 ? propPath.invalid(ranges, 'is too long; give at most 7 ranges') : ranges,
);

const ASSURED_FORWARDING = [1, 2, 3, 4].flatMap((group) => [1, 2, 3].map((drop) => `AF${group}${drop}`));
const CLASS_SELECTORS = [0, 1, 2, 3, 4, 5, 6].map((selector) => `CS${selector}`);
const dscpName = oneOf(['DF', 'EF', ...ASSURED_FORWARDING, ...CLASS_SELECTORS]);

const dscpMark: Parser<number | string> = (value, propPath) => {
  const mark = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return typeof mark === 'number' ? integer(0, 63)(mark, propPath) : dscpName(mark, propPath);
};

interface TableRange {
  readonly min: number;
  readonly max: number;
}

function tableRange(highestTable: number): Parser<TableRange> {
  const table = integer(1, highestTable);
  return refine(struct<TableRange>()({ min: table, max: table }), (range, propPath) =>
    range.min > range.max ? propPath.invalid(range, 'ends before it starts; swap min and max') : range,
  );
}

const MAX_ROUTE_TABLES = 65535;
const tableRanges = refine(listOf(tableRange(MAX_UINT_32)), (ranges, propPath) => {
  const count = ranges.reduce((sum, { min, max }) => sum + max - min + 1, 0);
  if (count > MAX_ROUTE_TABLES) propPath.error(`hold ${count} tables; give at most ${MAX_ROUTE_TABLES}`);
  return ranges;
});

const keyValue = matching(/^\w+=.*$/, 'is not a setting; write it like "MASQFullyRandom=true"');
const keyValues = refine(verbatim, (list, propPath) => {
  listOf(keyValue)(
    list.split(',').filter((item) => item !== '' && list.trim() !== ''),
    propPath,
  );
  return list;
});

const logFilter = matching(/^[^,\n]+$/, 'has a comma or a line break, at which Felix would cut it; remove it');

const MAX_REGION_LENGTH = 46;
const region = refine(dnsLabel, (name, propPath) =>
  name.length > MAX_REGION_LENGTH
    ? propPath.invalid(name, `is too long; use ${MAX_REGION_LENGTH} characters at most`)
    : name,
);

export const conntrackTimeout: Parser<string> = matching(
  /^(Auto|((\d{1,6}(\.\d*)?|\.\d+)(us|ms|s|m|h))+)$/,
  'is not a timeout; write it like "90s" or "1h30m", or give "Auto"',
);

function forFields(names: readonly string[], parser: Parser<unknown>): Record<string, Parser<unknown>> {
  return Object.fromEntries(names.map((name) => [name, parser]));
}

const MAPS = ['Conntrack', 'IPSets', 'IfState', 'NATAffinity', 'NATBackend', 'NATFrontend', 'Route'];

/** By field name. A name also matches nested fields, such as a failsafe's `port`. */
export const STRICTER_PARSERS: Readonly<Record<string, Parser<unknown>>> = {
  ...forFields(['port', 'healthPort', 'metadataPort', 'prometheusMetricsPort', 'vxlanPort'], portNumber),
  ...forFields(['wireguardListeningPort', 'wireguardListeningPortV6'], portNumber),
  ...forFields(['bpfKubeProxyHealthzPort', 'debugPort'], portOrOff),
  ...forFields(['bpfPSNATPorts', 'natPortRange'], portRange),
  kubeNodePortRanges: nodePortRanges,
  protocol: oneOf(['TCP', 'UDP']),

  ...forFields(['ipipMTU', 'vxlanMTU', 'vxlanMTUV6', 'wireguardMTU', 'wireguardMTUV6'], mtuOrAuto),

  ...forFields(['bpfDataIfacePattern', 'bpfDisableGROForIfaces', 'bpfL3IfacePattern', 'mtuIfacePattern'], goRegex),
  logDebugFilenameRegex: goRegex,
  ...forFields(['wireguardInterfaceName', 'wireguardInterfaceNameV6'], neverNone(interfaceName)),
  interfacePrefix: neverNone(commaList(plainInterface)),
  interfaceExclude: orEmpty(commaList(excludedInterface)),
  iptablesNATOutgoingInterfaceFilter: orEmpty(interfaceFilter),
  bpfForceTrackPacketsFromIfaces: listOf(interfaceFilter),

  net: cidrText,
  ...forFields(['bpfDSROptoutCIDRs', 'bpfExcludeCIDRsFromNAT'], listOf(cidrText)),
  externalNodesList: listOf(ipv4CidrText),
  ...forFields(['deviceRouteSourceAddress', 'natOutgoingAddress'], addressOf(4)),
  deviceRouteSourceAddressIPv6: addressOf(6),
  ...forFields(['debugHost', 'healthHost', 'prometheusMetricsHost'], orEmpty(bindHost)),
  metadataAddr: orEmpty(hostName),

  // A duration that Go cannot decode stops Calico from listing any FelixConfiguration.
  ...forFields(['dataplaneWatchdogTimeout', 'nftablesRefreshInterval', 'timeout'], duration),
  name: matching(/^[-\w ]+$/, 'is not the name of a health reporter; write it like "InternalDataplaneMainLoop"'),

  ...forFields(['iptablesMarkMask', 'nftablesMarkMask'], markMask),
  bpfExtToServiceConnmark: integer(0, MAX_UINT_32),
  istioDSCPMark: dscpMark,
  vxlanVNI: integer(1, 2 ** 24 - 1),

  deviceRouteProtocol: integer(0, 255),
  routeTableRange: tableRange(250),
  routeTableRanges: tableRanges,
  ...forFields(['ipv4NormalRoutePriority', 'ipv4ElevatedRoutePriority'], routePriority),
  ...forFields(['ipv6NormalRoutePriority', 'ipv6ElevatedRoutePriority'], routePriority),
  wireguardRoutingRulePriority: integer(1, 32765),

  ...forFields([...MAPS.map((map) => `bpfMapSize${map}`), 'bpfExportBufferSizeMB', 'maxIpsetSize'], positive),
  ...forFields(['bpfMaglevMaxEndpointsPerService', 'bpfMaglevMaxServices'], integer(1, 3000)),
  ...forFields(['goGCThreshold', 'goMaxProcs', 'goMemoryLimitMB'], goRuntimeSetting),

  ...forFields(['featureDetectOverride', 'featureGates'], keyValues),
  bpfLogFilters: mapOf(interfaceName, logFilter),
  bpfCTLBLogFilter: orEmpty(oneOf(['all'])),
  dataplaneDriver: neverNone(singleLine),
  openstackRegion: orEmpty(region),
  prometheusMetricsClientAuth: oneOf([
    'RequireAndVerifyClientCert',
    'RequireAnyClientCert',
    'VerifyClientCertIfGiven',
    'NoClientCert',
  ]),
};
