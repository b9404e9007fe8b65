import { mkdtempSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Chart, JsonPatch, Testing } from 'cdk8s';
import { k8s } from 'cdk8s-plus-25';
import { Construct } from 'constructs';
import {
  Calico,
  CalicoBgpPeer,
  CalicoFelixSettings,
  CalicoIpPool,
  ClusterNetwork,
  Flannel,
  FlannelBackend,
  NetworkCheck,
  OpenVpnAccess,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
  WireGuardMesh,
} from '../../src';
import { addRole, READ, rule } from '../../src/kube/rbac';
import { Cidr } from '../../src/values/address';
import { DUAL_STACK, testCluster } from '../support/cluster';
import { synthExample } from '../support/examples';

type Cluster = ReturnType<typeof testCluster>;

/** The text below a heading, up to the next of any level. */
function section(report: string, title: string): string {
  return report.split(/^#+ /m).find((part) => part.startsWith(`${title}\n`))!;
}

/** The rows of the tables below a heading, without backticks, as `a; b; c`. */
function rows({ network }: Pick<Cluster, 'network'>, title: string): string[] {
  const lines = section(network.report(), title).split('\n');
  return lines
    .filter((line, index) => line.startsWith('| ') && !lines[index + 1].startsWith('|-'))
    .map((line) => line.slice(2, -2).replace(/`/g, '').split(' | ').join('; '));
}

const diagramOf = (markdown: string) => /^```mermaid\n.*?^```$/ms.exec(markdown)![0];

const FOR_MESH = { kubernetesVersion: '1.34' };

function flannelOnMesh(cluster: Cluster): Cluster {
  const { chart, network } = cluster;
  new Flannel(chart, 'flannel', {
    network,
    mesh: new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' }),
  });
  return cluster;
}

function addGateway({ chart, network }: Cluster): OpenVpnGateway {
  const exposure = OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' });
  return new OpenVpnGateway(chart, 'vpn', { network, exposure, pki: OpenVpnPki.certManager() });
}

describe('the address plan', () => {
  test('a /16 of /24s gives Flannel 256 nodes of 253 pods', () => {
    const cluster = flannelOnMesh(testCluster(FOR_MESH));
    expect(rows(cluster, 'Address plan')).toEqual([
      '10.250.0.0/23; WireGuard mesh; 510 nodes; prod/mesh',
      '10.244.0.0/16; Pods; 65,536 addresses; prod/cluster',
      '10.244.0.0/16; Pod pool; 256 blocks of /24, each for 253 pods; prod/flannel',
      '10.96.0.0/12; Services; 1,048,574 Services; prod/cluster',
    ]);
    expect(cluster.network.report()).toContain("**256 nodes** (limited by the pods' blocks) and **64,768 pods**");
  });

  test('a small node range limits the nodes, and so the pods', () => {
    const { network } = flannelOnMesh(testCluster({ ...FOR_MESH, nodeCidrs: ['192.168.0.0/28', '192.168.0.0/29'] }));
    expect(network.report()).toContain("**14 nodes** (limited by the nodes' ranges) and **3,542 pods**");
  });

  test("Calico's pools add up, a disabled one apart", () => {
    const { chart, network } = testCluster();
    const calico = new Calico(chart, 'calico', { network, defaultPools: false });
    new CalicoIpPool(chart, 'a', { calico, cidr: '10.244.0.0/20' });
    new CalicoIpPool(chart, 'b', { calico, cidr: '10.244.16.0/24', blockSize: 28 });
    new CalicoIpPool(chart, 'old', { calico, cidr: '10.244.128.0/17', disabled: true });
    expect(network.report()).toContain("**80 nodes** (limited by the pods' blocks) and **4,352 pods**");
    expect(rows({ network }, 'Address plan')).toContain('10.244.128.0/17; Pod pool; none: it is disabled; prod/old');
  });

  test("IPv6's figures are powers of two", () => {
    const { chart, network } = testCluster(DUAL_STACK);
    new Flannel(chart, 'flannel', { network });
    expect(network.report()).toContain(
      "IPv6 has room for **256 nodes** (limited by the pods' blocks) and **about 2^72 pods**",
    );
  });
});

test('the MTU is followed through each layer, or said to be detected', () => {
  expect(rows(flannelOnMesh(testCluster({ ...FOR_MESH, mtu: 1500 })), 'MTU')).toEqual([
    'physical link; -; 1500',
    'wg0; 80; 1420',
    expect.stringMatching(/^pods .*; 50; 1370$/),
  ]);
  const { chart, network } = testCluster();
  new Calico(chart, 'calico', { network });
  expect(rows({ network }, 'MTU')[1]).toBe('pods (VXLAN); 50; detected on the node');
});

describe('encryption', () => {
  /** Pod to pod, node to pod, and to a node. */
  const answers = (cluster: Pick<Cluster, 'network'>) =>
    rows(cluster, 'Encryption')
      .slice(0, -2)
      .map((row) => row.split('; ')[1]);
  const NO = '**no**';

  test.each<[string, (cluster: Cluster) => unknown, string[]]>([
    ['plain Calico', ({ chart, network }) => new Calico(chart, 'calico', { network }), [NO, NO, NO]],
    [
      "Calico's WireGuard",
      ({ chart, network }) => new Calico(chart, 'calico', { network, wireguardEnabled: true }),
      ['yes', 'yes', NO],
    ],
    ['Flannel on a mesh', flannelOnMesh, ['yes', 'yes', NO]],
    [
      "Flannel's own WireGuard",
      ({ chart, network }) => new Flannel(chart, 'flannel', { network, backend: FlannelBackend.wireguard() }),
      ['yes', 'yes', NO],
    ],
    [
      'a mesh that Flannel does not use',
      ({ chart, network }) => [
        new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23' }),
        new Flannel(chart, 'flannel', { network }),
      ],
      [NO, NO, NO],
    ],
    ['no pod network', () => {}, Array(3).fill('not known')],
  ])('of %s', (_, build, expected) => {
    const cluster = testCluster(FOR_MESH);
    build(cluster);
    expect(answers(cluster)).toEqual(expected);
    const diagram = diagramOf(cluster.network.report());
    expect([/===.*encrypted/.test(diagram), diagram.includes('not encrypted')]).toEqual([
      expected[0] === 'yes',
      expected[0] === NO,
    ]);
  });

  test("covers the nodes' own traffic where their addresses are the mesh's", () => {
    const { chart, network } = testCluster({ nodeCidrs: ['10.118.0.0/16'] });
    new Flannel(chart, 'flannel', {
      network,
      mesh: WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.118.0.0/16', interfaceName: 'wg0' }),
    });
    expect(answers({ network })).toEqual(['yes', 'yes', 'yes']);
  });

  test('of one family only is said of that family only', () => {
    const { chart, network } = testCluster(DUAL_STACK);
    const context = network._contextOf(chart);
    context.claim('podNetworks', {
      name: 'Calico',
      enforcesPolicy: true,
      blocksPerNode: 'many',
      datapath: { encapsulations: ['VXLAN'], mtuLayers: [] },
    });
    context.claim('encryption', {
      kind: 'nodeKeys',
      family: 4,
      name: 'WireGuard',
      failsClosed: true,
      hostTraffic: false,
      exceptNodes: [],
    });
    expect(rows({ network }, 'Encryption').slice(0, 2)).toEqual([
      expect.stringContaining('IPv4; yes'),
      expect.stringContaining('IPv6; **no**'),
    ]);
    expect(diagramOf(network.report())).toContain('IPv6 is not encrypted');
  });
});

describe('the ports', () => {
  test('of a mesh are opened on the underlay, and VXLAN only inside it', () => {
    const cluster = flannelOnMesh(testCluster(FOR_MESH));
    new NetworkCheck(cluster.chart, 'check', { network: cluster.network });
    expect(rows(cluster, 'Between hosts')).toEqual([
      'TCP 9779; nodes, pods; every node; NetworkCheck agent',
      expect.stringMatching(/^UDP 8472; 10.250.0.0\/23; every node, only on wg0; Flannel/),
      'UDP 51820; nodes; every node; WireGuard mesh',
    ]);
    expect(section(cluster.network.report(), 'Between hosts')).toContain(
      'nothing to open: TCP 8081 (flanneld health).',
    );
    expect(rows(cluster, 'From outside')).toEqual([]);
  });

  test("from outside are those of routers, even among the nodes' addresses, and of the VPN", () => {
    const cluster = testCluster({ nodeCidrs: ['192.168.8.0/22'] });
    const calico = new Calico(cluster.chart, 'calico', { network: cluster.network, bgp: { asNumber: 64512 } });
    for (const last of [1, 2]) {
      new CalicoBgpPeer(cluster.chart, `tor${last}`, { calico, peerIp: `192.168.10.${last}`, asNumber: 64513 });
    }
    addGateway(cluster);
    expect(rows(cluster, 'Between hosts')).toContain('TCP 179; nodes; every node; BGP');
    expect(rows(cluster, 'From outside')).toEqual([
      'TCP 179; 192.168.10.1/32, 192.168.10.2/32; every node; BGP',
      expect.stringMatching(/^UDP 1194; anywhere; LoadBalancer vpn.example.com; /),
    ]);
  });
});

test('each VPN user is listed with what they may reach, and many share one box', () => {
  const cluster = testCluster();
  const vpn = addGateway(cluster);
  vpn.addClient('cat', { address: '10.20.0.12' });
  vpn.addClient('ben', { address: '10.20.0.11', access: [OpenVpnAccess.pods()] });
  vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.cidr('10.96.4.20/32', [Port.tcp(443)])] });
  expect(rows(cluster, 'VPN access')).toEqual([
    'prod/vpn; ann; 10.96.4.20/32; TCP 443',
    'prod/vpn; ben; pods (10.244.0.0/16); **all traffic**',
    'prod/vpn; cat; nothing; -',
  ]);
  // n0 is the Services' box and n1 the pods'.
  expect(diagramOf(cluster.network.report())).toMatch(/-\.->\|"ann"\| n0\n.*-\.->\|"ben"\| n1\n/);
  vpn.addClient('dan', { address: '10.20.0.13' });
  expect(diagramOf(cluster.network.report())).toContain('<b>4 VPN clients</b>');
});

test('privileges and images are those of the YAML, patches included', () => {
  const { chart, network } = testCluster();
  new Flannel(chart, 'flannel', { network });
  const check = new NetworkCheck(chart, 'check', { network });
  check
    .apiObject('DaemonSet', 'check-pod')
    .addJsonPatch(
      JsonPatch.add('/spec/template/spec/hostPID', true),
      JsonPatch.add('/spec/template/spec/containers/0/securityContext', { privileged: true, runAsUser: 0 }),
    );
  check
    .apiObject('CronJob')
    .addJsonPatch(JsonPatch.replace('/spec/jobTemplate/spec/template/spec/containers/0/image', 'other:1'));
  expect(rows({ network }, 'Privileges')).toEqual(
    expect.arrayContaining([
      'DaemonSet netfabric-check/check-host; network; 65534; -; -; -',
      'DaemonSet netfabric-check/check-pod; processes; root; agent; -; -',
      expect.stringMatching(
        new RegExp(
          '^DaemonSet kube-flannel/kube-flannel-ds; network; .*; -; NET_ADMIN, NET_RAW; ' +
            '/etc/cni/net.d, /opt/cni/bin, /run/flannel',
        ),
      ),
      'ClusterRole flannel; nodes/status; -',
    ]),
  );
  expect(rows({ network }, 'Images').map((row) => row.split(';')[0])).toEqual(network.images);
  expect(rows({ network }, 'Images')).toContain('other:1; CronJob netfabric-check/check');
});

test("a role's Secrets are those of the core group, by name where it names them", () => {
  const { chart, network } = testCluster();
  const grant = (name: string, rules: k8s.PolicyRule[]) => addRole(network._contextOf(chart), name, 'ns', rules, []);
  grant('named', [rule([''], ['secrets'], READ, ['bgp'])]);
  grant('wide', [rule(['*'], ['*'], READ)]);
  grant('other-group', [rule(['example.com'], ['*'], READ)]);
  expect(rows({ network }, 'Privileges')).toEqual(['Role ns/named; -; bgp', 'Role ns/wide; -; **all**']);
});

test('warnings are listed until they are acknowledged', () => {
  const { chart, network } = testCluster();
  const check = new NetworkCheck(chart, 'check', { network, namespace: 'mine' });
  expect(rows({ network }, 'Warnings')).toEqual([
    expect.stringMatching(/^prod\/check; namespace "mine" is yours .*; namespace-needs-privileged$/),
  ]);
  network.acknowledge('namespace-needs-privileged', check);
  expect(rows({ network }, 'Warnings')).toEqual([]);
});

test('the order in which constructs and clients are made does not show', () => {
  const reports = [
    [0, 1, 2],
    [2, 1, 0],
  ].map((order) => {
    const cluster = testCluster(FOR_MESH);
    const vpn = addGateway(cluster);
    const addClient = (name: string, address: string) =>
      vpn.addClient(name, { address, access: [OpenVpnAccess.pods()] });
    const steps = [
      () => [flannelOnMesh(cluster), addClient('ann', '10.20.0.10')],
      () => new NetworkCheck(cluster.chart, 'check', { network: cluster.network }),
      () => addClient('ben', '10.20.0.11'),
    ];
    for (const index of order) steps[index]();
    return cluster.network.report();
  });
  expect(reports[1]).toBe(reports[0]);
});

test("a user's names stay text, in the tables and in the diagram", () => {
  const name =
    'x"] --> y | `z` <img src=a> [l](https://e.example) *b* @all #1 $$m$$ %% fa:fa-car direction LR\n```\n# h';
  const reportWith = (id: string) => {
    const network = new ClusterNetwork(new Chart(Testing.app(), 'prod'), id, {
      podCidrs: ['10.244.0.0/16'],
      serviceCidrs: ['10.96.0.0/12'],
    });
    const context = network._contextOf(new Construct(network, id));
    context.claim('neighbours', {
      name: id,
      commonName: id,
      kind: 'vpnClient',
      groups: [],
      tunnelAddress: Cidr.of('10.20.0.0/25'),
    });
    context.claim('grants', {
      grantee: { kind: 'peer', name: id },
      target: { kind: 'site', name: id },
      cidrs: [Cidr.of('10.244.0.0/16')],
      ports: [],
    });
    context.claim('exposures', {
      purpose: id,
      protocol: 'UDP',
      port: 1194,
      serviceType: 'LoadBalancer',
      hasUnknownNodePort: false,
      host: id,
      from: ['anywhere'],
    });
    context.warn('flannel-memory-limit', id);
    return network.report();
  };
  const [plain, odd] = [reportWith('plain'), reportWith(name)];
  const shape = (report: string) =>
    report.split('\n').map((line) => `${line.split('|').length} ${line.startsWith('#')} ${line.startsWith('```')}`);
  expect(shape(odd)).toEqual(shape(plain));
  expect(odd).not.toMatch(/<img|\]\(|:\/\/|\*b\*|@all|\$\$|`z`/);
  expect(diagramOf(odd)).not.toMatch(/#36;#36;|x"|-->|%%|fa(:|#58;)fa|\S direction L/);
  expect(
    diagramOf(odd)
      .replace(/#(\d+);/g, (_, point) => String.fromCodePoint(Number(point)))
      .replace(/\u200b/g, ''),
  ).toContain(`<b>${name.replace(/\n/g, ' ')}</b>`);
});

test("docs/report.md shows the example's real diagram and address plan", () => {
  const folder = mkdtempSync(join(tmpdir(), 'netfabric-report-'));
  process.env.REPORT = join(folder, 'network.md');
  try {
    synthExample('report');
    const [report, docs] = [process.env.REPORT, join(__dirname, '../../docs/report.md')].map((file) =>
      readFileSync(file, 'utf8'),
    );
    expect(diagramOf(docs)).toBe(diagramOf(report));
    expect(docs).toContain(section(report, 'Address plan').replace('Address plan', '').trim());
  } finally {
    delete process.env.REPORT;
    rmSync(folder, { recursive: true });
  }
});

describe('WireGuard that is switched off', () => {
  function reportWith(nodes: { node?: string; nodeSelector?: string }) {
    const { chart, network } = testCluster();
    const calico = new Calico(chart, 'calico', { network, wireguardEnabled: true, allowUnencryptedFallback: true });
    network.acknowledge(
      'calico-wireguard-opt-out',
      new CalicoFelixSettings(chart, 'off', { calico, wireguardEnabled: false, ...nodes }),
    );
    return { podToPod: rows({ network }, 'Encryption')[0], diagram: diagramOf(network.report()) };
  }

  test('for all() is reported as not encrypted', () => {
    const { podToPod, diagram } = reportWith({ nodeSelector: 'all()' });
    expect(podToPod).toMatch(/; \*\*no\*\*; .* switched off on every node/);
    expect(diagram).toContain('not encrypted');
    expect(diagram).not.toContain('WireGuard');
  });

  test.each([
    [{ node: 'old-1' }, 'the node old-1'],
    [{ nodeSelector: 'has(legacy)' }, 'the nodes that match has(legacy)'],
  ])('for %j is reported with those nodes', (nodes, named) => {
    const { podToPod, diagram } = reportWith(nodes);
    expect(podToPod).toContain(`**not on all nodes**; Calico's WireGuard is switched off on ${named}`);
    expect(diagram).toContain('some nodes are not encrypted');
  });
});
