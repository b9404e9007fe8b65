// Two racks, each with its own AS, route reflectors and router; no encapsulation; Typha; istio-cni on the workers.
import { App, Chart } from 'cdk8s';
import {
  BgpFilterRule,
  Calico,
  CalicoBgpFilter,
  CalicoBgpPeer,
  CalicoIdentity,
  CalicoIpPool,
  CalicoRack,
  CalicoRouteReflectors,
  ClusterNetwork,
  CniBinary,
  CniPlugin,
  Encapsulation,
  IpPoolUse,
  TyphaTls,
} from 'cdk8s-netfabric';

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['192.168.10.0/24', '192.168.20.0/24'],
  mtu: 9000,
  apiServer: 'https://192.168.10.10:6443',
});
const calico = new Calico(chart, 'calico', {
  network,
  encapsulation: Encapsulation.NONE,
  bgp: {
    asNumber: 4200000000,
    nodeMesh: false,
    advertiseServiceClusterIps: true,
    communities: { pods: '65000:100' },
    prefixAdvertisements: [{ cidr: '10.244.0.0/16', communities: ['pods'] }],
  },
  typha: {
    nodeCount: 120,
    tls: TyphaTls.fromSecrets({ serverSecretName: 'typha-server', clientSecretName: 'typha-client' }),
  },
  cniPlugins: [
    CniPlugin.istio({ binary: CniBinary.fromImage('docker.io/istio/install-cni:1.27.1', '/opt/cni/bin/istio-cni') }),
  ],
  identities: { calicoctl: CalicoIdentity.serviceAccount() },
});
new CalicoIpPool(chart, 'load-balancers', { calico, cidr: '192.168.100.0/24', allowedUses: [IpPoolUse.LOAD_BALANCER] });

const podsOnly = new CalicoBgpFilter(chart, 'pods-only', {
  calico,
  importRules: [BgpFilterRule.accept({ cidr: '10.244.0.0/16' }), BgpFilterRule.rejectAll()],
});
for (const n of [1, 2]) {
  const rack = new CalicoRack(chart, `rack-${n}`, { calico, asNumber: 4200000000 + n });
  const reflectors = new CalicoRouteReflectors(chart, `reflectors-${n}`, {
    calico,
    rack,
    nodes: [`r${n}-a`, `r${n}-b`],
    clusterId: `224.0.0.${n}`,
  });
  new CalicoBgpPeer(chart, `tor-${n}`, {
    calico,
    rack,
    peerIp: `192.168.${n}0.1`,
    asNumber: 64512 + n,
    password: { name: 'bgp', key: `tor-${n}` },
    filters: [podsOnly],
  });
  // Calico reads a node's AS and its role as a reflector from annotations, which these commands set.
  console.info([...rack.commands, ...reflectors.commands].join('\n'));
}
// Every node, control planes included, is in one of the two racks.
network.acknowledge('bgp-coverage-unknown', calico);
app.synth();
