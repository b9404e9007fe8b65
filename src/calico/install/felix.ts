import { ConstructContext } from '../../network/construct-context';
import { IpFamily } from '../../values/address';
import { PropPath } from '../../values/prop-path';
import { felixVariable, PASSED_AS_ENV, refuseFields, SET_BY_PROPS } from '../felix/owned';
import { CalicoDataplane, ParsedInstallProps } from '../install-props';
import { Routing } from '../routing';
import { Spec } from '../spec';

/** An install's Felix settings, each in exactly one place. */
export interface FelixConfig {
  /** Every field, wherever it goes. */
  readonly felix: Spec;
  /** The spec of the `default` FelixConfiguration; undefined in etcd. */
  readonly felixObject?: Spec;
  /** The rest, as calico-node's variables. */
  readonly felixEnv: Readonly<Record<string, string>>;
}

const DATAPLANES: Readonly<Record<CalicoDataplane, Spec>> = {
  [CalicoDataplane.IPTABLES]: { nftablesMode: 'Disabled' },
  [CalicoDataplane.NFTABLES]: { nftablesMode: 'Enabled' },
  // These two are safe whether or not kube-proxy still runs; `felix` can change them.
  [CalicoDataplane.EBPF]: { bpfEnabled: true, bpfKubeProxyIptablesCleanupEnabled: false, bpfKubeProxyHealthzPort: 0 },
};

/** In eBPF mode Felix drops strangers' packets to its WireGuard port even with WireGuard off, which would cut the hosts' own wg0. */
const SPARE_WIREGUARD_PORT = 51830;

// Upstream's manifest has these as variables, and one that survived a takeover would beat the object.
const ALWAYS_ENV = [...PASSED_AS_ENV, 'healthEnabled', 'ipv6Support'];

export function resolveFelix(context: ConstructContext, props: ParsedInstallProps, routing?: Routing): FelixConfig {
  const { propPath } = context;
  const { dataplane, metrics } = props;
  refuseFields(props.felix, SET_BY_PROPS, propPath.at('felix'));
  checkDataplane(props, routing, propPath.at('dataplane'));
  const wireguard = routing?.wireguard ?? [];
  checkInterfaces(props.felix, wireguard, propPath.at('felix'));
  const idleWireguardPort = dataplane === CalicoDataplane.EBPF && !wireguard.includes(4);

  const fields = Object.entries({
    // calico-node would write these two into the object at its start.
    logSeverityScreen: 'Info',
    reportingInterval: props.datastore?._etcd ? undefined : '0s',
    defaultEndpointToHostAction: 'ACCEPT',
    healthEnabled: true,
    ipv6Support: props.network._facts.families.includes(6),
    usageReportingEnabled: props.usageReportingEnabled,
    wireguardEnabled: wireguard.includes(4) || undefined,
    wireguardEnabledV6: wireguard.includes(6) || undefined,
    wireguardHostEncryptionEnabled: routing?.hostEncryption || undefined,
    wireguardListeningPort: idleWireguardPort ? SPARE_WIREGUARD_PORT : undefined,
    prometheusMetricsEnabled: metrics && true,
    prometheusMetricsPort: metrics?.felixPort,
    ...(dataplane && DATAPLANES[dataplane]),
    ...props.felix,
  }).filter(([, value]) => value !== undefined);
  const felix: Spec = Object.fromEntries(fields);
  refuseOverridingEnv(props.calicoNode.env, felix, propPath.at('calicoNode').at('env'));

  const claim = (protocol: 'TCP' | 'UDP', port: unknown, purpose: string, field: string): void =>
    context.claim('hostPorts', { protocol, port: port as number, purpose, prop: `felix.${field}` });
  claim('TCP', felix.healthPort ?? 9099, 'Felix health', 'healthPort');
  if (idleWireguardPort) {
    claim('UDP', felix.wireguardListeningPort, 'filtered by the eBPF data plane', 'wireguardListeningPort');
  }

  const asEnv = ([field]: [string, unknown]): boolean =>
    props.datastore?._etcd !== undefined || ALWAYS_ENV.includes(field);
  return {
    felix,
    felixObject: props.datastore?._etcd ? undefined : Object.fromEntries(fields.filter((field) => !asEnv(field))),
    felixEnv: Object.fromEntries(fields.filter(asEnv).map(([field, value]) => [felixVariable(field), String(value)])),
  };
}

function checkInterfaces(felix: Spec, wireguard: readonly IpFamily[], propPath: PropPath): void {
  for (const [family, field] of [
    [4, 'wireguardInterfaceName'],
    [6, 'wireguardInterfaceNameV6'],
  ] as const) {
    if (felix[field] && !wireguard.includes(family)) {
      propPath
        .at(field)
        .invalid(felix[field], "would be deleted from the nodes, as Calico's WireGuard is off; leave it out");
    }
  }
  const prefixes = felix.interfacePrefix as string | undefined;
  if (prefixes?.split(',').includes('cali') === false) {
    propPath.at('interfacePrefix').invalid(prefixes, `would exempt every pod from policy; write "cali,${prefixes}"`);
  }
}

function checkDataplane(
  { dataplane, network, datastore }: ParsedInstallProps,
  routing: Routing | undefined,
  propPath: PropPath,
): void {
  const { kubernetesMinor, apiServer } = network._facts;
  if (dataplane === CalicoDataplane.NFTABLES && kubernetesMinor !== undefined && kubernetesMinor < 31) {
    propPath.invalid(
      dataplane,
      `needs kube-proxy's nftables mode of Kubernetes 1.31, and kubernetesVersion is 1.${kubernetesMinor}; use CalicoDataplane.IPTABLES`,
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

/** A variable beats the object, so one for a field that a prop sets would undo that prop unseen. */
function refuseOverridingEnv(env: Record<string, string>, felix: Spec, propPath: PropPath): void {
  const props = {
    ...Object.fromEntries(Object.keys(felix).map((field) => [field, `felix.${field}`])),
    ...SET_BY_PROPS,
  };
  const byVariable = new Map(Object.entries(props).map(([field, prop]) => [felixVariable(field), prop]));
  for (const [name, value] of Object.entries(env)) {
    const prop = byVariable.get(name.toUpperCase());
    if (prop) propPath.at(name).invalid(value, `would override what a prop sets; use ${prop}`);
    if (/^CALICO_IPV[46]POOL_/.test(name) && value !== '') {
      propPath.at(name).invalid(value, 'would clash with the pools of the install; use its props, or a CalicoIpPool');
    }
  }
}
