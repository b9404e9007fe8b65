import { awaitRollout, importCalico } from './support/calico-install';
import { hostOf, openAt, Place, serve, Service, startPods } from './support/connections';
import { labApp } from './support/mesh';
import { Calico, CalicoRule, HostFirewall, HostFirewallProps, Port } from '../../src';
import { describeWithUpstreamImages, eventually, Host, LAB_NETWORK, useLab } from '../lab';

/** Holds node1 and node2, and none of the lab's other hosts. */
const NODE_CIDR = '172.30.0.8/29';
const [BGP, TYPHA, SSH, ETCD, KUBELET, WEB, OTHER, NODE_PORT]: Service[] = [
  'tcp 179',
  'tcp 5473',
  'tcp 22',
  'tcp 2379',
  'tcp 10250',
  'tcp 8080',
  'tcp 8081',
  'tcp 30080',
];
const ALL = [BGP, TYPHA, SSH, ETCD, KUBELET, WEB, OTHER, NODE_PORT];

describeWithUpstreamImages('HostFirewall under the real calico-node', () => {
  const lab = useLab();
  /** On node1, where Typha runs too, and on node2. */
  let pods: Place[];

  async function install(props?: Omit<HostFirewallProps, 'calico'>): Promise<void> {
    const { chart, network, apply } = labApp(lab, {
      nodeCidrs: [NODE_CIDR],
      mtu: 1500,
      apiServer: `${LAB_NETWORK.apiServerHost}:${LAB_NETWORK.apiServerPort}`,
    });
    const calico = new Calico(chart, 'calico', {
      network,
      bgp: { asNumber: 64512 },
      typha: { replicas: 1, nodeSelector: { 'kubernetes.io/hostname': 'node1' } },
    });
    network.acknowledge('typha-without-tls', calico);
    if (props) new HostFirewall(chart, 'hosts', { calico, gatewayIps: [lab.ip('switch')], ...props });
    await apply();
  }

  const lockdown = () => ({
    lockdown: {
      apiServerCidrs: [lab.ip('client')],
      controlPlaneCidrs: [lab.ip('control')],
      sshCidrs: [lab.ip('switch')],
    },
    ingress: [CalicoRule.allow({ source: { nets: [`${lab.ip('client')}/32`] }, ports: [Port.tcp(8080)] })],
  });

  /** Waits until exactly these ports of node1 answer each of these hosts and pods. */
  async function expectOpen(expected: Partial<Record<Host | 'localPod' | 'remotePod', Service[]>>): Promise<void> {
    const placeOf = (name: string): Place =>
      ({ localPod: pods[0], remotePod: pods[1] })[name] ?? hostOf(lab, name as Host);
    await eventually(
      async () =>
        expect(
          Object.fromEntries(
            await Promise.all(
              Object.keys(expected).map(async (name) => [name, await openAt(lab, placeOf(name), lab.ip('node1'), ALL)]),
            ),
          ),
        ).toEqual(expected),
      { timeoutMs: 150_000 },
    );
  }

  /**
   * Connections that were open before the firewall prove nothing, so every calico-node and kubelet connection is made
   * anew.
   */
  async function expectHealthy(): Promise<void> {
    for (const node of lab.nodes) await lab.exec(node, 'conntrack -F 2>/dev/null');
    await lab.kubectl(['-n', 'kube-system', 'delete', 'pods', '--selector=k8s-app=calico-node']);
    // Readiness needs Typha's data and an established BGP session.
    await lab.readyPods('kube-system', 'k8s-app=calico-node', 2, { timeoutMs: 240_000 });
    const { items } = await lab.get('nodes');
    expect(items.map(({ status }: any) => status.conditions.find(({ type }: any) => type === 'Ready').status)).toEqual([
      'True',
      'True',
    ]);
    for (const pod of ['local', 'remote']) {
      expect(await lab.kubectl(['exec', pod, '--', 'echo', 'inside'])).toBe('inside');
    }
    await eventually(async () => expect(await openAt(lab, pods[0], pods[1].ip, [WEB])).toEqual([WEB]));
  }

  beforeAll(async () => {
    await importCalico(lab, 'calicoTypha');
    await install();
    await awaitRollout(lab);
    pods = await startPods(lab, [
      { name: 'local', namespace: 'default', node: 'node1' },
      { name: 'remote', namespace: 'default', node: 'node2' },
    ]);
    await Promise.all([serve(lab, hostOf(lab, 'node1'), [SSH, ETCD, WEB, OTHER]), serve(lab, pods[1], [WEB])]);
    await lab.apply([
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name: 'web' },
        spec: { type: 'NodePort', selector: { pod: 'remote' }, ports: [{ port: 8080, nodePort: 30080 }] },
      },
    ]);
  }, 900_000);

  test('without it, a stranger and any pod reach BGP and Typha', async () => {
    await expectOpen({ client: ALL, localPod: ALL, remotePod: ALL });
  });

  test('by default it keeps BGP to nodes and routers and Typha to nodes, and leaves the rest', async () => {
    await install({});
    const rest = ALL.slice(2);
    await expectOpen({ client: rest, switch: [BGP, ...rest], node2: ALL, localPod: rest, remotePod: rest });
    await expectHealthy();
    await expectOpen({ client: rest });
  }, 600_000);

  test('a lockdown that only logs drops nothing, and counts what it would drop', async () => {
    await install({ ...lockdown(), logOnly: true });
    await expectOpen({ client: ALL, localPod: ALL });
    await eventually(async () => {
      await openAt(lab, hostOf(lab, 'client'), lab.ip('node1'), [BGP]);
      expect(await lab.exec('node1', 'iptables-nft-save -c -t filter; iptables-legacy-save -c -t filter')).toMatch(
        /^\[[1-9]\d*:\d+\] -A cali-pi-.* -j LOG/m,
      );
    });
  }, 600_000);

  test('a lockdown admits only what the cluster needs and what its rules add', async () => {
    await install(lockdown());
    const expected = {
      client: [WEB],
      switch: [BGP, SSH],
      control: [ETCD, KUBELET],
      node2: [BGP, TYPHA, ETCD, KUBELET, NODE_PORT],
      node1: [BGP, TYPHA, ETCD, KUBELET, NODE_PORT],
      remotePod: [KUBELET, NODE_PORT],
      // Calico applies no host policy between a pod and its own node.
      localPod: [KUBELET, WEB, OTHER, NODE_PORT],
    };
    await expectOpen(expected);
    expect(await openAt(lab, hostOf(lab, 'node1'), '127.0.0.1', [OTHER])).toEqual([OTHER]);
    await expectHealthy();
    await expectOpen({ client: expected.client });
  }, 600_000);

  test('a node can join a cluster that is locked down', async () => {
    await lab.addNode();
    await lab.readyPods('kube-system', 'k8s-app=calico-node', 3, { timeoutMs: 240_000 });
    await eventually(async () =>
      expect(await lab.kubectl(['get', 'hostendpoints', '--output=name'])).toContain('node3-auto-hep'),
    );
  }, 600_000);

  test('taking it out of the app opens the ports again', async () => {
    await install();
    await lab.kubectl(['delete', 'globalnetworkpolicies', 'hosts', 'hosts-pods', 'hosts-node-ports']);
    await expectOpen({ client: ALL });
    await eventually(async () => expect(await lab.kubectl(['get', 'hostendpoints', '--output=name'])).toBe(''));
  }, 600_000);
});
