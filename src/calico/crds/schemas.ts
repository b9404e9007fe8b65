/** An OpenAPI schema as a CRD holds it. */
export type Schema = Readonly<Record<string, unknown>>;

const STRING = { type: 'string' };
const BOOLEAN = { type: 'boolean' };
const INTEGER = { type: 'integer' };
const STRINGS = { type: 'array', items: STRING };
// Upstream declares a signed 32-bit integer, which four-byte AS numbers exceed.
const AS_NUMBER = { type: 'integer', format: 'int64', minimum: 0, maximum: 2 ** 32 - 1 };
const PORTS = { type: 'array', items: { 'x-kubernetes-int-or-string': true } };

/** An object that keeps the fields which it does not list. */
export function openObject(properties?: Record<string, Schema>): Schema {
  return { 'type': 'object', 'x-kubernetes-preserve-unknown-fields': true, properties };
}

function listOf(items: Schema): Schema {
  return { type: 'array', items };
}

function stringEnum(...words: string[]): Schema {
  return { type: 'string', enum: words };
}

function stringWithDefault(value: string): Schema {
  return { type: 'string', default: value };
}

/** After a pool's `cidr` or `blockSize` has changed, Calico can hand out the same address twice. */
function immutable(schema: Schema): Schema {
  return {
    ...schema,
    'x-kubernetes-validations': [
      { rule: 'self == oldSelf', message: 'cannot change; add a new pool and disable this one' },
    ],
  };
}

const TUNNEL_MODE = stringEnum('Never', 'Always', 'CrossSubnet');
const PASSWORD = openObject({ secretKeyRef: openObject({ name: stringWithDefault(''), key: STRING }) });
const CIDR_LIST = listOf(openObject({ cidr: STRING }));
const FILTER_RULES = listOf(openObject({ action: stringEnum('Accept', 'Reject'), cidr: STRING }));
const ENTITY = openObject({ nets: STRINGS, notNets: STRINGS, ports: PORTS, selector: STRING });
const RULES = listOf(
  openObject({ action: stringEnum('Allow', 'Deny', 'Log', 'Pass'), source: ENTITY, destination: ENTITY }),
);
const POLICY = { tier: stringWithDefault('default'), order: { type: 'number' }, selector: STRING, types: STRINGS };
const ENFORCED_POLICY = openObject({ ...POLICY, ingress: RULES, egress: RULES });
const STAGED = { stagedAction: stringWithDefault('Set') };
const STAGED_POLICY = openObject({ ...POLICY, ...STAGED, ingress: RULES, egress: RULES });
const NETWORK_SET = openObject({ nets: STRINGS });

const CONTROLLERS = openObject({
  healthChecks: stringWithDefault('Enabled'),
  controllers: openObject({
    loadBalancer: openObject({ assignIPs: stringWithDefault('AllServices') }),
    policyMigration: openObject({ enabled: stringWithDefault('Enabled') }),
  }),
});

export interface KindDefinition {
  readonly namespaced?: boolean;
  /** The checked and defaulted fields; all others are kept as they are. */
  readonly spec?: Schema;
  /** If set, `status` is a subresource. Calico updates the status of the other kinds with a plain write. */
  readonly status?: Schema;
}

/** Every kind of `crd.projectcalico.org` that Calico reads or writes. */
export const KINDS: Readonly<Record<string, KindDefinition>> = {
  BGPConfiguration: {
    spec: openObject({
      asNumber: AS_NUMBER,
      nodeToNodeMeshEnabled: BOOLEAN,
      listenPort: { type: 'integer', minimum: 1, maximum: 65535 },
      logSeverityScreen: stringWithDefault('Info'),
      nodeMeshPassword: PASSWORD,
      serviceClusterIPs: CIDR_LIST,
      serviceExternalIPs: CIDR_LIST,
      serviceLoadBalancerIPs: CIDR_LIST,
      serviceLoadBalancerAggregation: stringWithDefault('Enabled'),
    }),
  },
  BGPFilter: {
    spec: openObject({
      importV4: FILTER_RULES,
      exportV4: FILTER_RULES,
      importV6: FILTER_RULES,
      exportV6: FILTER_RULES,
    }),
  },
  BGPPeer: {
    spec: openObject({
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
  FelixConfiguration: { spec: openObject({ nftablesMode: stringWithDefault('Auto') }) },
  GlobalNetworkPolicy: { spec: ENFORCED_POLICY },
  GlobalNetworkSet: { spec: NETWORK_SET },
  HostEndpoint: {},
  IPAMBlock: { spec: openObject({ sequenceNumber: { type: 'integer', format: 'int64', default: 0 } }) },
  IPAMConfig: {},
  IPAMHandle: {},
  IPPool: {
    spec: {
      ...openObject({
        cidr: immutable({ type: 'string', maxLength: 64 }),
        blockSize: immutable(INTEGER),
        ipipMode: TUNNEL_MODE,
        vxlanMode: TUNNEL_MODE,
        natOutgoing: BOOLEAN,
        disabled: BOOLEAN,
        nodeSelector: STRING,
        allowedUses: listOf(stringEnum('Workload', 'Tunnel', 'LoadBalancer')),
        assignmentMode: stringWithDefault('Automatic'),
      }),
      required: ['cidr'],
    },
  },
  IPReservation: { spec: openObject({ reservedCIDRs: STRINGS }) },
  KubeControllersConfiguration: { spec: CONTROLLERS, status: openObject({ runningConfig: CONTROLLERS }) },
  NetworkPolicy: { namespaced: true, spec: ENFORCED_POLICY },
  NetworkSet: { namespaced: true, spec: NETWORK_SET },
  StagedGlobalNetworkPolicy: { spec: STAGED_POLICY },
  StagedKubernetesNetworkPolicy: { namespaced: true, spec: openObject(STAGED) },
  StagedNetworkPolicy: { namespaced: true, spec: STAGED_POLICY },
  Tier: { spec: openObject({ order: { type: 'number' }, defaultAction: stringWithDefault('Deny') }) },
};
