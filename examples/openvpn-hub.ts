// A hub in the shape of Kubermatic's: a tenant's control plane runs in a seed cluster, and reaches the tenant's own
// cluster, which dials in as a site. Each cluster has its own App, and so its own folder in dist/.
import { App, Chart } from 'cdk8s';
import {
  ClusterNetwork,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  OpenVpnSiteClient,
  Port,
  Protocol,
} from 'cdk8s-netfabric';

const outdir = process.env.CDK8S_OUTDIR ?? 'dist';
const mirror = { imageRegistry: 'registry.example.com', imagePullSecrets: ['dockercfg'] };
const tenantRanges = { podCidrs: ['172.25.0.0/16'], serviceCidrs: ['10.240.16.0/20'] };
const nodeAccessCidr = '10.254.0.0/16';

const seedApp = new App({ outdir: `${outdir}/seed` });
const seed = new Chart(seedApp, 'hub', { namespace: 'cluster-acme' });
const seedNetwork = new ClusterNetwork(seed, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/16'],
  ...mirror,
});
const hub = new OpenVpnGateway(seed, 'openvpn-server', {
  network: seedNetwork,
  protocol: Protocol.TCP,
  clientCidr: '10.20.0.0/24',
  outerMss: 1300,
  exposure: OpenVpnExposure.nodePort({ host: '203.0.113.10', nodePort: 31194 }),
  pki: OpenVpnPki.fromSecrets({
    secretName: 'openvpn-server-certificates',
    certificateKey: 'server.crt',
    privateKeyKey: 'server.key',
    ca: { name: 'openvpn-ca', key: 'ca.crt' },
  }),
  exporter: { port: 9176, resources: { limits: { cpu: '100m', memory: '50Mi' } } },
  resources: { requests: { cpu: '20m', memory: '20Mi' }, limits: { cpu: '1', memory: '50Mi' } },
});
// The tenant's namespace exists and is labelled, and Kubermatic's clients have no tls-crypt key.
seedNetwork.acknowledge('namespace-needs-privileged', hub);
seedNetwork.acknowledge('openvpn-no-tls-crypt', hub);

const site = hub.addSite('user-cluster-client', {
  address: '10.20.0.2',
  cidrs: [...tenantRanges.podCidrs, ...tenantRanges.serviceCidrs, nodeAccessCidr],
});
// Every replica of the control plane dials in with this one certificate.
hub.addSharedClient('internal-client', { access: [OpenVpnAccess.site(site)] });
// Other pods of the seed have no route across the tunnel, and call this Service.
hub.addForwardedPort('tenant-metrics', { address: '10.240.16.20', port: Port.tcp(443) });
seedApp.synth();

const tenantApp = new App({ outdir: `${outdir}/tenant` });
const tenant = new Chart(tenantApp, 'site', { namespace: 'kube-system' });
new OpenVpnSiteClient(tenant, 'openvpn-client', {
  network: new ClusterNetwork(tenant, 'cluster', { ...tenantRanges, ...mirror }),
  site,
  secretName: 'openvpn-client-certificates',
  certificateKey: 'client.crt',
  privateKeyKey: 'client.key',
  // Callers know the node 192.168.1.5 as 10.254.1.5, so the nodes' real range may overlap the seed's.
  netmap: { [nodeAccessCidr]: '192.168.0.0/16' },
});
tenantApp.synth();
