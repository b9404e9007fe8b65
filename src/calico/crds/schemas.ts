/** An OpenAPI schema as a CRD holds it. */
export type Schema = Readonly<Record<string, unknown>>;

const STRING = { type: 'string' };
const BOOLEAN = { type: 'boolean' };
const INTEGER = { type: 'integer' };
const STRINGS = { type: 'array', items: STRING };
// Upstream declares 32 bits with a sign, which four-byte AS numbers exceed.
const AS_NUMBER = { type: 'integer', format: 'int64', minimum: 0, maximum: 2 ** 32 - 1 };
const PORTS = { type: 'array', items: { 'x-kubernetes-int-or-string': true } };

/** An object that keeps the fields which it does not list. */
export function open(properties?: Record<string, Schema>): Schema {
  return { 'type': 'object', 'x-kubernetes-preserve-unknown-fields': true, properties };
}

function listOf(items: Schema): Schema {
  return { type: 'array', items };
}

function choice(...words: string[]): Schema {
  return { type: 'string', enum: words };
}

function defaulted(value: string): Schema {
  return { type: 'string', default: value };
}

/** Calico hands out one address twice after either field of a pool has changed. */
function immutable(schema: Schema): Schema {
  return {
    ...schema,
    'x-kubernetes-validations': [
      { rule: 'self == oldSelf', message: 'cannot change; add a new pool and disable this one' },
    ],
  };
}

const TUNNEL_MODE = choice('Never', 'Always', 'CrossSubnet');
const PASSWORD = open({ secretKeyRef: open({ name: defaulted(''), key: STRING }) });
const CIDR_LIST = listOf(open({ cidr: STRING }));
const FILTER_RULES = listOf(open({ action: choice('Accept', 'Reject'), cidr: STRING }));
const ENTITY = open({ nets: STRINGS, notNets: STRINGS, ports: PORTS, selector: STRING });
const RULES = listOf(open({ action: choice('Allow', 'Deny', 'Log', 'Pass'), source: ENTITY, destination: ENTITY }));
const POLICY = { tier: defaulted('default'), order: { type: 'number' }, selector: STRING, types: STRINGS };
const ENFORCED_POLICY = open({ ...POLICY, ingress: RULES, egress: RULES });
const STAGED = { stagedAction: defaulted('Set') };
const STAGED_POLICY = open({ ...POLICY, ...STAGED, ingress: RULES, egress: RULES });
const NETWORK_SET = open({ nets: STRINGS });

const CONTROLLERS = open({
  healthChecks: defaulted('Enabled'),
  controllers: open({
    loadBalancer: open({ assignIPs: defaulted('AllServices') }),
    policyMigration: open({ enabled: defaulted('Enabled') }),
  }),
});

export interface KindDefinition {
  readonly namespaced?: boolean;
  /** The checked and defaulted fields; all others are kept as they are. */
  readonly spec?: Schema;
  /** With it, `status` is a subresource. Calico updates the status of the other kinds with a plain write. */
  readonly status?: Schema;
}

/** Every kind of `crd.projectcalico.org` that Calico reads or writes. */
export const KINDS: Readonly<Record<string, KindDefinition>> = {
  BGPConfiguration: {
    spec: open({
      asNumber: AS_NUMBER,
      nodeToNodeMeshEnabled: BOOLEAN,
      listenPort: { type: 'integer', minimum: 1, maximum: 65535 },
      logSeverityScreen: defaulted('Info'),
      nodeMeshPassword: PASSWORD,
      serviceClusterIPs: CIDR_LIST,
      serviceExternalIPs: CIDR_LIST,
      serviceLoadBalancerIPs: CIDR_LIST,
      serviceLoadBalancerAggregation: defaulted('Enabled'),
    }),
  },
  BGPFilter: {
    spec: open({ importV4: FILTER_RULES, exportV4: FILTER_RULES, importV6: FILTER_RULES, exportV6: FILTER_RULES }),
  },
  BGPPeer: {
    spec: open({
      asNumber: AS_NUMBER,
      localASNumber: AS_NUMBER,
      numAllowedLocalASNumbers: { type: 'integer', minimum: 0, maximum: 2 ** 31 - 1 },
      peerIP: STRING,
      peerSelector: STRING,
      node: STRING,
      nodeSelector: STRING,
      filters: STRINGS,
      password: PASSWORD,
    }),
  },
  BlockAffinity: {},
  CalicoNodeStatus: {},
  ClusterInformation: {},
  FelixConfiguration: { spec: open({ nftablesMode: defaulted('Auto') }) },
  GlobalNetworkPolicy: { spec: ENFORCED_POLICY },
  GlobalNetworkSet: { spec: NETWORK_SET },
  HostEndpoint: {},
  IPAMBlock: { spec: open({ sequenceNumber: { type: 'integer', format: 'int64', default: 0 } }) },
  IPAMConfig: {},
  IPAMHandle: {},
  IPPool: {
    spec: {
      ...open({
        cidr: immutable({ type: 'string', maxLength: 64 }),
        blockSize: immutable(INTEGER),
        ipipMode: TUNNEL_MODE,
        vxlanMode: TUNNEL_MODE,
        natOutgoing: BOOLEAN,
        disabled: BOOLEAN,
        nodeSelector: STRING,
        allowedUses: listOf(choice('Workload', 'Tunnel', 'LoadBalancer')),
        assignmentMode: defaulted('Automatic'),
      }),
      required: ['cidr'],
    },
  },
  IPReservation: { spec: open({ reservedCIDRs: STRINGS }) },
  KubeControllersConfiguration: { spec: CONTROLLERS, status: open({ runningConfig: CONTROLLERS }) },
  NetworkPolicy: { namespaced: true, spec: ENFORCED_POLICY },
  NetworkSet: { namespaced: true, spec: NETWORK_SET },
  StagedGlobalNetworkPolicy: { spec: STAGED_POLICY },
  StagedKubernetesNetworkPolicy: { namespaced: true, spec: open(STAGED) },
  StagedNetworkPolicy: { namespaced: true, spec: STAGED_POLICY },
  Tier: { spec: open({ order: { type: 'number' }, defaultAction: defaulted('Deny') }) },
};
