// What the random clusters of test/analysis do not have: Services, tunnels, untracked traffic, each Calico line,
// unknowns, and input that cannot be read.
import { NetworkPeer, Port, Reachability, ReachabilityOptions, Verdict } from '../../src';
import {
  ALLOW,
  AUTOMATIC_HOST_ENDPOINTS,
  CALICO,
  calicoPolicy,
  DENY,
  deployment,
  fileOf,
  from,
  kubernetesPolicy,
  manifest,
  PASS,
  service,
  SHOP,
  tcp,
} from '../support/manifests';

const { ALLOWED, DENIED, DEPENDS } = Verdict;
const [web, api, db] = ['web', 'api', 'db'].map((name) => NetworkPeer.workload('shop', name));
const dbService = NetworkPeer.service('shop', 'db');
const stranger = NetworkPeer.ip('203.0.113.9');
const node = NetworkPeer.node();
const SQL = Port.tcp(5432);
const RANGES = { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'], nodeCidrs: ['192.168.0.0/24'] };

const shopWith = (objects: object[], options?: ReachabilityOptions) =>
  Reachability.fromFiles([fileOf([...objects, ...SHOP])], options);
const intoDb = (...ingress: object[]) => calicoPolicy('shop/db', "app == 'db'", { ingress });
const apiToDb = (objects: object[], options?: ReachabilityOptions) => shopWith(objects, options).check(api, db, SQL);
const nets = (...list: string[]) => ({ source: { nets: list } });

test('an explanation names the tier, policy, rule, file and line at each end', () => {
  const file = fileOf([intoDb({ ...DENY, ...from('web') }, { ...ALLOW, ...tcp('sql') }), ...SHOP]);
  expect(Reachability.fromFiles([file]).check(api, db, SQL)).toEqual({
    verdict: ALLOWED,
    unknowns: [],
    explanation: [
      'shop/api to shop/db on TCP 5432: allowed',
      '  egress of shop/api: allowed by default, as no policy selects it',
      `  ingress of shop/db: allowed by ingress[1] of NetworkPolicy shop/db (${file}:1) in tier default`,
    ].join('\n'),
  });
});

describe('an unknown', () => {
  const undeclaredTier = calicoPolicy('shop/first', 'all()', { tier: 'security', ingress: [DENY] });
  test.each<[string, object[], string]>([
    ["a pod's address", [intoDb({ ...ALLOW, ...nets('10.244.1.0/24') })], 'the address of shop/api'],
    ['a source port', [intoDb({ ...ALLOW, protocol: 'TCP', source: { ports: [99] } })], "the client's TCP source port"],
    ["a tier's order", [intoDb(ALLOW), undeclaredTier], 'the order of tier security, which is not in the input'],
    [
      "a controller's label",
      [intoDb({ ...ALLOW, source: { selector: "pod-template-hash == 'abc'" } })],
      'the label pod-template-hash of shop/api',
    ],
  ])('such as %s is named', (_, objects, unknown) => {
    expect(apiToDb(objects, RANGES)).toMatchObject({ verdict: DEPENDS, unknowns: [unknown] });
  });

  test('such as the labels of a namespace that is not in the input is named, with both cases', () => {
    const reach = shopWith([deployment('blog/app'), intoDb({ ...ALLOW, source: { namespaceSelector: 'has(team)' } })]);
    const { unknowns, explanation } = reach.check(NetworkPeer.workload('blog', 'app'), db, SQL);
    expect(unknowns).toEqual(['the label team of Namespace blog']);
    expect(explanation).toMatch(
      /If Namespace blog has the label team:.*allowed by ingress\[0\].*If it is not so.*denied/s,
    );
  });

  test('does not count where every case ends alike', () => {
    const others = { ...ALLOW, source: { notNets: ['10.244.1.0/24'] } };
    expect(apiToDb([intoDb({ ...ALLOW, ...nets('10.244.1.0/24') }, others)], RANGES).verdict).toBe(ALLOWED);
  });

  test('pod range leaves a CIDR undecided, and a known one decides it', () => {
    const policy = intoDb({ ...ALLOW, ...nets('10.0.0.0/8') });
    const ranges = [{}, RANGES, { podCidrs: ['172.16.0.0/16'] }, { podCidrs: ['10.244.0.0/16', 'fd00::/64'] }];
    expect(ranges.map((options) => apiToDb([policy], options).verdict)).toEqual([DEPENDS, ALLOWED, DENIED, DEPENDS]);
  });

  test('a range of ports that is partly open is neither allowed nor denied', () => {
    const result = shopWith([intoDb({ ...ALLOW, ...tcp(5432) })]).check(api, db, Port.allTcp());
    expect(result).toMatchObject({ verdict: DEPENDS, unknowns: ['the port or ICMP type'] });
  });

  test('a rule that only excludes a named source port still matches what has no ports', () => {
    const { connections } = shopWith([intoDb({ ...ALLOW, source: { ...from('api').source, notPorts: ['sql'] } })]);
    expect(connections.filter(({ destination }) => destination === 'shop/db')).toMatchObject([
      { source: 'shop/api', ports: ['all except IPIP, UDP 4789'], verdict: ALLOWED },
    ]);
  });
});

describe('what cannot be read', () => {
  const release = manifest('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'flux/mesh', { chart: 'mesh' });
  const cilium = (namespace: string) => manifest('cilium.io/v2', 'CiliumNetworkPolicy', `${namespace}/a`, {});

  test.each([ALLOW, DENY])('could overturn %o, so the answer depends on it', (rule) => {
    for (const unread of [release, cilium('shop')]) {
      const { verdict, unknowns } = apiToDb([intoDb(rule), unread]);
      expect(verdict).toBe(DEPENDS);
      expect(unknowns[0]).toMatch(new RegExp(`^what ${unread.kind} .* holds, which cannot be read$`));
    }
  });

  test('does not count for another namespace, or once its kind is ignored', () => {
    expect(apiToDb([intoDb(DENY), cilium('blog')]).verdict).toBe(DENIED);
    expect(apiToDb([intoDb(DENY), release], { ignoreKinds: ['HelmRelease'] }).verdict).toBe(DENIED);
  });

  test('stops a diff if it has changed, and fails an assertion of who else gets in', () => {
    const [before, after] = [release, { ...release, spec: {} }].map((unread) => shopWith([intoDb(DENY), unread]));
    expect(() => after.diff(before)).toThrow(/HelmRelease flux\/mesh .* cannot be read; .* ignoreKinds/);
    expect(() => after.assertReachableOnlyFrom(db, [])).toThrow('cannot be read');
  });
});

describe('a Service', () => {
  const front = service('shop/db', 80, 'sql');

  test("leads to its pods' port, which is the one that policy sees", () => {
    const through = (port: number) =>
      shopWith([front, intoDb({ ...ALLOW, ...tcp(port) })]).check(api, dbService, Port.tcp(80));
    expect([through(5432).verdict, through(80).verdict]).toEqual([ALLOWED, DENIED]);
    expect(shopWith([front]).check(api, dbService, SQL).explanation).toContain(
      'denied by default, as it has no such port',
    );
  });

  test('in a rule matches its pods on its target ports, and nothing without its namespace', () => {
    const toService = (namespace?: string) =>
      calicoPolicy('shop/api', "app == 'api'", {
        egress: [{ ...ALLOW, destination: { services: { name: 'db', namespace } } }],
      });
    const reach = shopWith([front, toService('shop')]);
    const verdicts = [reach.check(api, db, SQL), reach.check(api, db, Port.tcp(80)), reach.check(api, web, SQL)];
    expect(verdicts.map(({ verdict }) => verdict)).toEqual([ALLOWED, DENIED, DENIED]);
    expect(apiToDb([front, toService()]).verdict).toBe(DENIED);
  });

  test("hides an outside client behind a node's address, unless it keeps the source", () => {
    const verdicts = ['Cluster', 'Local'].map((externalTrafficPolicy) => {
      const exposed = service('shop/db', 80, 5432, { type: 'NodePort', externalTrafficPolicy });
      return shopWith([exposed, intoDb({ ...ALLOW, ...nets('203.0.113.0/24') })], RANGES).check(
        stranger,
        dbService,
        Port.tcp(80),
      ).verdict;
    });
    expect(verdicts).toEqual([DEPENDS, ALLOWED]);
  });
});

describe('nodes', () => {
  const onNodes = (spec: object) => calicoPolicy('nodes', 'has(kubernetes.io/hostname)', spec);
  const pool = (spec: object) => {
    const object = manifest(CALICO, 'IPPool', 'pods', { cidr: '10.244.0.0/16', ...spec });
    return { ...object, metadata: { name: 'pods', uid: '1' } };
  };

  test('a node always reaches its own pods, and others from its tunnel address', () => {
    const fromNodes = (mode: object) =>
      shopWith([pool(mode), intoDb({ ...ALLOW, ...nets('192.168.0.0/24') })], RANGES).check(node, db, SQL);
    expect(fromNodes({}).verdict).toBe(ALLOWED);
    expect(fromNodes({ vxlanMode: 'Always' })).toMatchObject({
      verdict: DEPENDS,
      unknowns: ['whether both are on one node'],
    });
  });

  test("a preDNAT Deny of the tunnel's own packets cuts pods on different nodes off", () => {
    const early = onNodes({ preDNAT: true, applyOnForward: true, ingress: [{ ...DENY, protocol: 'UDP' }] });
    const under = (mode: object) => apiToDb([AUTOMATIC_HOST_ENDPOINTS, early, pool(mode)], RANGES);
    expect(under({}).verdict).toBe(ALLOWED);
    expect(under({ vxlanMode: 'Always' })).toMatchObject({
      unknowns: ['whether both are on one node'],
      explanation: expect.stringContaining('UDP 4789 denied by ingress[0] of GlobalNetworkPolicy nodes'),
    });
  });

  test('a dump says what the tunnel address is', () => {
    const annotations = { 'projectcalico.org/IPv4VXLANTunnelAddr': '10.244.7.1' };
    const dumped = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'one', annotations } };
    const objects = [dumped, pool({ vxlanMode: 'Always' }), intoDb({ ...ALLOW, ...nets('10.244.7.0/24') })];
    expect(shopWith(objects).check(node, db, SQL).verdict).toBe(ALLOWED);
  });

  test("a failsafe goes before a Deny, until Felix's settings remove it", () => {
    const closed = [AUTOMATIC_HOST_ENDPOINTS, onNodes({ ingress: [DENY] })];
    const ssh = (...more: object[]) => shopWith([...closed, ...more], RANGES).check(stranger, node, Port.tcp(22));
    expect(ssh().explanation).toContain('allowed by a failsafe port');
    expect(ssh(manifest(CALICO, 'FelixConfiguration', 'default', { failsafeInboundHostPorts: [] })).verdict).toBe(
      DENIED,
    );
  });

  test("no policy for pods sees a pod on the host's network", () => {
    const agent = NetworkPeer.workload('shop', 'agent');
    const objects = [
      deployment('shop/agent', { hostNetwork: true }),
      calicoPolicy('shop/all', 'all()', { ingress: [DENY] }),
    ];
    expect(shopWith(objects, RANGES).check(stranger, agent, SQL).verdict).toBe(ALLOWED);
  });

  test("the policy of a named interface does not stop a node's own hostNetwork pod", () => {
    const spec = { node: 'one', interfaceName: 'eth0', expectedIPs: ['192.168.0.1'] };
    const objects = [
      manifest(CALICO, 'HostEndpoint', 'one', spec, { edge: 'yes' }),
      deployment('shop/agent', { hostNetwork: true, nodeName: 'one' }),
    ];
    const reach = shopWith(objects, RANGES);
    const one = NetworkPeer.node({ labels: { edge: 'yes' } });
    expect(reach.check(NetworkPeer.workload('shop', 'agent'), one, SQL).verdict).toBe(ALLOWED);
    expect(reach.check(stranger, one, SQL).verdict).toBe(DENIED);
  });

  test('untracked traffic needs a rule for its reply', () => {
    const endpoint = manifest(CALICO, 'HostEndpoint', 'one', { node: 'one', interfaceName: 'eth0' }, { edge: 'yes' });
    const verdictWith = (egress: object[]) => {
      const policy = calicoPolicy('fast', 'has(edge)', {
        doNotTrack: true,
        applyOnForward: true,
        ingress: [ALLOW],
        egress,
      });
      return shopWith([endpoint, policy], RANGES).check(stranger, NetworkPeer.node({ labels: { edge: 'yes' } }), SQL)
        .verdict;
    };
    expect([verdictWith([ALLOW]), verdictWith([])]).toEqual([ALLOWED, DENIED]);
  });
});

describe('Calico', () => {
  test('takes a policy without types for both directions, unless its own API fills them in', () => {
    const untyped = (apiVersion: string) =>
      manifest(apiVersion, 'NetworkPolicy', 'shop/api', { selector: "app == 'api'", ingress: [ALLOW] });
    expect([CALICO, 'projectcalico.org/v3'].map((version) => apiToDb([untyped(version)]).verdict)).toEqual([
      DENIED,
      ALLOWED,
    ]);
  });

  test('enforces an AdminNetworkPolicy up to 3.31', () => {
    const spec = {
      priority: 1,
      subject: { namespaces: {} },
      ingress: [{ action: 'Deny', from: [{ namespaces: {} }] }],
    };
    const admin = manifest('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'closed', spec);
    const verdicts = [{}, { calicoVersion: '3.31' }, { calicoVersion: '3.32' }].map(
      (options) => apiToDb([admin], options).verdict,
    );
    expect(verdicts).toEqual([DENIED, DENIED, ALLOWED]);
  });

  test("takes a policy's tier from its name up to 3.31", () => {
    const objects = [
      manifest(CALICO, 'Tier', 'first', { order: 1 }),
      calicoPolicy('shop/closed', 'all()', { tier: 'first', order: 2000, ingress: [DENY] }),
      kubernetesPolicy('shop/open', 'db', { ingress: [{}] }),
    ];
    expect(['3.31', '3.32'].map((calicoVersion) => apiToDb(objects, { calicoVersion }).verdict)).toEqual([
      ALLOWED,
      DENIED,
    ]);
  });

  test('denies everything for a Pass with a peer that it does not support', () => {
    const spec = {
      tier: 'Admin',
      priority: 1,
      subject: { namespaces: {} },
      egress: [{ ...PASS, to: [{ nodes: {} }] }],
    };
    expect(apiToDb([manifest('policy.networking.k8s.io/v1alpha2', 'ClusterNetworkPolicy', 'a', spec)]).verdict).toBe(
      DENIED,
    );
  });

  test('ignores a policy with a bad selector, and a net that is no CIDR', () => {
    expect(apiToDb([calicoPolicy('shop/db', 'app=db', { ingress: [DENY] })]).verdict).toBe(ALLOWED);
    expect(apiToDb([intoDb({ ...ALLOW, ...nets('10.0.0.300/8') })]).verdict).toBe(ALLOWED);
  });

  test('keeps the labels of an object that it wrote in an annotation', () => {
    const annotations = { 'projectcalico.org/metadata': JSON.stringify({ labels: { bad: 'yes' } }) };
    const set = {
      ...manifest(CALICO, 'GlobalNetworkSet', 'bad', { nets: ['203.0.113.0/24'] }),
      metadata: { name: 'bad', annotations },
    };
    const policy = calicoPolicy('block', 'all()', { ingress: [{ ...DENY, source: { selector: 'has(bad)' } }, ALLOW] });
    expect(shopWith([set, policy]).check(stranger, db, SQL).verdict).toBe(DENIED);
  });
});

describe('an assertion', () => {
  const onlyApi = intoDb({ ...ALLOW, ...from('api'), ...tcp(5432) });

  test('that fails says what was expected, and what decided', () => {
    const reach = shopWith([onlyApi]);
    expect(() => reach.assertAllowed(web, db, SQL)).toThrow(
      /^Expected the connection to be allowed, but:\nshop\/web to shop\/db on TCP 5432: denied\n.*the end of tier/s,
    );
    expect(() => reach.assertDenied(api, db, SQL)).toThrow(
      /^Expected the connection to be denied, but:.*by ingress\[0\]/s,
    );
    expect(() => reach.assertReachableOnlyFrom(db, [api])).not.toThrow();
    expect(() => reach.assertReachableOnlyFrom(db, [web])).toThrow(
      'Expected shop/db to be reachable only from shop/web, but:\nshop/api to shop/db on TCP 5432: allowed\n',
    );
    expect(() => reach.assertReachesOnly(api, [db])).toThrow(
      /^Expected shop\/api to reach only shop\/db, but:\nshop\/api to shop\/web/,
    );
  });

  test('fails on "depends", whichever it expects', () => {
    const reach = shopWith([intoDb({ ...ALLOW, ...nets('10.244.1.0/24') })], RANGES);
    expect(() => reach.assertAllowed(api, db, SQL)).toThrow('depends on the address of shop/api');
    expect(() => reach.assertDenied(api, db, SQL)).toThrow('depends on the address of shop/api');
    expect(() => reach.assertReachableOnlyFrom(db, [web])).toThrow('depends on the address of shop/api');
  });

  test.each<[string, object, string]>([
    ['outside addresses', nets('203.0.113.0/24'), '203.0.113.0/24 to shop/db'],
    [
      'every other namespace',
      { source: { namespaceSelector: "projectcalico.org/name != 'shop'" } },
      'a pod in any other namespace',
    ],
    [
      'a namespace that is not in the input',
      { source: { namespaceSelector: "projectcalico.org/name == 'ci'" } },
      'a pod in ci to',
    ],
    [
      'a namespace by its labels',
      { source: { namespaceSelector: 'has(team)', selector: "app == 'job'" } },
      'with app=job to',
    ],
  ])('of who else gets in counts %s', (_, rule, intruder) => {
    const reach = shopWith([intoDb({ ...ALLOW, ...from('api') }, { ...ALLOW, ...rule })], RANGES);
    expect(() => reach.assertReachableOnlyFrom(db, [api])).toThrow(intruder);
  });

  test('takes a described pod for the pods of another app that a rule admits', () => {
    const rule = {
      ...ALLOW,
      source: { namespaceSelector: "projectcalico.org/name == 'ci'", selector: "app == 'job'" },
    };
    const reach = shopWith([intoDb(rule)], RANGES);
    const job = (app: string) => NetworkPeer.pod({ namespace: 'ci', labels: { app } });
    expect(() => reach.assertReachableOnlyFrom(db, [job('job')])).not.toThrow();
    expect(() => reach.assertReachableOnlyFrom(db, [job('other')])).toThrow('a pod in ci with app=job');
  });

  test.each<[NetworkPeer, string]>([
    [NetworkPeer.workload('shop', 'dbb'), 'The input has no workload "shop/dbb"; did you mean shop/db?'],
    [NetworkPeer.service('shop', 'db'), 'The input has no Service "shop/db"'],
    [NetworkPeer.ip('10.244.0.9'), '10.244.0.9 is in the pod range; name the workload'],
  ])('about a peer that is not there is an error, and never a "denied" (%#)', (peer, message) => {
    expect(() => shopWith([onlyApi], RANGES).assertDenied(web, peer, SQL)).toThrow(message);
  });
});

test('a diff lists what opens, and then what closes', () => {
  const [before, after] = ['api', 'web'].map((app) => shopWith([intoDb({ ...ALLOW, ...from(app), ...tcp(5432) })]));
  const change = { destination: 'shop/db', ports: ['TCP 5432'], unknowns: [] };
  expect(after.diff(before)).toEqual([
    { ...change, source: 'shop/web', before: DENIED, after: ALLOWED },
    { ...change, source: 'shop/api', before: ALLOWED, after: DENIED },
  ]);
});

describe('findings', () => {
  const closed = calicoPolicy('shop/closed', 'all()', { ingress: [] });
  const out = (...egress: object[]) => calicoPolicy('shop/out', "app == 'api'", { egress });
  const dns = { ...ALLOW, protocol: 'UDP', destination: { ports: [53] } };
  const toDb = { ...ALLOW, destination: { selector: "app == 'db'" } };

  test.each<[string, object[], string]>([
    [
      'selector-matches-nothing',
      [intoDb({ ...ALLOW, ...from('apii') })],
      "did you mean app == 'api', as for shop/api?",
    ],
    [
      'rule-shadowed',
      [intoDb(ALLOW, { ...DENY, ...from('web') })],
      'ingress[1] never takes effect, as ingress[0] comes first',
    ],
    ['rule-redundant', [intoDb({ ...ALLOW, ...tcp(5432) }, ALLOW)], 'ingress[0] changes nothing beside ingress[1]'],
    ['allow-at-one-end', [out(dns, toDb)], 'egress[1] allows shop/api to shop/db'],
    ['rule-names-service-port', [service('shop/db', 80, 5432), intoDb({ ...ALLOW, ...tcp(80) })], 'write TCP 5432'],
    ['dns-cut', [out(toDb), intoDb(ALLOW)], 'leaves shop/api no way to DNS'],
    ['workload-unprotected', [deployment('blog/app')], 'no policy limits its ingress'],
    [
      'selector-for-host-network',
      [deployment('shop/agent', { hostNetwork: true }), intoDb({ ...ALLOW, ...from('agent') })],
      "host's network",
    ],
    ['input-not-read', [manifest('argoproj.io/v1alpha1', 'Application', 'argo/a', {})], 'every answer is "depends"'],
  ])('%s', (id, objects, text) => {
    expect(shopWith([closed, ...objects]).findings).toMatchObject([{ id, message: expect.stringContaining(text) }]);
  });

  test('a rule that an earlier one covers only in part, or that another app may need, is none', () => {
    const elsewhere = {
      ...ALLOW,
      source: { namespaceSelector: "projectcalico.org/name == 'ci'", selector: "app == 'job'" },
    };
    const rules = [{ ...DENY, ...from('web'), ...tcp(22) }, { ...ALLOW, ...from('web') }, elsewhere];
    expect(shopWith([closed, intoDb(...rules)]).findings).toEqual([]);
  });
});
