import { LINK_FIELDS, MeshAgent, MeshLink, RANGE_PROPS, resolveLink } from './link';
import { WireGuardEndpointType, WireGuardMeshProps } from './mesh-props';
import { nameOf } from '../../kube/component';
import { KEY_PREFIX } from '../../kube/manifest';
import { SecretKeyRef, secretKeyRef } from '../../kube/secret-key-ref';
import { Workload, WORKLOAD_FIELDS } from '../../kube/workload-options';
import { ClusterFacts } from '../../model/facts';
import { nodeBlocks, NodeBlocks } from '../../model/node-blocks';
import { ConstructContext } from '../../network/construct-context';
import { resolveNamespace } from '../../network/namespace';
import { ADDRESS_BITS, IpAddress } from '../../values/address';
import { dnsLabel } from '../../values/names';
import { bool, integer, memberOf, optional, refine, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

const FIRST_MINOR_WITH_POLICIES = 30;
const PREFIX = 'wireguard-';

const meshName = refine(dnsLabel, (name, propPath) =>
  name.length + PREFIX.length <= 63
    ? name
    : propPath.invalid(name, `is too long; use at most ${63 - PREFIX.length} characters`),
);

export const parseMeshProps = struct<WireGuardMeshProps>()({
  ...WORKLOAD_FIELDS,
  ...LINK_FIELDS,
  // It is part of the annotations' keys.
  interfaceName: refine(LINK_FIELDS.interfaceName, (name, propPath) =>
    /^[A-Za-z]/.test(name) ? name : propPath.invalid(name, 'does not start with a letter; write it like "wg0"'),
  ),
  name: optional(meshName),
  namespace: optional(dnsLabel),
  endpointType: withDefault(
    memberOf(WireGuardEndpointType, 'WireGuardEndpointType'),
    WireGuardEndpointType.INTERNAL_IP,
  ),
  persistentKeepaliveSeconds: withDefault(integer(0, 65535), 0),
  presharedKey: optional(secretKeyRef),
  syncIntervalSeconds: withDefault(integer(2, 3600), 10),
  userspace: withDefault(bool, false),
  admissionPolicy: optional(bool),
  uninstall: withDefault(bool, false),
});

/** `WireGuardMeshProps`, checked and settled. */
export interface MeshConfig extends MeshLink {
  readonly agent: MeshAgent;
  readonly facts: ClusterFacts;
  readonly name: string;
  /** The name of its cluster-scoped objects. */
  readonly clusterName: string;
  readonly namespace: string;
  /** The pod range whose blocks number the nodes, and then the other family's. */
  readonly blocks: readonly NodeBlocks[];
  readonly endpointType: WireGuardEndpointType;
  readonly persistentKeepaliveSeconds: number;
  readonly presharedKey?: SecretKeyRef;
  readonly syncIntervalSeconds: number;
  readonly userspace: boolean;
  readonly workload: Workload;
}

export function resolveMesh(context: ConstructContext, props: ReturnType<typeof parseMeshProps>): MeshConfig {
  const facts = props.network._facts;
  const name = nameOf(context.construct, props.name, meshName);
  const agent = {
    nodeSelector: props.nodeSelector,
    annotations: {
      key: `${KEY_PREFIX}/${props.interfaceName}-public-key`,
      endpoint: `${KEY_PREFIX}/${props.interfaceName}-endpoint`,
    },
    admissionPolicy: resolveAdmissionPolicy(context, props.admissionPolicy, facts.kubernetesMinor),
    uninstall: props.uninstall,
  };
  const link = resolveLink(context, props, agent);
  const blocks = nodeBlocks(facts, context.propPath);
  checkRanges(link, blocks[0], facts, context.propPath);
  // Behind NAT a peer's packets come from an address that no Node lists.
  const behindNat = props.endpointType === WireGuardEndpointType.EXTERNAL_IP || props.persistentKeepaliveSeconds > 0;
  if (!props.uninstall) {
    context.claimListener({
      protocol: 'UDP',
      port: link.port,
      purpose: 'WireGuard mesh',
      prop: 'port',
      from: [behindNat ? 'anywhere' : 'nodes'],
      family: 'either',
    });
  }
  const clusterName = PREFIX + name;
  const namespace = resolveNamespace(context, {
    given: props.namespace,
    own: clusterName,
    followsChart: true,
    level: 'privileged',
  });
  return { ...props, ...link, agent, facts, name, clusterName, namespace, blocks, workload: props };
}

function resolveAdmissionPolicy(
  context: ConstructContext,
  given: boolean | undefined,
  minor: number | undefined,
): boolean {
  const served = minor === undefined || minor >= FIRST_MINOR_WITH_POLICIES;
  if (given && !served) {
    context.propPath
      .at('admissionPolicy')
      .invalid(given, `needs Kubernetes 1.30, but kubernetesVersion is 1.${minor}; upgrade, or leave it out`);
  }
  const wanted = given ?? served;
  const fix = served
    ? 'remove admissionPolicy: false'
    : `the admission policy that stops this needs Kubernetes 1.30, not 1.${minor}`;
  if (!wanted) context.warn('mesh-keys-unconfined', `one node's token can replace any other node's key; ${fix}`);
  return wanted;
}

function checkRanges(
  { cidrs }: MeshLink,
  { range: pods, maskSize }: NodeBlocks,
  { apiServer }: ClusterFacts,
  propPath: PropPath,
): void {
  const nodeBits = maskSize - pods.prefix;
  cidrs.forEach((range, index) => {
    const at = propPath.at(RANGE_PROPS[index]);
    // The first and last address of a range are no node's, so it takes one more bit.
    const longest = ADDRESS_BITS[range.family] - 1 - Math.max(nodeBits, 1);
    if (range.prefix > longest) {
      at.invalid(
        String(range),
        `is too small for the ${2 ** nodeBits} nodes that ${pods} holds in blocks of /${maskSize}; use a /${longest} or larger`,
      );
    }
    if (apiServer?.host instanceof IpAddress && range.contains(apiServer.host)) {
      at.invalid(
        String(range),
        `holds the API server ${apiServer.host}, which the mesh needs before it is up; pick a range outside it`,
      );
    }
  });
}
