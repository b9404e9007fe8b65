// People and machines dial in and reach what they were granted, with the cluster's DNS.
// It needs cert-manager, and the Secret vpn-tls-crypt: docs/openvpn-certificates.md has the command.
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnPki, Port } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'vpn');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/16'],
  nodeCidrs: ['172.30.0.0/24'],
  dnsIp: '10.96.0.10',
});

const vpn = new OpenVpnGateway(chart, 'vpn', {
  network,
  exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' }),
  pki: OpenVpnPki.certManager(),
  tlsCrypt: { name: 'vpn-tls-crypt', key: 'tls-crypt.key' },
});
vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr('10.96.4.20/32', [Port.tcp(443)])] });
vpn.addClient('ben', { address: '10.20.0.11', access: [OpenVpnAccess.pods(), OpenVpnAccess.nodes([Port.tcp(22)])] });
const support = vpn.addGroup('support', { access: [OpenVpnAccess.service('shop', 'admin', [Port.tcp(443)])] });
vpn.addClient('cy@example.com', { groups: [support] });
vpn.addSharedClient('ci', { access: [OpenVpnAccess.services([Port.tcp(80), Port.tcp(443)])] });

app.synth();
