import { Duration } from 'cdk8s';
import { testGateway } from './support';
import { OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnPki, Port, Protocol } from '../../src';
import { DUAL_STACK, IPV6_ONLY } from '../support/cluster';

const PODS = [OpenVpnAccess.pods()];
const DEPOT = { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] };
const granting =
  (...access: unknown[]) =>
  (vpn: OpenVpnGateway) =>
    vpn.addClient('ann', { address: '10.20.0.10', access: access as OpenVpnAccess[] });
const many = <T>(count: number, item: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => item(index + 1));

test.each<[object, string]>([
  [
    { clientCidr: '10.20.0.0/15' },
    'prod/vpn: clientCidr "10.20.0.0/15" has a size that OpenVPN refuses; use a prefix from /16 to /29',
  ],
  [{ clientCidr: '10.20.0.0/30' }, 'from /16 to /29'],
  [{ clientCidr: '10.20.0.1/24' }, 'did you mean "10.20.0.0/24"'],
  [{ clientCidr: '127.0.0.0/24' }, 'overlaps the loopback range'],
  [{ clientCidr: 'fd00:20::/64' }, 'clientCidr "fd00:20::/64" is IPv6'],
  [
    { clientCidr: '10.96.8.0/24' },
    'prod/vpn: clientCidr 10.96.8.0/24 overlaps serviceCidrs[0] 10.96.0.0/12 of prod/cluster',
  ],
  [{ name: '1vpn' }, 'starts with a digit'],
  [{ name: 'v'.repeat(56) }, 'at most 55 characters'],
  [{ pki: undefined }, 'pki is required; give OpenVpnPki.certManager() or OpenVpnPki.fromSecrets()'],
  [{ hostNetwork: true }, 'hostNetwork is not a known prop'],
  [{ protocol: Protocol.SCTP }, 'cannot carry OpenVPN'],
  [{ outerMss: 1300 }, 'outerMss 1300 applies to a tunnel over TCP'],
  [{ keepaliveIntervalSeconds: 10, keepaliveTimeoutSeconds: 19 }, 'give 20 or more'],
  [{ tlsCrypt: 'the key itself' }, 'no secret goes in the YAML'],
  [{ dataCiphers: ['BF-CBC'] }, 'dataCiphers[0] "BF-CBC" is unknown'],
  [{ verbosity: 7 }, 'from 0 to 6'],
  [{ protocol: Protocol.TCP, exporter: { port: 1194 } }, "exporter.port 1194 is OpenVPN's own"],
  [{ exporter: { port: 1195 } }, "exporter.port 1195 is OpenVPN's own"],
  [{ exporter: {}, updateMetricsPort: 9176 }, 'updateMetricsPort 9176 is taken by the exporter'],
  [{ updateMetricsPort: 9177 }, 'has no use without metrics'],
  [{ revokedSerials: ['1000'] }, 'write "0x1000" if openssl printed it, or "0x3e8" if it is decimal'],
  [{ revokedSerials: ['007'] }, 'could be hexadecimal or decimal'],
  [{ revokedSerials: ['4g'] }, 'is not a serial number'],
  [{ revokedSerials: [4097] }, 'has the wrong type'],
  [{ revokedSerials: ['ab'.repeat(32)] }, 'not the fingerprint'],
  [{ revokedSerials: ['0xff', '255'] }, 'is listed twice'],
  [{ searchDomains: ['svc.cluster.local'] }, "needs a resolver; set the network's dnsIp"],
  [{ dnsServers: many(5, (n) => `10.96.0.${n}`) }, 'give at most 4'],
  [{ dnsServers: ['10.20.0.1'] }, 'lies in clientCidr'],
  [{ dnsServers: ['fd00::53'] }, 'is IPv6'],
  [{ dnsServers: ['10.96.0.10'], searchDomains: many(11, (n) => `d${n}.example`) }, 'give at most 10'],
  [{ dnsServers: ['10.96.0.10'], searchDomains: ['a"b'] }, 'is not a valid name'],
  [
    { dnsServers: ['10.96.0.10'], searchDomains: [many(4, () => 'd'.repeat(60)).join('.')] },
    "is too long for a line of OpenVPN's",
  ],
])('the props %j are refused', (props, message) => {
  expect(() => testGateway(props).synth()).toThrow(message);
});

test.each([
  'client-to-client',
  '--duplicate-cn',
  'keysize 256',
  'secret k',
  'comp-lzo',
  'compress lz4',
  'user nobody',
  'group nogroup',
  'daemon',
  'dev tap',
  'verify-client-cert none',
  'setenv opt client-to-client',
  'config other.conf',
  'management 0.0.0.0 7505',
  'tun-mtu 1400',
  'fragment 1300',
  'mute 1\nclient-to-client',
  'mute "1"',
  'mute $(id)',
  'mute \\1',
  '<ca>',
  `tls-groups ${'x'.repeat(250)}`,
])('the extra directive %j is refused', (directive) => {
  expect(() => testGateway({ extraDirectives: [directive] })).toThrow(/^prod\/vpn: extraDirectives\[0\] ".*; /);
});

test('every directive that the construct writes is refused as an extra one', () => {
  const { vpn, conf } = testGateway(
    { clientCidr: '10.20.0.0/16', revokedSerials: ['0x1'], tlsCrypt: { name: 'a', key: 'b' } },
    { dnsIp: '10.96.0.10' },
  );
  vpn.addSharedClient('api', { access: [OpenVpnAccess.site(vpn.addSite('depot', DEPOT))] });
  for (const name of new Set([...conf().map((line) => line.split(' ')[0]), 'mssfix'])) {
    expect(() => testGateway({ extraDirectives: [name] })).toThrow(`extraDirectives[0] "${name}"`);
  }
});

const BAD_CALLS: [() => unknown, string][] = [
  [
    () => OpenVpnAccess.cidr('10.244.5.0/20'),
    'OpenVpnAccess.cidr: cidr "10.244.5.0/20" has host bits set; did you mean "10.244.0.0/20"?',
  ],
  [() => OpenVpnAccess.cidr('fd00::/64'), '"fd00::/64" is IPv6'],
  [() => OpenVpnAccess.pods([]), 'OpenVpnAccess.pods: ports [] is empty'],
  [() => OpenVpnAccess.pods([443 as any]), 'give a Port'],
  [() => OpenVpnAccess.pods([Port.sctp(9)]), 'use a TCP or UDP port'],
  [() => OpenVpnAccess.site('depot' as any), "give what the gateway's addSite returned"],
  [() => OpenVpnExposure.loadBalancer({} as any), 'host is required'],
  [() => OpenVpnExposure.loadBalancer({ host: 'a.example\nup x' }), 'is not a valid name'],
  [() => OpenVpnExposure.loadBalancer({ host: '2001:db8::1' }), 'is IPv6'],
  [() => OpenVpnExposure.loadBalancer({ host: many(4, () => 'h'.repeat(61)).join('.') }), 'is too long for a line'],
  [() => OpenVpnExposure.loadBalancer({ host: 'a.example', port: 65536 }), 'from 1 to 65535'],
  [
    () => OpenVpnExposure.loadBalancer({ host: 'a.example', loadBalancerSourceRanges: [] }),
    'Kubernetes would admit every address',
  ],
  [
    () => OpenVpnExposure.loadBalancer({ host: 'a.example', nodePort: 31194, allocateLoadBalancerNodePorts: false }),
    'would be opened although',
  ],
  [() => OpenVpnExposure.nodePort({ host: 'a.example' } as any), 'nodePort is required'],
  [() => OpenVpnExposure.clusterIp({ nodePort: 31194 } as any), 'nodePort is not a known prop'],
  [() => OpenVpnPki.certManager({ secretName: 'a' } as any), 'secretName is not a known prop'],
  [() => OpenVpnPki.certManager({ ca: { name: 'a', key: 'b' } }), "would not match the gateway's own CA"],
  [() => OpenVpnPki.certManager({ clientDuration: Duration.minutes(59) }), 'give at least an hour'],
  [() => OpenVpnPki.fromSecrets({ secretName: 'a', serverCommonName: 'a" name' }), 'is not a common name'],
  [() => testGateway({}, IPV6_ONLY), 'network "prod/cluster" lacks IPv4 pods or Services'],
  [() => testGateway({}, { ...DUAL_STACK, dnsIp: 'fd00:10:96::a' }), '"fd00:10:96::a" is IPv6'],
  [() => testGateway({ replicas: 2 }).vpn.addSite('depot', DEPOT), 'replicas 2 cannot go with site "depot"'],
  [
    () => testGateway({ replicas: 2 }).vpn.addForwardedPort('db', { address: '10.20.0.10', port: Port.tcp(1) }),
    'cannot go with a forwarded port',
  ],
  [
    () =>
      granting(OpenVpnAccess.nodes())(
        testGateway(
          { exposure: OpenVpnExposure.nodePort({ host: '192.0.2.5', nodePort: 31194 }) },
          { nodeCidrs: ['192.0.2.0/24'] },
        ).vpn,
      ),
    "would route the gateway's own address 192.0.2.5 into the tunnel",
  ],
  [
    () =>
      granting(...PODS)(
        testGateway({ exposure: OpenVpnExposure.clusterIp({ host: '192.0.2.5' }), dnsServers: ['192.0.2.5'] }).vpn,
      ),
    "dnsServers 192.0.2.5 would route the gateway's own address",
  ],
];

test.each(BAD_CALLS.map(([make, message]) => ({ make, message })))(
  'a call is refused with: $message',
  ({ make, message }) => {
    expect(make).toThrow(message);
  },
);

test.each(['DEFAULT', '.ann', 'ann@', 'a@b@c', 'ann b', 'a'.repeat(65), 'a/b'])(
  'the client name %j is refused',
  (name) => {
    expect(() => testGateway().vpn.addClient(name, { address: '10.20.0.10' })).toThrow(
      `prod/vpn: addClient name "${name}" `,
    );
  },
);

test.each<[string, (vpn: OpenVpnGateway) => unknown]>([
  ['site "depot".address is required', (vpn) => vpn.addSite('depot', { cidrs: DEPOT.cidrs } as any)],
  ['did you mean access?', (vpn) => vpn.addClient('ann', { address: '10.20.0.10', acess: PODS } as any)],
  [
    '"10.21.0.10" lies outside clientCidr 10.20.0.0/24; pick one from 10.20.0.2 to 10.20.0.254',
    (vpn) => vpn.addClient('ann', { address: '10.21.0.10' }),
  ],
  ...['0', '1', '255'].map((octet): [string, (vpn: OpenVpnGateway) => unknown] => [
    `"10.20.0.${octet}" is the network, gateway or broadcast address`,
    (vpn) => vpn.addClient('ann', { address: `10.20.0.${octet}` }),
  ]),
  [
    'is also the address of site "depot"',
    (vpn) => [vpn.addSite('depot', DEPOT), vpn.addClient('ann', { address: DEPOT.address })],
  ],
  ['has the name of the site "depot"', (vpn) => [vpn.addSite('depot', DEPOT), vpn.addSharedClient('depot')]],
  ['access [] is empty', granting()],
  ['give an OpenVpnAccess', granting({ cidr: '10.0.0.0/8' })],
  ['needs an IPv4 range in nodeCidrs of prod/cluster', granting(OpenVpnAccess.nodes())],
  ['OpenVpnAccess.cidr(10.0.0.0/8) overlaps clientCidr', granting(OpenVpnAccess.cidr('10.0.0.0/8'))],
  ['clients cannot reach each other', granting(OpenVpnAccess.cidr('10.20.0.11'))],
  ["would route the gateway's own cluster IP", granting(OpenVpnAccess.services())],
  [
    'names a site of another gateway',
    (vpn) => granting(OpenVpnAccess.site(testGateway().vpn.addSite('depot', DEPOT)))(vpn),
  ],
  [
    'is granted 10.50.0.0/16, of which 10.50.0.0/24 lies behind site "depot"',
    (vpn) => [granting(OpenVpnAccess.cidr('10.50.0.0/16'))(vpn), vpn.addSite('depot', DEPOT)],
  ],
  [
    'lies behind the site itself',
    (vpn) => vpn.addSite('depot', { ...DEPOT, access: [OpenVpnAccess.cidr('0.0.0.0/0')] }),
  ],
  ['cidrs [] is empty', (vpn) => vpn.addSite('depot', { ...DEPOT, cidrs: [] })],
  ['cidrs[0] "fd00:50::/64" is IPv6', (vpn) => vpn.addSite('depot', { ...DEPOT, cidrs: ['fd00:50::/64'] })],
  [
    'site "depot".cidrs[0] 10.244.0.0/16 overlaps podCidrs[0]',
    (vpn) => vpn.addSite('depot', { ...DEPOT, cidrs: ['10.244.0.0/16'] }),
  ],
  [
    'clientCidr 10.20.0.0/24 overlaps site "depot".cidrs[0]',
    (vpn) => vpn.addSite('depot', { ...DEPOT, cidrs: ['10.20.0.0/16'] }),
  ],
  [
    '10.50.0.0/25 overlaps site "a".cidrs[0]',
    (vpn) => [vpn.addSite('a', DEPOT), vpn.addSite('b', { address: '10.20.0.3', cidrs: ['10.50.0.0/25'] })],
  ],
  [
    '10.20.0.200 lies in poolCidr 10.20.0.128/25',
    (vpn) => [vpn.addClient('ann', { address: '10.20.0.200' }), vpn.addSharedClient('api')],
  ],
  ['is not part of clientCidr', (vpn) => vpn.addSharedClient('api', { poolCidr: '10.21.0.0/25' })],
  ['fewer than two addresses', (vpn) => vpn.addSharedClient('api', { poolCidr: '10.20.0.254/31' })],
  [
    'has 2 addresses for 3 shared clients',
    (vpn) => ['a', 'b', 'c'].map((name) => vpn.addSharedClient(name, { poolCidr: '10.20.0.0/30' })),
  ],
  [
    'but OpenVPN has one pool',
    (vpn) => [
      vpn.addSharedClient('a', { access: PODS }),
      vpn.addSharedClient('b', { access: [OpenVpnAccess.pods([Port.tcp(80)])] }),
    ],
  ],
  [
    '10.60.0.2 belongs to no client and lies behind no site',
    (vpn) => [vpn.addSite('depot', DEPOT), vpn.addForwardedPort('db', { address: '10.60.0.2', port: Port.tcp(5432) })],
  ],
  ['is more than one port', (vpn) => vpn.addForwardedPort('db', { address: '10.50.0.2', port: Port.allTcp() })],
  [
    'podPort 1194 is taken by OpenVPN',
    (vpn) => vpn.addForwardedPort('db', { address: '10.50.0.2', port: Port.udp(1194) }),
  ],
  [
    'is taken by the forwarded port "a"',
    (vpn) => ['a', 'b'].map((name) => vpn.addForwardedPort(name, { address: '10.50.0.2', port: Port.tcp(80) })),
  ],
])('refuses with: %s', (message, build) => {
  const { vpn, synth } = testGateway();
  expect(() => [build(vpn), synth()]).toThrow(message);
});

describe('a ConfigMap that is too large', () => {
  /** Each client has access of its own, which takes about 4 KiB. */
  function withClients(count: number, serverSideApply: boolean) {
    const gateway = testGateway({
      serverSideApply,
      clientCidr: '10.20.0.0/16',
      pki: OpenVpnPki.fromSecrets({ secretName: 's' }),
    });
    for (let n = 0; n < count; n++) {
      const access = many(26, (octet) => OpenVpnAccess.cidr(`10.244.${octet}.0/24`, [Port.tcp(1000 + n)]));
      gateway.vpn.addClient(`c${n}`, { address: `10.20.${1 + Math.floor(n / 200)}.${n % 200}`, access });
    }
    return gateway;
  }

  test('for a client-side apply is warned of, unless it is applied on the server', () => {
    expect(JSON.stringify(withClients(55, false).find('ConfigMap', 'vpn-clients')).length).toBeGreaterThan(220 * 1024);
    expect(withClients(55, false).warningIds()).toEqual([]);
    expect(withClients(65, false).warningIds()).toEqual(['object-needs-server-side-apply']);
    expect(withClients(65, true).warningIds()).toEqual([]);
  });

  test('for Kubernetes is refused either way', () => {
    expect(withClients(280, true).synth).toThrow(/ConfigMap vpn-clients would take \d+ KiB, more than the 1024 KiB/);
  });
});
