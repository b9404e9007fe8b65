import { ApiObject, App, Chart } from 'cdk8s';
import { labApp } from './apps';
import { WEB_IMAGE } from './images';
import { NODE_PUBLIC_IP } from './laptop';
import { OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnPeer, OpenVpnPki, Port } from '../../../src';

export const [ANN, BEN, CY, DEE] = ['ann', 'ben', 'cy', "d'ee+x"].map((name) => `${name}@example.com`);

/** What changes about the team's gateway in the course of the tests. */
export interface Team {
  /** Dee's options, once she has joined. */
  readonly dee?: { readonly group: 'support' | 'ops'; readonly generation?: number };
  readonly revokedSerials?: string[];
  readonly hasSite?: boolean;
  /** The pods' port that the group ops may reach. */
  readonly opsPort?: number;
  readonly hasNewcomer?: boolean;
}

/** Serves HTTP on 8080 and 8081, and on 9000 counts aloud to whoever connects. */
const SERVER = `httpd -p 8080 -h /var; httpd -p 8081 -h /var
  exec nc -ll -p 9000 -e sh -c 'for n in $(seq 20000); do echo $n || exit; usleep 100000; done'`;

export function shopService(name: string, clusterIP?: string): any {
  const ports = [
    { name: 'https', port: 443, targetPort: 8080 },
    { name: 'http', port: 80, targetPort: 8081 },
    { name: 'count', port: 9000, targetPort: 9000 },
  ];
  const spec = { clusterIP, selector: { app: 'shop' }, ports };
  return { apiVersion: 'v1', kind: 'Service', metadata: { name, namespace: 'shop' }, spec };
}

function addShop(chart: Chart): void {
  const containers = [{ name: 'shop', image: WEB_IMAGE, command: ['sh', '-c', SERVER] }];
  const template = { metadata: { labels: { app: 'shop' } }, spec: { containers } };
  const manifests = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'shop', namespace: 'shop' },
      spec: { selector: { matchLabels: template.metadata.labels }, template },
    },
    shopService('admin'),
    shopService('billing'),
  ];
  manifests.forEach((manifest, index) => new ApiObject(chart, `shop-${index}`, manifest));
}

/** A shop, and a gateway for its staff: Ann is in support, Ben in ops, and Cy in both, with some access of his own. */
export function teamApp(team: Team = {}): { app: App; vpn: OpenVpnGateway; peers: Record<string, OpenVpnPeer> } {
  const peers: OpenVpnPeer[] = [];
  let vpn!: OpenVpnGateway;
  const app = labApp((chart, network) => {
    addShop(chart);
    vpn = new OpenVpnGateway(chart, 'team', {
      network,
      exposure: OpenVpnExposure.nodePort({ host: NODE_PUBLIC_IP, nodePort: 31196 }),
      pki: OpenVpnPki.fromSecrets({ secretName: 'server' }),
      revokedSerials: team.revokedSerials ?? [],
      exporter: {},
    });
    const support = vpn.addGroup('support', {
      access: [
        OpenVpnAccess.service('shop', 'admin', [Port.tcp(443), Port.tcp(9000)]),
        OpenVpnAccess.service('shop', 'later', [Port.tcp(443)]),
      ],
    });
    const ops = vpn.addGroup('ops', {
      access: [OpenVpnAccess.pods([Port.tcp(team.opsPort ?? 9000), Port.tcp(8081)])],
    });
    peers.push(
      vpn.addClient(ANN, { groups: [support] }),
      vpn.addClient(BEN, { groups: [ops] }),
      vpn.addClient(CY, { groups: [support, ops], access: [OpenVpnAccess.service('shop', 'billing', [Port.tcp(80)])] }),
      vpn.addClient('pinger', { access: [OpenVpnAccess.pods()] }),
    );
    if (team.hasNewcomer) vpn.addClient('newcomer', { groups: [support] });
    if (team.dee) {
      const { group, generation = 1 } = team.dee;
      peers.push(vpn.addClient(DEE, { groups: [{ support, ops }[group]], generation }));
    }
    if (team.hasSite) {
      const depot = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.70.0.0/24'] });
      ops.addAccess(OpenVpnAccess.site(depot, [Port.tcp(80)]));
      peers.push(depot);
    }
  });
  return { app, vpn, peers: Object.fromEntries(peers.map((peer) => [peer.name, peer])) };
}
