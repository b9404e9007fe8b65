import { ClusterNetworkProps, OpenVpnGateway, OpenVpnGatewayProps, OpenVpnPki } from '../../src';
import { Cidr, cidrOrAddress } from '../../src/values/address';
import { PropPath } from '../../src/values/prop-path';
import { testCluster } from '../support/cluster';

export const TLS_CRYPT = { name: 'crypt', key: 'ta.key' };

export const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);

/** A gateway `prod/vpn`, and ways to read its files. */
export function testGateway(props: Partial<OpenVpnGatewayProps> = {}, facts: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster(facts);
  const vpn = new OpenVpnGateway(cluster.chart, 'vpn', {
    network: cluster.network,
    pki: OpenVpnPki.certManager(),
    ...props,
  });
  return {
    ...cluster,
    ...filesOf(cluster),
    vpn,
    clientFile: (name: string) => linesOf(cluster.find('ConfigMap', 'vpn-clients').data[name]),
    model: () => cluster.network._collector.model(),
  };
}

/** The files and pod of a gateway or site client called `vpn`. */
export function filesOf({ find }: ReturnType<typeof testCluster>) {
  const file = (name: string) => linesOf(find('ConfigMap', 'vpn').data[name]);
  return {
    file,
    conf: () => file('openvpn.conf'),
    rules: () => file('iptables.rules'),
    template: () => find('Deployment').spec.template,
  };
}

export interface Packet {
  readonly source: string;
  readonly destination: string;
  readonly out: 'tun0' | 'eth0';
  readonly protocol: 'tcp' | 'udp' | 'icmp';
  readonly port?: number;
}

export function holds(range: string, address: string): boolean {
  const parse = (text: string): Cidr => cidrOrAddress(text, new PropPath('test'));
  return parse(range).contains(parse(address));
}

/** What iptables does with the first packet of a connection that arrives from the tunnel. */
export function forwards(rules: readonly string[], packet: Packet): boolean {
  const matches: Record<string, (value: string) => boolean> = {
    '-i': (device) => device === 'tun0',
    '-o': (device) => device === packet.out,
    '-s': (sources) => sources.split(',').some((source) => holds(source, packet.source)),
    '-d': (range) => holds(range, packet.destination),
    '-p': (protocol) => protocol === packet.protocol,
    '--dport': (ports) => {
      const [first, last = first] = ports.split(':').map(Number);
      return packet.port! >= first && packet.port! <= last;
    },
    '-m': () => true,
    '--ctstate': (states) => states.includes('NEW'),
  };
  for (const rule of rules) {
    const [, match, target] = /^-A FORWARD (.*) -j (\w+)$/.exec(rule) ?? [];
    if (
      match &&
      [...match.matchAll(/(! )?(-\S+) (\S+)/g)].every(([, not, flag, value]) => matches[flag](value) === !not)
    ) {
      return target === 'ACCEPT';
    }
  }
  return !rules.includes(':FORWARD DROP [0:0]');
}
