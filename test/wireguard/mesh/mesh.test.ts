import { Flannel, WireGuardEndpointType, WireGuardMesh, WireGuardMeshProps, ClusterNetworkProps } from '../../../src';
import { containerOf, DUAL_STACK, envOf, IPV6_ONLY, testCluster } from '../../support/cluster';

function meshIn(props: Partial<WireGuardMeshProps> = {}, networkProps: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster({ kubernetesVersion: '1.34', ...networkProps });
  const mesh = new WireGuardMesh(cluster.chart, 'mesh', { network: cluster.network, cidr: '10.250.0.0/23', ...props });
  return {
    ...cluster,
    mesh,
    pod: () => cluster.find('DaemonSet').spec.template.spec,
    env: () => envOf(containerOf(cluster.find('DaemonSet'))),
  };
}

describe('WireGuardMesh', () => {
  test('emits its own privileged namespace, and its admission policy before the right that it narrows', () => {
    const { synth, find, warningIds } = meshIn();
    expect(synth().map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
      'Namespace wireguard-mesh',
      'ServiceAccount mesh',
      'ValidatingAdmissionPolicy wireguard-mesh',
      'ValidatingAdmissionPolicyBinding wireguard-mesh',
      'ClusterRole wireguard-mesh',
      'ClusterRoleBinding wireguard-mesh',
      'ConfigMap mesh',
      'DaemonSet mesh',
    ]);
    expect(find('Namespace').metadata.labels).toEqual({ 'pod-security.kubernetes.io/enforce': 'privileged' });
    expect(warningIds()).toEqual([]);
  });

  test('starts on any node before there is a pod network, with NET_ADMIN alone and no teardown', () => {
    const pod = meshIn().pod();
    expect(pod).toMatchObject({
      hostNetwork: true,
      dnsPolicy: 'Default',
      priorityClassName: 'system-node-critical',
      tolerations: [{ operator: 'Exists' }],
    });
    expect(pod.containers).toHaveLength(1);
    expect(pod.containers[0].securityContext.capabilities).toEqual({ drop: ['ALL'], add: ['NET_ADMIN'] });
    expect(pod.containers[0].lifecycle).toBeUndefined();
    expect(pod.volumes).toContainEqual({
      name: 'state',
      hostPath: { path: '/var/lib/cdk8s-netfabric/wireguard/wg0', type: 'DirectoryOrCreate' },
    });
  });

  test.each([
    [1450, '1370'],
    [1500, '1420'],
    [9001, '8921'],
    [undefined, undefined],
  ])('links of %s give wg0 %s', (mtu, expected) => {
    expect(meshIn({}, { mtu }).env().MTU).toBe(expected);
  });

  test('values reach the scripts by env, and the scripts are the same for every user', () => {
    const other = meshIn(
      {
        cidr: ' 10.200.0.0/16 ',
        interfaceName: 'mesh0',
        port: 4500,
        endpointType: WireGuardEndpointType.EXTERNAL_IP,
        persistentKeepaliveSeconds: 25,
      },
      { apiServer: 'https://[FD00::1]:6443', nodeCidrMaskSize: 26 },
    );
    expect(other.env()).toMatchObject({
      MESH_CIDRS: '10.200.0.0/16',
      INTERFACE: 'mesh0',
      PORT: '4500',
      ENDPOINT_TYPE: 'ExternalIP',
      KEEPALIVE: '25',
      NODE_MASK: '26',
      KEY_ANNOTATION: 'cdk8s-netfabric/mesh0-public-key',
      KUBERNETES_SERVICE_HOST: 'fd00::1',
    });
    expect({ ...other.find('ConfigMap').data, 'guards.nft': '' }).toEqual({
      ...meshIn().find('ConfigMap').data,
      'guards.nft': '',
    });
  });

  test('numbers a dual-stack mesh by the IPv4 pod range, whichever is listed first', () => {
    const { env } = meshIn(
      { cidrV6: 'FD00:10:250:0::/64' },
      { ...DUAL_STACK, podCidrs: [...DUAL_STACK.podCidrs].reverse() },
    );
    expect(env()).toMatchObject({
      MESH_CIDRS: '10.250.0.0/23 fd00:10:250::/64',
      POD_CIDRS: '10.244.0.0/16 fd00:10:244::/56',
      NODE_MASK: '24',
    });
  });

  test('mounts the pre-shared key from its Secret, and emits no Secret', () => {
    const { pod, env, all } = meshIn({ presharedKey: { name: 'keys', key: 'mesh' } });
    expect(pod().volumes).toContainEqual({
      name: 'wireguard-psk',
      secret: { secretName: 'keys', items: [{ key: 'mesh', path: 'psk' }], defaultMode: 256 },
    });
    expect(env().PSK_FILE).toBe('/etc/wireguard-psk/psk');
    expect(all('Secret')).toEqual([]);
  });

  test('pulls the sidecar only where it is asked for, and not to uninstall', () => {
    expect(meshIn({ userspace: true }).network.images).toHaveLength(2);
    expect(meshIn().network.images).toHaveLength(1);
    expect(meshIn({ userspace: true, uninstall: true }).network.images).toHaveLength(1);
  });

  test('guards its own range, and leaves the pod range to the pod network', () => {
    const { env, find } = meshIn();
    expect(env().GUARD_RANGES).toBe('10.250.0.0/23');
    expect(find('ConfigMap').data['guards.nft']).toContain(
      'ip daddr 10.250.0.0/23 oifname != "lo" oifname != "wg0" counter drop',
    );
  });

  test.each([
    [{}, 'nodes'],
    [{ persistentKeepaliveSeconds: 25 }, 'anywhere'],
    [{ endpointType: WireGuardEndpointType.EXTERNAL_IP }, 'anywhere'],
  ])('with %j its port is open to %s', (props, from) => {
    expect(meshIn(props).network._collector.model().hostFlows).toEqual([
      expect.objectContaining({ protocol: 'UDP', port: 51820, from: [from] }),
    ]);
  });

  test.each([
    [undefined, false, 0, ['mesh-keys-unconfined']],
    ['1.30', undefined, 1, []],
    ['v1.29.9', undefined, 0, ['mesh-keys-unconfined']],
    ['1.34', false, 0, ['mesh-keys-unconfined']],
  ])('Kubernetes %s with admissionPolicy %s has %i policies', (kubernetesVersion, admissionPolicy, count, warnings) => {
    const { all, warningIds, network, mesh } = meshIn({ admissionPolicy }, { kubernetesVersion });
    expect(warningIds()).toEqual(warnings);
    network.acknowledge('mesh-keys-unconfined', mesh);
    expect(all('ValidatingAdmissionPolicy')).toHaveLength(count);
  });

  test('with neither an admission policy nor a pre-shared key, the synth stops', () => {
    expect(meshIn({ admissionPolicy: false }).synth).toThrow('[mesh-keys-unconfined] (a hazard');
    expect(meshIn({ admissionPolicy: false, presharedKey: { name: 'keys', key: 'mesh' } }).warningIds()).toEqual([]);
  });

  test.each<[object, Partial<ClusterNetworkProps>, string]>([
    [
      { cidr: '10.250.0.0/24' },
      {},
      'prod/mesh: cidr "10.250.0.0/24" is too small for the 256 nodes that 10.244.0.0/16 holds in blocks of /24; ' +
        'use a /23 or larger',
    ],
    [{}, { nodeCidrMaskSize: 25 }, 'use a /22 or larger'],
    [{ cidr: 'fd00:1::/120' }, IPV6_ONLY, 'use a /119 or larger'],
    [{ cidr: '10.250.0.1/23' }, {}, 'did you mean "10.250.0.0/23"?'],
    [{ cidr: '169.254.0.0/16' }, {}, 'link-local'],
    [{ cidrV6: '10.1.0.0/16' }, {}, 'cidrV6 "10.1.0.0/16" is IPv4'],
    [{ cidr: 'fd00:1::/64', cidrV6: 'fd00:2::/64' }, {}, 'is a second IPv6 range'],
    [{}, { apiServer: '10.250.0.1:6443' }, 'holds the API server 10.250.0.1'],
    [{ mtu: 1420 }, { mtu: 1450 }, "mtu 1420 does not fit in links of 1450 with WireGuard's headers; use 1370"],
    [{ cidrV6: 'fd00:2::/64' }, { mtu: 1350 }, '1270 is too small for IPv6'],
    [{ interfaceName: 'wireguard-mesh-0' }, {}, 'is not an interface name'],
    [{ interfaceName: '_wg' }, {}, 'does not start with a letter'],
    [{ interfaceName: 'up' }, {}, 'interfaceName "up" is a word of the kernel, ip or wg'],
    [{ interfaceName: 'all' }, {}, 'is a word of the kernel, ip or wg'],
    [{ interfaceName: 'cni0' }, {}, "is a name of the node's or the pod network's own"],
    [{ interfaceName: 'calimesh' }, {}, "is a name of the node's or the pod network's own"],
    [{}, { kubernetesVersion: undefined }, 'prod/mesh: network has no kubernetesVersion'],
    [{ admissionPolicy: true }, { kubernetesVersion: undefined }, 'network has no kubernetesVersion'],
    [{ name: 'm'.repeat(54) }, {}, 'use at most 53 characters'],
    [{ admissionPolicy: true }, { kubernetesVersion: '1.25' }, 'needs Kubernetes 1.30, but kubernetesVersion is 1.25'],
    [{ presharedKey: 'c2VjcmV0' }, {}, 'presharedKey is text, but no secret goes in the YAML'],
    [{ env: { MTU: '1' }, mtu: 1400 }, {}, 'is set by the construct'],
    [{ interfacename: 'wg1' }, {}, 'did you mean interfaceName?'],
    [{}, { podCidrs: ['10.244.0.0/25'] }, 'too small to give a node a /24; set its nodeCidrMaskSize'],
    [{}, { ...IPV6_ONLY, podCidrs: ['fd01::/32'] }, 'set its nodeCidrMaskSizeV6 to 48 or less'],
  ])('refuses %j in %j', (props, network, message) => {
    expect(() => meshIn(props, network)).toThrow(message);
  });

  test.each([
    ['10.244.8.0/23', 'podCidrs'],
    ['10.96.0.0/23', 'serviceCidrs'],
    ['192.168.0.0/23', 'nodeCidrs'],
  ])('refuses %s, which overlaps %s', (cidr, prop) => {
    expect(meshIn({ cidr }, { nodeCidrs: ['192.168.0.0/22'] }).synth).toThrow(
      `prod/mesh: cidr ${cidr} overlaps ${prop}[0]`,
    );
  });

  test('two meshes need their own interface and port, and then share nothing', () => {
    const withSecond = (props: Partial<WireGuardMeshProps>) => {
      const { chart, network, synth } = meshIn();
      new WireGuardMesh(chart, 'second', { network, cidr: '10.252.0.0/23', ...props });
      return synth;
    };
    expect(withSecond({ port: 51821 })).toThrow('prod/second: interfaceName "wg0" is also that of prod/mesh');
    expect(withSecond({ interfaceName: 'wg1' })).toThrow('host port UDP 51820');
    expect(withSecond({ interfaceName: 'wg1', port: 51821 })()).toHaveLength(16);
  });

  test('warns when a pod network stands beside it unconnected, whichever was made first', () => {
    const after = meshIn();
    new Flannel(after.chart, 'flannel', { network: after.network });
    const before = testCluster();
    new Flannel(before.chart, 'flannel', { network: before.network });
    WireGuardMesh.fromExisting(before.chart, 'mesh', { network: before.network, cidr: '10.118.0.0/16' });
    expect([after.warningIds(), before.warningIds()]).toEqual([['mesh-unused'], ['mesh-unused']]);
    expect(after.synth).toThrow('[mesh-unused] (a hazard');
  });
});

describe('WireGuardMesh.fromExisting', () => {
  test("emits nothing, and its range may be the nodes' own", () => {
    const { chart, network, synth } = testCluster({
      nodeCidrs: ['10.118.0.0/16'],
      apiServer: '10.118.0.1:6443',
      mtu: 1450,
    });
    const mesh = WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.118.0.0/16' });
    expect(synth()).toEqual([]);
    expect(mesh).toMatchObject({ cidr: '10.118.0.0/16', interfaceName: 'wg0', port: 51820, mtu: 1370 });
  });

  test('may not overlap the pods', () => {
    const { chart, network, synth } = testCluster();
    WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.244.0.0/24' });
    expect(synth).toThrow('overlaps podCidrs[0]');
  });
});

test('a second mesh that nothing uses is warned of, and the one in use is not', () => {
  const { chart, network } = testCluster({ kubernetesVersion: '1.34' });
  new Flannel(chart, 'flannel', {
    network,
    mesh: new WireGuardMesh(chart, 'used', { network, cidr: '10.250.0.0/22' }),
  });
  new WireGuardMesh(chart, 'spare', { network, cidr: '10.251.0.0/22', interfaceName: 'wg1', port: 51821 });
  expect(network.warnings).toMatchObject([{ id: 'mesh-unused', path: 'prod/spare' }]);
});
