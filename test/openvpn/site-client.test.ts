import { filesOf, forwards, testGateway, TLS_CRYPT } from './support';
import {
  ClusterNetworkProps,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGatewayProps,
  OpenVpnSite,
  OpenVpnSiteClient,
  OpenVpnSiteClientProps,
  Port,
  Protocol,
} from '../../src';
import { containerOf, testCluster } from '../support/cluster';

const DEPOT_FACTS = { podCidrs: ['10.50.0.0/24'], serviceCidrs: ['10.51.0.0/24'] };

function depotSite(props: Partial<OpenVpnGatewayProps> = {}) {
  const { vpn } = testGateway({
    exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com', port: 443 }),
    ...props,
  });
  return vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24', '10.254.0.0/16'] });
}

function testSiteClient(
  props: Partial<OpenVpnSiteClientProps> = {},
  facts: Partial<ClusterNetworkProps> = DEPOT_FACTS,
) {
  const cluster = testCluster(facts);
  const client = new OpenVpnSiteClient(cluster.chart, 'vpn', {
    network: cluster.network,
    site: depotSite(),
    secretName: 'depot-tls',
    ...props,
  });
  return { ...cluster, ...filesOf(cluster), client };
}

test("dials what the gateway serves, and takes the site's address alone", () => {
  const { conf, file, warningIds } = testSiteClient({ site: depotSite({ protocol: Protocol.TCP }) });
  expect(conf()).toEqual(
    expect.arrayContaining([
      'remote vpn.example.com 443',
      'proto tcp-client',
      'verify-x509-name "vpn" name',
      'pull-filter accept "ifconfig 10.20.0.2 255.255.255.0"',
    ]),
  );
  expect(file('ip.batch')).toEqual(['address replace 10.20.0.2/24 dev tun0', 'link set tun0 up']);
  expect(warningIds()).toEqual([]);
});

test('is ready only while connected, and its liveness ignores the gateway', () => {
  const { find, conf } = testSiteClient();
  const { readinessProbe, livenessProbe } = containerOf(find('Deployment'));
  expect([readinessProbe, livenessProbe].map(({ exec }) => exec.command.slice(2))).toEqual([['tunnel'], ['keys']]);
  expect(conf()).not.toContain('persist-tun');
  expect(find('Deployment').spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
});

test("passes calls on to the site's ranges alone, and to a mapped range only by its other name", () => {
  const rules = testSiteClient({ netmap: { '10.254.0.0/16': '192.168.0.0/16' } }).rules();
  const passes = (destination: string) =>
    forwards(rules, { source: '10.20.0.1', destination, out: 'eth0', protocol: 'icmp' });
  expect(['10.50.0.9', '10.51.0.9', '192.168.0.9'].map(passes)).toEqual([true, false, false]);
  expect(rules).toContain('-A PREROUTING -i tun0 -d 10.254.0.0/16 -j NETMAP --to 192.168.0.0/16');
});

test('from attributes that went through JSON, it is the same', () => {
  const site = depotSite({ tlsCrypt: TLS_CRYPT });
  site.addAccess(OpenVpnAccess.services([Port.tcp(443)]));
  const exported = JSON.parse(JSON.stringify(site.attributes));
  expect(exported).toEqual({
    name: 'depot',
    address: '10.20.0.2',
    clientCidr: '10.20.0.0/24',
    cidrs: ['10.50.0.0/24', '10.254.0.0/16'],
    routes: ['10.96.0.0/12'],
    host: 'vpn.example.com',
    port: 443,
    protocol: 'UDP',
    serverCommonName: 'vpn',
    tlsCrypt: true,
  });
  expect(testSiteClient({ site: OpenVpnSite.fromAttributes(exported) }).synth()).toEqual(
    testSiteClient({ site }).synth(),
  );
});

test('mounts a tls-crypt key exactly when the gateway has one', () => {
  const sources = (props: Partial<OpenVpnSiteClientProps>) =>
    testSiteClient(props)
      .template()
      .spec.volumes.find(({ name }: any) => name === 'keys')
      .projected.sources.slice(3);
  expect(sources({})).toEqual([]);
  expect(sources({ site: depotSite({ tlsCrypt: TLS_CRYPT }) })).toEqual([
    { secret: { name: 'depot-tls', items: [{ key: 'tls-crypt.key', path: 'tls-crypt.key' }] } },
  ]);
});

test('follows a grant that the site gets later', () => {
  const site = depotSite();
  const { client, file, synth } = testSiteClient({ site });
  client.addForwardedPort('api', { address: '10.96.4.20', port: Port.tcp(443) });
  expect(synth).toThrow('prod/vpn: forwarded port "api".address 10.96.4.20 is not granted to site "depot"');
  site.addAccess(OpenVpnAccess.cidr('10.96.4.20'));
  expect(file('ip.batch')).toContain('route replace 10.96.4.20/32 dev tun0');
  site.addAccess(OpenVpnAccess.cidr('10.51.0.0/25'));
  expect(synth).toThrow("prod/vpn: the site's access to 10.51.0.0/25 overlaps serviceCidrs[0] 10.51.0.0/24");
});

test('enters its way to the gateway, to DNS and to its ranges', () => {
  const flows = testSiteClient().network._collector.model().podFlows;
  expect(flows.map(({ peers, protocol, ports }) => `${peers} ${protocol ?? 'all'} ${ports?.[0] ?? ''}`.trim())).toEqual(
    ['anywhere UDP 443', 'pods UDP 1194', 'pods UDP 53', 'pods TCP 53', '10.50.0.0/24 all', '10.254.0.0/16 all'],
  );
});

test('a gateway with no name outside its cluster is warned of', () => {
  expect(testSiteClient({ site: depotSite({ exposure: OpenVpnExposure.clusterIp() }) }).warningIds()).toEqual([
    'openvpn-internal-gateway',
  ]);
});

test.each<[object, string]>([
  [{ site: depotSite().attributes }, 'give what addSite or OpenVpnSite.fromAttributes returned'],
  [{ secretName: undefined }, 'secretName is required'],
  [{ replicas: 2 }, 'replicas is not a known prop'],
  [{ tlsCrypt: TLS_CRYPT }, 'is a key that the gateway does not use'],
  [{ netmap: { '10.254.0.0/16': '192.168.0.0/24' } }, 'differs in size from 10.254.0.0/16'],
  [{ netmap: { '10.253.0.0/16': '192.168.0.0/16' } }, "is not part of the site's cidrs"],
  [{ netmap: { '10.254.0.0/16': '192.168.0.0/16', '10.254.1.0/24': '172.16.0.0/24' } }, 'map each range once'],
  [{ netmap: { '10.254.0.0/16': '10.20.0.0/16' } }, "overlaps the tunnel's range"],
])('the props %j are refused', (props, message) => {
  expect(() => testSiteClient(props)).toThrow(message);
});

test("a tunnel range inside the site's own cluster is refused", () => {
  expect(testSiteClient({}, { podCidrs: ['10.20.0.0/16'] }).synth).toThrow(
    "the site's clientCidr 10.20.0.0/24 overlaps podCidrs[0]",
  );
});

test.each<[object, string]>([
  [{ tlsCrypt: undefined }, 'OpenVpnSite.fromAttributes: tlsCrypt is required'],
  [{ address: '10.21.0.2' }, 'lies outside clientCidr'],
  [{ routes: ['10.50.0.0/16'] }, 'routes[0] "10.50.0.0/16" overlaps 10.50.0.0/24'],
  [{ cidrs: ['10.20.0.0/16'] }, 'overlaps 10.20.0.0/24'],
  [{ serverCommonName: 'a"\nup x' }, 'is not a common name'],
])('the attributes %j are refused', (fault, message) => {
  expect(() => OpenVpnSite.fromAttributes({ ...depotSite().attributes, ...fault })).toThrow(message);
});
