import { flannelIn, flannelOnExistingMesh, flannelOnMesh } from './support';
import { ClusterNetworkProps, FlannelBackend, FlannelWireGuardMode } from '../../src';
import { DUAL_STACK, envOf, IPV6_ONLY } from '../support/cluster';

const { vxlan, hostGw, wireguard, ipip } = FlannelBackend;

describe('net-conf.json', () => {
  test("takes the network's pod range, and always names a backend, since a missing one means udp", () => {
    expect(flannelIn({}, { podCidrs: ['10.224.0.0/16'] }).netConf()).toEqual({
      Network: '10.224.0.0/16',
      EnableNFTables: false,
      Backend: { Type: 'vxlan', VNI: 1, Port: 8472 },
    });
  });

  test('turns on the families that the pods have', () => {
    expect(flannelIn({ backend: hostGw(), nftables: true }, DUAL_STACK).netConf()).toEqual({
      Network: '10.244.0.0/16',
      IPv6Network: 'fd00:10:244::/56',
      EnableIPv6: true,
      EnableNFTables: true,
      Backend: { Type: 'host-gw' },
    });
    expect(flannelIn({ backend: hostGw() }, IPV6_ONLY).netConf()).toEqual({
      EnableIPv4: false,
      IPv6Network: 'fd00:10:244::/56',
      EnableIPv6: true,
      EnableNFTables: false,
      Backend: { Type: 'host-gw' },
    });
  });

  test("spells each backend's fields as flanneld does", () => {
    expect(
      flannelIn({ backend: vxlan({ vni: 7, port: 4789, gbp: true, learning: true, directRouting: true }) }).netConf()
        .Backend,
    ).toEqual({ Type: 'vxlan', VNI: 7, Port: 4789, GBP: true, Learning: true, DirectRouting: true });
    expect(flannelIn({ backend: ipip({ directRouting: true }) }).netConf().Backend).toEqual({
      Type: 'ipip',
      DirectRouting: true,
    });
    expect(flannelIn({ backend: wireguard({ persistentKeepaliveSeconds: 25 }) }).netConf().Backend).toEqual({
      Type: 'wireguard',
      ListenPort: 51820,
      ListenPortV6: 51821,
      Mode: 'separate',
      PersistentKeepaliveInterval: 25,
    });
  });
});

describe('the wireguard backend', () => {
  test('takes its pre-shared key from a Secret into a copy in memory', () => {
    const backend = wireguard({ mode: FlannelWireGuardMode.AUTO, presharedKey: { name: 'keys', key: 'psk' } });
    const { netConf, container, pod } = flannelIn({ backend }, DUAL_STACK);
    expect(netConf().Backend).toMatchObject({ Mode: 'auto', PSK: '@PSK@' });
    expect(container().args).toContain('--net-config-path=/run/flanneld/net-conf.json');
    expect(container().volumeMounts).toContainEqual({ name: 'flanneld-scratch', mountPath: '/run/flanneld' });
    expect(pod().volumes.slice(-2)).toMatchObject([
      { name: 'flanneld-scratch', emptyDir: { medium: 'Memory' } },
      { secret: { secretName: 'keys' } },
    ]);
  });

  test('gets an unreachable route for every pod CIDR, and no rule on its own encrypted packets', () => {
    const { container, files } = flannelIn({ backend: wireguard() }, DUAL_STACK);
    expect(envOf(container()).GUARD_RANGES).toBe('10.244.0.0/16 fd00:10:244::/56');
    expect(files()['guards.nft']).not.toContain('udp');
  });

  test.each([
    [FlannelWireGuardMode.SEPARATE, [51820, 51821], ['flannel-wg', 'flannel-wg-v6']],
    [FlannelWireGuardMode.IPV6, [51820], ['flannel-wg', 'flannel-wg']],
  ])('in mode %s it listens on %j, and announces no other port', (mode, ports, devices) => {
    const { network, netConf } = flannelIn({ backend: wireguard({ mode }) }, DUAL_STACK);
    expect(network._collector.model().hostFlows.map(({ port }) => port)).toEqual(ports);
    expect(netConf().Backend.ListenPortV6).toBe(ports[ports.length - 1]);
    expect(network._collector.model().encryption).toMatchObject(devices.map((interfaceName) => ({ interfaceName })));
  });
});

describe('the MTU', () => {
  test.each([
    [vxlan(), 1450, 1500],
    [hostGw(), 1500, undefined],
    [wireguard(), 1420, 1500],
    [ipip(), 1480, undefined],
  ])('%s on links of 1500 leaves pods %i', (backend, pods, field) => {
    const { flannel, netConf, conflist } = flannelIn({ backend }, { mtu: 1500 });
    expect([flannel.podMtu, netConf().Backend.MTU, conflist().plugins[0].delegate.mtu]).toEqual([
      pods,
      field,
      field ? undefined : pods,
    ]);
  });

  test.each([flannelOnMesh, flannelOnExistingMesh])('links of 1450 leave wg0 1370 and vxlan pods 1320', (on) => {
    const { network, netConf } = on({}, { mtu: 1450 });
    expect(netConf().Backend.MTU).toBe(1370);
    expect(network._collector.model().podNetworks[0].datapath!.mtuLayers).toEqual([
      { kind: 'link', overhead: 0, mtu: 1450 },
      { kind: 'mesh', name: 'wg0', overhead: 80, mtu: 1370 },
      { kind: 'pods', name: 'VXLAN', overhead: 50, mtu: 1320 },
    ]);
  });

  test.each([
    [vxlan(), 1370],
    [hostGw(), 1420],
    [ipip(), 1400],
  ])('%s on a wg0 of 1420 leaves pods %i', (backend, pods) => {
    expect(flannelOnMesh({ backend }, {}, { mtu: 1420 }).flannel.podMtu).toBe(pods);
  });

  test('a path of 1400 is Backend.MTU 1400, and leaves pods 1350', () => {
    const { flannel, netConf } = flannelIn({ backend: vxlan({ mtu: 1400 }) });
    expect([netConf().Backend.MTU, flannel.podMtu]).toEqual([1400, 1350]);
  });

  test('vxlan with IPv6 takes 70, of which flanneld knows only 50', () => {
    const { flannel, netConf, warningIds } = flannelIn({}, { ...DUAL_STACK, mtu: 9000 });
    expect([netConf().Backend.MTU, flannel.podMtu, warningIds()]).toEqual([8980, 8930, []]);
  });

  test('with no figure it is detected, but vxlan with IPv6 says what it assumed', () => {
    expect(flannelOnMesh().flannel.podMtu).toBeUndefined();
    expect(flannelIn({}, DUAL_STACK).network.warnings).toMatchObject([
      { id: 'flannel-mtu-assumed', message: expect.stringContaining('leaves pods 1430') },
    ]);
    expect(flannelOnMesh({}, DUAL_STACK, { cidrV6: 'fd00:250::/64' }).flannel.podMtu).toBe(1350);
  });

  test.each([{ iface: 'eth1' }, { ifaceRegex: '^eth' }, { ifaceCanReach: '192.0.2.1' }])(
    "under %j nothing comes from the network's",
    (props) => {
      expect(flannelIn(props, { mtu: 9000 }).netConf().Backend.MTU).toBeUndefined();
      expect(flannelIn({ ...props, ifaceMtu: 1400 }, { mtu: 9000 }).flannel.podMtu).toBe(1350);
    },
  );
});

test.each<[() => FlannelBackend, Partial<ClusterNetworkProps>, string]>([
  [() => (hostGw as any)({ mtu: 1400 }), {}, 'FlannelBackend.hostGw: options {"mtu":1400} would be ignored'],
  [() => ipip({ mtu: 1400 } as any), {}, 'mtu is not a known prop (given 1400)'],
  [() => ipip(), DUAL_STACK, 'cannot carry IPv6 pods'],
  [() => vxlan({ vni: 10000000 }), {}, 'from 1 to 9999999'],
  [() => vxlan({ vni: 10000 }), DUAL_STACK, 'backend.vni 10000 makes the name flannel-v6.10000, too long'],
  [() => vxlan({ mtu: 9000 }), { mtu: 1500 }, 'backend.mtu 9000 is above the 1500 of physical link'],
  [() => vxlan(), { ...DUAL_STACK, mtu: 1349 }, 'leaves pods 1279 of an MTU of 1349, but IPv6 needs 1280'],
  [() => wireguard({ mode: FlannelWireGuardMode.AUTO }), {}, 'the pods have only IPv4'],
  [() => wireguard({ listenPort: 51821 }), DUAL_STACK, 'is also listenPort'],
  [() => wireguard({ presharedKey: 'a/b+c=' as any }), {}, 'no secret goes in the YAML'],
])('a bad backend is refused, case %#', (backend, network, message) => {
  expect(() => flannelIn({ backend: backend() }, network)).toThrow(message);
});
