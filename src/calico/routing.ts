import { NodeAddressDetection } from './address-detection';
import { BgpConfig } from './bgp/options';
import { ParsedCalicoProps } from './calico-props';
import { Encapsulation, MODES, needsBgp, overhead } from './encapsulation';
import { CalicoDataplane } from './install-props';
import { needsNat, refuseIpipOnIpv6, resolveBlockSize } from './pools/pool';
import { IpPoolAssignmentMode, IpPoolUse, PoolConfig } from './pools/pool-config';
import { MtuLayer } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { IpFamily } from '../values/address';
import { MIN_MTU } from '../values/mtu';
import { PropPath } from '../values/prop-path';
import { Selector } from '../values/selector';

/** How Calico's own networking, which Canal does without, connects the pods. */
export interface Routing {
  readonly encapsulation: Readonly<Record<IpFamily, Encapsulation>>;
  readonly defaultPools: readonly PoolConfig[];
  /** The families that WireGuard encrypts. */
  readonly wireguard: readonly IpFamily[];
  readonly hostEncryption: boolean;
  /** Whether BIRD runs. */
  readonly bird: boolean;
  readonly bgp?: BgpConfig;
  /** Calico's word for how a node's address is found, for each family in use. */
  readonly detection: Readonly<Partial<Record<IpFamily, string>>>;
  /** The largest overhead of any tunnel in use: a packet takes only one of them. */
  readonly overhead: number;
  readonly mtuLayers: readonly MtuLayer[];
}

export function resolveRouting(context: ConstructContext, props: ParsedCalicoProps): Routing {
  const { propPath } = context;
  const { families, mtu } = props.network._facts;
  refuseUnused(props, propPath);
  const encapsulation = { 4: props.encapsulation, 6: resolveIpv6Encapsulation(context, props) };
  const wireguard = props.wireguardEnabled ? families : [];
  const hostEncryption = props.wireguardHostEncryptionEnabled;
  if (hostEncryption && !props.wireguardEnabled) {
    propPath.at('wireguardHostEncryptionEnabled').invalid(true, 'encrypts nothing by itself; set wireguardEnabled too');
  }
  // The eBPF data plane forwards node ports to other nodes in VXLAN, whatever the pools use.
  const nodePortTunnel = props.dataplane === CalicoDataplane.EBPF;

  const [widest] = [
    ...families.map((family) => ({
      name: MODES[encapsulation[family]].label,
      bytes: overhead(MODES[encapsulation[family]].tunnel, family),
    })),
    ...wireguard.map((family) => ({ name: `WireGuard over IPv${family}`, bytes: overhead('WireGuard', family) })),
    ...(nodePortTunnel
      ? families.map((family) => ({ name: 'VXLAN for node ports', bytes: overhead('VXLAN', family) }))
      : []),
  ].sort((a, b) => b.bytes - a.bytes);
  const podMtu = mtu === undefined ? undefined : mtu - widest.bytes;
  const least = Math.max(...families.map((family) => MIN_MTU[family]));
  if (podMtu !== undefined && podMtu < least) {
    propPath
      .at('network.mtu')
      .invalid(
        mtu,
        `leaves pods ${podMtu} under ${widest.name}, and they need ${least}; use links of at least ${least + widest.bytes}`,
      );
  }

  return {
    encapsulation,
    defaultPools: props.defaultPools ? defaultPools(props, encapsulation, propPath) : [],
    wireguard,
    hostEncryption,
    bird: props.bgp !== undefined || families.some((family) => needsBgp(encapsulation[family])),
    bgp: props.bgp,
    detection: Object.fromEntries(families.map((family) => [family, detectionMethod(props, family, propPath)])),
    overhead: widest.bytes,
    mtuLayers: [
      { kind: 'link', overhead: 0, mtu },
      { kind: 'pods', name: widest.name, overhead: widest.bytes, mtu: podMtu },
    ],
  };
}

/** A prop that would do nothing is a misunderstanding. */
function refuseUnused(props: ParsedCalicoProps, propPath: PropPath): void {
  const { families } = props.network._facts;
  const refuse = (names: (keyof ParsedCalicoProps)[], problem: string): void => {
    const name = names.find((each) => props[each] !== undefined);
    if (name) propPath.at(name).invalid(props[name], problem);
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
  if (encapsulationV6) refuseIpipOnIpv6(encapsulationV6, 6, context.propPath.at('encapsulationV6'));
  if (encapsulationV6 || MODES[encapsulation].tunnel !== 'IPIP') return encapsulationV6 ?? encapsulation;
  if (families.includes(6)) {
    context.warn(
      'calico-ipv6-unencapsulated',
      'IPIP cannot carry IPv6, so IPv6 pods need the nodes on one layer 2 network; set encapsulationV6 to NONE to say so, or to VXLAN',
    );
  }
  return Encapsulation.NONE;
}

function defaultPools(
  props: ParsedCalicoProps,
  encapsulation: Routing['encapsulation'],
  propPath: PropPath,
): PoolConfig[] {
  return props.network._facts.podCidrs.map((cidr) => {
    const prop = cidr.family === 4 ? 'blockSize' : 'blockSizeV6';
    return {
      name: `default-ipv${cidr.family}-ippool`,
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

function detectionMethod(props: ParsedCalicoProps, family: IpFamily, propPath: PropPath): string {
  const prop = family === 6 && props.nodeAddressDetectionV6 ? 'nodeAddressDetectionV6' : 'nodeAddressDetection';
  const fix = family === 6 ? 'give nodeAddressDetectionV6 an IPv6 one' : 'give it an IPv4 one';
  return (
    (props[prop] ?? NodeAddressDetection.kubernetesInternalIp())._method(family) ??
    propPath.at(prop).error(`names no IPv${family} address, so calico-node would find none and stop; ${fix}`)
  );
}
