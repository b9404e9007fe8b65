import { ParsedFlanneldProps } from './flanneld-props';
import { FlannelGuards, resolveGuards } from './guards';
import { FlannelMtu, resolveMtu } from './mtu';
import { Transport } from './transports';
import { resolveUnderlay, Underlay } from './underlay';
import { isFlannelOlderThan } from './version';
import { Workload } from '../kube/workload-options';
import { ClusterFacts } from '../model/facts';
import { FlowPeer } from '../model/flow-peers';
import { nodeBlocks } from '../model/node-blocks';
import { ClusterNetwork } from '../network/cluster-network';
import { ConstructContext } from '../network/construct-context';
import { declareTunnel } from '../wireguard/exporter/tunnels';

const MIN_MEMORY_LIMIT_BYTES = 128 * 2 ** 20;

/** What flanneld needs to know about the construct that runs it: `Flannel` or `Canal`. */
export interface FlanneldHost {
  /** The pod network's name, such as `Flannel`. */
  readonly name: string;
  readonly enforcesPolicy: boolean;
  /** Whether the pod keeps the guard that holds kube-network-policies closed. */
  readonly guardsPolicy?: boolean;
  /** The node's interfaces to its own pods, for the guards: `cni0`, or `cali*`. */
  readonly podInterfaces: readonly string[];
  /** Whether the CNI configuration must state the pods' MTU. If so, `mtu.pods` is never undefined. */
  readonly needsPodMtu?: boolean;
  /** Makes flanneld add a blackhole route for the node's podCIDR. Needed if no bridge has a route for that CIDR. */
  readonly blackholeRoute?: boolean;
  /** Where the pod runs. */
  readonly nodes: Pick<Workload, 'nodeSelector' | 'nodeAffinity'>;
  /** The user's options for flanneld's own container, if there are any. */
  readonly container?: Pick<Workload, 'env' | 'resources'>;
}

/** `FlanneldProps`, checked and with defaults filled in. */
export interface FlanneldConfig {
  readonly facts: ClusterFacts;
  readonly backendType: string;
  readonly transport: Transport;
  readonly underlay: Underlay;
  readonly mtu: FlannelMtu;
  /** Undefined if traffic is known not to be encrypted. */
  readonly guards?: FlannelGuards;
  readonly guardsPolicy: boolean;
  readonly removeGuards: boolean;
  readonly ipMasq: boolean;
  readonly ipMasqFullyRandom: boolean;
  readonly nftables: boolean;
  readonly blackholeRoute: boolean;
  readonly healthPort: number;
  readonly verbosity: number;
}

/** Checks flanneld's props, and claims the pod network. */
export function resolveFlanneld(
  context: ConstructContext,
  network: ClusterNetwork,
  props: ParsedFlanneldProps,
  host: FlanneldHost,
): FlanneldConfig {
  const facts = network._facts;
  const transport = props.backend._transport(facts.families, context.propPath.at('backend'));
  const underlay = resolveUnderlay(context, props, {
    network,
    transport,
    nodes: host.nodes,
    env: host.container?.env ?? {},
  });
  const mtu = resolveMtu(context, {
    facts,
    underlay,
    ifaceMtu: props.ifaceMtu,
    podMtu: props.podMtu,
    transport,
    needsPodMtu: host.needsPodMtu ?? false,
  });
  const config: FlanneldConfig = {
    ...props,
    facts,
    backendType: props.backend.type,
    transport,
    underlay,
    mtu,
    guards: resolveGuards(facts.podCidrs, host.podInterfaces, underlay, transport),
    guardsPolicy: host.guardsPolicy ?? false,
    blackholeRoute: (host.blackholeRoute ?? false) && !isFlannelOlderThan(facts, 27, 1),
  };
  checkOptions(context, config);
  checkImageHasNft(context, config);
  warnOfLowMemoryLimit(context, host);
  claimPodNetwork(context, config, host);
  claimEncryption(context, config);
  declareGuardedTunnel(context, config, host);
  claimHostTraffic(context, config);
  return config;
}

function checkOptions({ propPath }: ConstructContext, config: FlanneldConfig): void {
  const { facts, guards, removeGuards, nftables, ipMasq, ipMasqFullyRandom } = config;
  const tag = facts.images.tag('flannel');
  const needsRelease = (release: string): string =>
    `needs flannel ${release}, but the image's tag is ${tag}; use a newer one, or leave it out`;
  if (nftables && isFlannelOlderThan(facts, 25, 0)) {
    propPath.at('nftables').invalid(true, needsRelease('v0.25.0'));
  }
  if (!ipMasqFullyRandom && isFlannelOlderThan(facts, 27, 4)) {
    propPath.at('ipMasqFullyRandom').invalid(false, needsRelease('v0.27.4'));
  }
  if (!ipMasqFullyRandom && !ipMasq) {
    propPath.at('ipMasqFullyRandom').invalid(false, 'means nothing without ipMasq; remove it');
  }
  if (guards && !guards.dependOnNode && removeGuards) {
    propPath.at('removeGuards').invalid(true, 'would let this encrypted install leak; remove it');
  }
}

/** The guards are written with the image's `nft`. */
function checkImageHasNft({ propPath }: ConstructContext, config: FlanneldConfig): void {
  const { facts, underlay, transport } = config;
  if (!isFlannelOlderThan(facts, 25, 0)) return;
  const tag = facts.images.tag('flannel');
  const problem = `needs flannel v0.25.0, whose image has nft, but the image's tag is ${tag}; use a newer one`;
  if (underlay.mesh) propPath.at('mesh').invalid(underlay.mesh.construct.node.path, problem);
  if (transport.encrypts) propPath.at('backend').invalid(config.backendType, problem);
  if (underlay.tunnelName) propPath.at('the guard').error(`of ${underlay.tunnelName} ${problem}`);
  if (config.guardsPolicy) propPath.at('networkPolicy').invalid(true, problem);
}

function warnOfLowMemoryLimit(context: ConstructContext, host: FlanneldHost): void {
  const limit = host.container?.resources.limits.memory;
  if (limit && limit.amount < MIN_MEMORY_LIMIT_BYTES) {
    context.warn(
      'flannel-memory-limit',
      `flanneld is often killed under a memory limit of ${limit.text}; use 128Mi or more, or no limit`,
    );
  }
}

function claimPodNetwork(context: ConstructContext, config: FlanneldConfig, host: FlanneldHost): void {
  const { facts, transport, underlay, mtu } = config;
  const meshPath = underlay.mesh?.construct.node.path;
  context.claim('podNetworks', {
    name: host.name,
    enforcesPolicy: host.enforcesPolicy,
    blocksPerNode: 'one',
    datapath: { encapsulations: [transport.name], mtuLayers: mtu.layers, meshPath },
  });
  for (const { range, maskSize } of nodeBlocks(facts, context.propPath)) {
    context.claim('ranges', {
      prop: 'pod range',
      cidr: range,
      role: 'pool',
      blockSize: maskSize,
      mayOverlap: ['pods'],
    });
  }
}

function claimEncryption(context: ConstructContext, { facts, transport, underlay }: FlanneldConfig): void {
  const { mesh } = underlay;
  for (const family of facts.families) {
    const device = transport.devices[family];
    if (mesh) {
      const overlayDevice = transport.directRouting ? undefined : device;
      context.claim('encryption', { kind: 'interface', family, interfaceName: mesh.interfaceName, overlayDevice });
    }
    if (transport.encrypts) context.claim('encryption', { kind: 'interface', family, interfaceName: device! });
  }
}

/** Tells the tunnel exporter what to read. A mesh that has an agent declares its own interface. */
function declareGuardedTunnel(context: ConstructContext, config: FlanneldConfig, { nodes }: FlanneldHost): void {
  const { facts, guards, transport } = config;
  if (!guards) return;
  const { mesh } = config.underlay;
  const hostsMesh = mesh && !mesh.agent ? mesh.interfaceName : undefined;
  const interfaces = transport.encrypts ? facts.families.map((family) => transport.devices[family]!) : [];
  if (hostsMesh) interfaces.push(hostsMesh);
  declareTunnel(context, () => ({
    interfaces,
    guardTable: guards.table?.name,
    nodes,
    onSomeNodesOnly: guards.dependOnNode,
    mayBeUserspace: hostsMesh !== undefined,
  }));
}

/** Claims flanneld's host ports, and the backend's flows between nodes. */
function claimHostTraffic(context: ConstructContext, { transport, underlay, healthPort }: FlanneldConfig): void {
  // Only the node's own kubelet calls the health port, so the port needs no flow.
  context.claim('hostPorts', { protocol: 'TCP', port: healthPort, purpose: 'flanneld health', prop: 'healthPort' });

  const { mesh } = underlay;
  const purpose = `Flannel ${transport.name}`;
  const from: readonly FlowPeer[] = mesh?.cidrs ?? [transport.peersMayBeBehindNat ? 'anywhere' : 'nodes'];
  for (const { protocol, port, portOption, family } of transport.flows) {
    context.claim('hostFlows', { protocol, port, purpose, from, family, interfaceName: mesh?.interfaceName });
    if (protocol === 'UDP') {
      context.claim('hostPorts', { protocol, port: port!, purpose, prop: `the backend's ${portOption}` });
    }
  }
}
