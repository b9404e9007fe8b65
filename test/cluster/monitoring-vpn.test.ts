import { Admin, documented } from './openvpn/admin';
import { labYaml } from './openvpn/apps';
import { addOpenVpnImage } from './openvpn/images';
import { imageOf } from './support/mesh';
import { Prometheus } from './support/prometheus';
import {
  NetworkAlert,
  NetworkMonitoring,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  OpenVpnSite,
  OpenVpnSiteAttributes,
  OpenVpnSiteClient,
} from '../../src';
import { OPERATOR_KINDS } from '../api/operator-kinds';
import { prepare } from '../api/setup';
import { describeWithUpstreamImages, eventually, useLab } from '../lab';

jest.setTimeout(600_000);

describeWithUpstreamImages("a real Prometheus, and OpenVPN's real exporter at both ends of a site's tunnel", () => {
  const lab = useLab({ nodes: 1, bridgeCni: true });
  const SLOWLY = { timeoutMs: 300_000, intervalMs: 1000 };
  const monitoringIn = (namespace: string) => ({
    namespace,
    intervalSeconds: 2,
    alertOverrides: [NetworkAlert.VPN_SITE_DOWN, NetworkAlert.VPN_DOWN].map((alert) => ({ alert, forSeconds: 0 })),
  });
  const scaleSite = (replicas: number) =>
    lab.kubectl(['-n', 'openvpn-depot', 'scale', 'deployment/depot', `--replicas=${replicas}`]);
  let prometheus: Prometheus;

  function apps(): string[] {
    let attributes: OpenVpnSiteAttributes;
    const gateway = labYaml((chart, network) => {
      const vpn = new OpenVpnGateway(chart, 'vpn', {
        network,
        exposure: OpenVpnExposure.nodePort({ host: lab.ip('node1'), nodePort: 31194 }),
        pki: OpenVpnPki.fromSecrets({ secretName: 'server' }),
        exporter: {},
      });
      attributes = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] }).attributes;
      new NetworkMonitoring(chart, 'monitoring', { network, ...monitoringIn('openvpn-vpn') });
    });
    const site = labYaml(
      (chart, network) => {
        const props = { network, site: OpenVpnSite.fromAttributes(attributes), secretName: 'depot', exporter: {} };
        new OpenVpnSiteClient(chart, 'depot', props);
        new NetworkMonitoring(chart, 'monitoring', { network, ...monitoringIn('openvpn-depot') });
      },
      { podCidrs: ['10.50.0.0/24'], serviceCidrs: ['10.51.0.0/24'], dnsIp: undefined },
    );
    return [gateway, site];
  }

  beforeAll(async () => {
    await addOpenVpnImage(lab, imageOf('openVpn'));
    await lab.importUpstreamImages([imageOf('openVpnExporter')]);
    await prepare(lab, { standInCrds: OPERATOR_KINDS, namespaces: ['openvpn-vpn', 'openvpn-depot'] });
    const admin = new Admin(lab, 'openvpn-vpn');
    await admin.run(documented('Make a CA'));
    await admin.issue('vpn serverAuth server', 'depot clientAuth unused');
    await admin.run(
      'kubectl -n openvpn-depot create secret generic depot --from-file=ca.crt ' +
        '--from-file=tls.crt=depot.crt --from-file=tls.key=depot.key',
    );
    await lab.apply(apps().join('---\n'));
    await lab.readyPods('openvpn-vpn', 'app.kubernetes.io/instance=vpn', 1);
    await lab.readyPods('openvpn-depot', 'app.kubernetes.io/instance=depot', 1);
    prometheus = await Prometheus.start(lab, 'node1');
  });

  test("every metric is there, and an idle site's keepalives keep its alert quiet", async () => {
    await eventually(async () => {
      expect(await prometheus.unseenMetrics()).toEqual([]);
      expect(await prometheus.emptyPanels()).toEqual([]);
      expect(await prometheus.query('changes(openvpn_client_auth_read_bytes_total[5m]) >= 3')).toHaveLength(1);
      expect(await prometheus.firing()).toEqual([]);
    }, SLOWLY);
  });

  test('the alert fires while the site is away', async () => {
    await scaleSite(0);
    await eventually(async () => expect(await prometheus.firing()).toEqual(['The VPN site depot is down.']), SLOWLY);
    await scaleSite(1);
    await eventually(async () => expect(await prometheus.firing()).toEqual([]), SLOWLY);
  });

  test("another fires while the gateway's OpenVPN cannot start, and its exporter goes on", async () => {
    const { data } = await lab.get('-n', 'openvpn-vpn', 'secret/server');
    const setKey = (key: string) =>
      lab.kubectl(['-n', 'openvpn-vpn', 'patch', 'secret/server', '-p', JSON.stringify({ data: { 'tls.key': key } })]);
    await setKey(Buffer.from('no key').toString('base64'));
    await eventually(async () => expect(await prometheus.firing()).toContain('OpenVPN is not serving in vpn.'), SLOWLY);
    await setKey(data['tls.key']);
    await eventually(async () => expect(await prometheus.firing()).toEqual([]), SLOWLY);
  });
});
