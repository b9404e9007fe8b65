import { Chart } from 'cdk8s';
import {
  Calico,
  CalicoBgpPeer,
  CalicoProps,
  CalicoRule,
  Canal,
  ClusterNetworkProps,
  Encapsulation,
  HostFirewall,
  HostFirewallProps,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
  WireGuardMesh,
} from '../../../src';
import { DUAL_STACK, testCluster } from '../../support/cluster';
import { actionsOn, End, faultsOf, inRange, NUMBERS } from '../policy/felix-model';
import { existingCalico, testCalico } from '../support';

const NETWORK = {
  ...DUAL_STACK,
  nodeCidrs: ['192.168.10.0/24', 'fd00:1::/64'],
  apiServer: 'https://192.168.10.10:6443',
};
const LOCKDOWN = { apiServerCidrs: ['198.51.100.0/24'], sshCidrs: ['198.51.100.7'] };
const NODE_LABELS = { 'projectcalico.org/created-by': 'calico-kube-controllers' };

const IN_SHOP = { 'projectcalico.org/namespace': 'shop' };

const SOURCES: Record<string, End> = {
  node: { address: '192.168.10.5' },
  node6: { address: 'fd00:1::5' },
  tunnel: { address: '10.244.3.0', labels: NODE_LABELS },
  pod: { address: '10.244.3.9', labels: { ...NODE_LABELS, ...IN_SHOP, 'projectcalico.org/orchestrator': 'k8s' } },
  router: { address: '192.168.0.1' },
  router6: { address: 'fd00:2::1' },
  admin: { address: '198.51.100.7' },
  stranger: { address: '203.0.113.9' },
  stranger6: { address: '2001:db8::9' },
};
const EVERYONE = Object.keys(SOURCES);
const NODES = ['node', 'node6', 'tunnel'];

/** Reads an app's firewall as Felix would: failsafes first, then the policy. */
function reading({ synth }: { synth: () => any[] }) {
  const objects = synth();
  const spec = (kind: string, name: string) =>
    objects.find((object) => object.kind === kind && object.metadata.name === name).spec;
  const failsafes: any[] = spec('FelixConfiguration', 'default').failsafeInboundHostPorts;
  const actions = (
    policy: string,
    source: End,
    protocol: string,
    port?: number,
    destination = source.address.includes(':') ? 'fd00:1::6' : '192.168.10.6',
  ) => {
    const { ingress, egress } = spec('GlobalNetworkPolicy', policy);
    const safe =
      !egress &&
      failsafes.some(
        (each) => each.protocol === protocol && each.port === port && (!each.net || inRange(each.net, source.address)),
      );
    const labels = destination.startsWith('192.168.10.') ? NODE_LABELS : undefined;
    return safe
      ? ['Allow']
      : actionsOn(ingress ?? egress, {
          protocol: NUMBERS[protocol] ?? 4,
          source,
          destination: { address: destination, port, labels },
        });
  };
  const admitted = (protocol: string, port?: number, policy = 'hosts') =>
    EVERYONE.filter((name) => !actions(policy, SOURCES[name], protocol, port).includes('Deny'));
  expect(
    objects.flatMap((object) => [...(object.spec?.ingress ?? []), ...(object.spec?.egress ?? [])]).flatMap(faultsOf),
  ).toEqual([]);
  return { objects, spec, failsafes, actions, admitted };
}

function guarded(
  props: Partial<HostFirewallProps> = {},
  calicoProps: Partial<CalicoProps> = {},
  networkProps: Partial<ClusterNetworkProps> = {},
) {
  const app = testCalico(calicoProps, { ...NETWORK, ...networkProps });
  new HostFirewall(app.chart, 'hosts', { calico: app.calico, ...props });
  return app;
}

describe('by default', () => {
  test(
    'BGP is for nodes, declared peers, infrastructureCidrs and gatewayIps, ' + 'and Typha for nodes, in both families',
    () => {
      const app = guarded({ gatewayIps: ['fd00:2::1'], infrastructureCidrs: ['198.51.100.0/24'] }, { bgp: {} });
      new CalicoBgpPeer(app.chart, 'tor', { calico: app.calico, peerIp: '192.168.0.1', asNumber: 64513 });
      const { admitted } = reading(app);
      expect(admitted('TCP', 179)).toEqual([...NODES, 'router', 'router6', 'admin']);
      expect(admitted('TCP', 5473)).toEqual(NODES);
      expect([22, 80, 6443, 10250].map((port) => admitted('TCP', port))).toEqual([
        EVERYONE,
        EVERYONE,
        EVERYONE,
        EVERYONE,
      ]);
      expect(app.warningIds()).toEqual([]);
    },
  );

  test("the failsafes keep all their other ports, and have 179 and 5473 for the nodes' ranges alone", () => {
    expect(
      reading(guarded()).failsafes.map(({ protocol, port, net }) => [protocol, port, net].join(' ').trim()),
    ).toEqual([
      'TCP 22',
      'UDP 68',
      'TCP 2379',
      'TCP 2380',
      'TCP 6443',
      'TCP 6666',
      'TCP 6667',
      'TCP 179 192.168.10.0/24',
      'TCP 179 fd00:1::/64',
      'TCP 5473 192.168.10.0/24',
      'TCP 5473 fd00:1::/64',
    ]);
  });

  test('it follows moved ports, metrics and tunnels', () => {
    const calicoProps = {
      bgp: { listenPort: 1790 },
      felix: { vxlanPort: 4790 },
      wireguardEnabled: true,
      metrics: { felixPort: 6666, scraperCidrs: ['198.51.100.0/24'] },
    };
    const { admitted } = reading(guarded({ gatewayIps: ['192.168.0.1'] }, calicoProps));
    expect(admitted('TCP', 1790)).toEqual([...NODES, 'router']);
    expect([admitted('UDP', 4790), admitted('UDP', 4789)]).toEqual([NODES, EVERYONE]);
    expect([admitted('UDP', 51820), admitted('UDP', 51821)]).toEqual([
      ['node', 'tunnel'],
      ['node6', 'tunnel'],
    ]);
    // 6666 is a failsafe by default.
    expect(admitted('TCP', 6666)).toEqual([...NODES, 'pod', 'admin']);
    expect(
      reading(
        guarded(
          {},
          { encapsulation: Encapsulation.IPIP },
          { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'] },
        ),
      ).admitted('IPIP'),
    ).toEqual(['node', 'tunnel']);
  });

  test('pods are kept from the ports that are not for them, on the nodes alone', () => {
    const { actions, spec } = reading(guarded({}, { metrics: {} }));
    const from = (port: number, to?: string) => actions('hosts-pods', SOURCES.pod, 'TCP', port, to);
    expect([from(179), from(5473), from(9091), from(443), from(179, '203.0.113.9')]).toEqual([
      ['Deny'],
      ['Deny'],
      ['Pass'],
      ['Pass'],
      ['Pass'],
    ]);
    expect(spec('GlobalNetworkPolicy', 'hosts-pods')).toMatchObject({
      selector: 'all()',
      namespaceSelector: 'all()',
      types: ['Egress'],
    });
  });

  test('the rules come before the failsafes, the host endpoints last, and all before calico-node', () => {
    const { objects, spec } = reading(guarded());
    expect(objects.map(({ kind }) => kind).filter((kind) => /Tier|Policy|^(Felix|Kube)|DaemonSet/.test(kind))).toEqual([
      'Tier',
      'GlobalNetworkPolicy',
      'GlobalNetworkPolicy',
      'FelixConfiguration',
      'KubeControllersConfiguration',
      'DaemonSet',
    ]);
    expect(spec('Tier', 'hosts')).toEqual({ order: 100, defaultAction: 'Pass' });
    expect(spec('KubeControllersConfiguration', 'default').controllers.node).toEqual({
      leakGracePeriod: '15m',
      hostEndpoint: { autoCreate: 'Enabled', createDefaultHostEndpoint: 'Enabled' },
    });
  });

  test('in a chart of its own it renames no file', () => {
    const { app, calico } = testCalico({}, NETWORK);
    const chart = new Chart(app, 'firewall');
    new HostFirewall(chart, 'hosts', { calico });
    app.synthYaml();
    expect(app.charts.flatMap((each) => each.node.dependencies)).toEqual([]);
  });

  test("under Canal on a mesh, the mesh's port is for nodes and Flannel's for the mesh", () => {
    const app = testCluster({ nodeCidrs: ['192.168.10.0/24'], kubernetesVersion: '1.34' });
    const mesh = new WireGuardMesh(app.chart, 'mesh', { network: app.network, cidr: '10.250.0.0/23' });
    new HostFirewall(app.chart, 'hosts', { calico: new Canal(app.chart, 'canal', { network: app.network, mesh }) });
    const { admitted, actions } = reading(app);
    expect([
      admitted('UDP', 51820),
      admitted('UDP', 8472),
      actions('hosts', { address: '10.250.0.2' }, 'UDP', 8472),
    ]).toEqual([['node', 'tunnel'], [], ['Allow']]);
  });

  test("under Canal, pods are also kept from a node's flannel.1 and mesh addresses, which no host endpoint has", () => {
    const app = testCluster({ nodeCidrs: ['192.168.10.0/24'], kubernetesVersion: '1.34' });
    const mesh = new WireGuardMesh(app.chart, 'mesh', { network: app.network, cidr: '10.250.0.0/23' });
    new HostFirewall(app.chart, 'hosts', { calico: new Canal(app.chart, 'canal', { network: app.network, mesh }) });
    const { egress } = reading(app).spec('GlobalNetworkPolicy', 'hosts-pods');
    const fromPod = (protocol: string, destination: End) =>
      actionsOn(egress, { protocol: NUMBERS[protocol], source: SOURCES.pod, destination });
    expect([
      fromPod('TCP', { address: '10.244.3.0', port: 5473 }),
      fromPod('UDP', { address: '10.250.0.4', port: 8472 }),
      fromPod('TCP', { address: '10.244.3.0', port: 8080 }),
      fromPod('TCP', { ...SOURCES.pod, port: 5473 }),
      // A NetworkSet that covers the address.
      fromPod('TCP', { address: '10.244.3.0', port: 5473, labels: IN_SHOP }),
    ]).toEqual([['Deny'], ['Deny'], ['Pass'], ['Pass'], ['Deny']]);
  });

  test.each([
    ["it may be Canal's flannel.1", '192.168.10.0/24', 'Deny'],
    ["it may be any machine's, as the pods share the nodes' range", '10.244.0.0/16', 'Pass'],
  ])('on an existing install, an address in the pod range that no pod has: %s', (_, nodeCidr, action) => {
    const app = existingCalico({}, { nodeCidrs: [nodeCidr], podsInNodeCidrs: action === 'Pass' });
    new HostFirewall(app.chart, 'hosts', { calico: app.calico, overwriteDefaults: true });
    const { egress } = reading(app).spec('GlobalNetworkPolicy', 'hosts-pods');
    const destination = { address: '10.244.3.0', port: 5473 };
    expect(actionsOn(egress, { protocol: NUMBERS.TCP, source: SOURCES.pod, destination })).toEqual([action]);
  });
});

describe('a lockdown', () => {
  test(
    'keeps the API server, etcd, the kubelet and SSH for those who need them, ' +
      'also as failsafes, and denies the rest',
    () => {
      const { admitted, actions, failsafes } = reading(guarded({ lockdown: LOCKDOWN }));
      expect(admitted('TCP', 6443)).toEqual([...NODES, 'pod', 'admin']);
      expect([admitted('TCP', 2379), admitted('TCP', 2380)]).toEqual([NODES, NODES]);
      expect([admitted('TCP', 10250), admitted('TCP', 22)]).toEqual([[...NODES, 'pod'], ['admin']]);
      expect([admitted('TCP', 80), admitted('TCP', 6666), admitted('UDP', 53), admitted('ICMP')]).toEqual([
        [],
        [],
        [],
        [],
      ]);
      expect(['127.0.0.1', '::1'].map((address) => actions('hosts', { address }, 'TCP', 10248))).toEqual([
        ['Allow'],
        ['Allow'],
      ]);
      expect(failsafes.filter(({ net }) => !net)).toEqual([{ protocol: 'UDP', port: 68 }]);
      expect(new Set(failsafes.map(({ port }) => port))).toEqual(new Set([68, 179, 5473, 6443, 2379, 2380, 10250, 22]));
    },
  );

  test('keeps neighbour discovery, without which IPv6 stops', () => {
    const { ingress } = reading(guarded({ lockdown: LOCKDOWN })).spec('GlobalNetworkPolicy', 'hosts');
    expect(ingress).toEqual(
      expect.arrayContaining(
        [134, 135, 136].map((type) => ({ action: 'Allow', ipVersion: 6, protocol: 'ICMPv6', icmp: { type } })),
      ),
    );
  });

  test('follows a control plane outside the nodes, on other ports', () => {
    const lockdown = {
      apiServerCidrs: ['198.51.100.0/24'],
      controlPlaneCidrs: ['192.168.0.0/28'],
      apiServerPort: 8443,
      denySsh: true,
    };
    const { admitted } = reading(guarded({ lockdown }, {}, { apiServer: 'https://api.example.com' }));
    expect([admitted('TCP', 443), admitted('TCP', 8443)]).toEqual(Array(2).fill([...NODES, 'pod', 'router', 'admin']));
    expect([admitted('TCP', 10250), admitted('TCP', 6443), admitted('TCP', 22)]).toEqual([
      [...NODES, 'pod', 'router'],
      [],
      [],
    ]);
  });

  test("closes node ports, but for a construct's and those of its own rules", () => {
    const app = guarded({
      lockdown: LOCKDOWN,
      ingress: [CalicoRule.allow({ source: { nets: ['198.51.100.0/24'] }, ports: [Port.tcp(30443), Port.tcp(2379)] })],
    });
    new OpenVpnGateway(app.chart, 'vpn', {
      network: app.network,
      exposure: OpenVpnExposure.nodePort({ host: 'vpn.example.com', nodePort: 31194 }),
      pki: OpenVpnPki.certManager(),
    });
    const { admitted, spec } = reading(app);
    const inside = [...NODES, 'pod'];
    expect(spec('GlobalNetworkPolicy', 'hosts-node-ports')).toMatchObject({ preDNAT: true, applyOnForward: true });
    expect([admitted('TCP', 30080, 'hosts-node-ports'), admitted('TCP', 30443, 'hosts-node-ports')]).toEqual([
      inside,
      [...inside, 'admin'],
    ]);
    expect(admitted('UDP', 31194, 'hosts-node-ports')).toEqual([...inside, 'router', 'admin', 'stranger']);
    expect(admitted('TCP', 2379)).toEqual([...NODES, 'admin']);
  });

  test.each<[object, object, string]>([
    [
      {},
      { apiServer: undefined },
      'prod/hosts: lockdown could cut off the API server, whose address and port are unknown; ' +
        "set the network's apiServer",
    ],
    [{ apiServerCidrs: undefined }, {}, 'lockdown.apiServerCidrs is required'],
    [{ apiServerCidrs: [] }, {}, 'lockdown.apiServerCidrs [] is empty'],
    [
      {},
      { apiServer: '192.168.0.2:6443' },
      'lockdown.controlPlaneCidrs is required, as apiServer 192.168.0.2 is no address in nodeCidrs',
    ],
    [{}, { apiServer: 'api.example.com:6443' }, 'could be cut off from kubelets and etcd'],
    [{ sshCidrs: undefined }, {}, 'lockdown.sshCidrs is required, or SSH would be cut off'],
    [{ sshCidrs: [] }, {}, 'or set denySsh to true'],
    [{ denySsh: true }, {}, 'cannot go with sshCidrs'],
  ])('with %j on a network with %j is refused', (options, networkProps, problem) => {
    expect(() => guarded({ lockdown: { ...LOCKDOWN, ...options } }, {}, networkProps)).toThrow(problem);
  });
});

test.each([[undefined], [LOCKDOWN]])(
  'with logOnly, lockdown %j logs once exactly what it would deny, and denies nothing',
  (lockdown) => {
    const [real, trial] = [false, true].map((logOnly) => reading(guarded({ ...(lockdown && { lockdown }), logOnly })));
    expect(JSON.stringify(trial.objects.filter(({ kind }) => kind.endsWith('Policy')))).not.toContain('Deny');
    for (const policy of ['hosts', 'hosts-pods', ...(lockdown ? ['hosts-node-ports'] : [])]) {
      const count = ({ actions }: typeof real, action: string) =>
        [22, 80, 179, 5473, 6443, 30080].flatMap((port) =>
          Object.values(SOURCES).map(
            (source) => actions(policy, source, 'TCP', port).filter((each) => each === action).length,
          ),
        );
      expect(count(trial, 'Log')).toEqual(count(real, 'Deny'));
      expect(count(trial, 'Log')).toContain(1);
    }
    // It was a failsafe, so no later tier may get to drop it.
    expect(trial.actions('hosts', SOURCES.stranger, 'TCP', 179)).toEqual(['Log', 'Allow']);
  },
);

test(
  'on an existing install it needs consent, and then writes what Calico would have filled in, ' +
    'marked never to be pruned',
  () => {
    const app = existingCalico({}, NETWORK);
    expect(() => new HostFirewall(app.chart, 'first', { calico: app.calico })).toThrow(
      /prod\/first: calico "prod\/calico" was installed elsewhere.*set overwriteDefaults to true/,
    );
    new HostFirewall(app.chart, 'hosts', { calico: app.calico, overwriteDefaults: true });
    const { objects, spec, admitted } = reading(app);
    expect(objects.map(({ kind }) => kind)).toEqual([
      'Tier',
      'GlobalNetworkPolicy',
      'GlobalNetworkPolicy',
      'FelixConfiguration',
      'KubeControllersConfiguration',
    ]);
    expect(spec('KubeControllersConfiguration', 'default')).toMatchObject({
      prometheusMetricsPort: 9094,
      controllers: { node: { leakGracePeriod: '15m' } },
    });
    expect(objects.at(-1).metadata.annotations['kustomize.toolkit.fluxcd.io/prune']).toBe('disabled');
    expect([admitted('TCP', 179), admitted('TCP', 5473)]).toEqual([NODES, NODES]);
  },
);

test.each<[string, () => unknown]>([
  ["set the network's nodeCidrs", () => guarded({}, {}, { nodeCidrs: undefined })],
  ["prod/hosts: needs the nodes' IPv6 addresses", () => guarded({}, {}, { nodeCidrs: ['192.168.10.0/24'] }).synth()],
  [
    'has no network',
    () =>
      (({ chart, calico }) => new HostFirewall(chart, 'hosts', { calico, overwriteDefaults: true }))(existingCalico()),
  ],
  [
    'already has the firewall prod/hosts',
    () => (({ chart, calico }) => new HostFirewall(chart, 'second', { calico }))(guarded()),
  ],
  ['infrastructureCidrs [] is empty', () => guarded({ infrastructureCidrs: [] })],
  ['gatewayIps[0] "10.0.0.0/8" is a range', () => guarded({ gatewayIps: ['10.0.0.0/8'] })],
  ['ingress[0] is a Deny', () => guarded({ ingress: [CalicoRule.deny({ ports: [Port.tcp(6443)] })] })],
  ['is never enforced on a host', () => guarded({ ingress: [CalicoRule.allow({ http: { methods: ['GET'] } })] })],
  [
    'sets failsafeInboundHostPorts of FelixConfiguration default',
    () => guarded({}, { felix: { failsafeInboundHostPorts: [{ port: 179, net: '0.0.0.0/0' }] } }).synth(),
  ],
  [
    'sets FELIX_FAILSAFEINBOUNDHOSTPORTS in calicoNode.env',
    () => guarded({}, { calicoNode: { env: { FELIX_FailsafeInboundHostPorts: 'tcp:179' } } }),
  ],
  [
    'sets AUTO_HOST_ENDPOINTS in kubeControllers.env',
    () => guarded({}, { kubeControllers: { env: { AUTO_HOST_ENDPOINTS: 'disabled' } } }),
  ],
])('refusal: %s', (problem, make) => {
  expect(make).toThrow(problem);
});

test('the order in which constructs are made changes no rule', () => {
  const build = (firewallFirst: boolean) => {
    const { chart, network, all } = testCluster(NETWORK);
    const calico = new Calico(chart, 'calico', { network, bgp: {} });
    const steps = [
      () => new HostFirewall(chart, 'hosts', { calico, lockdown: LOCKDOWN }),
      ...['192.168.0.2', '192.168.0.1'].map(
        (peerIp, n) => () => new CalicoBgpPeer(chart, `tor-${n}`, { calico, peerIp, asNumber: 64513 }),
      ),
    ];
    (firewallFirst ? steps : steps.reverse()).forEach((step) => step());
    return [all('GlobalNetworkPolicy'), all('FelixConfiguration')];
  };
  expect(build(true)).toEqual(build(false));
});

test.each<[object, Partial<HostFirewallProps>, string[]]>([
  [{}, { lockdown: LOCKDOWN }, ['host-firewall-closes-node-port']],
  [{ nodePort: 31194 }, { lockdown: LOCKDOWN }, []],
  [{ allocateLoadBalancerNodePorts: false }, { lockdown: LOCKDOWN }, []],
  [{}, {}, []],
])('a LoadBalancer gateway with %j behind the firewall %j raises %j', (options, props, ids) => {
  const { chart, calico, network, warningIds } = testCalico({}, NETWORK);
  new HostFirewall(chart, 'hosts', { calico, ...props });
  const exposure = OpenVpnExposure.loadBalancer({ host: 'vpn.example.com', ...options });
  new OpenVpnGateway(chart, 'vpn', { network, exposure, pki: OpenVpnPki.certManager() });
  expect(warningIds().filter((id) => !id.startsWith('openvpn-') && !id.startsWith('namespace-'))).toEqual(ids);
});
