// Canal with its data in etcd, pulling every image from a mirror.
import { App, Chart } from 'cdk8s';
import { CalicoDatastore, Canal, ClusterNetwork } from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.233.64.0/18'],
  serviceCidrs: ['10.233.0.0/18'],
  imageRegistry: 'registry.example.com/mirror',
  imagePullSecrets: ['mirror'],
});
const canal = new Canal(chart, 'canal', {
  network,
  iface: 'bond0',
  ifaceMtu: 9050,
  datastore: CalicoDatastore.etcd({
    endpoints: ['https://192.168.0.11:2379', 'https://192.168.0.12:2379', 'https://192.168.0.13:2379'],
    secretName: 'calico-etcd-secrets',
  }),
});
// In etcd, only calicoctl can switch off the migrator that stalls kube-controllers: see docs/calico-versions.md.
network.acknowledge('calico-policy-migrator-waits', canal);
console.info(`Copy these into the mirror:\n${network.images.join('\n')}`);
app.synth();
