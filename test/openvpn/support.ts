import { linesOf, Version } from './updater';
import { ClusterNetworkProps, OpenVpnGateway, OpenVpnGatewayProps, OpenVpnPki } from '../../src';
import { Cidr, cidrOrAddress } from '../../src/values/address';
import { PropPath } from '../../src/values/prop-path';
import { testCluster } from '../support/cluster';

export const TLS_CRYPT = { name: 'crypt', key: 'ta.key' };

export { linesOf };

/** A gateway `prod/vpn`, and ways to read its files. */
export function testGateway(props: Partial<OpenVpnGatewayProps> = {}, facts: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster(facts);
  const vpn = new OpenVpnGateway(cluster.chart, 'vpn', {
    network: cluster.network,
    pki: OpenVpnPki.certManager(),
    ...props,
  });
  const loaded = () => new Version(cluster.find('ConfigMap', 'vpn-clients').data);
  return {
    ...cluster,
    ...filesOf(cluster),
    vpn,
    rules: () => loaded().rules,
    clientFile: (name: string) => loaded().lines(`clients/${name}`),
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
    '-s': (range) => holds(range, packet.source),
    '-d': (range) => holds(range, packet.destination),
    '-p': (protocol) => protocol === packet.protocol,
    '--dport': (ports) => {
      const [first, last = first] = ports.split(':').map(Number);
      return packet.port! >= first && packet.port! <= last;
    },
    '-m': () => true,
    '--mark': () => false,
    '--ctdir': (direction) => direction === 'ORIGINAL',
    '--ctstate': (states) => states.includes('NEW'),
  };
  const aliases: Record<string, string> = { '--ctorigsrc': '-s', '--ctorigdst': '-d', '--ctorigdstport': '--dport' };
  const applies = (match: string): boolean =>
    [...match.matchAll(/(! )?(-\S+) (\S+)/g)].every(
      ([, not, flag, value]) => matches[aliases[flag] ?? flag](value) === !not,
    );

  function verdictOf(chain: string): string | undefined {
    for (const rule of rules.filter((each) => each.startsWith(`-A ${chain} `))) {
      const [, match, target] = /^-A \S+ (.*)-j (\S+)/.exec(rule)!;
      if (!applies(match)) continue;
      if (target === 'RETURN') return undefined;
      const verdict = target === 'ACCEPT' || target === 'DROP' ? target : verdictOf(target);
      if (verdict) return verdict;
    }
    return undefined;
  }
  const policy = rules.includes(':FORWARD DROP [0:0]') ? 'DROP' : 'ACCEPT';
  return (verdictOf('FORWARD') ?? policy) === 'ACCEPT';
}
