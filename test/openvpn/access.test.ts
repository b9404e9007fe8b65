import fc from 'fast-check';
import { forwards, holds, Packet, testGateway } from './support';
import { OpenVpnAccess, OpenVpnExposure, Port } from '../../src';
import { DUAL_STACK } from '../support/cluster';

const PUBLIC = { exposure: OpenVpnExposure.clusterIp({ host: 'vpn.example.com' }) };
const https = (source: string, destination = '10.96.4.20'): Packet => ({
  source,
  destination,
  out: 'eth0',
  protocol: 'tcp',
  port: 443,
});

test('ann reaches one Service on one port, and ben, who has no grant, is warned of', () => {
  const { vpn, rules, clientFile, network } = testGateway();
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr('10.96.4.20/32', [Port.tcp(443)])] });
  vpn.addClient('ben', { address: '10.20.0.11' });
  const packets = [https('10.20.0.10'), https('10.20.0.10', '10.96.4.21'), { ...https('10.20.0.10'), port: 80 }];
  expect(packets.map((packet) => forwards(rules(), packet))).toEqual([true, false, false]);
  expect(forwards(rules(), https('10.20.0.11'))).toBe(false);
  expect(clientFile('ann')).toEqual([
    'ifconfig-push 10.20.0.10 255.255.255.0',
    'push "route 10.96.4.20 255.255.255.255"',
  ]);
  expect(network.warnings).toEqual([
    {
      id: 'openvpn-client-without-access',
      path: 'prod/vpn',
      hazard: false,
      message: expect.stringContaining('client "ben"'),
    },
  ]);
});

test('a later grant ends the warning and reaches the files', () => {
  const { vpn, rules, warningIds } = testGateway();
  const ben = vpn.addClient('ben', { address: '10.20.0.11' });
  expect(forwards(rules(), https('10.20.0.11'))).toBe(false);
  ben.addAccess(OpenVpnAccess.cidr('10.96.4.20'));
  expect(forwards(rules(), https('10.20.0.11'))).toBe(true);
  expect(warningIds()).toEqual([]);
});

test('a /20 is pushed with the mask 255.255.240.0', () => {
  const { vpn, clientFile } = testGateway();
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr(' 10.244.0.0/20 ')] });
  expect(clientFile('ann')).toContain('push "route 10.244.0.0 255.255.240.0"');
});

test('on dual stack, the grants and the Service are IPv4', () => {
  const { vpn, clientFile, find } = testGateway(PUBLIC, { ...DUAL_STACK, nodeCidrs: ['fd00:1::/64', '172.16.0.0/22'] });
  vpn.addClient('ann', {
    address: '10.20.0.10',
    access: [OpenVpnAccess.pods(), OpenVpnAccess.services(), OpenVpnAccess.nodes()],
  });
  expect(clientFile('ann').slice(1)).toEqual(
    ['10.244.0.0 255.255.0.0', '10.96.0.0 255.240.0.0', '172.16.0.0 255.255.252.0'].map(
      (route) => `push "route ${route}"`,
    ),
  );
  expect(find('Service').spec.ipFamilies).toEqual(['IPv4']);
});

test('a site has its iroute, an entry for a kernel route, and a pushed route for its callers alone', () => {
  const { vpn, clientFile, find, conf } = testGateway();
  const site = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.site(site)] });
  expect(clientFile('depot')).toEqual(['ifconfig-push 10.20.0.2 255.255.255.0', 'iroute 10.50.0.0 255.255.255.0']);
  expect(find('ConfigMap', 'vpn-clients').data.sites).toBe('depot 10.50.0.0/24\n');
  expect(clientFile('ann')).toContain('push "route 10.50.0.0 255.255.255.0"');
  expect(conf().join('\n')).not.toMatch(/10\.50|client-to-client|duplicate-cn/);
});

test('hosts behind a site call in only with access, and are then masqueraded', () => {
  const { vpn, rules } = testGateway();
  const site = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
  expect(forwards(rules(), https('10.50.0.9'))).toBe(false);
  site.addAccess(OpenVpnAccess.cidr('10.96.4.20'));
  expect(['10.50.0.9', '10.20.0.2'].map((source) => forwards(rules(), https(source)))).toEqual([true, true]);
  expect(rules()).toContain('-A POSTROUTING -s 10.50.0.0/24 -j MASQUERADE');
});

test('shared clients have the upper half of the range, and no address of their own', () => {
  const { vpn, conf, clientFile, rules } = testGateway();
  const clients = ['api', 'monitor'].map((name) =>
    vpn.addSharedClient(name, { access: [OpenVpnAccess.cidr('10.96.4.20')] }),
  );
  expect(clients[0].address).toBeUndefined();
  expect(conf()).toEqual(
    expect.arrayContaining(['ifconfig-pool 10.20.0.128 10.20.0.254 255.255.255.0', 'duplicate-cn']),
  );
  expect(clientFile('monitor')).toEqual(['push "route 10.96.4.20 255.255.255.255"']);
  expect(['10.20.0.127', '10.20.0.128'].map((source) => forwards(rules(), https(source)))).toEqual([false, true]);
});

test("a pool of the whole range leaves out the network's, the gateway's and the broadcast address", () => {
  const { vpn, conf } = testGateway({ clientCidr: '10.20.0.0/20' });
  vpn.addSharedClient('api', { poolCidr: '10.20.0.0/20', access: [OpenVpnAccess.pods()] });
  expect(conf()).toEqual(
    expect.arrayContaining(['ifconfig-pool 10.20.0.2 10.20.15.254 255.255.240.0', 'max-clients 8192']),
  );
});

test('every one of 100 clients with the same grant has it, in lines that any iptables reads', () => {
  const { vpn, rules } = testGateway();
  const addresses = Array.from({ length: 100 }, (_, index) => `10.20.0.${index + 100}`);
  addresses.forEach((address) => vpn.addClient(`c${address}`, { address, access: [OpenVpnAccess.cidr('10.96.4.20')] }));
  const rendered = rules();
  expect(addresses.filter((source) => !forwards(rendered, https(source)))).toEqual([]);
  expect(Math.max(...rendered.map(({ length }) => length))).toBeLessThan(1024);
});

describe('DNS', () => {
  const dns = (source: string): Packet => ({
    source,
    destination: '10.96.0.10',
    out: 'eth0',
    protocol: 'udp',
    port: 53,
  });

  test('is pushed in both forms, to clients with a grant in the cluster alone', () => {
    const { vpn, conf, rules, clientFile } = testGateway(
      { searchDomains: ['shop.svc.cluster.local', 'Corp.Example.'] },
      { dnsIp: '10.96.0.10' },
    );
    const site = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
    vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.pods()] });
    vpn.addClient('caller', { address: '10.20.0.11', access: [OpenVpnAccess.site(site)] });
    expect(conf().filter((line) => line.startsWith('push'))).toEqual(
      [
        'route 10.96.0.10 255.255.255.255',
        'dhcp-option DNS 10.96.0.10',
        'dhcp-option DOMAIN-SEARCH shop.svc.cluster.local',
        'dhcp-option DOMAIN-SEARCH corp.example',
        'dns server 0 address 10.96.0.10',
        'dns server 0 resolve-domains cluster.local',
        'dns server 0 resolve-domains corp.example',
        'dns search-domains shop.svc.cluster.local',
        'dns search-domains corp.example',
      ].map((option) => `push "${option}"`),
    );
    expect(['10.20.0.10', '10.20.0.11', '10.20.0.2'].map((source) => forwards(rules(), dns(source)))).toEqual([
      true,
      false,
      false,
    ]);
    expect(clientFile('caller').slice(1)).toEqual([
      'push-remove "route "',
      'push-remove dhcp-option',
      'push-remove "dns "',
      'push "route 10.50.0.0 255.255.255.0"',
    ]);
  });

  test.each([
    [{}, {}],
    [{ dnsServers: [] }, { dnsIp: '10.96.0.10' }],
  ])('is not pushed with %j and %j', (props, facts) => {
    const { vpn, conf, rules } = testGateway(props, facts);
    vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.pods()] });
    expect(conf().join()).not.toContain('push');
    expect(forwards(rules(), dns('10.20.0.10'))).toBe(false);
  });
});

test('for any grants, the firewall passes exactly what was granted', () => {
  const SITES = ['10.50.0.0/24', '10.60.0.0/24'];
  const TARGETS = [...SITES, '10.50.0.128/25', '10.244.0.0/16', '10.244.1.0/24', '10.96.4.20/32', '0.0.0.0/0'];
  const DESTINATIONS = [
    '10.50.0.1',
    '10.50.0.200',
    '10.60.0.1',
    '10.244.0.1',
    '10.244.1.1',
    '10.96.4.20',
    '10.96.4.21',
    '10.20.0.10',
    '192.0.2.1',
  ];
  const PORTS = [Port.tcp(80), Port.udp(80), Port.tcpRange(81, 90), Port.allUdp()];
  const SERVICES = [
    ['tcp', 80],
    ['tcp', 90],
    ['tcp', 91],
    ['udp', 80],
    ['udp', 91],
    ['icmp', undefined],
  ] as const;
  const grant = fc.record({
    cidr: fc.constantFrom(...TARGETS),
    ports: fc.option(fc.subarray(PORTS, { minLength: 1 }), { nil: undefined }),
  });
  fc.assert(
    fc.property(
      fc.array(fc.array(grant, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 }),
      (clients) => {
        const { vpn, rules } = testGateway({ dnsServers: ['192.0.2.53'] });
        clients.forEach((grants, index) =>
          vpn.addClient(`c${index}`, {
            address: `10.20.0.1${index}`,
            access: grants.map(({ cidr, ports }) =>
              ports ? OpenVpnAccess.cidr(cidr, ports) : OpenVpnAccess.cidr(cidr),
            ),
          }),
        );
        SITES.forEach((cidr, index) => vpn.addSite(`s${index}`, { address: `10.20.0.${index + 2}`, cidrs: [cidr] }));
        const rendered = rules();
        for (const [index, grants] of [...clients, []].entries()) {
          for (const destination of DESTINATIONS) {
            const out = [...SITES, '10.20.0.0/24'].some((range) => holds(range, destination)) ? 'tun0' : 'eth0';
            for (const [protocol, port] of SERVICES) {
              const fits = (each: Port) =>
                each.protocol.toLowerCase() === protocol && port! >= (each.first ?? 0) && port! <= (each.last ?? 65535);
              const granted = grants.some(
                ({ cidr, ports }) =>
                  holds(cidr, destination) && !(cidr === '0.0.0.0/0' && out === 'tun0') && (ports?.some(fits) ?? true),
              );
              if (forwards(rendered, { source: `10.20.0.1${index}`, destination, out, protocol, port }) !== granted) {
                return false;
              }
            }
          }
        }
        return true;
      },
    ),
    { seed: 4, numRuns: 25 },
  );
});
