import {
  CalicoDefaultDeny,
  NetworkCheck,
  OpenVpnAccess,
  OpenVpnCaller,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
} from '../../src';
import { testCalico } from '../calico/support';

test('clients, sites and forwarded ports in another order give the same bytes', () => {
  const yamlOf = (order: number[]) => {
    const { app, chart, network, calico } = testCalico({}, { nodeCidrs: ['192.168.10.0/24'], dnsIp: '10.96.0.10' });
    new CalicoDefaultDeny(chart, 'deny', { calico, namespaceSelector: 'all()' });
    new NetworkCheck(chart, 'check', { network });
    const vpn = new OpenVpnGateway(chart, 'vpn', { network, pki: OpenVpnPki.certManager() });
    const steps = [
      () => vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.pods([Port.tcp(443)])] }),
      () => vpn.addClient('ben', { address: '10.20.0.11', access: [OpenVpnAccess.nodes([Port.tcp(22)])] }),
      () => vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] }),
      () =>
        vpn.addForwardedPort('db', { address: '10.50.0.5', port: Port.tcp(5432), callers: [OpenVpnCaller.anyPod()] }),
      () =>
        vpn.addForwardedPort('web', { address: '10.50.0.6', port: Port.tcp(8080), callers: [OpenVpnCaller.anyPod()] }),
    ];
    order.forEach((index) => steps[index]());
    return app.synthYaml();
  };
  const yaml = yamlOf([0, 1, 2, 3, 4]);
  expect(yaml).toContain('name: vpn-client-ben');
  expect(yamlOf([4, 3, 2, 1, 0])).toBe(yaml);
  expect(yamlOf([1, 3, 0, 4, 2])).toBe(yaml);
});
