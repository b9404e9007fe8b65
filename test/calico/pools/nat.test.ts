import { CalicoFelixSettings, CalicoIpPool, CalicoProps, Encapsulation, IpPoolUse } from '../../../src';
import { existingCalico, testCalico } from '../support';

const ID = 'calico-wireguard-needs-nat';
const ON = { wireguardEnabled: true };
const GLOBAL_IPV6 = { podCidrs: ['2001:db8::/56'], serviceCidrs: ['fd00:10:96::/112'] };
const EXCLUDE_HOSTS: any = { natOutgoingExclusions: 'IPPoolsAndHostIPs' };

test.each<[Partial<CalicoProps>, object, string[]]>([
  [ON, {}, []],
  [{ natOutgoing: false }, {}, []],
  [{ ...ON, natOutgoing: false }, {}, [ID]],
  [ON, GLOBAL_IPV6, [ID]],
  [{ ...ON, natOutgoing: true }, GLOBAL_IPV6, []],
  [{ ...ON, felix: EXCLUDE_HOSTS }, {}, [ID]],
  [{ ...ON, natOutgoing: false, wireguardHostEncryptionEnabled: true }, {}, []],
])('%j on the network %j raises %j', (props, networkProps, ids) => {
  expect(testCalico(props, networkProps).warningIds()).toEqual(ids);
});

test('a pool for pods counts, and a LoadBalancer pool does not', () => {
  const { chart, calico, network } = testCalico({ ...ON, bgp: {}, defaultPools: false });
  new CalicoIpPool(chart, 'lb', { calico, cidr: '203.0.113.0/24', allowedUses: [IpPoolUse.LOAD_BALANCER] });
  expect(network.warnings).toEqual([]);
  new CalicoIpPool(chart, 'routed', { calico, cidr: '10.244.0.0/16', natOutgoing: false });
  expect(network.warnings).toMatchObject([
    { id: ID, hazard: false, message: expect.stringMatching(/the pool routed .*natOutgoing.*HostEncryption/) },
  ]);
});

test('the settings of some nodes count', () => {
  const { chart, calico, warningIds } = testCalico(ON);
  new CalicoFelixSettings(chart, 'edge', { calico, node: 'a', felix: EXCLUDE_HOSTS });
  expect(warningIds()).toEqual([ID]);
});

test.each([
  ['192.168.0.0/16', [ID]],
  ['172.16.0.0/16', []],
])('a disabled pool %s, which exempts its range from NAT, raises %j', (cidr, ids) => {
  const { chart, calico, warningIds } = existingCalico({}, { nodeCidrs: ['192.168.0.0/24'] });
  new CalicoFelixSettings(chart, 'on', { calico, ...ON, allowUnencryptedFallback: true });
  const exempt = { cidr, disabled: true, natOutgoing: false, encapsulation: Encapsulation.NONE };
  new CalicoIpPool(chart, 'exempt', { calico, ...exempt });
  expect(warningIds()).toEqual(ids);
});
