import { ApiObject, Duration } from 'cdk8s';
import fc from 'fast-check';
import { forwards, Packet, testGateway } from './support';
import { Version } from './updater';
import {
  Calico,
  CalicoDefaultDeny,
  CalicoNetworkPolicy,
  CalicoRule,
  NetworkPeer,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnGatewayProps,
  OpenVpnPki,
  Port,
  Reachability,
  Verdict,
} from '../../src';

const DNS = { dnsIp: '10.96.0.10' };
const PODS = { access: [OpenVpnAccess.pods()] };
const ADMIN = OpenVpnAccess.service('shop', 'admin', [Port.tcp(443)]);
const ADMIN_HOST = 'admin.shop.svc.cluster.local';

const tcp = (source: string, destination: string, port: number): Packet => ({
  source,
  destination,
  port,
  protocol: 'tcp',
  out: 'eth0',
});

/** The clients' ConfigMap of a gateway that `build` fills. */
function dataOf(
  build: (vpn: OpenVpnGateway) => unknown,
  props: Partial<OpenVpnGatewayProps> = {},
): Record<string, string> {
  const { vpn, find } = testGateway(props, DNS);
  build(vpn);
  return find('ConfigMap', 'vpn-clients').data;
}

describe('groups', () => {
  test("a client has the access of its groups and its own, and each group's routes once", () => {
    const version = new Version(
      dataOf((vpn) => {
        const web = vpn.addGroup('web', { access: [OpenVpnAccess.pods([Port.tcp(80)])] });
        const sql = vpn.addGroup('sql'.padEnd(64, 'l'));
        vpn.addClient('ann', { groups: [web, sql], access: [OpenVpnAccess.cidr('192.0.2.0/24')] });
        vpn.addClient('ben', { groups: [web] });
        sql.addAccess(OpenVpnAccess.pods([Port.tcp(5432)]));
      }),
    );
    const targets = [
      ['10.244.1.1', 80],
      ['10.244.1.1', 5432],
      ['192.0.2.1', 22],
      ['10.244.1.1', 22],
      ['10.96.0.10', 53],
    ] as const;
    const reached = (name: string) =>
      targets.map(([address, port]) => forwards(version.rules, tcp(version.addresses[name], address, port)));
    expect(reached('ann')).toEqual([true, true, true, false, true]);
    expect(reached('ben')).toEqual([true, false, false, false, true]);
    expect(version.lines('clients/ann').slice(1)).toEqual([
      'push "route 10.244.0.0 255.255.0.0"',
      'push "route 192.0.2.0 255.255.255.0"',
    ]);
    const chainNames = version.rules.filter((rule) => rule.startsWith(':')).map((rule) => rule.slice(1).split(' ')[0]);
    expect(Math.max(...chainNames.map(({ length }) => length))).toBeLessThanOrEqual(28);
  });

  test('a further member adds one line to the YAML, and a jump for the group and for DNS to the firewall', () => {
    const withMembers = (count: number) =>
      dataOf((vpn) => {
        const access = [1, 2, 3, 4, 5].map((n) => OpenVpnAccess.cidr(`192.0.2.${n}`, [Port.tcp(80), Port.tcp(443)]));
        const groups = [vpn.addGroup('staff', { access })];
        for (let n = 0; n < count; n++) vpn.addClient(`user${n}@example.com`, { groups });
      });
    const [few, many] = [withMembers(1), withMembers(41)];
    expect({ ...many, peers: '' }).toEqual({ ...few, peers: '' });
    expect(many.peers.split('\n')).toContain(few.peers.trim());
    expect(new Version(many).rules.length - new Version(few).rules.length).toBe(2 * 40);
  });

  test('a member of an empty group is warned of, and a group without members opens nothing', () => {
    const { vpn, warningIds, model, rules } = testGateway();
    vpn.addGroup('unused', PODS);
    vpn.addClient('ann', { groups: [vpn.addGroup('empty')] });
    expect(warningIds()).toEqual(['openvpn-client-without-access']);
    expect(model().podFlows.map(({ direction }) => direction)).toEqual(['ingress']);
    expect(rules().join()).not.toContain('10.244');
  });

  test('the report says what each group may reach, and who is in it', () => {
    const { vpn, network } = testGateway({}, DNS);
    const groups = [vpn.addGroup('support', { access: [ADMIN] }), vpn.addGroup('empty')];
    vpn.addClient('ann@example.com', { groups });
    vpn.addClient('ben', { groups: [groups[1]] });
    expect(network.report().split('\n')).toEqual(
      expect.arrayContaining([
        '| `prod/vpn` | `group support` | `Service shop/admin` | TCP 443 |',
        '| `prod/vpn` | `ben` | nothing | - |',
        '| `prod/vpn` | `ann@example.com` | `empty`, `support` |',
      ]),
    );
    expect(network.report()).not.toContain('`ann@example.com` | nothing');
  });
});

describe('people', () => {
  test.each(['ann@example.com', 'Ann.B+vpn@Example.com', "o'brien@example.com"])('%s is a name', (name) => {
    const { vpn, find, clientFile } = testGateway();
    const { secretName, commonName } = vpn.addClient(name, PODS);
    expect(secretName).toMatch(/^vpn-client-[-a-z]+-example-com-[\da-f]{8}$/);
    expect([commonName, find('Certificate', secretName).spec.commonName]).toEqual([name, name]);
    expect(clientFile(name)[0]).toMatch(/^ifconfig-push 10\.20\.0\.\d+ 255\.255\.255\.0$/);
  });

  test('a client with a fixed address keeps it, with the certificate and the profile of the last release', () => {
    const { vpn, find, clientFile } = testGateway();
    const ann = vpn.addClient('Ann', { address: '10.20.0.200', ...PODS });
    for (let n = 0; n < 252; n++) vpn.addClient(`user${n}`, PODS);
    expect([ann.address, clientFile('Ann')[0]]).toEqual(['10.20.0.200', 'ifconfig-push 10.20.0.200 255.255.255.0']);
    expect(find('Certificate', 'vpn-client-ann-17239b6e').spec).toMatchObject({ commonName: 'Ann', duration: '8760h' });
    expect(vpn.profile).toContain('verify-x509-name "vpn" name\n');
  });

  test('whoever joins or leaves a crowded tunnel, nobody else changes address or is disconnected', () => {
    // A /28 has 13 addresses for clients. The pool takes three of them, and the site one.
    const names = [...'abcdefghi'];
    const everyone = dataOf(
      (vpn) => {
        names.forEach((name) => vpn.addClient(name, PODS));
        vpn.addSharedClient('shared', { poolCidr: '10.20.0.12/30', ...PODS });
        vpn.addSite('site', { address: '10.20.0.5', cidrs: ['10.50.0.0/24'] });
      },
      { clientCidr: '10.20.0.0/28' },
    );
    const only = (present: string[]) => ({
      ...everyone,
      peers: everyone.peers.replace(/^(\w) .*\n/gm, (line, name) => (present.includes(name) ? line : '')),
    });
    fc.assert(
      fc.property(fc.array(fc.subarray(names, { minLength: 4 }), { minLength: 3, maxLength: 3 }), (steps) => {
        let before: Version | undefined;
        for (const present of [...steps, names]) {
          const after = new Version(only(present), before);
          const stayed = Object.entries(before?.addresses ?? {}).filter(([name]) => name in after.addresses);
          const left = Object.keys(before?.addresses ?? {}).filter((name) => !(name in after.addresses));
          expect(after.addresses).toMatchObject(Object.fromEntries(stayed));
          expect(after.lines('stale').sort()).toEqual(left);
          const octets = Object.values(after.addresses).map((address) => Number(address.split('.')[3]));
          expect(new Set(octets.filter((octet) => octet >= 2 && octet < 12)).size).toBe(present.length + 1);
          before = after.settled();
        }
      }),
      { seed: 17, numRuns: 12 },
    );
  });

  test('a new pod gives the same people the same addresses, above the lowest eighth', () => {
    const data = dataOf((vpn) => Array.from({ length: 40 }, (_, n) => vpn.addClient(`user${n}`, PODS)));
    const { addresses } = new Version(data);
    expect(new Version(data).addresses).toEqual(addresses);
    expect(Math.min(...Object.values(addresses).map((address) => Number(address.split('.')[3])))).toBeGreaterThan(32);
  });
});

describe('an update', () => {
  const fixed = (vpn: OpenVpnGateway, name: string, options: object = PODS) =>
    vpn.addClient(name, { address: '10.20.0.10', ...options });
  const update = (first: (vpn: OpenVpnGateway) => unknown, second: (vpn: OpenVpnGateway) => unknown) =>
    new Version(dataOf(second), new Version(dataOf(first)));

  test('blocks an address that changes hands until its earlier owner is gone, also across a further update', () => {
    const toBen = dataOf((vpn) => fixed(vpn, 'ben'));
    const packet = tcp('10.20.0.10', '10.244.1.1', 80);
    const unfinished = new Version(toBen, new Version(toBen, new Version(dataOf((vpn) => fixed(vpn, 'ann')))));
    expect([unfinished.lines('stale'), forwards(unfinished.rules, packet)]).toEqual([['ann'], false]);
    expect(forwards(new Version(toBen, unfinished.settled()).rules, packet)).toBe(true);
  });

  test('reconnects a client whose routes change, and not one whose ports do', () => {
    const staleAfter = (access: OpenVpnAccess) =>
      update(
        (vpn) => fixed(vpn, 'ann'),
        (vpn) => fixed(vpn, 'ann', { access: [access] }),
      ).lines('stale');
    expect(staleAfter(OpenVpnAccess.pods([Port.tcp(80)]))).toEqual([]);
    expect(staleAfter(OpenVpnAccess.cidr('10.244.1.0/24'))).toEqual(['ann']);
  });

  test.each([
    ['a name with a slash', '../x 10.20.0.9'],
    ['an address that is taken', 'ben 10.20.0.10'],
    ['an address outside the tunnel', 'ben 10.21.0.10'],
    ['an unknown set', 'ben 10.20.0.9 g-nobody'],
  ])('with %s fails', (_, line) => {
    const data = dataOf((vpn) => fixed(vpn, 'ann'));
    expect(() => new Version({ ...data, peers: `${data.peers}${line}\n` })).toThrow(/^openvpn updater: /);
  });
});

describe('a lost laptop', () => {
  test('the next generation has another common name in the same Secret, and the earlier one is not admitted', () => {
    const [first, second] = [1, 2].map((generation) => {
      const { vpn, find } = testGateway();
      const { secretName } = vpn.addClient('ann@example.com', { generation, ...PODS });
      return { certificate: find('Certificate', secretName).spec, data: find('ConfigMap', 'vpn-clients').data };
    });
    expect(second.certificate).toEqual({ ...first.certificate, commonName: 'ann@example.com#2' });
    const before = new Version(first.data);
    const after = new Version(second.data, before);
    expect(after.addresses).toEqual({ 'ann@example.com#2': before.addresses['ann@example.com'] });
    expect(after.lines('stale')).toEqual(['ann@example.com']);
    expect(() => after.lines('clients/ann@example.com')).toThrow('ENOENT');
  });
});

describe('certificates that mislead', () => {
  const warningsOf = (options: object) => testGateway({ pki: OpenVpnPki.certManager(options) }).network.warnings;

  test("a client's that may outlive the gateway's own CA is warned of", () => {
    expect(warningsOf({ clientDuration: Duration.days(3650) })).toMatchObject([
      { id: 'openvpn-client-outlives-ca', message: expect.stringContaining('87600h is more than three years') },
    ]);
    expect(warningsOf({ clientDuration: Duration.days(1095) })).toEqual([]);
  });

  test("an issuer of the user's own is warned of, as a sibling under its root is trusted too", () => {
    expect(warningsOf({ issuer: { name: 'intermediate' } })).toMatchObject([
      { id: 'openvpn-issuer-root', message: expect.stringContaining('any other CA under that root') },
    ]);
  });
});

describe('the grant of a Service', () => {
  const annWithAdmin = (vpn: OpenVpnGateway) => vpn.addClient('ann', { address: '10.20.0.10', access: [ADMIN] });

  test('opens its address of the moment on its port, and nothing while it has none, without a reconnect', () => {
    const data = dataOf(annWithAdmin);
    expect(data.services).toBe(`${ADMIN_HOST}\n`);
    let version: Version | undefined;
    const openWith = (services: Record<string, string>) => {
      version = new Version(data, version, services);
      expect(version.lines('stale')).toEqual([]);
      const packets = [
        tcp('10.20.0.10', '10.96.1.1', 443),
        tcp('10.20.0.10', '10.96.2.2', 443),
        tcp('10.20.0.10', '10.96.1.1', 80),
      ];
      return packets.map((packet) => forwards(version!.rules, packet));
    };
    expect(openWith({ [ADMIN_HOST]: '10.96.1.1' })).toEqual([true, false, false]);
    expect(openWith({})).toEqual([false, false, false]);
    expect(openWith({ [ADMIN_HOST]: '10.96.2.2' })).toEqual([false, true, false]);
  });

  test('routes the Service range, and keeps a gateway that is dialled at its cluster IP out of that route', () => {
    const routesWith = (exposure: OpenVpnExposure) =>
      new Version(dataOf(annWithAdmin, { exposure })).lines('clients/ann').slice(1);
    const serviceRoute = 'push "route 10.96.0.0 255.240.0.0"';
    expect(routesWith(OpenVpnExposure.clusterIp({ host: 'vpn.example.com' }))).toEqual([serviceRoute]);
    expect(routesWith(OpenVpnExposure.clusterIp())).toEqual([
      serviceRoute,
      'push "route remote_host 255.255.255.255 net_gateway"',
    ]);
  });

  function closedShop(adminSpec: object = {}) {
    const { app, chart, network, vpn } = testGateway({}, { ...DNS, nodeCidrs: ['192.168.8.0/24'] });
    for (const name of ['admin', 'billing']) {
      const metadata = { name, namespace: 'shop', labels: { app: name } };
      const spec = { selector: metadata.labels, ports: [443, 80].map((port) => ({ port, targetPort: 8000 + port })) };
      new ApiObject(chart, `${name}-pod`, {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata,
        spec: { containers: [{ name }] },
      });
      new ApiObject(chart, name, { apiVersion: 'v1', kind: 'Service', metadata, spec: { ...spec, ...adminSpec } });
    }
    const calico = new Calico(chart, 'calico', { network });
    new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: ['openvpn-vpn', 'shop'] });
    const ingress = [CalicoRule.allow({ source: { workload: vpn } })];
    new CalicoNetworkPolicy(chart, 'from-vpn', { calico, namespace: 'shop', selector: 'all()', ingress });
    vpn.addClient('ann', { groups: [vpn.addGroup('support', { access: [ADMIN] })] });
    return { reach: Reachability.of(app), ann: NetworkPeer.vpnClient(vpn, 'ann'), gateway: NetworkPeer.of(vpn) };
  }
  const admin = NetworkPeer.service('shop', 'admin');
  const billing = NetworkPeer.service('shop', 'billing');
  const dns = NetworkPeer.service('kube-system', 'kube-dns');

  test('is all that Reachability finds for the client, and all that a default-deny lets out of the gateway', () => {
    const { reach, ann, gateway } = closedShop();
    const { verdict, explanation } = reach.check(ann, admin, Port.tcp(443));
    expect([verdict, explanation]).toEqual([Verdict.ALLOWED, expect.stringContaining('the access of group support')]);
    reach.assertAllowed(ann, dns, Port.udp(53));
    reach.assertDenied(ann, admin, Port.tcp(80));
    reach.assertDenied(ann, billing, Port.tcp(443));
    reach.assertDenied(ann, NetworkPeer.workload('shop', 'admin'), Port.tcp(8443));
    reach.assertDenied(gateway, NetworkPeer.workload('shop', 'billing'), Port.allTcp());
    reach.assertDenied(gateway, NetworkPeer.workload('shop', 'admin'), Port.tcp(22));
  });

  test('gives nothing of a headless Service', () => {
    const { reach, ann } = closedShop({ clusterIP: 'None' });
    reach.assertDenied(ann, admin, Port.tcp(443));
  });
});

test.each<[string, (vpn: OpenVpnGateway) => unknown]>([
  ['group "a" was added before', (vpn) => [vpn.addGroup('a'), vpn.addGroup('a')]],
  ['addGroup name "a b" is not a group name', (vpn) => vpn.addGroup('a b')],
  ["give what the gateway's addGroup returned", (vpn) => vpn.addClient('ann', { groups: ['a' as any] })],
  ['is a group of another gateway', (vpn) => vpn.addClient('ann', { groups: [testGateway().vpn.addGroup('a')] })],
  [
    'has the name of the client "ann@example.com"',
    (vpn) => ['ann', 'Ann'].map((name) => vpn.addClient(`${name}@example.com`)),
  ],
  [
    'would share the Secret vpn-client-ann-17239b6e with the client "Ann"',
    (vpn) => ['Ann', 'ann-17239b6e'].map((name) => vpn.addClient(name)),
  ],
  ['name "ann#2" is not a client name', (vpn) => vpn.addClient('ann#2')],
  ['generation 0 ', (vpn) => vpn.addClient('ann', { generation: 0 })],
  ['generation undefined would mean', (vpn) => vpn.addClient('ann', { generation: undefined })],
  ['longer than 64 characters', (vpn) => vpn.addClient('a'.repeat(63), { generation: 2 })],
  ['has a Service but no resolver', (vpn) => vpn.addGroup('a', { access: [ADMIN] })],
  ['OpenVpnAccess.service: name "a.b"', () => OpenVpnAccess.service('shop', 'a.b')],
  ['service: ports undefined would mean', () => OpenVpnAccess.service('shop', 'a', undefined)],
  [
    'clientCidr 10.20.0.0/24 has 126 addresses outside poolCidr 10.20.0.128/25 for 127 clients and sites',
    (vpn) => [vpn.addSharedClient('ci'), ...Array.from({ length: 127 }, (_, n) => vpn.addClient(`user${n}`))],
  ],
  [
    'group "a" is granted 10.50.0.0/16, of which 10.50.0.0/24 lies behind site "depot"',
    (vpn) => [
      vpn.addClient('ann', { groups: [vpn.addGroup('a', { access: [OpenVpnAccess.cidr('10.50.0.0/16')] })] }),
      vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] }),
    ],
  ],
  [
    'differs from shared client "a" in poolCidr or access',
    (vpn) => [vpn.addSharedClient('a', { groups: [vpn.addGroup('g', PODS)] }), vpn.addSharedClient('b')],
  ],
])('refused: %s', (message, build) => {
  const { vpn, synth } = testGateway();
  expect(() => [build(vpn), synth()]).toThrow(message);
});
