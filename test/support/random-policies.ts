// Random policies over a small vocabulary, so that their selectors, nets and ports often match and often overlap.
import fc from 'fast-check';
import { CALICO } from './manifests';

export const NAMESPACES = { shop: { team: 'a' }, blog: { team: 'b', public: 'yes' } };
/** What the policies call `http` and `db`. Different endpoints give these names to different ports. */
export const PORTS = [80, 81, 5432] as const;

export interface Vocabulary {
  /** Lists of CIDRs. Each list is of one IP family. */
  readonly nets: readonly (readonly string[])[];
  /** Whether to include ClusterNetworkPolicies. */
  readonly clusterPolicies: boolean;
}

/** Undefined, except once in `times`. */
function oneIn<T>(times: number, arbitrary: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> {
  return fc.oneof({ arbitrary: fc.constant(undefined), weight: times - 1 }, { arbitrary, weight: 1 });
}

const pick = <T>(...values: T[]) => fc.constantFrom(...values);
const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>, minLength = 0) => fc.array(item, { minLength, maxLength });

const namespace = pick(...Object.keys(NAMESPACES));
const selector = pick(
  'all()',
  "app == 'web'",
  "app == 'db'",
  "app != 'db'",
  "app in {'web', 'api'}",
  "app starts with 'w' || has(edge)",
  '!has(app)',
  'has(edge)',
  "has(host) && !(host == 'one')",
);
const namespaceSelector = pick(
  'all()',
  "team == 'a'",
  "team != 'a'",
  'has(public)',
  "projectcalico.org/name == 'blog'",
);
const accountSelector = pick("role == 'admin'", '!has(role)');
const portList = pick<(number | string)[]>([80], [5432], ['80:81'], ['http'], ['db', 81], [22, 81]);

function calicoRule({ nets }: Vocabulary): fc.Arbitrary<object> {
  const end = fc.record({
    selector: oneIn(3, selector),
    notSelector: oneIn(8, selector),
    namespaceSelector: oneIn(4, fc.oneof(namespaceSelector, namespaceSelector, pick('global()'))),
    serviceAccounts: oneIn(10, fc.oneof(pick({ names: ['web', 'db'] }), fc.record({ selector: accountSelector }))),
  });
  const traffic = fc.oneof(
    pick<object>({}),
    pick<object>(
      {},
      { notProtocol: 'TCP' },
      { protocol: 'ICMP', icmp: { type: 8 } },
      { protocol: 'ICMP', notICMP: { type: 8 } },
    ),
    fc.record({ protocol: pick('TCP', 'TCP', 'UDP'), ports: portList }),
    fc.record({ protocol: pick('TCP', 'UDP'), ports: oneIn(3, portList), notPorts: oneIn(2, portList) }),
    pick<object>({}, { ports: ['http'] }, { notPorts: ['db'] }),
  );
  const addresses = fc.record({
    at: pick('source', 'destination'),
    field: pick('nets', 'nets', 'notNets'),
    list: pick(...nets),
  });
  return fc
    .tuple(
      pick('Allow', 'Allow', 'Allow', 'Deny', 'Pass', 'Pass', 'Log'),
      traffic,
      oneIn(2, end),
      oneIn(2, end),
      oneIn(3, addresses),
    )
    .map(([action, { ports, notPorts, ...protocol }, source, destination, cidrs]: any) => {
      const rule = { action, ...protocol, source: { ...source }, destination: { ...destination, ports, notPorts } };
      const isOtherFamily = rule.protocol === 'ICMP' && cidrs?.list[0].includes(':');
      if (cidrs && !isOtherFamily) rule[cidrs.at][cidrs.field] = cidrs.list;
      return rule;
    });
}

function calicoPolicy(vocabulary: Vocabulary): fc.Arbitrary<any> {
  const rules = upTo(4, calicoRule(vocabulary), 1);
  const scope = fc.oneof(
    fc.record({ namespace, selector, serviceAccountSelector: oneIn(8, accountSelector) }),
    fc.record({
      selector,
      namespaceSelector: oneIn(2, namespaceSelector),
      serviceAccountSelector: oneIn(8, accountSelector),
    }),
    fc.record({
      selector: pick('has(host)', "host == 'one'"),
      applyOnForward: oneIn(2, pick(true)),
      preDNAT: oneIn(4, pick(true)),
    }),
  );
  const shared = fc.record({
    tier: pick('default', 'default', 'early', 'late'),
    order: pick(undefined, 10, 1000, 1000, 2000),
    types: pick(['Ingress'], ['Egress'], ['Ingress', 'Egress']),
    ingress: rules,
    egress: rules,
  });
  return fc
    .tuple(scope, shared, oneIn(10, pick('Staged')))
    .map(([{ namespace: name, ...own }, spec, staged = '']: any) => {
      const preDnat = own.preDNAT && { applyOnForward: true, types: ['Ingress'], egress: undefined };
      const kind = `${staged}${name ? '' : 'Global'}NetworkPolicy`;
      return { apiVersion: CALICO, kind, metadata: { namespace: name }, spec: { ...spec, ...own, ...preDnat } };
    });
}

const podSelector = pick<object>(
  {},
  { matchLabels: { app: 'web' } },
  { matchLabels: { app: 'db' } },
  { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['web'] }] },
  { matchExpressions: [{ key: 'edge', operator: 'Exists' }] },
);
const namespaces = pick<object>(
  {},
  { matchLabels: { team: 'a' } },
  { matchLabels: { 'kubernetes.io/metadata.name': 'blog' } },
);

function kubernetesPolicy({ nets }: Vocabulary): fc.Arbitrary<any> {
  const peer = fc.oneof(
    fc.record({ podSelector }),
    fc.record({ namespaceSelector: namespaces, podSelector: oneIn(2, podSelector) }),
    pick(...nets.flat()).map((cidr) => ({ ipBlock: { cidr } })),
    pick(...nets.flat()).map((net) => ({ ipBlock: { cidr: net.includes(':') ? '::/0' : '0.0.0.0/0', except: [net] } })),
  );
  const port = pick<object>(
    { port: 80 },
    { port: 80, endPort: 81 },
    { protocol: 'UDP' },
    { port: 'http' },
    { port: 'db', protocol: 'UDP' },
  );
  const spec = fc.record({
    podSelector,
    policyTypes: pick(undefined, ['Ingress'], ['Egress'], ['Ingress', 'Egress']),
    ingress: upTo(2, fc.record({ from: upTo(2, peer), ports: upTo(2, port) })),
    egress: upTo(2, fc.record({ to: upTo(2, peer), ports: upTo(2, port) })),
  });
  return fc.record({
    apiVersion: pick('networking.k8s.io/v1'),
    kind: pick('NetworkPolicy'),
    metadata: fc.record({ namespace }),
    spec,
  });
}

function clusterPolicy({ nets }: Vocabulary): fc.Arbitrary<any> {
  const pods = fc.oneof(
    fc.record({ namespaces }),
    fc.record({ pods: fc.record({ namespaceSelector: namespaces, podSelector }) }),
  );
  const protocols = oneIn(
    2,
    pick<object[]>([{ tcp: { destinationPort: { number: 80 } } }], [{ udp: { destinationPort: { number: 5432 } } }]),
  );
  const action = pick('Accept', 'Deny', 'Pass');
  const spec = fc.record({
    tier: pick('Admin', 'Baseline'),
    priority: pick(1, 2),
    subject: pods,
    ingress: upTo(2, fc.record({ action, protocols, from: upTo(2, pods, 1) })),
    egress: upTo(
      2,
      fc.record({ action, protocols, to: upTo(2, fc.oneof(pods, fc.record({ networks: pick(...nets) })), 1) }),
    ),
  });
  return fc.record({ apiVersion: pick('policy.networking.k8s.io/v1alpha2'), kind: pick('ClusterNetworkPolicy'), spec });
}

/** Names that sort differently by themselves and as Felix sorts them, with a slash after each. */
const NAMES = ['a', 'a-b', 'b', 'a-a', 'b-a', 'c', 'ab', 'c-1'];

/** The tiers `early` and `late`, two network sets, and up to eight policies. Equal names recur from one to the next. */
export function randomPolicies(vocabulary: Vocabulary, minPolicies = 1): fc.Arbitrary<any[]> {
  const calico = calicoPolicy(vocabulary);
  const others = [kubernetesPolicy(vocabulary), ...(vocabulary.clusterPolicies ? [clusterPolicy(vocabulary)] : [])];
  const tier = (name: string, order: fc.Arbitrary<number | undefined>) =>
    fc
      .record({ order, defaultAction: pick('Pass', 'Pass', 'Deny') })
      .map((spec) => ({ kind: 'Tier', metadata: { name }, spec }));
  const set = (kind: string, inNamespace?: string) =>
    fc
      .tuple(pick<object>({ edge: 'yes' }, { app: 'web' }, { other: 'yes' }), pick(...vocabulary.nets))
      .map(([labels, nets]) => ({ kind, metadata: { name: 'set', namespace: inNamespace, labels }, spec: { nets } }));
  return fc
    .tuple(
      upTo(NAMES.length, fc.oneof(calico, calico, calico, ...others), minPolicies),
      tier('early', pick(500, 1000, 2000)),
      tier('late', pick(2000, 2e6, undefined)),
      set('NetworkSet', 'shop'),
      set('GlobalNetworkSet'),
    )
    .map(([policies, ...rest]) => {
      const named = policies.map((policy, index) => ({
        ...policy,
        metadata: { ...policy.metadata, name: NAMES[index] },
      }));
      return JSON.parse(JSON.stringify([...rest.map((object) => ({ apiVersion: CALICO, ...object })), ...named]));
    });
}
