import { ConstructContext } from '../../network/construct-context';
import { IpFamily } from '../../values/address';
import { PropPath } from '../../values/prop-path';
import { checkFelixOnLine } from '../felix/line';
import { checkMarkMasks } from '../felix/mark-mask';
import { ALWAYS_ENV, felixVariable, refuseFields, SET_BY_PROPS } from '../felix/owned';
import { CalicoDataplane, ParsedInstallProps } from '../install-props';
import { hasField } from '../line-checks';
import { FELIX_HEALTH_PORT } from '../ports';
import { Routing } from '../routing';
import { Spec, withoutUndefined } from '../spec';
import { CalicoVersion } from '../version';
import { ROUTE_REFRESH_SECONDS } from '../wireguard/fields';

/** An install's Felix settings, each in exactly one place. */
export interface FelixConfig {
  /** All fields, whether they go into the object or into the environment. */
  readonly felix: Spec;
  /** The spec of the `default` FelixConfiguration; undefined with the etcd datastore. */
  readonly felixObject?: Spec;
  /** The other fields, as calico-node's environment variables. */
  readonly felixEnv: Readonly<Record<string, string>>;
}

type FelixProps = Omit<ParsedInstallProps, 'version'> & { readonly version: CalicoVersion };

const DATAPLANES: Readonly<Record<CalicoDataplane, Spec>> = {
  [CalicoDataplane.IPTABLES]: { nftablesMode: 'Disabled' },
  [CalicoDataplane.NFTABLES]: { nftablesMode: 'Enabled' },
  // This setting is safe whether or not kube-proxy still runs; `felix` can change it.
  [CalicoDataplane.EBPF]: { bpfEnabled: true, bpfKubeProxyIptablesCleanupEnabled: false },
};

/**
 * In eBPF mode, Felix drops packets from unknown hosts to its WireGuard port even with WireGuard off. On the default
 * port, that would cut off the hosts' own wg0.
 */
const SPARE_WIREGUARD_PORT = 51830;

/** As in upstream's Canal, where flanneld writes iptables rules too. Felix's own default is three minutes. */
const CANAL_IPTABLES_REFRESH_SECONDS = 60;

export function resolveFelix(context: ConstructContext, props: FelixProps, routing?: Routing): FelixConfig {
  const { propPath } = context;
  refuseFields(props.felix, SET_BY_PROPS, propPath.at('felix'));
  checkFelixOnLine(props.version, props.felix, propPath.at('felix'));
  checkDataplane(props, routing, propPath.at('dataplane'));
  checkWireguardInterfaces(props.felix, routing?.wireguard ?? [], propPath.at('felix'));
  checkInterfacePrefix(props.felix, propPath.at('felix'));

  const felix = felixFields(props, routing);
  checkMarkMasks(props.felix, felix, propPath.at('felix'));
  refuseOverridingEnv(props.calicoNode.env, felix, propPath.at('calicoNode').at('env'));
  claimHealthPort(context, felix);
  if (hasIdleWireguardPort(props, routing)) claimIdleWireguardPort(context, felix);

  if (props.datastore?._etcd) return { felix, felixObject: undefined, felixEnv: asEnv(felix) };
  const isVariable = (field: string): boolean =>
    ALWAYS_ENV.includes(field) || (felix[field] === 0 && props.version.release.zeroOnlyAsVariable.includes(field));
  const envFields = pickFields(felix, isVariable);
  const objectFields = pickFields(felix, (field) => !isVariable(field));
  return { felix, felixObject: objectFields, felixEnv: asEnv(envFields) };
}

/** The install's defaults and what its props imply, with the `felix` prop on top. */
function felixFields(props: FelixProps, routing: Routing | undefined): Spec {
  const { dataplane, metrics } = props;
  const wireguard = routing?.wireguard ?? [];
  const wireguardOff = routing?.disablesWireguard ? false : undefined;
  // kube-proxy, if it still runs, has the same health port.
  const hasOwnHealthPort =
    dataplane === CalicoDataplane.EBPF && hasField(props.version, 'FelixConfiguration', 'bpfKubeProxyHealthzPort');
  return withoutUndefined({
    // calico-node would write these two into the object at startup.
    logSeverityScreen: 'Info',
    reportingInterval: props.datastore?._etcd ? undefined : '0s',
    defaultEndpointToHostAction: 'ACCEPT',
    healthEnabled: true,
    ipv6Support: props.network._facts.families.includes(6),
    usageReportingEnabled: props.usageReportingEnabled,
    wireguardEnabled: wireguard.includes(4) || wireguardOff,
    wireguardEnabledV6: wireguard.includes(6) || wireguardOff,
    wireguardHostEncryptionEnabled: routing?.hostEncryption || undefined,
    wireguardListeningPort: hasIdleWireguardPort(props, routing) ? SPARE_WIREGUARD_PORT : undefined,
    routeRefreshInterval:
      wireguard.length > 0 ? defaultInterval(props, 'routeRefreshInterval', ROUTE_REFRESH_SECONDS) : undefined,
    iptablesRefreshInterval: routing
      ? undefined
      : defaultInterval(props, 'iptablesRefreshInterval', CANAL_IPTABLES_REFRESH_SECONDS),
    prometheusMetricsEnabled: metrics && true,
    prometheusMetricsPort: metrics?.felixPort,
    ...(dataplane && DATAPLANES[dataplane]),
    bpfKubeProxyHealthzPort: hasOwnHealthPort ? 0 : undefined,
    ...props.felix,
  });
}

/** The install's default for an interval, unless the user sets it by a variable. */
function defaultInterval({ datastore, calicoNode }: FelixProps, field: string, seconds: number): string | undefined {
  const variable = felixVariable(field);
  if (Object.keys(calicoNode.env).some((name) => name.toUpperCase() === variable)) return undefined;
  // With etcd it becomes a variable, which takes bare seconds.
  return datastore?._etcd ? String(seconds) : `${seconds}s`;
}

/** Whether Felix filters its IPv4 WireGuard port without using it; see `SPARE_WIREGUARD_PORT`. */
function hasIdleWireguardPort({ dataplane }: FelixProps, routing: Routing | undefined): boolean {
  return dataplane === CalicoDataplane.EBPF && !routing?.wireguard.includes(4);
}

function pickFields(spec: Spec, isPicked: (field: string) => boolean): Spec {
  return Object.fromEntries(Object.entries(spec).filter(([field]) => isPicked(field)));
}

function asEnv(spec: Spec): Record<string, string> {
  return Object.fromEntries(Object.entries(spec).map(([field, value]) => [felixVariable(field), String(value)]));
}

export function felixHealthPort(felix: Spec): number {
  return (felix.healthPort as number | undefined) ?? FELIX_HEALTH_PORT;
}

function claimHealthPort(context: ConstructContext, felix: Spec): void {
  context.claim('hostPorts', {
    protocol: 'TCP',
    port: felixHealthPort(felix),
    purpose: 'Felix health',
    prop: 'felix.healthPort',
  });
}

function claimIdleWireguardPort(context: ConstructContext, felix: Spec): void {
  context.claim('hostPorts', {
    protocol: 'UDP',
    port: felix.wireguardListeningPort as number,
    purpose: 'filtered by the eBPF data plane',
    prop: 'felix.wireguardListeningPort',
  });
}

function checkWireguardInterfaces(felix: Spec, wireguard: readonly IpFamily[], propPath: PropPath): void {
  for (const family of [4, 6] as const) {
    const field = family === 4 ? 'wireguardInterfaceName' : 'wireguardInterfaceNameV6';
    const name = felix[field];
    if (name && !wireguard.includes(family)) {
      propPath.at(field).invalid(name, "would be deleted from the nodes, as Calico's WireGuard is off; leave it out");
    }
  }
}

function checkInterfacePrefix(felix: Spec, propPath: PropPath): void {
  const prefixes = felix.interfacePrefix as string | undefined;
  if (prefixes !== undefined && !prefixes.split(',').includes('cali')) {
    propPath.at('interfacePrefix').invalid(prefixes, `would exempt every pod from policy; write "cali,${prefixes}"`);
  }
}

function checkDataplane(
  { dataplane, network, datastore }: FelixProps,
  routing: Routing | undefined,
  propPath: PropPath,
): void {
  const { kubernetesMinor, apiServer } = network._facts;
  if (dataplane === CalicoDataplane.NFTABLES && kubernetesMinor !== undefined && kubernetesMinor < 31) {
    propPath.invalid(
      dataplane,
      `needs kube-proxy's nftables mode of Kubernetes 1.31, and kubernetesVersion is 1.${kubernetesMinor}; ` +
        'use CalicoDataplane.IPTABLES',
    );
  }
  if (dataplane !== CalicoDataplane.EBPF) return;
  if (!routing) {
    propPath.invalid(dataplane, "needs Calico's own networking; use Calico in place of Canal, or another data plane");
  }
  if (datastore?._etcd) propPath.invalid(dataplane, 'needs the Kubernetes datastore; use that, or another data plane');
  if (!apiServer) {
    propPath.invalid(
      dataplane,
      'serves Services itself, so it cannot reach the API server through one; give the network its apiServer',
    );
  }
}

/** An environment variable overrides the FelixConfiguration, so it would silently undo a prop for the same field. */
function refuseOverridingEnv(env: Record<string, string>, felix: Spec, propPath: PropPath): void {
  const propByVariable = new Map<string, string>();
  for (const field of Object.keys(felix)) propByVariable.set(felixVariable(field), `felix.${field}`);
  for (const [field, prop] of Object.entries(SET_BY_PROPS)) propByVariable.set(felixVariable(field), prop);

  for (const [name, value] of Object.entries(env)) {
    const prop = propByVariable.get(name.toUpperCase());
    if (prop) propPath.at(name).invalid(value, `would override what a prop sets; use ${prop}`);
    if (/^CALICO_IPV[46]POOL_/.test(name) && value !== '') {
      propPath.at(name).invalid(value, 'would clash with the pools of the install; use its props, or a CalicoIpPool');
    }
  }
}
