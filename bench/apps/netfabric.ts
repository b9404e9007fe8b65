// Arguments: a key of WORK, and how many to make.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoBgpPeer,
  ClusterNetwork,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
} from 'cdk8s-netfabric';

function synthCluster(name: string, fill: (chart: Chart, network: ClusterNetwork) => void): void {
  const app = new App({ outdir: `${process.env.CDK8S_OUTDIR}/${name}` });
  const chart = new Chart(app, 'network');
  fill(
    chart,
    new ClusterNetwork(chart, 'cluster', { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'], strict: true }),
  );
  app.synth();
}

const hostPart = (n: number) => `${Math.floor(n / 200) + 1}.${(n % 200) + 1}`;

const WORK: Record<string, (items: number[]) => void> = {
  clusters: (items) =>
    items.forEach((n) =>
      synthCluster(`cluster-${n}`, (chart, network) => {
        new Calico(chart, 'calico', { network, wireguardEnabled: true });
      }),
    ),

  peers: (items) =>
    synthCluster('cluster', (chart, network) => {
      const calico = new Calico(chart, 'calico', { network, bgp: { asNumber: 64512 } });
      for (const n of items) {
        new CalicoBgpPeer(chart, `tor-${n}`, {
          calico,
          node: `node-${n}`,
          peerIp: `192.168.${hostPart(n)}`,
          asNumber: 64513,
        });
      }
    }),

  clients: (items) =>
    synthCluster('cluster', (chart, network) => {
      const vpn = new OpenVpnGateway(chart, 'vpn', {
        network,
        clientCidr: '10.20.0.0/16',
        exposure: OpenVpnExposure.clusterIp(),
        pki: OpenVpnPki.certManager(),
        serverSideApply: true,
      });
      for (const n of items) {
        vpn.addClient(`user-${n}`, {
          address: `10.20.${hostPart(n)}`,
          access: [OpenVpnAccess.cidr(`10.96.${hostPart(n)}/32`, [Port.tcp(443)])],
        });
      }
    }),
};

WORK[process.argv[2]](Array.from({ length: Number(process.argv[3]) }, (_, n) => n));
