// Every id that a construct can raise, with the sentence that docs/warnings.md shows for it. Users acknowledge by id,
// so an id never changes. A construct raises either kind with `context.warn(id, message)`.

/**
 * The app would protect less than it seems to, or lock people out of the nodes.
 * Each hazard stops the synth until it is acknowledged.
 */
export const HAZARDS = {
  'bgp-filter-rejects-nothing':
    "A list of BGP filter rules only accepts, or a peer's filters reject nothing of its IP family, so the routes " +
    'that they do not name still pass.',
  'bgp-password-unchecked':
    'A BGP password is for a Calico installed elsewhere, which peers with no password while the Secret is missing.',
  'calico-deny-misses-local-pods':
    "A node's ingress rule denies pods, but the node's own pods reach it without passing its ingress policy.",
  'calico-deny-never-matches':
    "A Deny is for a Service's cluster IP or for pods on the host's network, or is in a `doNotTrack` policy that " +
    'Felix ignores.',
  'calico-etcd-without-tls':
    'Calico talks to etcd with no TLS, so whoever reaches etcd can read and change its policy.',
  'calico-failsafe-overrides-deny':
    "A Deny covers one of Felix's failsafe ports, which stay open on host endpoints whatever a policy says.",
  'calico-host-endpoint-denies':
    'A host endpoint has no profile, so Calico drops all of its traffic, in both directions, that no policy ' +
    'or failsafe allows.',
  'calico-http-needs-dikastes':
    "A rule matches HTTP requests, which only Calico's Dikastes sidecar enforces. Without it the rule admits " +
    'every request.',
  'calico-node-selector':
    "calico-node is kept to some nodes, so the others are without Calico's network, policies and host firewall.",
  'calico-policy-cuts-nodes':
    'A global policy for pods also selects the nodes, and would cut off the kubelet or image pulls. Or a policy for ' +
    'the nodes only denies or logs some traffic, and the end of its tier drops all the rest.',
  'calico-policy-invalid':
    'Calico ignores an included or patched policy, or a part of it, such as a selector or CIDR that it cannot parse.',
  'calico-policy-unreadable':
    'A policy, or an object that bears on policy, has an unknown field, a bad value or a placeholder, and so cannot ' +
    'be checked.',
  'calico-tier-near-miss':
    '`CalicoTier.fromName` names what looks like a typo of a known tier, and a policy whose tier is missing runs last.',
  'calico-wireguard-ipv6-unknown':
    'WireGuard is switched on for an existing Calico with no network, so whether it has IPv6 pods is unknown.',
  'calico-wireguard-opt-out':
    'Some nodes, or one address family, are opted out of WireGuard, so that pod traffic goes in clear.',
  'calico-wireguard-unguarded-pool':
    "A disabled pool lies outside `podCidrs`, so WireGuard's guard does not cover the pods that it may still hold.",
  'flannel-policy-ignored': 'The app has a Kubernetes NetworkPolicy, which Flannel without `networkPolicy` ignores.',
  'flannel-unguarded-tunnel':
    "`ifaceCanReach` is a private address outside `nodeCidrs`. If it is a tunnel's, a new node sends pod traffic in " +
    'clear until the tunnel first comes up.',
  'mesh-keys-unconfined':
    "The mesh has neither an admission policy nor a pre-shared key, so one node's token can take any other's place.",
  'mesh-unused':
    'A WireGuard mesh stands beside a pod network that was not given it, so it does not encrypt pod traffic.',
  'monitoring-gap':
    'A construct serves no metrics that `NetworkMonitoring` can read, so no alert would tell of its faults.',
  'monitoring-scrapers-unenforced':
    '`NetworkMonitoring` names its scrapers, but the app has no host firewall or default-deny to keep others out.',
  'openvpn-callers-unenforced':
    'A forwarded port or an exporter names its callers, but no default-deny of the app keeps other pods out.',
  'openvpn-open-node-port':
    "An OpenVPN gateway's load balancer admits only some addresses, while its node port admits all.",
  'openvpn-shared-issuer':
    'An OpenVPN gateway trusts a ClusterIssuer, from which any namespace can get a certificate with a ' +
    "client's name.",
  'openvpn-unknown-directive':
    'An OpenVPN gateway has an extra directive that the library does not know, and which may weaken it.',
  'scraper-cidrs-unenforced':
    '`metrics.scraperCidrs` is set, but the app has no `HostFirewall` to keep other addresses from the metrics.',
  'typha-shared-issuer':
    "Typha trusts a ClusterIssuer, from which any namespace can get a certificate with calico-node's name.",
  'typha-without-tls': "Typha has no mutual TLS, so whoever reaches its port can read all of Calico's data.",
} as const;

/** Advice. Each is printed, and stops the synth only under `strict`. */
export const WARNINGS = {
  'bgp-coverage-unknown':
    'The node mesh is off, and the peers are chosen by racks, names or labels, so synth cannot tell whether ' +
    'every node gets routes.',
  'bgp-mesh-beside-reflectors':
    'There are route reflectors while the node mesh is still on, which is right only during a move to them.',
  'bgp-single-reflector': 'There is one route reflector, and its nodes lose their routes when it is down.',
  'calico-ipv6-unencapsulated':
    'IPIP was chosen for a dual-stack cluster. It cannot carry IPv6, which is then routed plainly.',
  'calico-kubernetes-untested': '`kubernetesVersion` is outside the range on which upstream tests this Calico release.',
  'calico-other-release':
    "An image tag of Calico names another line than `version`, or another release than Calico's other images. " +
    'RBAC, CRDs and commands change with each line.',
  'calico-policy-migrator-waits':
    'With etcd, kube-controllers cleans up nothing and makes no host endpoint until every pod of a DaemonSet ' +
    '`calico-node` is ready, unless calicoctl switches its policy migration off.',
  'calico-version-unknown': 'An existing Calico is newer than every line that the library knows.',
  'calico-policy-cuts-dns':
    "A policy governs its pods' egress, and no policy in the app lets them reach the cluster's DNS.",
  'calico-policy-cuts-kube-system':
    'A policy also selects the DNS pods or kube-controllers, and would cut them off from their clients or the ' +
    'API server.',
  'calico-pool-unadvertised':
    'A LoadBalancer pool is on an install with no BGP, or on an existing one with peers and no `CalicoBgpSettings`, ' +
    'so nothing tells the network where its addresses are.',
  'calico-pools-incomplete':
    'Synth cannot tell that every pod gets an address: no pool is for all pods, or the pools are in etcd.',
  'calico-rule-many-protocols':
    'A rule excludes ports of several protocols, which takes one Calico rule for each other protocol.',
  'calico-rule-misses-tunnel-address':
    "A rule admits the nodes' CIDR to pods, but other nodes arrive from their tunnel addresses, in the pod CIDR.",
  'calico-rule-never-matches':
    "A rule that is not a Deny is for a Service's cluster IP or for pods on the host's network, or Calico cannot " +
    'enforce it as written.',
  'calico-tier-denies-the-rest':
    "A policy only denies or logs some of its pods' traffic, and the end of its tier drops all the rest.",
  'calico-wireguard-needs-nat':
    "Pods reach the nodes without NAT, so Calico's WireGuard drops the replies from other nodes' own addresses.",
  'flannel-direct-routing':
    "vxlan's direct routes over a tunnel are lost when the tunnel goes down, and flanneld never repairs them.",
  'flannel-memory-limit': 'flanneld has a memory limit below 128Mi, under which it is killed on larger clusters.',
  'flannel-mtu-assumed': "The pods' MTU cannot be detected on the node in this setup, so links of 1500 are assumed.",
  'host-firewall-closes-node-port':
    "A lockdown closes the node port of a load balancer's Service, as Kubernetes chooses that port only later.",
  'mesh-allowed-ips':
    "Pod packets enter an existing mesh unwrapped, which passes them only if each peer's AllowedIPs holds its " +
    'podCIDR.',
  'mesh-needs-masquerade':
    "Without masquerading, the mesh drops unwrapped packets to pods from any address but a pod's or the mesh's.",
  'namespace-needs-privileged':
    'Pods that need the Pod Security level `privileged` run in a namespace that the library does not create, ' +
    'and so does not label.',
  'object-needs-server-side-apply':
    'An object is larger than the 256 KiB that a client-side `kubectl apply` can record, which then fails.',
  'openvpn-client-outlives-ca':
    "An OpenVPN client's certificate lasts over three years, so the CA certificate in its profile may expire first.",
  'openvpn-client-without-access': 'An OpenVPN client can connect, but is granted nothing.',
  'openvpn-cpu-limit': 'An OpenVPN pod has a CPU limit under 500m, which throttles all traffic in its tunnel.',
  'openvpn-grants-everything': 'An OpenVPN client is granted 0.0.0.0/0, which includes every pod, Service and node.',
  'openvpn-home-range':
    "An OpenVPN gateway pushes a range that home routers use, so it may clash with a client's own network.",
  'openvpn-internal-gateway': "An OpenVPN site client dials a name that only the gateway's own cluster resolves.",
  'openvpn-issuer-root':
    'An OpenVPN gateway uses your own issuer, and admits the certificates of every other CA under the same root too.',
  'openvpn-no-tls-crypt':
    'An OpenVPN gateway is exposed outside the cluster without a tls-crypt key, so anyone can start a TLS ' +
    'handshake with it.',
  'openvpn-node-port-range':
    "An OpenVPN gateway's node port lies outside 30000-32767, which an API server refuses by default.",
  'openvpn-pods-include-nodes':
    "An OpenVPN client is granted the pods, whose CIDRs are also the nodes' network, as on EKS.",
  'typha-cert-manager-bootstrap':
    "Typha's certificates come from cert-manager, which on a new cluster has no pod network to run on until " +
    'it has issued them.',
  'typha-more-replicas-than-nodes': 'Typha has more replicas than `nodeCount`, and only one fits on a node.',
} as const;

export type WarningId = keyof typeof HAZARDS | keyof typeof WARNINGS;

export const WARNING_IDS = Object.keys({ ...HAZARDS, ...WARNINGS }) as WarningId[];

/** Something that is legal but risky. */
export interface NetworkWarning {
  /** The stable id, which `acknowledge` takes. */
  readonly id: string;
  /** The path of the construct that the warning is about. */
  readonly path: string;
  /** What is risky, and what to do. */
  readonly message: string;
  /** Whether the warning is a hazard, which stops the synth until it is acknowledged. */
  readonly hazard: boolean;
}
