import { ParsedFlanneldProps } from './flanneld-props';
import { FlannelMtu, resolveMtu } from './mtu';
import { Transport } from './transports';
import { resolveUnderlay, Underlay } from './underlay';
import { Workload } from '../kube/workload-options';
import { ClusterFacts } from '../model/facts';
import { FlowPeer } from '../model/flow-peers';
import { nodeBlocks } from '../model/node-blocks';
import { ClusterNetwork } from '../network/cluster-network';
import { ConstructContext } from '../network/construct-context';
import { Guards, podGuards } from '../wireguard/guards/guards';

/** What the construct around flanneld tells it. */
export interface FlanneldHost {
  /** The pod network's name, such as `Flannel`. */
  readonly name: string;
  readonly enforcesPolicy: boolean;
  /** The node's interfaces to its own pods, for the guards: `cni0`, or `cali*`. */
  readonly podInterfaces: readonly string[];
  /** Whether the CNI configuration must state the pods' MTU. If so, `mtu.pods` is never undefined. */
  readonly needsPodMtu?: boolean;
  /** Has flanneld blackhole the node's own podCIDR, where no bridge holds that range. */
  readonly blackholeRoute?: boolean;
  /** The pod's node selector. */
  readonly nodeSelector: Workload['nodeSelector'];
  /** The user's options for flanneld's own container, where there are any. */
  readonly container?: Pick<Workload, 'env' | 'resources'>;
}

/** `FlanneldProps`, checked and settled. */
export interface FlanneldConfig {
  readonly facts: ClusterFacts;
  readonly backendType: string;
  readonly transport: Transport;
  readonly underlay: Underlay;
  readonly mtu: FlannelMtu;
  /** Undefined where traffic is not encrypted. */
  readonly guards?: Guards;
  readonly removeGuards: boolean;
  readonly ipMasq: boolean;
  readonly ipMasqFullyRandom: boolean;
  readonly nftables: boolean;
  readonly blackholeRoute: boolean;
  readonly healthPort: number;
  readonly verbosity: number;
}

/** Whether the flanneld image is a release before `0.minor.patch`. A tag that names no release counts as current. */
export function flanneldBefore({ images }: ClusterFacts, minor: number, patch: number): boolean {
  const parts = /^v?0\.(\d+)\.(\d+)/.exec(images.tag('flannel'));
  return parts !== null && (Number(parts[1]) - minor || Number(parts[2]) - patch) < 0;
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
    nodeSelector: host.nodeSelector,
    env: host.container?.env ?? {},
  });
  const config: FlanneldConfig = {
    ...props,
    facts,
    backendType: props.backend.type,
    transport,
    underlay,
    mtu: resolveMtu(context, {
      facts,
      underlay,
      ifaceMtu: props.ifaceMtu,
      transport,
      needsFigure: host.needsPodMtu ?? false,
    }),
    guards: guardsOf(facts, underlay, transport, host),
    blackholeRoute: (host.blackholeRoute ?? false) && !flanneldBefore(facts, 27, 1),
  };
  checkOptions(context, config, host);
  claimPodNetwork(context, config, host);
  return config;
}

function guardsOf(
  { podCidrs }: ClusterFacts,
  { mesh }: Underlay,
  transport: Transport,
  host: FlanneldHost,
): Guards | undefined {
  // flanneld deletes flannel-wg whenever it stops, and the pod range would then follow the default route.
  if (!mesh) return transport.encrypts ? { ranges: podCidrs } : undefined;
  const [flow] = transport.flows;
  return podGuards(mesh, mesh.agent ? 'agent' : 'hosts', {
    ranges: podCidrs,
    interfaces: [...Object.values(transport.devices), ...host.podInterfaces],
    overlay: flow && (flow.protocol === 'UDP' ? `udp dport ${flow.port}` : 'meta l4proto 4'),
  });
}

function checkOptions(context: ConstructContext, config: FlanneldConfig, host: FlanneldHost): void {
  const { facts, guards, removeGuards, nftables, ipMasq, ipMasqFullyRandom } = config;
  const { propPath } = context;
  const tooOld = (floor: string): string =>
    `needs flannel ${floor}, but the image's tag is ${facts.images.tag('flannel')}; use a newer one, or leave it out`;
  if (nftables && flanneldBefore(facts, 25, 0)) propPath.at('nftables').invalid(true, tooOld('v0.25.0'));
  if (!ipMasqFullyRandom && flanneldBefore(facts, 27, 4)) {
    propPath.at('ipMasqFullyRandom').invalid(false, tooOld('v0.27.4'));
  }
  if (!ipMasqFullyRandom && !ipMasq) {
    propPath.at('ipMasqFullyRandom').invalid(false, 'means nothing without ipMasq; remove it');
  }
  if (guards && removeGuards) {
    propPath.at('removeGuards').invalid(true, 'would let this encrypted install leak; remove it');
  }
  const limit = host.container?.resources.limits.memory;
  if (limit && limit.amount < 128 * 2 ** 20) {
    context.warn(
      'flannel-memory-limit',
      `flanneld is often killed under a memory limit of ${limit.text}; use 128Mi or more, or no limit`,
    );
  }
}

function claimPodNetwork(
  context: ConstructContext,
  { facts, transport, underlay: { mesh }, mtu, healthPort }: FlanneldConfig,
  host: FlanneldHost,
): void {
  context.claim('podNetworks', {
    name: host.name,
    enforcesPolicy: host.enforcesPolicy,
    blocksPerNode: 'one',
    datapath: { encapsulations: [transport.name], mtuLayers: mtu.layers, meshPath: mesh?.construct.node.path },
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
  for (const family of facts.families) {
    const device = transport.devices[family];
    const overlayDevice = transport.directRouting ? undefined : device;
    if (mesh) {
      context.claim('encryption', { kind: 'interface', family, interfaceName: mesh.interfaceName, overlayDevice });
    }
    if (transport.encrypts) context.claim('encryption', { kind: 'interface', family, interfaceName: device! });
  }
  // Only the node's own kubelet calls it, so it needs no flow.
  context.claim('hostPorts', { protocol: 'TCP', port: healthPort, purpose: 'flanneld health', prop: 'healthPort' });
  const from: readonly FlowPeer[] = mesh?.cidrs ?? [transport.keepsAlive ? 'anywhere' : 'nodes'];
  for (const { protocol, port, option, family } of transport.flows) {
    const purpose = `Flannel ${transport.name}`;
    context.claim('hostFlows', { protocol, port, purpose, from, family, interfaceName: mesh?.interfaceName });
    if (protocol === 'UDP') {
      context.claim('hostPorts', { protocol, port: port!, purpose, prop: `the backend's ${option}` });
    }
  }
}
