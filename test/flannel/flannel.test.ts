import { flannelIn } from './support';
import { ClusterNetworkProps, CniBinary, CniPlugin, FlannelBackend } from '../../src';
import { containerOf, envOf } from '../support/cluster';

const names = (items: any[]): string[] => items.map(({ name }) => name);
const tagged = (tag: string): Partial<ClusterNetworkProps> => ({ imageOverrides: { flannel: { tag } } });

describe('the install', () => {
  test("has upstream's names and selector, a privileged namespace and no PodSecurityPolicy", () => {
    const { synth, find, daemonSet, warningIds } = flannelIn();
    expect(synth().map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
      'Namespace kube-flannel',
      'ServiceAccount flannel',
      'ClusterRole flannel',
      'ClusterRoleBinding flannel',
      'ConfigMap kube-flannel-cfg',
      'DaemonSet kube-flannel-ds',
    ]);
    expect(find('Namespace').metadata.labels).toEqual({ 'pod-security.kubernetes.io/enforce': 'privileged' });
    expect(daemonSet().spec.selector).toEqual({ matchLabels: { app: 'flannel' } });
    expect(warningIds()).toEqual([]);
  });

  test('runs flanneld as upstream does: unprivileged, on every node, with no memory limit', () => {
    const { container, pod } = flannelIn();
    expect(container()).toMatchObject({
      command: ['/opt/bin/flanneld'],
      args: ['--ip-masq', '--kube-subnet-mgr', '--healthz-port=8081'],
      securityContext: { privileged: false, capabilities: { add: ['NET_ADMIN', 'NET_RAW'] } },
    });
    expect(container().resources).toEqual({ requests: { cpu: '100m', memory: '50Mi' } });
    expect(pod().tolerations.map(({ effect }: any) => effect)).toEqual(['NoSchedule', 'NoExecute']);
    expect(names(pod().initContainers)).toEqual(['remove-guards', 'install-cni-plugin', 'install-cni']);
  });

  test('its Namespace is kept by Argo CD and Flux when it leaves the YAML', () => {
    expect(flannelIn().find('Namespace').metadata.annotations).toMatchObject({
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    });
  });

  test('under SELinux, every container that mounts a path of the host may write to it', () => {
    const { initContainers, containers, volumes } = flannelIn({ ifaceRegex: 'eth', cni: { confPriority: 20 } }).pod();
    const hostVolumes = names(volumes.filter(({ hostPath }: any) => hostPath));
    const writers = [...initContainers, ...containers].filter(({ volumeMounts }) =>
      names(volumeMounts).some((name) => hostVolumes.includes(name)),
    );
    expect(writers.map(({ securityContext }) => securityContext?.seLinuxOptions?.type)).toEqual(Array(5).fill('spc_t'));
  });

  test('with nftables, the script beside flanneld watches its masquerading', () => {
    const { container } = flannelIn({ nftables: true });
    expect(container().command[1]).toBe('/etc/kube-flannel/run-flanneld.sh');
    expect(envOf(container()).MASQUERADE_TABLE).toBe('ip flannel-ipv4');
    expect(envOf(flannelIn({ nftables: true, ipMasq: false }).container()).MASQUERADE_TABLE).toBeUndefined();
  });

  test.each([
    ['kube-system', []],
    ['net', ['namespace-needs-privileged']],
  ])('in %s it creates no namespace, and its binding follows', (namespace, warnings) => {
    const { all, find, warningIds } = flannelIn({ namespace });
    expect(all('Namespace')).toEqual([]);
    expect(find('ClusterRoleBinding').subjects).toEqual([{ kind: 'ServiceAccount', name: 'flannel', namespace }]);
    expect(warningIds()).toEqual(warnings);
  });

  test.each([
    ['50Mi', ['flannel-memory-limit']],
    ['128Mi', []],
  ])('a memory limit of %s warns of %j', (memory, warnings) => {
    expect(flannelIn({ resources: { limits: { memory } } }).warningIds()).toEqual(warnings);
  });

  test('the flag, the container port and all probes follow healthPort', () => {
    const container = flannelIn({ healthPort: 8099 }).container();
    expect(container.args).toContain('--healthz-port=8099');
    expect([
      container.ports[0].containerPort,
      ...['startup', 'readiness', 'liveness'].map((probe) => container[`${probe}Probe`].httpGet.port),
    ]).toEqual([8099, 8099, 8099, 8099]);
  });

  test('a changed configuration rolls the pods', () => {
    const hash = (props: object): string =>
      flannelIn(props).daemonSet().spec.template.metadata.annotations['cdk8s-netfabric/config-hash'];
    expect(new Set([{}, {}, { nftables: true }, { cni: { hostPorts: false } }].map(hash)).size).toBe(3);
  });

  test("without ipMasq, the bridge's own masquerading is off too", () => {
    const { container, conflist } = flannelIn({ ipMasq: false });
    expect(container().args).not.toContain('--ip-masq');
    expect(conflist().plugins[0].delegate.ipMasq).toBe(false);
  });

  test('passes on the log level, the masquerade mode and the API server', () => {
    const container = flannelIn(
      { verbosity: 2, ipMasqFullyRandom: false },
      { apiServer: 'https://api.example.com' },
    ).container();
    expect(container.args.slice(3)).toEqual(['--ip-masq-fully-random-disable', '-v=2']);
    expect(envOf(container)).toMatchObject({
      KUBERNETES_SERVICE_HOST: 'api.example.com',
      KUBERNETES_SERVICE_PORT: '443',
    });
  });

  test.each([
    ['v0.28.5', 'cp', '/healthz'],
    ['v0.28.6', '/opt/bin/install-conf', '/healthz'],
    ['v0.29.0', '/opt/bin/install-conf', '/readyz'],
  ])('the image %s installs with %s and is probed at %s', (tag, installer, path) => {
    const { container } = flannelIn({}, tagged(tag));
    expect([container('install-cni').command[0], container().readinessProbe.httpGet.path]).toEqual([installer, path]);
  });

  test.each<[object, Partial<ClusterNetworkProps>, string]>([
    [
      { nftables: true },
      tagged('v0.24.4'),
      "prod/flannel: nftables true needs flannel v0.25.0, but the image's tag is v0.24.4",
    ],
    [{ ipMasqFullyRandom: false }, tagged('v0.27.3'), 'needs flannel v0.27.4'],
    [{ ipMasqFullyRandom: false, ipMasq: false }, {}, 'means nothing without ipMasq'],
    [{ backend: 'vxlan' }, {}, 'give a FlannelBackend, such as FlannelBackend.vxlan()'],
    [{ podCidr: '10.224.0.0/16' }, {}, 'podCidr is not a known prop'],
    [{ networkPolicyOptions: { failOpen: true } }, {}, 'set networkPolicy: true'],
    [{ cniPlugins: [CniPlugin.bandwidth()] }, {}, 'has no binary'],
  ])('refuses case %#', (props, network, message) => {
    expect(() => flannelIn(props, network)).toThrow(message);
  });

  test('enters the pod range as a pool of node blocks, and its flow', () => {
    const { network } = flannelIn({ backend: FlannelBackend.vxlan({ port: 4789 }) }, { nodeCidrMaskSize: 25 });
    expect(
      network._collector
        .model()
        .ranges.filter(({ role }) => role === 'pool')
        .map(({ cidr, blockSize }) => `${cidr} ${blockSize}`),
    ).toEqual(['10.244.0.0/16 25']);
    expect(network._collector.model().hostFlows).toEqual([
      expect.objectContaining({ protocol: 'UDP', port: 4789, from: ['nodes'], interfaceName: undefined }),
    ]);
    expect(network._collector.model().encryption).toEqual([]);
  });
});

describe('the CNI files', () => {
  test("the conflist is upstream's", () => {
    expect(flannelIn().conflist()).toEqual({
      name: 'cbr0',
      cniVersion: '0.3.1',
      plugins: [
        { type: 'flannel', delegate: { hairpinMode: true, isDefaultGateway: true } },
        { type: 'portmap', snat: true, capabilities: { portMappings: true } },
      ],
    });
  });

  test("other directories change the host's side only", () => {
    const { pod, container } = flannelIn({ cni: { binDir: '/var/lib/cni/bin', confDir: '/var/lib/cni/conf' } });
    expect(
      pod()
        .volumes.slice(0, 2)
        .map(({ hostPath }: any) => hostPath.path),
    ).toEqual(['/var/lib/cni/bin', '/var/lib/cni/conf']);
    expect(container('install-cni-plugin').args).toEqual(['-f', '/flannel', '/opt/cni/bin/flannel']);
    expect(container('install-cni').args).toEqual([
      '/etc/kube-flannel/cni-conf.json',
      '/etc/cni/net.d/10-flannel.conflist',
    ]);
  });

  test("a renamed file replaces upstream's, once it is there", () => {
    const { pod } = flannelIn({ cni: { confPriority: 20 } });
    expect(
      pod()
        .initContainers.slice(2)
        .map(({ command, args = [] }: any) => [...command, ...args].pop()),
    ).toEqual(['/etc/cni/net.d/20-flannel.conflist', '/etc/cni/net.d/10-flannel.conflist']);
  });

  test('a plugin kept off control planes gives two DaemonSets that share no node and no pod', () => {
    const { all, conflist } = flannelIn({
      cniPlugins: [CniPlugin.istio({ binary: CniBinary.fromImage('example.com/istio:1', '/istio-cni') })],
    });
    expect(
      all('DaemonSet').map((daemonSet) => ({
        selector: daemonSet.spec.selector.matchLabels,
        operator:
          daemonSet.spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution
            .nodeSelectorTerms[0].matchExpressions[0].operator,
        init: names(daemonSet.spec.template.spec.initContainers),
        last: conflist(containerOf(daemonSet, 'install-cni').args[0].split('/').pop()).plugins.pop().type,
      })),
    ).toEqual([
      {
        selector: { app: 'flannel' },
        operator: 'DoesNotExist',
        init: ['remove-guards', 'install-cni-plugin', 'install-istio-cni-0', 'install-cni'],
        last: 'istio-cni',
      },
      {
        selector: { app: 'flannel-control-plane' },
        operator: 'Exists',
        init: ['remove-guards', 'install-cni-plugin', 'install-cni'],
        last: 'portmap',
      },
    ]);
  });
});

describe('the network policy controller', () => {
  test('is off by default, and the model says that nothing is enforced', () => {
    const { pod, network } = flannelIn();
    expect(names(pod().containers)).toEqual(['kube-flannel']);
    expect(network._collector.model().podNetworks[0].enforcesPolicy).toBe(false);
  });

  test('fails closed unless told otherwise', () => {
    const { container, network } = flannelIn({ networkPolicy: true });
    expect(container('kube-network-policies').args).toContain('--fail-open=false');
    expect(network._collector.model().podNetworks[0].enforcesPolicy).toBe(true);
    expect(
      flannelIn({ networkPolicy: true, networkPolicyOptions: { failOpen: true } }).container('kube-network-policies')
        .args,
    ).toContain('--fail-open=true');
  });

  test('may not share its port with flanneld', () => {
    expect(flannelIn({ networkPolicy: true, healthPort: 9080 }).synth).toThrow('host port TCP 9080');
  });
});
