import { Relay, RelayProps } from './relay';
import { CalicoDefaultDeny, HostFirewall } from '../../../src';
import { testCalico } from '../../calico/support';

/** The relay comes last, so whatever covers it was made without knowing of it. */
function withRelay(props: Partial<RelayProps> = {}) {
  const cluster = testCalico({}, { nodeCidrs: ['192.168.10.0/24'] });
  const { chart, calico, network } = cluster;
  new HostFirewall(chart, 'hosts', { calico });
  new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: ['relay'] });
  new Relay(chart, 'relay', { network, cidr: '10.77.0.0/24', port: 7000, ...props });
  return cluster;
}

test('the clash checks cover its range, its port and its objects', () => {
  const { chart, network, synth } = withRelay({ cidr: '10.96.4.0/24', port: 4789 });
  new Relay(chart, 'second', { network, cidr: '10.78.0.0/24', port: 7001 });
  expect(synth).toThrow('prod/relay: cidr 10.96.4.0/24 overlaps serviceCidrs[0] 10.96.0.0/12');
  expect(synth).toThrow(
    'prod/relay: host port UDP 4789 (Relay tunnel) is also taken by prod/calico (Calico VXLAN); set port',
  );
  expect(synth).toThrow('prod/second: DaemonSet relay/relay is also emitted by prod/relay');
});

test('the host flows and the nftables file have its port', () => {
  const { network } = withRelay();
  expect(network.hostFlows).toContainEqual({
    protocol: 'UDP',
    port: 7000,
    purpose: 'Relay tunnel',
    sourceCidrs: ['192.168.10.0/24'],
    nodePort: false,
  });
  expect(network.toNftables()).toContain(
    'ip saddr { 192.168.10.0/24 } udp dport 7000 accept\n    udp dport 7000 counter drop',
  );
});

test('the host firewall admits the nodes to its port, and then denies it', () => {
  const { ingress } = withRelay().find('GlobalNetworkPolicy', 'hosts').spec;
  const onPort = ingress.filter(
    ({ protocol, destination }: any) => protocol === 'UDP' && destination.ports.includes(7000),
  );
  expect(onPort).toContainEqual(expect.objectContaining({ action: 'Allow', source: { nets: ['192.168.10.0/24'] } }));
  expect(onPort.at(-1)).toEqual({ action: 'Deny', protocol: 'UDP', destination: { ports: [4789, 7000] } });
});

test('the default-deny lets the nodes reach its controller', () => {
  expect(withRelay().find('NetworkPolicy').spec.ingress).toMatchObject([
    {
      action: 'Allow',
      protocol: 'TCP',
      source: { nets: ['192.168.10.0/24'] },
      destination: { selector: "app == 'relay'", ports: [7443] },
    },
  ]);
});

test('the report has its range, its port, its privileges and its image', () => {
  const report = withRelay().network.report();
  expect(report).toMatch(/\| `10.77.0.0\/24` \| .* \| 256 addresses \| `prod\/relay` \|/);
  expect(report).toContain('| UDP 7000 | nodes | every node | Relay tunnel |');
  expect(report).toContain('| `DaemonSet relay/relay` | network |');
  expect(report).toContain('| `example.com/relay:v1` | `DaemonSet relay/relay` |');
});
