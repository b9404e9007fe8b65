import { CERT_MANAGER_KINDS, prepare } from './setup';
import {
  ExternalTrafficPolicy,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  OpenVpnSiteClient,
  Port,
} from '../../src';
import { KUBERNETES_VERSIONS, useApiServer } from '../lab';
import { DUAL_STACK, testCluster } from '../support/cluster';

describe.each(KUBERNETES_VERSIONS)('Kubernetes %s', (version) => {
  const server = useApiServer(version);
  beforeAll(() => prepare(server, { standInCrds: CERT_MANAGER_KINDS }));

  test('accepts the options that no example has', async () => {
    const { chart, network, synth } = testCluster(DUAL_STACK);
    const exposure = OpenVpnExposure.loadBalancer({
      host: 'vpn.example.com',
      loadBalancerIp: '192.0.2.9',
      loadBalancerClass: 'example.com/lb',
      loadBalancerSourceRanges: ['192.0.2.0/24'],
      allocateLoadBalancerNodePorts: false,
      externalTrafficPolicy: ExternalTrafficPolicy.LOCAL,
    });
    const resources = { limits: { 'devic.es/tun': '1' } };
    const pki = OpenVpnPki.certManager();
    const replicated = new OpenVpnGateway(chart, 'replicated', {
      network,
      pki,
      exposure,
      resources,
      replicas: 3,
      privileged: true,
      revokedSerials: ['0x10'],
    });
    ['Ann_B.', '123', '-', 'x'.repeat(64)].forEach((name, index) =>
      replicated.addClient(name, { address: `10.20.0.1${index}` }),
    );
    const hub = new OpenVpnGateway(chart, 'h'.repeat(55), { network, pki });
    const site = hub.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
    hub.addForwardedPort('syslog', { address: '10.50.0.2', port: Port.udp(514) });
    new OpenVpnSiteClient(chart, 'depot', { network, site, secretName: 'depot', exporter: {}, pathMtu: 1400 });

    await server.apply(synth());
    expect((await server.get('service', '-n', 'openvpn-replicated', 'replicated')).spec).toMatchObject({
      ipFamilies: ['IPv4'],
      sessionAffinity: 'ClientIP',
    });
    expect((await server.get('configmap', '-n', 'openvpn-replicated', 'replicated-revoked')).data).toEqual({ 16: '' });
  });

  test('takes a client-side apply of 2,000 clients in 20 groups', async () => {
    const { chart, network, synth } = testCluster({ dnsIp: '10.96.0.10' });
    const vpn = new OpenVpnGateway(chart, 'large', {
      network,
      clientCidr: '10.20.0.0/20',
      pki: OpenVpnPki.fromSecrets({ secretName: 'server' }),
    });
    const groups = Array.from({ length: 20 }, (_, group) => {
      const access = [1, 2, 3, 4, 5].map((n) => OpenVpnAccess.service(`team-${group}`, `app-${n}`, [Port.tcp(443)]));
      return vpn.addGroup(`department-${group}`, { access });
    });
    for (let n = 0; n < 2000; n++) {
      vpn.addClient(`first.last-${n}@example.com`, { groups: [0, 7, 13].map((step) => groups[(n + step) % 20]) });
    }
    await server.apply(synth());
    const { data } = await server.get('configmap', '-n', 'openvpn-large', 'large-clients');
    expect(data.peers.trim().split('\n')).toHaveLength(2000);
  });

  test("the stand-in CRDs refuse a field that is not cert-manager's", async () => {
    const spec = { secretName: 'a', issuerRef: { name: 'a' }, isCa: true };
    await expect(
      server.apply([{ apiVersion: 'cert-manager.io/v1', kind: 'Certificate', metadata: { name: 'a' }, spec }]),
    ).rejects.toThrow(/unknown field.*isCa/);
  });
});
