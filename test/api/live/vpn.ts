import { commandsOn } from './support';
import { OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnGatewayProps, OpenVpnPki } from '../../../src';
import { ApiServer } from '../../lab';
import { testCluster } from '../../support/cluster';
import { commandsUnder } from '../../support/doc-commands';

function gatewayApp(props: Partial<OpenVpnGatewayProps>, cidrOfCat = '192.0.2.1'): string {
  const { app, chart, network } = testCluster();
  const pki = OpenVpnPki.fromSecrets({ secretName: 'server' });
  const vpn = new OpenVpnGateway(chart, 'vpn', { network, pki, tlsCrypt: { name: 'tls-crypt', key: 'key' }, ...props });
  for (const name of ['ann', 'ben', 'cat', 'dan', 'eve']) {
    vpn.addClient(`${name}@example.com`, { access: [OpenVpnAccess.cidr(name === 'cat' ? cidrOfCat : '192.0.2.1')] });
  }
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  app.synth();
  return app.outdir;
}

/** Changes to a running gateway that meet what the API server has filled in by itself. */
export function testGatewayChangesOn(server: ApiServer): void {
  const { plan, apply } = commandsOn(server, 'vpn');
  const specOf = async (object: string) => (await server.get('--namespace=openvpn-vpn', object)).spec;
  const loadBalancer = (options = {}) => ({
    exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com', ...options }),
  });
  const withoutNodePort = loadBalancer({
    loadBalancerSourceRanges: ['203.0.113.0/24'],
    allocateLoadBalancerNodePorts: false,
  });

  test('a gateway goes from two replicas to one', async () => {
    await apply(gatewayApp({ replicas: 2 }));
    await apply(gatewayApp({}));
    expect((await specOf('deployment/vpn')).strategy).toEqual({ type: 'Recreate' });
  });

  test('the plan names the person whose access changes', async () => {
    await apply(gatewayApp({}));
    const { stdout } = await server.netfabric(['plan', gatewayApp({}, '192.0.2.2'), '--name=vpn']);
    expect(stdout).toMatch(/- data\.peers: "cat@example\.com .*\n +\+ data\.peers: "cat@example\.com /);
    expect(stdout).not.toContain('"ben@');
    expect(stdout).toMatch(/\[connections-unknown\]: ConfigMap openvpn-vpn\/vpn-clients/);
  });

  test("a load balancer's node port that the app no longer wants is freed, or else named with the fix", async () => {
    await apply(gatewayApp(loadBalancer()));
    const before = await specOf('service/vpn');
    expect(before.ports[0].nodePort).toBeGreaterThanOrEqual(30000);

    const app = gatewayApp(withoutNodePort);
    const output = await apply(app);
    expect(output.includes('Service openvpn-vpn/vpn keeps a node port')).toBe(server.version === '1.25');
    if (server.version === '1.25') {
      await server.applyFolder(app, commandsUnder('openvpn.md', 'Closing the node port'));
      await apply(app);
    }
    const { nodePort: _, ...port } = before.ports[0];
    const after = await specOf('service/vpn');
    expect([after.clusterIP, after.ports]).toEqual([before.clusterIP, [port]]);
    expect((await plan(app)).actions).toEqual([]);
  });
}
