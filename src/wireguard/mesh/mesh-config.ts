import { CIDR_PROPS, LINK_FIELDS, MeshAgent, MeshLink, resolveLink } from './link';
import { WireGuardEndpointType, WireGuardMeshProps } from './mesh-props';
import { nameOf } from '../../kube/component';
import { KEY_PREFIX } from '../../kube/manifest';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { Workload, WORKLOAD_FIELDS } from '../../kube/workload-options';
import { ClusterFacts, FIRST_MINOR_WITH_ADMISSION_POLICIES } from '../../model/facts';
import { nodeBlocks, NodeBlocks } from '../../model/node-blocks';
import { ConstructContext } from '../../network/construct-context';
import { resolveNamespace } from '../../network/namespace';
import { ADDRESS_BITS, IpAddress } from '../../values/address';
import { dnsLabel } from '../../values/names';
import { bool, integer, memberOf, optional, refine, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { tunnelExporterOptions } from '../exporter/options';
import { presharedKey } from '../psk';

const NAME_PREFIX = 'wireguard-';
const MAX_NAME_LENGTH = 63 - NAME_PREFIX.length;

const meshName = refine(dnsLabel, (name, propPath) => {
  if (name.length > MAX_NAME_LENGTH) propPath.invalid(name, `is too long; use at most ${MAX_NAME_LENGTH} characters`);
  return name;
});

/** The kernel refuses the first two, and `ip` and `wg` read the others as part of a command. */
const COMMAND_WORD = /^(all|default|interfaces|up|down|dev|name|type|link|help)$/;
/** The guards let pod traffic out by these, and Felix takes any `cali*` for a pod's. */
const TAKEN_NAME = /^(lo|cni0|flannel[-.].*|cali.*)$/;

/** The interface's name is part of the keys of the Node annotations, which limits how it may start. */
const meshInterfaceName = refine(LINK_FIELDS.interfaceName, (name, propPath) => {
  if (!/^[A-Za-z]/.test(name)) propPath.invalid(name, 'does not start with a letter; write it like "wg0"');
  if (COMMAND_WORD.test(name)) propPath.invalid(name, 'is a word of the kernel, ip or wg; write it like "wg0"');
  if (TAKEN_NAME.test(name)) {
    propPath.invalid(name, `is a name of the node's or the pod network's own; write it like "wg0"`);
  }
  return name;
});

const endpointType = memberOf(WireGuardEndpointType, 'WireGuardEndpointType');

export const parseMeshProps = struct<WireGuardMeshProps>()({
  ...WORKLOAD_FIELDS,
  ...LINK_FIELDS,
  interfaceName: meshInterfaceName,
  name: optional(meshName),
  namespace: optional(dnsLabel),
  endpointType: withDefault(endpointType, WireGuardEndpointType.INTERNAL_IP),
  persistentKeepaliveSeconds: withDefault(integer(0, 65535), 0),
  presharedKey,
  syncIntervalSeconds: withDefault(integer(2, 3600), 10),
  userspace: withDefault(bool, false),
  admissionPolicy: optional(bool),
  uninstall: withDefault(bool, false),
  metrics: optional(tunnelExporterOptions),
});

type ParsedMeshProps = ReturnType<typeof parseMeshProps>;

/** `WireGuardMeshProps`, checked and with defaults filled in. */
export interface MeshConfig extends MeshLink {
  readonly agent: MeshAgent;
  readonly facts: ClusterFacts;
  readonly name: string;
  /** The name of the mesh's cluster-scoped objects. */
  readonly clusterScopedName: string;
  readonly namespace: string;
  /** How each family's pod CIDR is split among the nodes. A node's block of the first one decides its mesh address. */
  readonly blocks: readonly NodeBlocks[];
  readonly endpointType: WireGuardEndpointType;
  readonly persistentKeepaliveSeconds: number;
  readonly presharedKey?: SecretKeyRef;
  readonly syncIntervalSeconds: number;
  readonly userspace: boolean;
  readonly workload: Workload;
}

export function resolveMesh(context: ConstructContext, props: ParsedMeshProps): MeshConfig {
  const facts = props.network._facts;
  const name = nameOf(context.construct, props.name, meshName);
  const agent = resolveAgent(context, props);
  const link = resolveLink(context, props, agent);
  const blocks = nodeBlocks(facts, context.propPath);
  checkCidrs(link, blocks[0], facts, context.propPath);
  if (!props.uninstall) claimPort(context, props);
  const clusterScopedName = NAME_PREFIX + name;
  const namespace = resolveNamespace(context, {
    given: props.namespace,
    own: clusterScopedName,
    followsChart: true,
    level: 'privileged',
  });
  return { ...props, ...link, agent, facts, name, clusterScopedName, namespace, blocks, workload: props };
}

function resolveAgent(context: ConstructContext, props: ParsedMeshProps): MeshAgent {
  return {
    nodeSelector: props.nodeSelector,
    nodeAffinity: props.nodeAffinity,
    annotations: {
      key: `${KEY_PREFIX}/${props.interfaceName}-public-key`,
      endpoint: `${KEY_PREFIX}/${props.interfaceName}-endpoint`,
      addresses: `${KEY_PREFIX}/${props.interfaceName}-addresses`,
    },
    admissionPolicy: resolveAdmissionPolicy(context, props),
    uninstall: props.uninstall,
  };
}

function resolveAdmissionPolicy(context: ConstructContext, props: ParsedMeshProps): boolean {
  const minor = props.network._facts.kubernetesMinor;
  if (minor === undefined && props.admissionPolicy !== false) {
    context.propPath
      .at('network')
      .error(
        'has no kubernetesVersion, and only 1.30 and later take the admission policy that keeps each agent ' +
          "to its own Node; set it like kubernetesVersion: '1.34'",
      );
  }
  const isSupported = minor === undefined || minor >= FIRST_MINOR_WITH_ADMISSION_POLICIES;
  if (props.admissionPolicy && !isSupported) {
    const problem = `needs Kubernetes 1.30, but kubernetesVersion is 1.${minor}; upgrade, or leave it out`;
    context.propPath.at('admissionPolicy').invalid(true, problem);
  }
  const isEnabled = props.admissionPolicy ?? isSupported;
  // With a pre-shared key, whoever replaces a node's key can cut the node off, but not take its place.
  if (!isEnabled && !props.presharedKey) {
    const fix = isSupported
      ? 'remove admissionPolicy: false, or set presharedKey'
      : `set presharedKey, as the admission policy that stops this needs Kubernetes 1.30, not 1.${minor}`;
    context.warn('mesh-keys-unconfined', `one node's token can replace any other node's key; ${fix}`);
  }
  return isEnabled;
}

function claimPort(context: ConstructContext, props: ParsedMeshProps): void {
  // Behind NAT a peer's packets come from an address that no Node lists.
  const behindNat = props.endpointType === WireGuardEndpointType.EXTERNAL_IP || props.persistentKeepaliveSeconds > 0;
  context.claimListener({
    protocol: 'UDP',
    port: props.port,
    purpose: 'WireGuard mesh',
    prop: 'port',
    from: [behindNat ? 'anywhere' : 'nodes'],
    family: 'either',
  });
}

/** Each of the mesh's CIDRs must have an address for every possible node, and must not contain the API server. */
function checkCidrs(link: MeshLink, blocks: NodeBlocks, { apiServer }: ClusterFacts, propPath: PropPath): void {
  const { range: podCidr, maskSize } = blocks;
  const nodeBits = maskSize - podCidr.prefix;
  // No node gets the first or the last address of a CIDR, so the CIDR needs one more bit.
  const hostBits = Math.max(nodeBits, 1) + 1;
  for (const [index, meshCidr] of link.cidrs.entries()) {
    const cidrPath = propPath.at(CIDR_PROPS[index]);
    const maxPrefixLength = ADDRESS_BITS[meshCidr.family] - hostBits;
    if (meshCidr.prefix > maxPrefixLength) {
      const problem =
        `is too small for the ${2 ** nodeBits} nodes that ${podCidr} holds in blocks of /${maskSize}; ` +
        `use a /${maxPrefixLength} or larger`;
      cidrPath.invalid(String(meshCidr), problem);
    }
    if (apiServer?.host instanceof IpAddress && meshCidr.contains(apiServer.host)) {
      const problem =
        `holds the API server ${apiServer.host}, which the mesh needs before it is up; ` + 'pick a range outside it';
      cidrPath.invalid(String(meshCidr), problem);
    }
  }
}
