import { Construct } from 'constructs';
import { NodeRequirement } from '../../kube/node-affinity';
import { ClusterModel, podNetworkOf } from '../../model/cluster-model';
import { ClusterNetwork, clusterNetwork } from '../../network/cluster-network';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, cidr } from '../../values/address';
import { MIN_MTU, mtu } from '../../values/mtu';
import { interfaceName } from '../../values/names';
import { optional, Parsed, withDefault } from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';
import { refuseUnusableRange } from '../../values/unusable-ranges';
import { OVERHEAD_OVER_IPV4, WIREGUARD_OVERHEAD, WIREGUARD_PORT } from '../protocol';

/** The parsers of the props that `WireGuardMesh` and `WireGuardMesh.fromExisting` share. */
export const LINK_FIELDS = {
  network: clusterNetwork,
  cidr,
  cidrV6: optional(cidr),
  interfaceName: withDefault(interfaceName, 'wg0'),
  port: withDefault(portNumber, WIREGUARD_PORT),
  mtu: optional(mtu),
};

type LinkProps = Parsed<typeof LINK_FIELDS>;

/** The settings of the agent: the DaemonSet that creates the mesh's interface and peers on each node. */
export interface MeshAgent {
  readonly nodeSelector: Readonly<Record<string, string>>;
  readonly nodeAffinity?: readonly NodeRequirement[];
  /** The Node annotations that the agents read. */
  readonly annotations: {
    readonly key: string;
    readonly endpoint: string;
    /** Changes with the Node's podCIDRs and addresses, which a watch of metadata does not show. */
    readonly addresses: string;
  };
  readonly admissionPolicy: boolean;
  readonly uninstall: boolean;
}

/** What a pod network needs to know about a mesh to run on it. */
export interface MeshLink {
  readonly construct: Construct;
  readonly network: ClusterNetwork;
  /** One CIDR for each IP family, IPv4 first. */
  readonly cidrs: readonly Cidr[];
  readonly interfaceName: string;
  readonly port: number;
  readonly mtu?: number;
  /** Undefined for a mesh that the hosts already have. */
  readonly agent?: MeshAgent;
}

/** The name of the prop behind each item of `MeshLink.cidrs`. */
export const CIDR_PROPS = ['cidr', 'cidrV6'] as const;

/** Checks the props that every mesh has, and claims the mesh's CIDRs and interface. */
export function resolveLink(context: ConstructContext, props: LinkProps, agent?: MeshAgent): MeshLink {
  const cidrs = resolveCidrs(props, context.propPath);
  for (const [index, meshCidr] of cidrs.entries()) {
    context.claim('ranges', {
      prop: CIDR_PROPS[index],
      cidr: meshCidr,
      role: 'mesh',
      mayOverlap: agent ? [] : ['nodes'],
    });
  }
  context.claim('meshes', { interfaceName: props.interfaceName, cidrs });
  if (!agent?.uninstall) {
    context.warn('mesh-unused', (model) => unusedMeshWarning(model, context.path, props.interfaceName));
  }
  return {
    construct: context.construct,
    network: props.network,
    cidrs,
    interfaceName: props.interfaceName,
    port: props.port,
    mtu: resolveMtu(props, cidrs, context.propPath),
    agent,
  };
}

function unusedMeshWarning(model: ClusterModel, meshPath: string, meshInterface: string): string | undefined {
  const podNetwork = podNetworkOf(model);
  const usedMeshPath = podNetwork?.datapath?.meshPath;
  if (!podNetwork || usedMeshPath === meshPath) return undefined;
  const podNetworkTitle = `${podNetwork.name} of ${podNetwork.owner}`;
  if (usedMeshPath) {
    return (
      `${podNetworkTitle} runs on the mesh ${usedMeshPath}, so ${meshInterface} carries no pod traffic; ` +
      'remove this mesh, unless the hosts use it'
    );
  }
  // If the pod network encrypts by itself, the mesh is evidently meant for the hosts.
  if (model.encryption.length > 0) return undefined;
  return (
    `${podNetworkTitle} is not bound to ${meshInterface}, so pod traffic can cross the network in clear; ` +
    'pass this mesh to Flannel or Canal as mesh'
  );
}

function resolveCidrs(props: LinkProps, propPath: PropPath): Cidr[] {
  const { cidrV6 } = props;
  if (cidrV6?.family === 4) {
    propPath.at('cidrV6').invalid(String(cidrV6), 'is IPv4; give an IPv6 range, like "fd00:10:250::/64"');
  }
  if (cidrV6 && props.cidr.family === 6) {
    propPath.at('cidrV6').invalid(String(cidrV6), 'is a second IPv6 range; make cidr the IPv4 one, or remove this one');
  }
  const cidrs = cidrV6 ? [props.cidr, cidrV6] : [props.cidr];
  cidrs.forEach((meshCidr, index) => refuseUnusableRange(meshCidr, propPath.at(CIDR_PROPS[index])));
  return cidrs;
}

function resolveMtu(props: LinkProps, cidrs: Cidr[], propPath: PropPath): number | undefined {
  const linkMtu = props.network._facts.mtu;
  const defaultMtu = linkMtu === undefined ? undefined : linkMtu - WIREGUARD_OVERHEAD;
  if (props.mtu !== undefined && linkMtu !== undefined && props.mtu > linkMtu - OVERHEAD_OVER_IPV4) {
    const problem = `does not fit in links of ${linkMtu} with WireGuard's headers; use ${defaultMtu}, or leave it out`;
    propPath.at('mtu').invalid(props.mtu, problem);
  }
  const meshMtu = props.mtu ?? defaultMtu;
  // IPv6 comes last, and has the higher minimum.
  const { family } = cidrs[cidrs.length - 1];
  if (meshMtu !== undefined && meshMtu < MIN_MTU[family]) {
    const prop = props.mtu ? 'mtu' : "mtu (by default the network's less 80)";
    propPath.at(prop).invalid(meshMtu, `is too small for IPv${family}; it needs at least ${MIN_MTU[family]}`);
  }
  return meshMtu;
}
