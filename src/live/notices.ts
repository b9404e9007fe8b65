/** Why `apply` refuses, by id. An id never changes. */
export const REFUSALS = {
  'kind-not-served': 'The cluster has no API for an object of the app.',
  'namespace-missing': "An object's namespace is neither in the cluster nor in the app.",
  'server-refuses': 'The API server refuses an object in a dry run.',
  'pool-in-use': 'A pool that has allocations would be removed.',
  'pool-range': "A pool's CIDR or block size would change, or it would overlap another pool.",
  'pool-encapsulation': 'A pool that has allocations would change its tunnel.',
  'bgp-stops': 'BGP would stop while a pool or a peer needs it.',
  'datapath-change': "The datastore, IPAM, the nodes' addresses, or a tunnel's backend or port would change.",
  'setting-not-stated': 'The cluster relies on a setting of Felix about which the app says nothing.',
  'wireguard-steps': 'The WireGuard guard would cut off nodes that do not encrypt, or eBPF would bypass it.',
  'kernel-too-old': "A node's kernel is older than the 5.6 that brought WireGuard.",
  'other-pod-network': 'Another pod network, or the Tigera operator, is there already.',
  'pod-network-removed': 'The pod network would be removed while pods use it.',
  'calico-version': 'The app skips a Calico line, or states another line than the cluster runs.',
  'calico-api-group': 'The cluster keeps its Calico objects in another API group.',
  'kubernetes-version': 'The app was made for a newer Kubernetes.',
  'pod-range': "A pod's address, or a Node's podCIDR, is outside podCidrs.",
  'service-range': "A Service's address is outside serviceCidrs.",
  'node-range': "A node's address is outside nodeCidrs.",
  'empty-input': 'A file or folder of the input is empty, and objects would be removed.',
  'other-inventory': 'An object belongs to another inventory.',
} as const;

export type RefusalId = keyof typeof REFUSALS;

/** No judgement of the user's makes these work, or brings the allocations back. */
const FINAL: readonly RefusalId[] = ['kind-not-served', 'namespace-missing', 'server-refuses', 'pool-in-use'];

/** The refusals that `--allow` turns into warnings. */
export const ALLOWABLE: readonly RefusalId[] = (Object.keys(REFUSALS) as RefusalId[]).filter(
  (id) => !FINAL.includes(id),
);

/** What a plan says without refusing, by id. */
export const ADVICE = {
  'setting-survives': 'A live setting is not in the app, and stays in force.',
  'setting-cleared': 'A live setting would survive `kubectl apply`, Argo CD or Flux. `apply` clears it.',
  'behaviour-changes': 'Pods will notice the change: NAT, the MTU, the way to their node, or a chained plugin.',
  'object-kept': 'An object has left the app, and is never removed.',
  'object-left-over': "An object looks like the library's, and is in neither the app nor an inventory.",
  'other-manager': 'Another tool also applies these objects, and may change them back.',
  'fact-outdated': 'The cluster runs a newer Kubernetes than the app states.',
  'connections-unknown': 'Some policy cannot be analysed, so more may open or close than is listed.',
  'order-not-safe': 'No order of the writes is known to keep every moment as closed as the old or the new state.',
} as const;

export type AdviceId = keyof typeof ADVICE;

export interface Notice {
  readonly id: RefusalId | AdviceId;
  readonly isRefusal: boolean;
  /** What is the matter, and after a semicolon what to do. */
  readonly message: string;
}

export function refusal(id: RefusalId, message: string): Notice {
  return { id, isRefusal: true, message };
}

export function advice(id: AdviceId, message: string): Notice {
  return { id, isRefusal: false, message };
}
