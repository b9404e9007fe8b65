import { PropPath } from '../../values/prop-path';
import { Spec } from '../spec';

/**
 * The Felix fields that an install sets from another prop, with what to use in their place. Each is refused in `felix`,
 * in the `CalicoFelixSettings` of single nodes, and as a variable in `calicoNode.env`. So a new entry breaks programs.
 */
export const SET_BY_PROPS: Readonly<Record<string, string>> = {
  wireguardEnabled: 'wireguardEnabled',
  wireguardEnabledV6: 'wireguardEnabled, which covers every family in use',
  wireguardHostEncryptionEnabled: 'wireguardHostEncryptionEnabled',
  ipipEnabled: 'encapsulation',
  vxlanEnabled: 'encapsulation',
  programClusterRoutes: 'encapsulation and bgp',
  ipipMTU: "the network's mtu",
  vxlanMTU: "the network's mtu",
  vxlanMTUV6: "the network's mtu",
  wireguardMTU: "the network's mtu",
  wireguardMTUV6: "the network's mtu",
  ipv6Support: "the network's podCidrs",
  healthEnabled: 'nothing, as the probes need it on',
  bpfEnabled: 'dataplane',
  nftablesMode: 'dataplane',
  prometheusMetricsEnabled: 'metrics',
  prometheusMetricsPort: 'metrics.felixPort',
  usageReportingEnabled: 'usageReportingEnabled',
};

/**
 * The fields that a user may set and that reach Felix as environment variables, which override every object. The
 * probes and the allocator of tunnel addresses read only the environment, upstream's manifest sets
 * `defaultEndpointToHostAction` there, and Felix cannot parse `kubeNodePortRanges` as an object gives it.
 */
export const PASSED_AS_ENV: readonly string[] = [
  'defaultEndpointToHostAction',
  'healthHost',
  'healthPort',
  'kubeNodePortRanges',
  'wireguardHostEncryptionEnabled',
];

/**
 * All fields that an install on the Kubernetes datastore passes as environment variables. Upstream's manifest has the
 * last two there, and a variable left over from that manifest would override the FelixConfiguration.
 */
export const ALWAYS_ENV: readonly string[] = [...PASSED_AS_ENV, 'healthEnabled', 'ipv6Support'];

/**
 * The fields on which all nodes must agree: Felix assumes that other nodes use the same ports as its own, and the CNI
 * plugin names interfaces alike everywhere.
 */
export const SAME_ON_EVERY_NODE: readonly string[] = [
  'interfacePrefix',
  'vxlanPort',
  'vxlanVNI',
  'wireguardInterfaceName',
  'wireguardInterfaceNameV6',
  'wireguardListeningPort',
  'wireguardListeningPortV6',
];

/** The fields whose environment variable is not named after them. */
const RENAMED: Readonly<Record<string, string>> = {
  ipipMTU: 'IpInIpMtu',
  ipipEnabled: 'IpInIpEnabled',
  wireguardKeepAlive: 'WireguardPersistentKeepAlive',
};

/** The environment variable that sets a Felix field. */
export function felixVariable(field: string): string {
  return `FELIX_${(RENAMED[field] ?? field).toUpperCase()}`;
}

/** Refuses the fields of `spec` that have an entry in `replacements`. */
export function refuseFields(spec: Spec, replacements: Readonly<Record<string, string>>, propPath: PropPath): void {
  for (const [field, value] of Object.entries(spec)) {
    if (Object.hasOwn(replacements, field)) {
      propPath.at(field).invalid(value, `is already set by another prop; use ${replacements[field]}`);
    }
  }
}
