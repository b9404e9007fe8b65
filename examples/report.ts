// Calico with WireGuard, a BGP router and a VPN, and their report for a pull request:
//   REPORT=network.md npm start report
import { writeFileSync } from 'fs';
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

const app = new App();
const chart = new Chart(app, 'prod');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['192.168.8.0/22'],
  mtu: 1500,
});
const calico = new Calico(chart, 'calico', { network, wireguardEnabled: true, bgp: { asNumber: 64512 } });
new CalicoBgpPeer(chart, 'tor', { calico, peerIp: '192.168.10.1', asNumber: 64513 });

const vpn = new OpenVpnGateway(chart, 'vpn', {
  network,
  exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' }),
  pki: OpenVpnPki.certManager(),
  tlsCrypt: { name: 'vpn-tls-crypt', key: 'tls-crypt.key' },
});
vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr('10.96.4.20/32', [Port.tcp(443)])] });
vpn.addClient('ben', { address: '10.20.0.11', access: [OpenVpnAccess.nodes([Port.tcp(22)])] });
app.synth();

if (process.env.REPORT) writeFileSync(process.env.REPORT, network.report());
