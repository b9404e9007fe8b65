// What a VPN client gets to through a Service, which need not be a pod of the input.
import { ApiObject } from 'cdk8s';
import {
  NetworkPeer,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
  Reachability,
  Verdict,
} from '../../src';
import { run } from '../../src/cli/run';
import { testCluster } from '../support/cluster';
import { manifest } from '../support/manifests';

const SQL = Port.tcp(5432);
const DB = OpenVpnAccess.service('shop', 'db', [SQL]);
const API = OpenVpnAccess.service('default', 'kubernetes', [Port.tcp(443)]);
const dns = NetworkPeer.service('kube-system', 'kube-dns');
const db = NetworkPeer.service('shop', 'db');

const dbService = (selector?: object) => manifest('v1', 'Service', 'shop/db', { selector, ports: [{ port: 5432 }] });
const dbPod = (spec = {}) => manifest('v1', 'Pod', 'shop/db', { containers: [], ...spec }, { app: 'db' });
const IN_A_POD = [dbService({ app: 'db' }), dbPod()];
const ON_THE_HOST = [dbService({ app: 'db' }), dbPod({ hostNetwork: true })];
const dbAt = (ip: string) => [
  dbService(),
  { ...manifest('v1', 'Endpoints', 'shop/db'), subsets: [{ addresses: [{ ip }], ports: [{ port: 6432 }] }] },
];
const OUTSIDE = dbAt('172.16.5.5');

function annWith(access: OpenVpnAccess[], objects: object[] = []) {
  const { app, chart, network } = testCluster({ nodeCidrs: ['192.168.8.0/24'], dnsIp: '10.96.0.10' });
  const exposure = OpenVpnExposure.clusterIp({ host: 'vpn.example.com' });
  const vpn = new OpenVpnGateway(chart, 'vpn', { network, pki: OpenVpnPki.certManager(), exposure });
  vpn.addClient('ann', { access });
  vpn.addClient('ben', { access: [OpenVpnAccess.cidr('192.0.2.1')] });
  objects.forEach((object, index) => new ApiObject(chart, `object${index}`, object as any));
  const folder = () => {
    jest.spyOn(console, 'warn').mockImplementation(() => {});
    app.synth();
    return app.outdir;
  };
  const [ann, ben] = ['ann', 'ben'].map((name) => NetworkPeer.vpnClient(vpn, name));
  return { reach: Reachability.of(app), ann, ben, folder };
}

describe('assertReachesOnly', () => {
  test.each([
    ['a pod', IN_A_POD],
    ['a pod on the host network', ON_THE_HOST],
    ['an outside address', OUTSIDE],
    ["a pod's address", [...dbAt('10.244.1.2'), dbPod()]],
  ])('sees the grant of a Service that leads to %s', (_, objects) => {
    const { reach, ann } = annWith([DB], objects);
    expect(() => reach.assertReachesOnly(ann, [dns])).toThrow('VPN client ann to Service shop/db on TCP 5432: allowed');
    expect(() => reach.assertReachesOnly(ann, [dns, db])).not.toThrow();
  });

  test('sees the grant of the API server', () => {
    const { reach, ann } = annWith([API]);
    expect(() => reach.assertReachesOnly(ann, [dns])).toThrow('ann to Service default/kubernetes on TCP 443: allowed');
    expect(() => reach.assertReachesOnly(ann, [dns, NetworkPeer.service('default', 'kubernetes')])).not.toThrow();
  });

  test("counts other apps' pods as behind some Service, if all Services are granted", () => {
    const { reach, ann } = annWith([OpenVpnAccess.services([SQL])], IN_A_POD);
    expect(() => reach.assertReachesOnly(ann, [dns, db])).toThrow('ann to a pod in any other namespace on all TCP');
  });

  test.each([
    [[], /VPN client ann may call Service shop\/db, which is not in the input/],
    [[dbService({ app: 'db' })], /Service shop\/db selects no workload of the input/],
  ])('does not pass if it cannot see where a granted Service leads', (objects, message) => {
    const { reach, ann } = annWith([DB], objects);
    expect(() => reach.assertReachesOnly(ann, [dns])).toThrow(message);
  });
});

test("assertReachableOnlyFrom sees a client's grant of a Service that is itself a permitted source", () => {
  const from = [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'openvpn-vpn' } } }];
  const policy = manifest('networking.k8s.io/v1', 'NetworkPolicy', 'shop/db', { podSelector: {}, ingress: [{ from }] });
  const { reach, ann, ben } = annWith([DB], [...IN_A_POD, policy]);
  expect(() => reach.assertReachableOnlyFrom(db, [ben, db])).toThrow('VPN client ann');
  expect(() => reach.assertReachableOnlyFrom(db, [ann, db])).not.toThrow();
});

test.each([[{ type: 'ExternalName', externalName: 'db.example.com' }], [{ clusterIP: 'None' }]])(
  'a grant of Services opens nothing behind one with %j, which has no cluster IP',
  (spec) => {
    const service = manifest('v1', 'Service', 'shop/db', { ...spec, ports: [{ port: 5432 }] });
    const { reach, ann } = annWith([DB, OpenVpnAccess.cidr('192.0.2.1')], [service]);
    const ofAnn = reach.connections.filter(({ source }) => source === 'VPN client ann');
    expect(ofAnn.map(({ destination }) => destination)).toEqual(['192.0.2.1']);
    // It may lead to that address.
    expect(reach.check(ann, db, SQL).verdict).toBe(Verdict.DEPENDS);
    const all = annWith([OpenVpnAccess.services([SQL])], [service]);
    expect(all.reach.connections.filter(({ source }) => source === 'VPN client ann')).toEqual([]);
  },
);

test('a Service grant shows at the outside address behind it, on the target port', () => {
  const { reach, ann, ben } = annWith([DB, OpenVpnAccess.cidr('172.16.5.4/31', [Port.tcp(22)])], OUTSIDE);
  const ofAnn = reach.connections.filter(({ source }) => source === 'VPN client ann');
  expect(ofAnn.map(({ destination, ports, verdict }) => `${destination} ${ports} ${verdict}`)).toEqual([
    '172.16.5.4 TCP 22 allowed',
    '172.16.5.5 TCP 22,TCP 6432 allowed',
  ]);
  const only = annWith([DB], OUTSIDE);
  expect(only.reach.diff(annWith([OpenVpnAccess.service('shop', 'db', [Port.tcp(80)])], OUTSIDE).reach)).toMatchObject([
    { destination: '172.16.5.5', after: 'allowed' },
  ]);
  expect(() => reach.assertReachableOnlyFrom(db, [ben])).toThrow('VPN client ann');
  expect(() => reach.assertReachesOnly(ann, [dns, NetworkPeer.ip('172.16.5.4/31')])).not.toThrow();
});

test.each([
  ['0.0.0.0/0', '203.0.113.9', Verdict.ALLOWED],
  ['0.0.0.0/0', '169.254.10.10', Verdict.DENIED],
  ['0.0.0.0/0', '10.20.0.5', Verdict.DENIED],
  ['169.0.0.0/8', '169.254.10.10', Verdict.DENIED],
  ['169.254.10.0/24', '169.254.10.10', Verdict.ALLOWED],
])("under the grant %s, %s is %s, as at the gateway's firewall", (cidr, ip, verdict) => {
  const { reach, ann } = annWith([OpenVpnAccess.cidr(cidr)]);
  expect(reach.check(ann, NetworkPeer.ip(ip), SQL).verdict).toBe(verdict);
});

describe("files do not tell a client's access, so a diff", () => {
  const facts = { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'], nodeCidrs: ['192.168.8.0/24'] };
  const fromFiles = ({ folder }: { folder: () => string }) => Reachability.fromFiles([folder()], facts);

  test('says that it has changed', async () => {
    const [older, newer] = [annWith([API], IN_A_POD), annWith([DB], IN_A_POD)];
    for (const reach of [fromFiles(newer), newer.reach]) {
      expect(() => reach.diff(fromFiles(older))).toThrow(/ConfigMap openvpn-vpn\/vpn-clients.*use Reachability.of/);
    }
    expect(await run(['diff', older.folder(), newer.folder()])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/ConfigMap openvpn-vpn\/vpn-clients .* has changed/),
    });
  });

  test('leaves the clients out if either side ignores ConfigMaps', async () => {
    const [older, newer] = [annWith([API], IN_A_POD), annWith([DB], IN_A_POD)];
    const ignoring = Reachability.fromFiles([older.folder()], { ...facts, ignoreKinds: ['ConfigMap'] });
    expect([newer.reach.diff(ignoring), ignoring.diff(fromFiles(newer))]).toEqual([[], []]);
    expect((await run(['diff', older.folder(), newer.folder(), '--ignore-kind=ConfigMap'])).status).toBe(0);
  });

  test('finds nothing between an app and its own output', () => {
    const app = annWith([DB], IN_A_POD);
    expect(app.reach.diff(fromFiles(app))).toEqual([]);
  });
});
