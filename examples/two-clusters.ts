// Calico with WireGuard and a VPN gateway in one cluster, and Flannel on a mesh in another.
// examples/python, examples/java and examples/go are this app in those languages.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  ClusterNetwork,
  Flannel,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
  WireGuardMesh,
} from 'cdk8s-netfabric';

const outdir = process.env.CDK8S_OUTDIR ?? 'dist';

function core(): void {
  const app = new App({ outdir: `${outdir}/core` });
  const chart = new Chart(app, 'network');
  const network = new ClusterNetwork(chart, 'cluster', { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'] });
  new Calico(chart, 'calico', { network, wireguardEnabled: true });
  const vpn = new OpenVpnGateway(chart, 'vpn', {
    network,
    exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' }),
    pki: OpenVpnPki.certManager(),
    tlsCrypt: { name: 'vpn-tls-crypt', key: 'tls-crypt.key' },
  });
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr('10.96.4.20/32', [Port.tcp(443)])] });
  app.synth();
}

function edge(): void {
  const app = new App({ outdir: `${outdir}/edge` });
  const chart = new Chart(app, 'network');
  const network = new ClusterNetwork(chart, 'cluster', {
    podCidrs: ['10.245.0.0/16'],
    serviceCidrs: ['10.112.0.0/12'],
    mtu: 1450,
    kubernetesVersion: '1.34',
  });
  const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' });
  new Flannel(chart, 'flannel', { network, mesh });
  app.synth();
}

core();
edge();
