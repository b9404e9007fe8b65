import {
  awaitRollout,
  certificateAuthority,
  createTlsSecret,
  forbiddenLines,
  importCalico,
  logsOf,
  talkingPods,
} from './support/calico-install';
import { awaitTraffic, Workload } from './support/flannel';
import { labApp } from './support/mesh';
import { Calico, CalicoIpPool, CalicoProps, IpPoolUse, TyphaTls } from '../../src';
import { describeWithUpstreamImages, eventually, useLab } from '../lab';

describeWithUpstreamImages('the real Calico', () => {
  const lab = useLab();
  let pods: Workload[];

  async function install(props: Partial<CalicoProps> = {}): Promise<string> {
    const { chart, network, apply } = labApp(lab, { mtu: 1500 });
    const calico = new Calico(chart, 'calico', { network, ...props });
    const pool = new CalicoIpPool(chart, 'balancers', {
      calico,
      cidr: '10.99.0.0/24',
      allowedUses: [IpPoolUse.LOAD_BALANCER],
    });
    network.acknowledge('calico-pool-unadvertised', pool);
    await apply();
    return (chart.node.root as any).outdir;
  }

  test('makes the nodes Ready, and carries full-size packets between pods in VXLAN', async () => {
    await importCalico(lab);
    const folder = await install();
    pods = await talkingPods(lab);
    const capture = await lab.capture('udp port 4789');
    expect([await pods[0].mtu(), await pods[0].reaches(pods[1].ip, 1450), await pods[0].fragments()]).toEqual([
      1450,
      true,
      0,
    ]);
    expect((await (await capture.stop()).matching('greater 1500')).length).toBeGreaterThanOrEqual(2);
    // Calico neither made a pool of its own nor rewrote one of ours.
    expect(await lab.kubectl(['get', 'ippools', '-o', 'jsonpath={.items[*].metadata.name}'])).toBe(
      'balancers default-ipv4-ippool',
    );
    expect(await lab.kubectl(['diff', '-f', folder])).toBe('');
  });

  test('enforces a NetworkPolicy', async () => {
    await lab.apply([
      {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata: { name: 'deny' },
        spec: { podSelector: {} },
      },
    ]);
    await eventually(async () => !(await pods[0].reaches(pods[1].ip)));
    await lab.kubectl(['delete', 'networkpolicy.networking.k8s.io/deny']);
    await awaitTraffic(pods);
  });

  test('gives a LoadBalancer Service an address from its pool', async () => {
    await lab.kubectl(['create', 'service', 'loadbalancer', 'web', '--tcp=80']);
    await eventually(async () =>
      expect((await lab.get('service/web')).status.loadBalancer.ingress[0].ip).toMatch(/^10\.99\.0\./),
    );
    expect(await forbiddenLines(lab)).toEqual([]);
  });

  test('with the fallback, pods talk, and nodes have a WireGuard key exactly if the kernel has it', async () => {
    const supported = (await lab.tryExec('client', 'ip link add probe type wireguard && ip link delete probe')).ok;
    await install({ wireguardEnabled: true, allowUnencryptedFallback: true });
    await awaitRollout(lab);
    await awaitTraffic(pods);
    if (!supported) expect(await logsOf(lab, 'calico-node')).toMatch(/Wireguard is not supported/i);
    const { items } = await lab.get('nodes');
    expect(items.map(({ metadata }: any) => 'projectcalico.org/WireguardPublicKey' in metadata.annotations)).toEqual([
      supported,
      supported,
    ]);
    expect(await forbiddenLines(lab)).toEqual([]);
  });
});

describeWithUpstreamImages('the real Calico through Typha with mutual TLS', () => {
  const lab = useLab();
  let client: { ca: string; cert: string; key: string };
  let stranger: typeof client;

  beforeAll(async () => {
    await importCalico(lab, 'calicoTypha');
    const { issue } = await certificateAuthority(lab, 'typha');
    client = await issue('calico-node', 'extendedKeyUsage=clientAuth');
    stranger = await issue('stranger', 'extendedKeyUsage=clientAuth');
    await createTlsSecret(lab, 'server', await issue('calico-typha', 'extendedKeyUsage=serverAuth'));
    await createTlsSecret(lab, 'client', client);
    const { chart, network, apply } = labApp(lab);
    const tls = TyphaTls.fromSecrets({ serverSecretName: 'server', clientSecretName: 'client' });
    new Calico(chart, 'calico', { network, metrics: {}, typha: { nodeCount: 2, tls } });
    await apply();
  });

  test('pods talk at the MTU that Felix detects, and both nodes get their data from Typha', async () => {
    const pods = await talkingPods(lab);
    expect(await pods[0].mtu()).toBe(1450);
    const [typha] = await lab.readyPods('kube-system', 'k8s-app=calico-typha', 1);
    const peers = await lab.exec(typha.spec.nodeName, ['ss', '-Htn', 'state', 'established', 'sport = :5473']);
    for (const node of lab.nodes) expect(peers).toMatch(new RegExp(`${lab.ip(node)}\\]?:(?!5473)`));
    expect(await lab.exec('client', ['curl', '-fsm5', `${typha.status.podIP}:9093/metrics`])).toContain(
      'typha_connections_active',
    );
    expect(await lab.exec('client', ['curl', '-fsm5', 'node1:9091/metrics'])).toContain('felix_active_local_endpoints');
    expect(await forbiddenLines(lab)).toEqual([]);
  });

  test("Typha takes calico-node's certificate, and neither another name nor none", async () => {
    const [typha] = await lab.readyPods('kube-system', 'k8s-app=calico-typha', 1);
    const accepts = async (identity?: typeof client) => {
      const flags = identity ? `-cert ${identity.cert} -key ${identity.key}` : '';
      const { stderr } = await lab.tryExec(
        'client',
        `sleep 2 | openssl s_client -brief -connect ${typha.status.podIP}:5473 ${flags}`,
      );
      expect(stderr).toMatch(/CN ?= ?calico-typha/);
      return !stderr.includes('alert');
    };
    expect([await accepts(client), await accepts(stranger), await accepts()]).toEqual([true, false, false]);
  });
});
