// A fleet from one table. Each cluster has its own App, and so its own folder in dist/.
import { App, Chart } from 'cdk8s';
import { Calico, ClusterNetwork } from 'cdk8s-netfabric';

const clusters = [
  { name: 'frankfurt', podCidr: '10.128.0.0/16', mtu: 9001 },
  { name: 'oregon', podCidr: '10.129.0.0/16', mtu: 1460 },
];

for (const { name, podCidr, mtu } of clusters) {
  const app = new App({ outdir: `${process.env.CDK8S_OUTDIR ?? 'dist'}/${name}` });
  const chart = new Chart(app, 'network', { labels: { 'example.com/cluster': name } });
  const network = new ClusterNetwork(chart, 'cluster', {
    podCidrs: [podCidr],
    serviceCidrs: ['10.96.0.0/12'],
    mtu,
    strict: true,
  });
  new Calico(chart, 'calico', { network, wireguardEnabled: true });
  app.synth();
}
