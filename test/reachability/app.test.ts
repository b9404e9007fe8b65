import { ApiObject, Chart, Include, JsonPatch } from 'cdk8s';
import { Deployment, NetworkPolicy } from 'cdk8s-plus-25';
import '../../examples/shop/shop.test';
import {
  Calico,
  CalicoApiGroup,
  CalicoDefaultDeny,
  CalicoNetworkPolicy,
  CalicoRule,
  Canal,
  ClusterNetwork,
  Flannel,
  FlannelBackend,
  HostFirewall,
  NetworkPeer,
  OpenVpnAccess,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
  Reachability,
  Verdict,
  WireGuardMesh,
} from '../../src';
import { testCluster } from '../support/cluster';
import { calicoPolicy, DENY, fileOf } from '../support/manifests';

const { ALLOWED, DENIED, DEPENDS } = Verdict;
const SQL = Port.tcp(5432);
const stranger = NetworkPeer.ip('203.0.113.9');

function shopApp() {
  const cluster = testCluster({ nodeCidrs: ['192.168.0.0/24'], apiServer: 'https://192.168.0.10:6443' });
  const shop = new Chart(cluster.app, 'shop', { namespace: 'shop' });
  const add = (name: string, portNumber: number) =>
    new Deployment(shop, name, { metadata: { name }, containers: [{ image: 'a:1', portNumber }] });
  const [web, api, db] = [add('web', 8080), add('api', 8080), add('db', 5432)];
  const addCalico = () => new Calico(cluster.chart, 'calico', { network: cluster.network });
  const apiToDb = () => Reachability.of(cluster.app).check(NetworkPeer.of(api), NetworkPeer.of(db), SQL);
  return { ...cluster, shop, web, api, db, addCalico, apiToDb };
}

test("an explanation names the policy's construct, and a JSON patch counts", () => {
  const { shop, db, addCalico, apiToDb } = shopApp();
  const policy = new CalicoNetworkPolicy(shop, 'sql', {
    calico: addCalico(),
    workload: db,
    ingress: [CalicoRule.allowAll()],
  });
  expect(apiToDb().explanation).toContain(
    'allowed by ingress[0] of NetworkPolicy shop/sql (shop/sql/Resource) in tier default',
  );
  ApiObject.of(policy).addJsonPatch(JsonPatch.replace('/spec/ingress/0/action', 'Deny'));
  expect(apiToDb().verdict).toBe(DENIED);
});

test('a policy in an included List counts', () => {
  const { shop, apiToDb } = shopApp();
  const items = [calicoPolicy('shop/closed', 'all()', { ingress: [DENY] })];
  new Include(shop, 'old', { url: fileOf([{ apiVersion: 'v1', kind: 'List', items }]) });
  expect(apiToDb().verdict).toBe(DENIED);
});

test.each<[string, (chart: Chart, network: ClusterNetwork) => unknown, Verdict]>([
  ['Flannel', (chart, network) => new Flannel(chart, 'net', { network }), ALLOWED],
  [
    'Flannel with its controller',
    (chart, network) => new Flannel(chart, 'net', { network, networkPolicy: true }),
    DENIED,
  ],
  ['Canal', (chart, network) => new Canal(chart, 'net', { network }), DENIED],
])('under %s, a NetworkPolicy is enforced or not', (_, install, verdict) => {
  const { chart, network, shop, db, apiToDb } = shopApp();
  install(chart, network);
  new NetworkPolicy(shop, 'closed', { selector: db });
  expect(apiToDb().verdict).toBe(verdict);
});

test.each([
  [['192.168.0.0/24', '10.244.0.0/16'], DEPENDS],
  [['10.250.0.0/23'], ALLOWED],
])('with host-gw on a mesh, a node calls from its mesh address: an Allow of %s gives %s', (nets, verdict) => {
  const { app, chart, network } = testCluster({ nodeCidrs: ['192.168.0.0/24'], mtu: 1500, kubernetesVersion: '1.34' });
  const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' });
  const calico = new Canal(chart, 'canal', { network, mesh, backend: FlannelBackend.hostGw() });
  const ingress = [CalicoRule.allow({ source: { nets }, ports: [SQL] })];
  new CalicoNetworkPolicy(chart, 'sql', { calico, namespace: 'shop', selector: 'all()', ingress });
  // The pod's own node gets through either way.
  const answer = Reachability.of(app).check(NetworkPeer.node({}), NetworkPeer.pod({ namespace: 'shop' }), SQL);
  expect(answer.verdict).toBe(verdict);
});

test('a VPN client needs its grant, and a policy that admits the gateway', () => {
  const { app, chart, network, shop, web, db, addCalico } = shopApp();
  const calico = addCalico();
  const vpn = new OpenVpnGateway(chart, 'vpn', { network, pki: OpenVpnPki.certManager() });
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.pods([SQL])] });
  vpn.addClient('ben', { address: '10.20.0.11', access: [OpenVpnAccess.pods([Port.tcp(80)])] });
  new CalicoDefaultDeny(shop, 'closed', { calico });
  const ingress = [CalicoRule.allow({ source: { workload: vpn }, ports: [SQL] })];
  new CalicoNetworkPolicy(shop, 'sql', { calico, workload: db, ingress });

  const reach = Reachability.of(app);
  const [ann, ben] = ['ann', 'ben'].map((name) => NetworkPeer.vpnClient(vpn, name));
  expect(reach.check(ann, NetworkPeer.of(db), SQL).verdict).toBe(ALLOWED);
  expect(reach.check(ann, NetworkPeer.of(web), SQL).verdict).toBe(DENIED);
  expect(reach.check(ben, NetworkPeer.of(db), SQL).explanation).toContain(
    'denied by default, as ben has no such access',
  );
  expect(() => reach.assertReachableOnlyFrom(NetworkPeer.of(db), [ann])).not.toThrow();
  expect(() => reach.assertReachableOnlyFrom(NetworkPeer.of(db), [ben])).toThrow(
    'VPN client ann to shop/db on TCP 5432',
  );
});

test('a lockdown leaves SSH to its range, and has no findings of its own', () => {
  const { app, chart, addCalico } = shopApp();
  const lockdown = { sshCidrs: ['198.51.100.0/24'], apiServerCidrs: ['198.51.100.0/24'] };
  new HostFirewall(chart, 'hosts', { calico: addCalico(), lockdown });
  const reach = Reachability.of(app);
  const ssh = (source: NetworkPeer) => reach.check(source, NetworkPeer.node(), Port.tcp(22)).verdict;
  expect([ssh(NetworkPeer.ip('198.51.100.7')), ssh(stranger)]).toEqual([ALLOWED, DENIED]);
  expect(reach.findings.filter(({ location }) => location.startsWith('prod/'))).toEqual([]);
});

test("an existing Calico's version counts", () => {
  const { app, chart, network } = shopApp();
  Calico.fromExisting(chart, 'calico', { network, apiGroup: CalicoApiGroup.CRD_V1, version: '3.30' });
  expect(Reachability.of(app).assumptions[0]).toBe('Calico 3.30 enforces the policies.');
});

test('an App with two networks must say which cluster is meant', () => {
  const { app, chart, network, shop, db } = shopApp();
  const other = new Chart(app, 'other', { namespace: 'shop' });
  new ClusterNetwork(other, 'cluster', { podCidrs: ['10.1.0.0/16'], serviceCidrs: ['10.2.0.0/16'] });
  new NetworkPolicy(other, 'closed', { selector: db });
  expect(() => Reachability.of(app)).toThrow('is in an App with several networks (prod/cluster, other/cluster)');
  expect(Reachability.of(network, { charts: [chart, shop] }).check(stranger, NetworkPeer.of(db), SQL).verdict).toBe(
    ALLOWED,
  );
});

describe("the report's policy section", () => {
  const policySection = (network: ClusterNetwork) => /^## Policy\n(.*?)^## /ms.exec(network.report())![1];

  /** With `isWrong`, a label is mistyped, a rule has the Service's port, and one connection too many is allowed. */
  function shopReport(isWrong: boolean) {
    const { network, shop, web, api, db, addCalico } = shopApp();
    const calico = addCalico();
    db.podMetadata.addLabel('app', 'db');
    api.exposeViaService({ name: 'api', ports: [{ port: 80, targetPort: 8080 }] });
    const allow = (workload: Deployment, port: number) => [
      CalicoRule.allow({ source: { workload }, ports: [Port.tcp(port)] }),
    ];
    new CalicoNetworkPolicy(shop, 'front', {
      calico,
      workload: web,
      ingress: [CalicoRule.allow({ ports: [Port.tcp(8080)] })],
    });
    new CalicoNetworkPolicy(shop, 'calls', { calico, workload: api, ingress: allow(web, isWrong ? 80 : 8080) });
    new CalicoNetworkPolicy(shop, 'sql', {
      calico,
      selector: `app == '${isWrong ? 'bd' : 'db'}'`,
      ingress: allow(api, 5432),
    });
    if (isWrong) web.connections.allowTo(db);
    return policySection(network);
  }

  test('says what is unprotected, what is open to the outside, and who reaches what', () => {
    const [, unprotected, outside, others, findings] = shopReport(false).split(/^### .*/m);
    expect(unprotected.trim()).toBe('Anything can reach `kube-system/calico-kube-controllers`.');
    expect(outside).toContain('| `0.0.0.0/0` | `shop/web` | TCP 8080 | allowed |');
    expect(others.split('\n').filter((line) => line.includes('| `shop/db` | TCP'))).toEqual([
      '| `shop/api` | `shop/db` | TCP 5432 | allowed |',
    ]);
    expect(findings.trim()).toBe('None.');
  });

  test("shows a mistyped label, a Service's port for the pod's, and a connection too many", () => {
    const section = shopReport(true);
    expect(section).toMatch(/selector-matches-nothing.*shop\/sql.*did you mean app == 'db', as for shop\/db\?/);
    expect(section).toMatch(/rule-names-service-port.*shop\/calls.*write TCP 8080/);
    expect(section).toContain('| `shop/web` | `shop/db` | TCP 5432 | allowed |');
  });

  test('says so if an object cannot be read', () => {
    const { network, web } = shopApp();
    web.podMetadata.addLabel('version', '${VERSION}');
    expect(policySection(network)).toMatch(/could not be analysed.*shop\/web.*has a placeholder/);
  });
});
