import { Claims, MeshClaim, PodNetworkClaim, VpnPeerClaim } from './claims';

/** A value with the path of the construct that it comes from. */
export type Owned<T> = T & { readonly owner: string };

/** Names one Kubernetes object. */
export interface ObjectRef {
  /** Empty for the core group. */
  readonly apiGroup: string;
  readonly kind: string;
  /** Undefined for a cluster-scoped object. */
  readonly namespace?: string;
  readonly name: string;
}

/** An object as it will be written, JSON patches included. */
export interface RenderedObject extends ObjectRef {
  readonly manifest: any;
}

/**
 * One cluster at one moment: the claims and objects of the constructs that are in the tree.
 * Each list is sorted by owner, so that the order in which the constructs were made does not show.
 */
export type ClusterModel = { readonly [Kind in keyof Claims]: readonly Owned<Claims[Kind]>[] } & {
  readonly objects: readonly Owned<ObjectRef>[];
};

/** Such as `DaemonSet kube-system/calico-node`. */
export function describeObject({ kind, namespace, name }: ObjectRef): string {
  return namespace === undefined ? `${kind} ${name}` : `${kind} ${namespace}/${name}`;
}

/** The cluster's pod network. A second one fails validation. */
export function podNetworkOf(model: ClusterModel): Owned<PodNetworkClaim> | undefined {
  return model.podNetworks[0];
}

/** The mesh that carries the pods' traffic, if one does. */
export function podMeshOf(model: ClusterModel): MeshClaim | undefined {
  const meshPath = podNetworkOf(model)?.datapath?.meshPath;
  return model.meshes.find(({ owner }) => owner === meshPath);
}

/** The clients and sites of every VPN gateway. */
export function vpnPeersOf({ neighbours }: Pick<ClusterModel, 'neighbours'>): Owned<VpnPeerClaim>[] {
  return neighbours.flatMap((neighbour) => ('groups' in neighbour ? [neighbour] : []));
}

/** The pods' MTU, where the app works it out. */
export function podMtuOf(model: ClusterModel): number | undefined {
  return podNetworkOf(model)?.datapath?.mtuLayers.at(-1)?.mtu;
}
