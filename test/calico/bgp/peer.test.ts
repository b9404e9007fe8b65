import {
  BgpNextHopMode,
  CalicoBgpOptions,
  CalicoBgpPeer,
  CalicoBgpPeerProps,
  CalicoIpPool,
  CalicoRouteReflectors,
  Encapsulation,
  IpPoolUse,
} from '../../../src';
import { DUAL_STACK } from '../../support/cluster';
import { existingCalico, testCalico } from '../support';

const ROUTER = { peerIp: '192.0.2.1', asNumber: 65001 };

describe('the bgp prop', () => {
  test('switches a VXLAN install to BIRD, and writes the settings', () => {
    const { chart, calico, find, env } = testCalico({
      bgp: {
        asNumber: 4200000000,
        listenPort: 1790,
        advertiseServiceClusterIps: true,
        serviceExternalIps: ['198.51.100.0/24'],
        communities: { big: '70000:1:2' },
        prefixAdvertisements: [{ cidr: '10.244.0.0/16', communities: ['big', '65000:100'] }],
      },
    });
    new CalicoIpPool(chart, 'lb', { calico, cidr: '203.0.113.0/24', allowedUses: [IpPoolUse.LOAD_BALANCER] });
    expect(env().CALICO_NETWORKING_BACKEND).toBe('bird');
    expect(find('BGPConfiguration', 'default').spec).toEqual({
      logSeverityScreen: 'Info',
      asNumber: 4200000000,
      listenPort: 1790,
      serviceClusterIPs: [{ cidr: '10.96.0.0/12' }],
      serviceExternalIPs: [{ cidr: '198.51.100.0/24' }],
      serviceLoadBalancerIPs: [{ cidr: '203.0.113.0/24' }],
      communities: [{ name: 'big', value: '70000:1:2' }],
      prefixAdvertisements: [{ cidr: '10.244.0.0/16', communities: ['big', '65000:100'] }],
    });
    expect(find('IPPool', 'lb').spec).toMatchObject({ vxlanMode: 'Never', natOutgoing: false });
  });

  test('left out, it says nothing of the AS or the mesh', () => {
    expect(testCalico({ encapsulation: Encapsulation.IPIP }).find('BGPConfiguration').spec).toEqual({
      logSeverityScreen: 'Info',
    });
  });

  test('an advertised range may not hold pods or Services', () => {
    expect(testCalico({ bgp: { serviceExternalIps: ['10.96.0.0/24'] } }).synth).toThrow(
      'bgp.serviceExternalIps[0] 10.96.0.0/24 overlaps serviceCidrs[0]',
    );
  });

  const advertising = (communities: string[]) => ({ prefixAdvertisements: [{ cidr: '10.244.0.0/16', communities }] });
  test.each<[CalicoBgpOptions, string]>([
    [{ asNumber: -1 }, 'asNumber -1 is not allowed; give a whole number from 1 to 4294967295'],
    [
      { nodeMesh: false, nodeMeshPassword: { name: 'a', key: 'b' } },
      'nodeMeshPassword {"name":"a","key":"b"} is for the mesh',
    ],
    [{ nodeMesh: false, nodeMeshMaxRestartTime: '2m' }, 'nodeMeshMaxRestartTime "2m" is for the mesh'],
    [advertising(['70000:1']), 'prefixAdvertisements[0].communities[0] "70000:1" is not a community'],
    [advertising(['pods']), 'prefixAdvertisements[0].communities[0] "pods" is not defined in communities'],
    [{ communities: { pods: '1:1' } }, 'communities ["pods"] are put on no route'],
    [{ serviceExternalIps: ['10.96.0.1/12'] }, 'serviceExternalIps[0] "10.96.0.1/12" has host bits set'],
  ])('%j is refused', (bgp, message) => {
    expect(() => testCalico({ bgp })).toThrow(`prod/calico: bgp.${message}`);
  });
});

describe('CalicoBgpPeer', () => {
  test("is written with Calico's field names", () => {
    const { chart, calico, find } = testCalico({ bgp: {} }, DUAL_STACK);
    new CalicoBgpPeer(chart, 'tor', {
      calico,
      node: 'node-1',
      peerIp: '[2001:DB8:0::1]:180',
      asNumber: 4200000000,
      localAsNumber: 65010,
      numAllowedLocalAsNumbers: 2,
      nextHopMode: BgpNextHopMode.KEEP,
      useNodeIp: false,
      reachableBy: '2001:db8::2',
    });
    expect(find('BGPPeer', 'tor').spec).toEqual({
      node: 'node-1',
      peerIP: '[2001:db8::1]:180',
      asNumber: 4200000000,
      localASNumber: 65010,
      numAllowedLocalASNumbers: 2,
      nextHopMode: 'Keep',
      sourceAddress: 'None',
      reachableBy: '2001:db8::2',
    });
  });

  test('a password gets a Role for that Secret alone, before the peer and the workloads', () => {
    const { chart, calico, find, all, synth } = testCalico({ bgp: {} });
    new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER, password: { name: 'bgp', key: 'tor' } });
    expect(find('BGPPeer').spec.password).toEqual({ secretKeyRef: { name: 'bgp', key: 'tor' } });
    expect(find('Role')).toMatchObject({
      metadata: { namespace: 'kube-system' },
      rules: [{ apiGroups: [''], resources: ['secrets'], resourceNames: ['bgp'], verbs: ['get', 'list', 'watch'] }],
    });
    expect(find('RoleBinding').subjects).toEqual([
      { kind: 'ServiceAccount', name: 'calico-node', namespace: 'kube-system' },
    ]);
    expect(JSON.stringify(all('ClusterRole'))).not.toContain('secrets');
    expect(
      synth()
        .map(({ kind }) => kind)
        .filter((kind) => /^(RoleBinding|BGPPeer|DaemonSet)$/.test(kind)),
    ).toEqual(['RoleBinding', 'BGPPeer', 'DaemonSet']);
  });

  test("a password on an existing install needs calico-node's namespace", () => {
    const { chart, calico } = existingCalico();
    expect(() => new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER, password: { name: 'bgp', key: 'tor' } })).toThrow(
      'give it as namespace to prod/calico',
    );
  });

  test('is refused on an install with no BGP', () => {
    const { chart, calico } = testCalico();
    expect(() => new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER })).toThrow(
      'prod/tor: calico "prod/calico" runs no BGP; set its bgp prop',
    );
  });

  test.each<[Partial<CalicoBgpPeerProps>, string]>([
    [{}, 'props name no remote peer'],
    [{ peerIp: '192.0.2.1' }, 'asNumber is required with peerIp'],
    [{ ...ROUTER, peerIp: 'router.example.com' }, 'peerIp "router.example.com" is a name'],
    [{ ...ROUTER, peerIp: '192.0.2.1:70000' }, 'peerIp.port 70000 is not allowed'],
    [{ ...ROUTER, peerIp: 'fd00::1' }, 'peerIp "fd00::1" is IPv6, for which the nodes run no BGP'],
    [{ ...ROUTER, peerIp: '10.96.0.5' }, 'peerIp "10.96.0.5" lies in the Service range'],
    [
      { ...ROUTER, numAllowedLocalAsNumbers: 4200010201 },
      'numAllowedLocalAsNumbers 4200010201 counts how often the local AS may occur in a path',
    ],
    [{ ...ROUTER, node: 'a', nodeSelector: 'all()' }, 'nodeSelector "all()" cannot go with node'],
    [{ ...ROUTER, peerSelector: 'has(a)' }, 'peerSelector "has(a)" cannot go with peerIp'],
    [{ peerSelector: 'has(a)', asNumber: 1 }, 'asNumber 1 cannot go with peerSelector'],
    [{ ...ROUTER, reachableBy: 'fd00::1' }, 'reachableBy "fd00::1" is a gateway to an IPv6 peerIp'],
    [{ ...ROUTER, password: 'hunter2' as any }, 'password is text, but no secret goes in the YAML'],
  ])('%j is refused', (props, message) => {
    const { chart, calico } = testCalico({ bgp: {} });
    expect(() => new CalicoBgpPeer(chart, 'tor', { calico, ...props })).toThrow(`prod/tor: ${message}`);
  });
});

test.each(['0.0.0.0', '::', '[::]:179', '224.0.0.5', '255.255.255.255', 'ff02::1', 'fe80::1'])(
  'peerIp %s, with which BIRD cannot peer, is refused',
  (peerIp) => {
    const { chart, calico } = testCalico({ bgp: {} }, DUAL_STACK);
    expect(() => new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER, peerIp })).toThrow(
      /prod\/tor: peerIp ".*" is .*, which BIRD cannot connect to; give the router's own address/,
    );
  },
);

test("a link-local IPv4 router is accepted, and so is reserved space for pods, which Calico's BIRD routes", () => {
  const { chart, calico, find, warningIds } = testCalico({ bgp: {} }, { podCidrs: ['255.255.212.0/24'] });
  new CalicoBgpPeer(chart, 'tor', { calico, ...ROUTER, peerIp: '169.254.255.1' });
  expect([find('BGPPeer').spec.peerIP, warningIds()]).toEqual(['169.254.255.1', []]);
});

test('calico-node does not start without the key of every BGP password that is in the app', () => {
  const { chart, calico, find, container } = testCalico({ bgp: { nodeMeshPassword: { name: 'bgp', key: 'mesh' } } });
  const volume = () => find('DaemonSet').spec.template.spec.volumes.find(({ name }: any) => name === 'bgp-passwords');
  const source = (name: string, key: string) => ({ secret: { name, items: [{ key, path: `${name}/${key}` }] } });
  const password = { name: 'bgp', key: 'tor' };
  new CalicoRouteReflectors(chart, 'reflectors', { calico, nodes: ['a', 'b'], password: { name: 'rr', key: 'rr' } });
  new CalicoBgpPeer(chart, 'tor-1', { calico, ...ROUTER, password });
  new CalicoBgpPeer(chart, 'tor-2', { calico, ...ROUTER, peerIp: '192.0.2.2', password });
  expect(volume().projected).toEqual({
    defaultMode: 0o400,
    sources: [source('bgp', 'mesh'), source('bgp', 'tor'), source('rr', 'rr')],
  });
  // The kubelet sets up only the volumes that a container mounts.
  expect(container().volumeMounts).toContainEqual(expect.objectContaining({ name: 'bgp-passwords', readOnly: true }));
  chart.node.tryRemoveChild('reflectors');
  expect(volume().projected.sources).toHaveLength(2);
});
