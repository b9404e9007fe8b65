import { NodeAddressDetection } from './address-detection';
import { BgpConfig } from './bgp/options';
import { ParsedCalicoProps } from './calico-props';
import { Encapsulation, MODES, needsBgp, overhead } from './encapsulation';
import { CalicoDataplane } from './install-props';
import { ClusterFacts } from '../model/facts';
import { needsNat, refuseIpipOnIpv6, resolveBlockSize } from './pools/pool';
import { IpPoolAssignmentMode, IpPoolUse, PoolConfig } from './pools/pool-config';
import { MtuLayer } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { Cidr, IpFamily } from '../values/address';
import { choosePodMtu, MIN_MTU } from '../values/mtu';
import { PropPath } from '../values/prop-path';
import { Selector } from '../values/selector';

/** How Calico's own networking connects the pods. Canal has none. */
export interface Routing {
  readonly encapsulation: Readonly<Record<IpFamily, Encapsulation>>;
  readonly defaultPools: readonly PoolConfig[];
  /** The families that WireGuard encrypts. */
  readonly wireguard: readonly IpFamily[];
  /** Whether the props say outright that WireGuard is off. */
  readonly disablesWireguard: boolean;
  readonly hostEncryption: boolean;
  /** BIRD is Calico's BGP daemon. */
  readonly runsBird: boolean;
  readonly bgp?: BgpConfig;
  /** The value of `IP_AUTODETECTION_METHOD` for each family in use. */
  readonly detection: Readonly<Partial<Record<IpFamily, string>>>;
  /** The bytes that the pod MTU leaves for a tunnel. A packet takes only one. */
  readonly overhead: number;
  /** Undefined if Felix detects the MTU. */
  readonly podMtu?: number;
  readonly mtuLayers: readonly MtuLayer[];
}

/** The bytes that one tunnel adds to a packet. */
interface TunnelOverhead {
  readonly name: string;
  readonly bytes: number;
}

export function resolveRouting(context: ConstructContext, props: ParsedCalicoProps): Routing {
  const { propPath } = context;
  const { families, mtu } = props.network._facts;
  refuseUnusedProps(props, propPath);
  const encapsulation = { 4: props.encapsulation, 6: resolveIpv6Encapsulation(context, props) };
  const hostEncryption = props.wireguardHostEncryptionEnabled;
  if (hostEncryption && !props.wireguardEnabled) {
    propPath.at('wireguardHostEncryptionEnabled').invalid(true, 'encrypts nothing by itself; set wireguardEnabled too');
  }
  const tunnel = largestOverhead(props, encapsulation);
  const derivedMtu = derivePodMtu(props.network._facts, tunnel, propPath.at('network.mtu'));
  const podMtu = choosePodMtu(props.podMtu, derivedMtu, families, propPath.at('podMtu'));

  return {
    encapsulation,
    defaultPools: props.defaultPools ? defaultPools(props, encapsulation, propPath) : [],
    wireguard: props.wireguardEnabled ? families : [],
    disablesWireguard: props.wireguardEnabled === false,
    hostEncryption,
    runsBird: props.bgp !== undefined || families.some((family) => needsBgp(encapsulation[family])),
    bgp: props.bgp,
    detection: Object.fromEntries(families.map((family) => [family, detectionMethod(props, family, propPath)])),
    overhead: mtu === undefined ? tunnel.bytes : mtu - podMtu!,
    podMtu,
    mtuLayers: [
      { kind: 'link', overhead: 0, mtu },
      { kind: 'pods', name: tunnel.name, overhead: tunnel.bytes, mtu: podMtu },
    ],
  };
}

function largestOverhead(props: ParsedCalicoProps, encapsulation: Routing['encapsulation']): TunnelOverhead {
  const { families } = props.network._facts;
  const tunnels: TunnelOverhead[] = [];
  for (const family of families) {
    const { label, tunnel } = MODES[encapsulation[family]];
    tunnels.push({ name: label, bytes: overhead(tunnel, family) });
  }
  if (props.wireguardEnabled) {
    for (const family of families) {
      tunnels.push({ name: `WireGuard over IPv${family}`, bytes: overhead('WireGuard', family) });
    }
  }
  // The eBPF data plane forwards node ports to other nodes in VXLAN, whatever the pools use.
  if (props.dataplane === CalicoDataplane.EBPF) {
    for (const family of families) {
      tunnels.push({ name: 'VXLAN for node ports', bytes: overhead('VXLAN', family) });
    }
  }
  return tunnels.reduce((largest, tunnel) => (tunnel.bytes > largest.bytes ? tunnel : largest));
}

function derivePodMtu({ mtu, families }: ClusterFacts, tunnel: TunnelOverhead, propPath: PropPath): number | undefined {
  if (mtu === undefined) return undefined;
  const podMtu = mtu - tunnel.bytes;
  const minPodMtu = Math.max(...families.map((family) => MIN_MTU[family]));
  if (podMtu < minPodMtu) {
    const fix = `use links of at least ${minPodMtu + tunnel.bytes}`;
    propPath.invalid(mtu, `leaves pods ${podMtu} under ${tunnel.name}, and they need ${minPodMtu}; ${fix}`);
  }
  return podMtu;
}

/** Refuses a prop that would have no effect, because the user evidently expects one. */
function refuseUnusedProps(props: ParsedCalicoProps, propPath: PropPath): void {
  const { families } = props.network._facts;
  const refuse = (names: (keyof ParsedCalicoProps)[], problem: string): void => {
    const given = names.find((name) => props[name] !== undefined);
    if (given) propPath.at(given).invalid(props[given], problem);
  };
  if (!props.defaultPools) {
    refuse(
      ['blockSize', 'blockSizeV6', 'natOutgoing'],
      'is for the default pools, and defaultPools is false; set it on each CalicoIpPool',
    );
  }
  if (!families.includes(4)) refuse(['blockSize'], "is for IPv4, which the network's podCidrs lack; use blockSizeV6");
  if (!families.includes(6)) {
    refuse(
      ['blockSizeV6', 'encapsulationV6', 'nodeAddressDetectionV6'],
      "is for IPv6, which the network's podCidrs lack; remove it",
    );
  }
}

function resolveIpv6Encapsulation(
  context: ConstructContext,
  { network, encapsulation, encapsulationV6 }: ParsedCalicoProps,
): Encapsulation {
  const { families } = network._facts;
  if (!families.includes(4)) refuseIpipOnIpv6(encapsulation, 6, context.propPath.at('encapsulation'));
  if (encapsulationV6) {
    refuseIpipOnIpv6(encapsulationV6, 6, context.propPath.at('encapsulationV6'));
    return encapsulationV6;
  }
  if (MODES[encapsulation].tunnel !== 'IPIP') return encapsulation;
  if (families.includes(6)) {
    context.warn(
      'calico-ipv6-unencapsulated',
      'IPIP cannot carry IPv6, so IPv6 pods need the nodes on one layer 2 network; ' +
        'set encapsulationV6 to NONE to say so, or to VXLAN',
    );
  }
  return Encapsulation.NONE;
}

function defaultPools(
  props: ParsedCalicoProps,
  encapsulation: Routing['encapsulation'],
  propPath: PropPath,
): PoolConfig[] {
  const { podCidrs } = props.network._facts;
  return podCidrs.map((cidr) => {
    const prop = cidr.family === 4 ? 'blockSize' : 'blockSizeV6';
    return {
      name: defaultPoolName(cidr, podCidrs),
      cidr,
      blockSize: resolveBlockSize(cidr, props[prop], propPath.at(prop)),
      encapsulation: encapsulation[cidr.family],
      natOutgoing: props.natOutgoing ?? needsNat(cidr),
      nodeSelector: Selector.ALL,
      allowedUses: [IpPoolUse.WORKLOAD, IpPoolUse.TUNNEL],
      assignmentMode: IpPoolAssignmentMode.AUTOMATIC,
      disabled: false,
      disableBgpExport: false,
    };
  });
}

/** A family's first pool has upstream's name. The others are named by their CIDRs, which never change. */
function defaultPoolName(cidr: Cidr, podCidrs: readonly Cidr[]): string {
  const name = `default-ipv${cidr.family}-ippool`;
  const isFirst = podCidrs.find(({ family }) => family === cidr.family) === cidr;
  return isFirst
    ? name
    : `${name}-${String(cidr)
        .replace(/[.:/]+/g, '-')
        .replace(/^-/, '')}`;
}

function detectionMethod(props: ParsedCalicoProps, family: IpFamily, propPath: PropPath): string {
  const prop = family === 6 && props.nodeAddressDetectionV6 ? 'nodeAddressDetectionV6' : 'nodeAddressDetection';
  const detection = props[prop] ?? NodeAddressDetection.kubernetesInternalIp();
  const method = detection._method(family);
  if (method !== undefined) return method;
  const fix = family === 6 ? 'give nodeAddressDetectionV6 an IPv6 one' : 'give it an IPv4 one';
  return propPath.at(prop).error(`names no IPv${family} address, so calico-node would find none and stop; ${fix}`);
}
