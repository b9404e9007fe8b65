import { App, Chart, JsonPatch } from 'cdk8s';
import { NODE_PUBLIC_IP } from './laptop';
import {
  ClusterNetwork,
  ClusterNetworkProps,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  OpenVpnSite,
  OpenVpnSiteClient,
  Port,
  Protocol,
} from '../../../src';
import { LAB_NETWORK } from '../../lab/lab';

export const TCP_BALANCER = '198.51.100.2';
export const LEGACY_ONLY = 'legacy-only';
export const NO_IPTABLES = 'no-iptables';

/** An app for the lab's cluster. */
export function labApp(
  build: (chart: Chart, network: ClusterNetwork) => void,
  props: Partial<ClusterNetworkProps> = {},
): App {
  const app = new App();
  const chart = new Chart(app, 'lab');
  const { podCidr, serviceCidr, nodeCidr, dnsIp } = LAB_NETWORK;
  const network = new ClusterNetwork(chart, 'cluster', {
    podCidrs: [podCidr],
    serviceCidrs: [serviceCidr],
    nodeCidrs: [nodeCidr],
    dnsIp,
    ...props,
  });
  network.acknowledge('openvpn-no-tls-crypt', chart);
  network.acknowledge('openvpn-grants-everything', chart);
  build(chart, network);
  return app;
}

export function labYaml(...args: Parameters<typeof labApp>): string {
  return labApp(...args).synthYaml();
}

/**
 * The clients of the remote-access example and more, over TCP on 443, with the Secrets of the docs.
 * Revoking also removes `gone`.
 */
export function tcpGateway(revokedSerials: string[] = []): string {
  return labYaml((chart, network) => {
    const vpn = new OpenVpnGateway(chart, 'tcp', {
      network,
      protocol: Protocol.TCP,
      exposure: OpenVpnExposure.loadBalancer({ host: TCP_BALANCER, port: 443 }),
      pki: OpenVpnPki.fromSecrets({ secretName: 'vpn-server', serverCommonName: 'vpn' }),
      tlsCrypt: { name: 'vpn-tls-crypt', key: 'tls-crypt.key' },
      revokedSerials,
    });
    const web = OpenVpnAccess.cidr('10.96.4.20/32', [Port.tcp(443)]);
    vpn.addClient('ann', { address: '10.20.0.10', access: [web] });
    vpn.addClient('ben', {
      address: '10.20.0.11',
      access: [OpenVpnAccess.pods(), OpenVpnAccess.nodes([Port.tcpRange(20, 22)])],
    });
    vpn.addSharedClient('ci', { access: [OpenVpnAccess.services([Port.tcp(80), Port.tcp(443)])] });
    vpn.addClient('lost', { address: '10.20.0.12', access: [web] });
    if (revokedSerials.length === 0) vpn.addClient('gone', { address: '10.20.0.13', access: [web] });
  });
}

/**
 * Both uses at once over UDP, on nodes with legacy iptables alone.
 * The site's app knows it only by its attributes, and calls in too.
 */
export function depotApps(): string[] {
  let exported = '';
  const imageOverrides = { openVpn: { tag: LEGACY_ONLY } };
  const gateway = labYaml(
    (chart, network) => {
      const vpn = new OpenVpnGateway(chart, 'both', {
        network,
        exposure: OpenVpnExposure.nodePort({ host: NODE_PUBLIC_IP, nodePort: 31195 }),
        pki: OpenVpnPki.fromSecrets({ secretName: 'server' }),
      });
      const site = vpn.addSite('depot', {
        address: '10.20.0.2',
        cidrs: ['10.50.0.0/24'],
        access: [OpenVpnAccess.cidr('10.96.4.20', [Port.tcp(443)])],
      });
      vpn.addClient('dora', {
        address: '10.20.0.10',
        access: [OpenVpnAccess.site(site, [Port.tcp(80)]), OpenVpnAccess.pods()],
      });
      vpn.addClient('full', {
        address: '10.20.0.11',
        access: [OpenVpnAccess.cidr('0.0.0.0/0'), OpenVpnAccess.cidr('169.254.7.7')],
      });
      vpn.addForwardedPort('depot-db', { address: '10.50.0.2', port: Port.tcp(5432) });
      vpn.addSite('stale', { address: '10.20.0.3', cidrs: ['10.60.0.0/24'] });
      exported = JSON.stringify(site.attributes);
    },
    { imageOverrides },
  );
  const siteClient = labYaml(
    (chart, network) => {
      const attributes = JSON.parse(exported);
      const client = new OpenVpnSiteClient(chart, 'depot', {
        network,
        site: OpenVpnSite.fromAttributes(attributes),
        secretName: 'depot',
        privileged: true,
      });
      // The kubelet may run an init container again.
      const init = '/spec/template/spec/initContainers';
      client
        .apiObject('Deployment')
        .addJsonPatch(JsonPatch.copy(`${init}/0`, `${init}/1`), JsonPatch.replace(`${init}/1/name`, 'again'));
      client.addForwardedPort('granted', { address: '10.96.4.20', port: Port.tcp(443) });
      client.addForwardedPort('not-granted', { address: '10.96.4.20', port: Port.tcp(8080) });
      const stale = new OpenVpnSiteClient(chart, 'stale', {
        network,
        namespace: client.namespace,
        site: OpenVpnSite.fromAttributes({ ...attributes, name: 'stale', address: '10.20.0.4' }),
        secretName: 'stale',
      });
      network.acknowledge('namespace-needs-privileged', stale);
    },
    { imageOverrides, podCidrs: ['10.50.0.0/24'], serviceCidrs: ['10.51.0.0/24'], dnsIp: undefined },
  );
  return [gateway, siteClient];
}

/** A gateway on a node where no iptables works. */
export function brokenGateway(): string {
  return labYaml(
    (chart, network) => {
      new OpenVpnGateway(chart, 'broken', { network, pki: OpenVpnPki.fromSecrets({ secretName: 'server' }) });
    },
    { imageOverrides: { openVpn: { tag: NO_IPTABLES } } },
  );
}
