import { CalicoProps, CniBinary, CniPlugin } from '../../src';
import { testCalico } from '../calico/support';
import { containerOf, envOf } from '../support/cluster';

const onHost = { binary: CniBinary.onHost() };
const types = (plugins: any[]) => plugins.map(({ type }) => type);

test('portmap is chained unless it is moved or switched off', () => {
  expect(testCalico().plugins()[1]).toEqual({ type: 'portmap', snat: true, capabilities: { portMappings: true } });
  expect(types(testCalico({ cniPlugins: [CniPlugin.bandwidth(onHost)] }).plugins())).toEqual([
    'calico',
    'portmap',
    'bandwidth',
  ]);
  expect(types(testCalico({ cniPlugins: [CniPlugin.bandwidth(onHost), CniPlugin.portmap()] }).plugins())).toEqual([
    'calico',
    'bandwidth',
    'portmap',
  ]);
  expect(types(testCalico({ cni: { hostPorts: false } }).plugins())).toEqual(['calico']);
});

test("a plugin's configuration stays data, and a later change to it does not reach the YAML", () => {
  const config = { note: 'a "quoted"\nline', nested: { list: [1, null] } };
  const cniPlugins = [
    CniPlugin.tuning({ sysctls: { 'net.core.somaxconn': '1024' } }),
    CniPlugin.custom('sbr', { ...onHost, config }),
  ];
  config.nested.list.push(2);
  expect(testCalico({ cniPlugins }).plugins().slice(2)).toEqual([
    { type: 'tuning', sysctl: { 'net.core.somaxconn': '1024' } },
    { type: 'sbr', note: 'a "quoted"\nline', nested: { list: [1, null] } },
  ]);
});

test('istio-cni finds its kubeconfig and exclusions in the old form of its entry and in the new', () => {
  expect(
    testCalico({ cniPlugins: [CniPlugin.istio({ ...onHost, runDir: '/var/lib/istio' })] }).plugins()[2],
  ).toMatchObject({
    cni_agent_run_dir: '/var/lib/istio',
    exclude_namespaces: ['istio-system', 'kube-system'],
    kubernetes: {
      kubeconfig: '/var/lib/istio/istio-cni-kubeconfig',
      exclude_namespaces: ['istio-system', 'kube-system'],
    },
  });
});

test('a plugin kept off control planes gives two DaemonSets that cover each node once', () => {
  const { all, plugins, network } = testCalico({
    cniPlugins: [CniPlugin.istio({ binary: CniBinary.fromImage('istio.example/cni:1', '/bin/istio-cni') })],
  });
  expect(
    all('DaemonSet').map((set) => [
      set.metadata.name,
      set.spec.selector.matchLabels['k8s-app'],
      set.spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0]
        .matchExpressions,
      types(plugins(envOf(containerOf(set, 'install-cni')).CNI_NETWORK_CONFIG.configMapKeyRef.key)),
      set.spec.template.spec.initContainers.length,
    ]),
  ).toEqual([
    [
      'calico-node',
      'calico-node',
      [{ key: 'node-role.kubernetes.io/control-plane', operator: 'DoesNotExist' }],
      ['calico', 'portmap', 'istio-cni'],
      3,
    ],
    [
      'calico-node-control-plane',
      'calico-node-control-plane',
      [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists' }],
      ['calico', 'portmap'],
      2,
    ],
  ]);
  expect(network.images).toContain('istio.example/cni:1');
});

test("a custom binary is in place before the conflist is, and Calico's installer leaves it alone", () => {
  const { find, env } = testCalico({
    cni: { binaries: { portmap: CniBinary.fromImage('own.example/plugins:1', '/plugins/portmap') } },
  });
  const [first, second] = find('DaemonSet').spec.template.spec.initContainers;
  expect([first.image, envOf(first), second.name]).toEqual([
    'own.example/plugins:1',
    { SOURCE: '/plugins/portmap', TARGET: '/host/opt/cni/bin/portmap' },
    'install-cni',
  ]);
  expect(env('install-cni').SKIP_CNI_BINARIES).toBe('portmap');
});

test('a renamed file replaces the old one', () => {
  expect(testCalico({ cni: { confPriority: 20, oldConfFile: '10-calico.conf' } }).env('install-cni')).toMatchObject({
    CNI_CONF_NAME: '20-calico.conflist',
    CNI_OLD_CONF_NAME: '10-calico.conf',
  });
  expect(testCalico({ cni: { confPriority: 5, confName: 'pods.conflist' } }).env('install-cni')).toMatchObject({
    CNI_CONF_NAME: '05-pods.conflist',
    CNI_OLD_CONF_NAME: '10-calico.conflist',
  });
});

test("other host directories change the host's side only", () => {
  const { find, env, container } = testCalico({ cni: { binDir: '/var/lib/cni/bin/', confDir: '/var/lib/cni/conf' } });
  const paths = find('DaemonSet')
    .spec.template.spec.volumes.filter(({ name }: any) => /cni-(bin|net)/.test(name))
    .map(({ hostPath }: any) => hostPath.path);
  expect([paths, env('install-cni').CNI_NET_DIR]).toEqual([
    ['/var/lib/cni/bin', '/var/lib/cni/conf'],
    '/var/lib/cni/conf',
  ]);
  expect(container('install-cni').volumeMounts.map(({ mountPath }: any) => mountPath)).toEqual([
    '/host/opt/cni/bin',
    '/host/etc/cni/net.d',
  ]);
});

test.each<[Partial<CalicoProps>, string]>([
  [
    { cniPlugins: [CniPlugin.bandwidth()] },
    'cniPlugins[0] "bandwidth" has no binary, and a missing one stops every new pod',
  ],
  [
    { cniPlugins: [CniPlugin.istio(onHost), CniPlugin.custom('istio-cni', onHost)] },
    'cniPlugins[1] "istio-cni" is listed twice',
  ],
  [{ cniPlugins: [CniPlugin.custom('calico', onHost)] }, 'cniPlugins[0] "calico" is the pod network\'s own plugin'],
  [{ cniPlugins: [{ type: 'bandwidth' } as any] }, 'cniPlugins[0] {"type":"bandwidth"} has the wrong type'],
  [
    { cniPlugins: [CniPlugin.portmap()], cni: { hostPorts: false } },
    'cniPlugins[0] "portmap" contradicts cni.hostPorts',
  ],
  [{ cni: { confName: 'calico.conf' } }, 'cni.confName "calico.conf" would not be read as a list of plugins'],
  [{ cni: { confName: '20-calico' } }, 'cni.confName "20-calico" starts with a priority'],
  [{ cni: { oldConfFile: '10-calico.conflist' } }, 'cni.oldConfFile "10-calico.conflist" is the current file'],
  [{ cni: { oldConfFile: '../passwd' } }, 'cni.oldConfFile "../passwd" is not a plain file name'],
])('chain %# is refused', (props, message) => {
  expect(() => testCalico(props)).toThrow(`prod/calico: ${message}`);
});
