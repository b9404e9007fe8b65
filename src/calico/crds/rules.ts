// The rules that span several fields, in the API server's expression language (CEL). They refuse what the rules of
// upstream's CRDs refuse, using only what Kubernetes 1.25 can compile.

export interface CrdRule {
  readonly rule: string;
  readonly message: string;
}

/** Rules by kind, and by the path of the value that they call `self`. `[]` is each item, and `` the whole object. */
export type CrdRules = Readonly<Record<string, Readonly<Record<string, readonly CrdRule[]>>>>;

const has = (field: string): string => `has(self.${field})`;
const isFilled = (field: string): string => `(${has(field)} && size(self.${field}) != 0)`;
const is = (field: string, value: string): string => `(${has(field)} && self.${field} == ${value})`;
const lists = (field: string, item: string): string => `(${has(field)} && '${item}' in self.${field})`;
const either = (...conditions: string[]): string => `(${conditions.join(' || ')})`;

/** Refuses a value for which all the conditions hold. */
function never(conditions: readonly string[], message: string): CrdRule {
  return { rule: `!(${conditions.join(' && ')})`, message };
}

function notBoth(first: string, second: string): CrdRule {
  return never([isFilled(first), isFilled(second)], `give ${first} or ${second}, not both`);
}

/** The same rules for several kinds or paths. */
function forEach<T>(keys: readonly string[], value: T): Record<string, T> {
  return Object.fromEntries(keys.map((key) => [key, value]));
}

/** The paths below both lists of a policy's rules. */
function inRules(...paths: string[]): string[] {
  return ['spec.ingress[]', 'spec.egress[]'].flatMap((rule) => paths.map((path) => rule + path));
}

/** After a pool's `cidr` or `blockSize` has changed, Calico can hand out the same address twice. */
const FIXED_POOL_FIELDS = forEach(
  ['spec.cidr', 'spec.blockSize'],
  [{ rule: 'self == oldSelf', message: 'cannot change; add a new pool and disable this one' }],
);

const usesTunnel = (mode: string): string => `(${has(mode)} && self.${mode} != 'Never')`;
const IS_FOR_LOAD_BALANCERS = lists('allowedUses', 'LoadBalancer');
const POOL = [
  never([usesTunnel('ipipMode'), usesTunnel('vxlanMode')], 'set ipipMode or vxlanMode to Never'),
  never([usesTunnel('ipipMode'), "self.cidr.contains(':')"], 'IPIP cannot carry IPv6; set ipipMode to Never'),
  never(
    [IS_FOR_LOAD_BALANCERS, either(usesTunnel('ipipMode'), usesTunnel('vxlanMode'))],
    'a LoadBalancer pool has no tunnel; set ipipMode and vxlanMode to Never',
  ),
  never(
    [IS_FOR_LOAD_BALANCERS, either(lists('allowedUses', 'Workload'), lists('allowedUses', 'Tunnel'))],
    'LoadBalancer goes with no other of the allowedUses; give it a pool of its own',
  ),
];

const MESH = ['nodeMeshPassword', 'nodeMeshMaxRestartTime'].map((field) =>
  never([has(field), is('nodeToNodeMeshEnabled', 'false')], `${field} needs the node-to-node mesh`),
);

const HAS_AS_NUMBER = `(${has('asNumber')} && self.asNumber != 0)`;
const PEER = [
  notBoth('node', 'nodeSelector'),
  notBoth('peerIP', 'peerSelector'),
  notBoth('peerIP', 'localWorkloadSelector'),
  notBoth('peerSelector', 'localWorkloadSelector'),
  never([isFilled('peerSelector'), HAS_AS_NUMBER], 'selected nodes have their own AS numbers; remove asNumber'),
  never([isFilled('localWorkloadSelector'), `!${HAS_AS_NUMBER}`], 'localWorkloadSelector needs asNumber'),
];

const FILTER_RULE = [
  { rule: `${has('cidr')} == ${has('matchOperator')}`, message: 'give cidr and matchOperator together' },
  never([has('prefixLength'), `!${has('cidr')}`], 'prefixLength needs cidr'),
  never([has('operations'), "self.action != 'Accept'"], 'operations need the action Accept'),
];

const DESTINATION_PORTS = ['destination.ports', 'destination.notPorts'];
const POLICY_RULES = {
  ...forEach(inRules(''), [
    never([has('http'), "self.action != 'Allow'"], 'http needs the action Allow'),
    never([has('http'), has('protocol'), "self.protocol != 'TCP'", 'self.protocol != 6'], 'http needs TCP'),
    // On `destination` itself, the API server would estimate this rule as too costly.
    never(
      [has('destination'), has('destination.services'), either(...DESTINATION_PORTS.map(isFilled))],
      'a Service has its own ports; give no ports or notPorts',
    ),
  ]),
  ...forEach(inRules('.icmp', '.notICMP'), [never([has('code'), `!${has('type')}`], 'code needs type')]),
};

const IS_PRE_DNAT = is('preDNAT', 'true');
const IS_UNTRACKED = is('doNotTrack', 'true');
const GLOBAL_POLICY = [
  never([IS_PRE_DNAT, IS_UNTRACKED], 'set preDNAT or doNotTrack, not both'),
  never([IS_PRE_DNAT, either(isFilled('egress'), lists('types', 'Egress'))], 'preDNAT is for ingress only'),
  never(
    [either(IS_PRE_DNAT, IS_UNTRACKED), `!${is('applyOnForward', 'true')}`],
    'preDNAT and doNotTrack need applyOnForward',
  ),
];

const FELIX = {
  '': [
    never(
      [
        either("self.metadata.name == 'default'", "self.metadata.name.startsWith('node.')"),
        has('spec'),
        has('spec.nodeSelector'),
      ],
      'the objects default and node.* take no nodeSelector; choose another name',
    ),
  ],
  'spec': [never([has('routeTableRange'), has('routeTableRanges')], 'give routeTableRanges alone')],
};

const HOST_ENDPOINT = [
  { rule: isFilled('node'), message: 'node is required' },
  { rule: either(isFilled('interfaceName'), isFilled('expectedIPs')), message: 'give interfaceName or expectedIPs' },
];

const BUILT_IN_TIERS = Object.entries({ 'default': 'Deny', 'kube-admin': 'Pass', 'kube-baseline': 'Pass' }).map(
  ([tier, action]) =>
    never(
      [`self.metadata.name == '${tier}'`, `self.spec.defaultAction != '${action}'`],
      `the defaultAction of ${tier} is always ${action}`,
    ),
);

const PORT_RANGES = inRules(...['tcp', 'udp', 'sctp'].map((name) => `.protocols[].${name}.destinationPort.range`));

const ADMIN_POLICY = {
  'spec.egress[]': [
    never(
      [
        has('ports'),
        'self.ports.exists(port, has(port.namedPort))',
        'self.to.exists(peer, has(peer.nodes) || has(peer.networks))',
      ],
      'nodes and networks have no named ports; give port numbers',
    ),
  ],
  'spec.egress[].to[].networks[]': [
    { rule: "self.contains('.') ? !self.contains(':') : self.contains(':')", message: 'give an IPv4 or an IPv6 CIDR' },
  ],
};

/** Up to 3.31, upstream has no rules for Calico's own kinds, and so lets a pool's range change. */
export const RULES_OF_3_29: CrdRules = {
  AdminNetworkPolicy: ADMIN_POLICY,
  BaselineAdminNetworkPolicy: {
    '': [{ rule: "self.metadata.name in ['default']", message: 'the name must be default' }],
    ...ADMIN_POLICY,
  },
  IPPool: FIXED_POOL_FIELDS,
};

export const RULES_OF_3_32: CrdRules = {
  BGPConfiguration: { spec: MESH },
  BGPFilter: forEach(['spec.importV4[]', 'spec.exportV4[]', 'spec.importV6[]', 'spec.exportV6[]'], FILTER_RULE),
  BGPPeer: { spec: PEER },
  ClusterNetworkPolicy: forEach(PORT_RANGES, [{ rule: 'self.end > self.start', message: 'end must be above start' }]),
  FelixConfiguration: FELIX,
  HostEndpoint: { spec: HOST_ENDPOINT },
  IPPool: { spec: POOL, ...FIXED_POOL_FIELDS },
  Tier: { '': BUILT_IN_TIERS },
  ...forEach(['NetworkPolicy', 'StagedNetworkPolicy'], POLICY_RULES),
  ...forEach(['GlobalNetworkPolicy', 'StagedGlobalNetworkPolicy'], { spec: GLOBAL_POLICY, ...POLICY_RULES }),
};
