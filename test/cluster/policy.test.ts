import { awaitRollout, importCalico, logsOf } from './support/calico-install';
import { attempts, hostOf, IdlePod, inside, openAt, Place, serve, Service, startPods } from './support/connections';
import { labApp } from './support/mesh';
import {
  Calico,
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoNetworkPolicy,
  CalicoRule,
  CalicoTier,
  CalicoTierAction,
  Port,
} from '../../src';
import { addEveryField } from '../calico/policy/every-field';
import { describeWithUpstreamImages, eventually, LAB_NETWORK, useLab } from '../lab';

const SERVICES: Service[] = ['tcp 5432', 'tcp 8080', 'udp 5432'];

const PODS: IdlePod[] = [
  { name: 'web', namespace: 'shop', node: 'node1', labels: { app: 'web' } },
  {
    name: 'api',
    namespace: 'shop',
    node: 'node2',
    labels: { app: 'api' },
    ports: [{ name: 'http', containerPort: 8080 }],
  },
  { name: 'db', namespace: 'shop', node: 'node1', labels: { app: 'db' } },
  // It wears the label of a pod of the shop, in another namespace.
  { name: 'guest', namespace: 'other', node: 'node2', labels: { app: 'web' } },
  { name: 'vault', namespace: 'other', node: 'node1', labels: { app: 'vault' } },
];

describeWithUpstreamImages('policies under the real calico-node', () => {
  const lab = useLab();
  let places: Record<string, Place>;

  function install() {
    const app = labApp(lab, { mtu: 1500 });
    return { ...app, calico: new Calico(app.chart, 'calico', { network: app.network }) };
  }

  /** Every connection from a pod that is not dropped. */
  async function matrix(): Promise<string[]> {
    const rows = await Promise.all(
      PODS.map(({ name: from }) =>
        attempts(
          lab,
          places[from],
          Object.fromEntries(
            Object.entries(places)
              .filter(([to]) => to !== from)
              .flatMap(([to, { ip }]) => SERVICES.map((service) => [`${from} > ${to} ${service}`, [ip, service]])),
          ),
        ),
      ),
    );
    return rows
      .flatMap(Object.entries)
      .filter(([, outcome]) => outcome !== 'dropped')
      .map(([cell, outcome]) => (outcome === 'open' ? cell : `${cell}: ${outcome}`))
      .sort();
  }

  beforeAll(async () => {
    await importCalico(lab);
    await install().apply();
    for (const namespace of ['shop', 'other', 'wide']) await lab.kubectl(['create', 'namespace', namespace]);
    await awaitRollout(lab);
    const pods = await startPods(lab, PODS);
    places = {
      ...Object.fromEntries(PODS.map(({ name }, index) => [name, pods[index]])),
      client: hostOf(lab, 'client'),
    };
    await Promise.all(Object.values(places).map((place) => serve(lab, place, SERVICES)));
  }, 900_000);

  test('with no policy, all 75 connections are open', async () => {
    await eventually(async () => expect((await matrix()).filter((cell) => !cell.includes(':'))).toHaveLength(75));
  });

  test('with policies, exactly those that they allow are', async () => {
    const { chart, calico, apply } = install();
    const shop = { calico, namespace: 'shop' };
    const database = [Port.tcp(5432), Port.udp(5432)];
    const outside = new CalicoGlobalNetworkSet(chart, 'outside', { calico, nets: [lab.ip('client'), '2001:db8::/32'] });
    new CalicoDefaultDeny(chart, 'default-deny', { calico, namespaces: ['shop'] });
    new CalicoNetworkPolicy(chart, 'web', {
      ...shop,
      selector: "app == 'web'",
      egress: [
        CalicoRule.allow({ destination: { selector: 'all()' } }),
        CalicoRule.allow({ destination: outside.entityRule, ports: [Port.allUdp()] }),
      ],
    });
    new CalicoNetworkPolicy(chart, 'api', {
      ...shop,
      selector: "app == 'api'",
      ingress: [CalicoRule.allow({ source: { selector: "app == 'web'" }, destination: { namedPorts: ['http'] } })],
      egress: [CalicoRule.allow({ destination: { nets: [LAB_NETWORK.podCidr, 'fd00::/8'] }, ports: database })],
    });
    new CalicoNetworkPolicy(chart, 'db', {
      ...shop,
      selector: "app == 'db'",
      ingress: [CalicoRule.allow({ source: { serviceAccounts: { names: ['api'] } } })],
    });

    const tier = new CalicoTier(chart, 'security', { calico, order: 500, defaultAction: CalicoTierAction.PASS });
    const other = { calico, tier, namespaceSelector: "projectcalico.org/name == 'other'" };
    const vault = new CalicoGlobalNetworkPolicy(chart, 'vault', {
      ...other,
      selector: "app == 'vault'",
      ingress: [CalicoRule.deny({ destination: { notPorts: [Port.tcp(8080), Port.udp(5432)] } })],
    });
    calico.acknowledge('calico-rule-many-protocols', vault);
    // Written as one Calico rule, this would skip IPv4.
    new CalicoGlobalNetworkPolicy(chart, 'guest', {
      ...other,
      selector: "app == 'web'",
      ingress: [CalicoRule.deny({ source: { notNets: ['fd00::/8'] }, ports: database })],
    });
    new CalicoNetworkPolicy(chart, 'preview', {
      calico,
      namespace: 'other',
      selector: 'all()',
      staged: true,
      egress: [CalicoRule.deny()],
    });
    addEveryField(chart, calico, 'wide');
    await apply();

    await eventually(
      async () =>
        expect(await matrix()).toEqual([
          'api > db tcp 5432',
          'api > db udp 5432',
          'api > vault udp 5432',
          ...SERVICES.map((service) => `guest > client ${service}`),
          'guest > vault tcp 8080',
          'guest > vault udp 5432',
          ...SERVICES.map((service) => `vault > client ${service}`),
          'vault > guest tcp 8080',
          'web > api tcp 8080',
          'web > client udp 5432',
        ]),
      { timeoutMs: 120_000 },
    );
  });

  test('a Deny of all but two ports also stops ICMP, and an ingress policy leaves egress alone', async () => {
    const pings = async (from: string, to: string) =>
      (await lab.tryExec(places[from].host, inside(places[from], 'busybox', 'ping', '-c1', '-W2', places[to].ip))).ok;
    expect([await pings('guest', 'vault'), await pings('vault', 'guest')]).toEqual([false, true]);
  });

  test(
    'under the default-deny, a pod with no egress rule resolves names, ' + 'and reaches DNS pods on port 53 alone',
    async () => {
      const answer = await lab.exec(
        'node1',
        inside(places.db, 'busybox', 'nslookup', '-type=a', 'kubernetes.default.svc.cluster.local', LAB_NETWORK.dnsIp),
      );
      expect(answer).toMatch(/^Address: 10\.96\.0\.1$/m);
      const [dns] = await startPods(lab, [
        { name: 'dns', namespace: 'kube-system', node: 'node2', labels: { 'k8s-app': 'kube-dns' } },
      ]);
      const services: Service[] = ['tcp 53', 'udp 53', 'tcp 9153'];
      await serve(lab, dns, services);
      await eventually(async () =>
        expect(await openAt(lab, places.db, dns.ip, services)).toEqual(['tcp 53', 'udp 53']),
      );
    },
  );

  test('Felix takes every rule field, and loads it', async () => {
    await startPods(lab, [{ name: 'wide', namespace: 'wide', node: 'node1' }]);
    await eventually(async () =>
      expect(await lab.exec('node1', 'iptables-nft-save; iptables-legacy-save')).toMatch(/-p sctp .*--dports 9 /),
    );
    const complaint = /Validation failed|Failed to (program|execute|parse)|\[PANIC\]|panic:/i;
    expect((await logsOf(lab, 'calico-node')).split('\n').filter((line) => complaint.test(line))).toEqual([]);
  });
});
