import { calicoProtocol } from './calico-rule';
import { list, optionalString, someFields } from './fields';
import { Install } from './install';
import { net } from './nets';
import { KnownObject, KnownObjects, specOf } from './objects';
import { Pool, Pools } from './pools';
import { DEFAULT_FAILSAFES } from '../../model/failsafes';
import { grouped, unique } from '../../values/lists';
import { bool, integer, optional, withDefault } from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { Datapath, Failsafe, FelixSettings } from '../cluster';
import { Direction } from '../policy';
import { addressesOf, ALL_ADDRESSES } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { IPIP, portTraffic, PROTOCOL_NUMBERS, protocolTraffic, Traffic } from '../sets/traffic';

const { UDP } = PROTOCOL_NUMBERS;

const failsafeList = optional(
  list(someFields({ protocol: withDefault(calicoProtocol, 'TCP'), port: integer(0, 65535), net: optional(net) })),
);

const felixSpec = someFields({
  failsafeInboundHostPorts: failsafeList,
  failsafeOutboundHostPorts: failsafeList,
  defaultEndpointToHostAction: optionalString,
  allowVXLANPacketsFromWorkloads: optional(bool),
  allowIPIPPacketsFromWorkloads: optional(bool),
  vxlanPort: withDefault(portNumber, 4789),
  vxlanEnabled: optional(bool),
  ipipEnabled: optional(bool),
  wireguardEnabled: optional(bool),
  wireguardEnabledV6: optional(bool),
  wireguardListeningPort: withDefault(portNumber, 51820),
  wireguardListeningPortV6: withDefault(portNumber, 51821),
  natOutgoingExclusions: optionalString,
});

type FelixSpec = ReturnType<typeof felixSpec>;

function defaultFailsafes(direction: Direction): Failsafe[] {
  const ports = DEFAULT_FAILSAFES[direction].map(({ protocol, port }) => portTraffic(PROTOCOL_NUMBERS[protocol], port));
  return [{ traffic: RangeSet.union(ports), peers: ALL_ADDRESSES }];
}

export function readDatapath(objects: KnownObjects, install: Install, pools: Pools): Datapath {
  const specs = felixSpecs(objects.of('settings', 'FelixConfiguration'));
  const variants = specs.map((spec) => felixSettings(spec, install, pools.list));
  const felix = grouped(variants, (settings) => JSON.stringify(settings)).map(([first]) => first);

  // The answer that all pools agree on, if there is one.
  const ofAllPools = (answerOf: (pool: Pool) => boolean | undefined): boolean | undefined => {
    const answers = unique(pools.list.map(answerOf));
    return pools.isComplete && answers.length === 1 ? answers[0] : undefined;
  };
  const isEncrypted = felix.every(({ wireguard }) => !wireguard.isEmpty);
  return {
    enforcer: install.enforcer,
    hasTunnel: isEncrypted || ofAllPools(hasTunnel),
    ownsTunnelAddresses: !install.hasFlannel,
    natOutgoing: ofAllPools((pool) => pool.natOutgoing ?? false),
    felix,
  };
}

function hasTunnel({ ipipMode, vxlanMode }: Pool): boolean | undefined {
  const modes = [ipipMode, vxlanMode];
  return modes.includes('CrossSubnet') ? undefined : modes.includes('Always');
}

/** The `default` configuration, and then each one for some nodes laid over it. */
function felixSpecs(objects: readonly KnownObject[]): FelixSpec[] {
  const defaults = objects.find(({ origin }) => origin.name === 'default');
  const overlaid = (object: KnownObject): FelixSpec => {
    const spec = { ...defaults?.manifest.spec, ...object.manifest.spec };
    return specOf({ ...object, manifest: { spec } }, felixSpec);
  };
  const others = objects.filter((object) => object !== defaults).map(overlaid);
  return [defaults ? overlaid(defaults) : felixSpec({}, new PropPath('FelixConfiguration')), ...others];
}

function felixSettings(spec: FelixSpec, install: Install, pools: readonly Pool[]): FelixSettings {
  const vxlan = portTraffic(UDP, spec.vxlanPort);
  const ipip = protocolTraffic(IPIP);
  const isUsed = (mode: 'ipipMode' | 'vxlanMode'): boolean => pools.some((pool) => (pool[mode] ?? 'Never') !== 'Never');
  // Felix's own default is Drop, but upstream's manifests and its operator both set Accept.
  const toHost = install.felixEnv.get('FELIX_DEFAULTENDPOINTTOHOSTACTION') ?? spec.defaultEndpointToHostAction;
  const isCalico = install.enforcer === 'calico';
  return {
    failsafes: {
      ingress: spec.failsafeInboundHostPorts?.map(toFailsafe) ?? defaultFailsafes('ingress'),
      egress: spec.failsafeOutboundHostPorts?.map(toFailsafe) ?? defaultFailsafes('egress'),
    },
    droppedFromPods: unionWhere([
      [isCalico && !spec.allowVXLANPacketsFromWorkloads, vxlan],
      [isCalico && !spec.allowIPIPPacketsFromWorkloads, ipip],
    ]),
    acceptsPodsOnTheirNode: toHost?.toLowerCase() !== 'drop',
    nodeTunnels: unionWhere([
      [spec.vxlanEnabled ?? isUsed('vxlanMode'), vxlan],
      [spec.ipipEnabled ?? isUsed('ipipMode'), ipip],
    ]),
    wireguard: unionWhere([
      [spec.wireguardEnabled, portTraffic(UDP, spec.wireguardListeningPort)],
      [spec.wireguardEnabledV6, portTraffic(UDP, spec.wireguardListeningPortV6)],
    ]),
    masqueradesToNodes: spec.natOutgoingExclusions !== 'IPPoolsAndHostIPs',
  };
}

function toFailsafe(entry: NonNullable<ReturnType<typeof failsafeList>>[number]): Failsafe {
  return {
    traffic: portTraffic(entry.protocol, entry.port),
    peers: entry.net ? addressesOf([entry.net]) : ALL_ADDRESSES,
  };
}

function unionWhere(parts: readonly (readonly [isIncluded: boolean | undefined, traffic: Traffic])[]): Traffic {
  return RangeSet.union(parts.flatMap(([isIncluded, traffic]) => (isIncluded ? [traffic] : [])));
}
