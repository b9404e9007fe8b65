import { hostOf, openAt, serve, Service } from './support/connections';
import { Calico, CalicoBgpPeer, Encapsulation, NftablesOptions } from '../../src';
import { eventually, Host, useLab } from '../lab';
import { DUAL_STACK, testCluster } from '../support/cluster';

const [BGP, TYPHA, VXLAN, OTHER]: Service[] = ['tcp 179', 'tcp 5473', 'udp 4789', 'tcp 8080'];
const ALL = [BGP, TYPHA, VXLAN, OTHER];
const TCP = [BGP, TYPHA, OTHER];

/** `control` plays a second node, and `switch` the router. */
const IPV6 = { node1: 'fd00:30::11', control: 'fd00:30::1', switch: 'fd00:30::fe', client: 'fd00:30::2' };

const lab = useLab({ nodes: 1 });

async function load(options?: NftablesOptions): Promise<void> {
  const nodeCidrs = [`${lab.ip('node1')}/32`, `${lab.ip('control')}/32`, `${IPV6.node1}/128`, `${IPV6.control}/128`];
  const { chart, network } = testCluster({ ...DUAL_STACK, nodeCidrs });
  const calico = new Calico(chart, 'calico', {
    network,
    encapsulation: Encapsulation.VXLAN,
    bgp: {},
    typha: { replicas: 1 },
  });
  new CalicoBgpPeer(chart, 'tor', { calico, peerIp: lab.ip('switch'), asNumber: 64513 });
  new CalicoBgpPeer(chart, 'tor6', { calico, peerIp: IPV6.switch, asNumber: 64513 });
  await lab.exec('node1', ['nft', '-f', '-'], { input: network.toNftables(options) });
}

async function expectOpen(expected: Partial<Record<Host, Service[]>>): Promise<void> {
  await eventually(() =>
    Promise.all(
      Object.entries(expected).map(async ([host, services]) => {
        const from = hostOf(lab, host as Host);
        const [ipv4, ipv6] = await Promise.all([
          openAt(lab, from, lab.ip('node1'), ALL),
          openAt(lab, from, IPV6.node1, TCP),
        ]);
        expect({ host, ipv4, ipv6 }).toEqual({
          host,
          ipv4: services,
          ipv6: services.filter((service) => TCP.includes(service)),
        });
      }),
    ),
  );
}

beforeAll(async () => {
  await Promise.all(
    Object.entries(IPV6).map(([host, address]) =>
      lab.exec(host as Host, [
        'ip',
        'addr',
        'add',
        `${address}/64`,
        'dev',
        host === 'switch' ? 'br0' : 'eth0',
        'nodad',
      ]),
    ),
  );
  await serve(lab, hostOf(lab, 'node1'), ALL);
});

test(
  'the file admits BGP from nodes and routers and Typha from nodes, ' + 'in both families, and drops them from others',
  async () => {
    await expectOpen({ client: ALL });
    await load();
    await expectOpen({ control: ALL, switch: [BGP, OTHER], client: [OTHER] });
  },
);

test('loading it again replaces its rules, and leaves the other tables', async () => {
  await lab.exec('node1', 'nft add table inet other');
  await load({ gatewayIps: [lab.ip('client')], infrastructureCidrs: [`${IPV6.client}/128`] });
  await expectOpen({ client: [BGP, OTHER] });
  expect(await lab.exec('node1', 'nft list tables')).toContain('inet other');
});

test('with logOnly it drops nothing, and counts what it would drop', async () => {
  await load({ logOnly: true });
  await expectOpen({ client: ALL });
  expect(await lab.exec('node1', 'nft list table inet netfabric_hosts')).toMatch(
    /tcp dport 5473 counter packets [1-9]\d* .* log prefix/,
  );
});
