// One of every construct that reads files from the package.
import { App, Chart } from 'cdk8s';
import {
  Calico,
  ClusterNetwork,
  Flannel,
  NetworkCheck,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  WireGuardMesh,
} from 'cdk8s-netfabric';

const app = new App();

function cluster(id: string): { chart: Chart; network: ClusterNetwork } {
  const chart = new Chart(app, id);
  return {
    chart,
    network: new ClusterNetwork(chart, 'cluster', {
      podCidrs: ['10.244.0.0/16'],
      serviceCidrs: ['10.96.0.0/12'],
      mtu: 1500,
      kubernetesVersion: '1.34',
    }),
  };
}

const core = cluster('core');
new Calico(core.chart, 'calico', { network: core.network, wireguardEnabled: true });
new OpenVpnGateway(core.chart, 'vpn', {
  network: core.network,
  exposure: OpenVpnExposure.clusterIp(),
  pki: OpenVpnPki.certManager(),
});

const { chart, network } = cluster('edge');
new Flannel(chart, 'flannel', { network, mesh: new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' }) });
new NetworkCheck(chart, 'check', { network });

app.synth();
