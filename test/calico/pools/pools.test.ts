import {
  CalicoIpPool,
  CalicoIpPoolProps,
  CalicoIpReservation,
  CalicoProps,
  Encapsulation,
  IpPoolAssignmentMode,
  IpPoolUse,
} from '../../../src';
import { existingCalico, testCalico } from '../support';

const { WORKLOAD, TUNNEL, LOAD_BALANCER } = IpPoolUse;
const WIDE = { podCidrs: ['10.0.0.0/10', 'fd00::/48'], mtu: 1500 };

function withPool(props: Omit<CalicoIpPoolProps, 'calico'>, install: Partial<CalicoProps> = {}) {
  const cluster = testCalico({ defaultPools: false, ...install }, WIDE);
  new CalicoIpPool(cluster.chart, 'pool', { calico: cluster.calico, ...props });
  new CalicoIpPool(cluster.chart, 'v6', { calico: cluster.calico, cidr: 'fd00:0:0:ff::/64' });
  return cluster;
}

test('an install with one named pool has exactly that pool', () => {
  const { chart, calico, all, env } = testCalico({ defaultPools: false }, { podCidrs: ['192.168.0.0/16'] });
  new CalicoIpPool(chart, 'pods', { calico, cidr: '192.168.0.0/16' });
  expect(all('IPPool').map(({ metadata, spec }) => [metadata.name, spec.cidr, spec.blockSize, spec.vxlanMode])).toEqual(
    [['pods', '192.168.0.0/16', 26, 'Always']],
  );
  expect(env().NO_DEFAULT_POOLS).toBe('true');
  expect(all('IPPool')[0].metadata.annotations['kustomize.toolkit.fluxcd.io/prune']).toBe('disabled');
});

test('a /28 passes with block size 28', () => {
  expect(withPool({ cidr: '10.0.0.0/28', blockSize: 28 }).find('IPPool', 'pool').spec.blockSize).toBe(28);
});

test.each<[Omit<CalicoIpPoolProps, 'calico'>, string]>([
  [{ cidr: '192.167.0.0/12' }, 'cidr "192.167.0.0/12" has host bits set; did you mean "192.160.0.0/12"?'],
  [
    { cidr: '10.0.0.0/28' },
    'blockSize 26 (the default) makes a block larger than the pool 10.0.0.0/28; set it to 28 or more',
  ],
  [{ cidr: '10.0.0.0/16', blockSize: 8 }, 'blockSize 8 is not allowed; give a whole number from 20 to 32'],
  [{ cidr: 'fd00::/64', blockSize: 26 }, 'blockSize 26 is not allowed; give a whole number from 116 to 128'],
  [{ cidr: '169.254.0.0/16' }, 'cidr "169.254.0.0/16" overlaps the link-local range'],
  [{ cidr: 'fe80::/64' }, 'cidr "fe80::/64" overlaps the link-local range'],
  [{ cidr: '172.27.90.0/24' }, 'cidr "172.27.90.0/24" lies outside podCidrs'],
  [{ cidr: 'fd00::/64', encapsulation: Encapsulation.IPIP }, 'encapsulation "IPIP" cannot carry IPv6'],
  [
    { cidr: '10.0.0.0/16', encapsulation: Encapsulation.NONE },
    'encapsulation "None" gets its routes from BGP, which prod/calico does not run',
  ],
  [{ cidr: '10.0.0.0/16', nodeSelector: 'zone = a' }, 'nodeSelector "zone = a" is not a Calico selector'],
  [{ cidr: '10.0.0.0/16', nodeSelector: 'global()' }, 'nodeSelector "global()" uses global()'],
  [{ cidr: '10.0.0.0/16', allowedUses: [] }, 'allowedUses [] is empty'],
  [
    { cidr: '10.0.0.0/16', namespaceSelector: 'has(a)', allowedUses: [TUNNEL] },
    'namespaceSelector "has(a)" cannot choose tunnel addresses',
  ],
  [
    { cidr: '172.16.0.0/24', allowedUses: [LOAD_BALANCER, WORKLOAD] },
    'allowedUses ["LoadBalancer", "Workload"] mixes LoadBalancer',
  ],
  [
    { cidr: '172.16.0.0/24', allowedUses: [LOAD_BALANCER], encapsulation: Encapsulation.VXLAN },
    'encapsulation "VXLAN" does not apply',
  ],
  [
    { cidr: '172.16.0.0/24', allowedUses: [LOAD_BALANCER], nodeSelector: 'has(a)' },
    'nodeSelector "has(a)" does not apply',
  ],
  [
    { cidr: '172.16.0.0/24', allowedUses: [LOAD_BALANCER], disableBgpExport: true },
    'disableBgpExport true does not apply',
  ],
  [{ cidr: '10.0.0.0/16', name: 'My_Pool' }, 'name "My_Pool" is not a valid name'],
])('%j is refused', (props, message) => {
  expect(() => withPool(props)).toThrow(`prod/pool: ${message}`);
});

test('overlapping pools are refused, and neighbours are not', () => {
  const { chart, calico, synth, all } = withPool({ cidr: '10.0.0.0/16' });
  new CalicoIpPool(chart, 'next', { calico, cidr: '10.1.0.0/24' });
  expect(all('IPPool')).toHaveLength(3);
  new CalicoIpPool(chart, 'inside', { calico, cidr: '10.0.1.0/24' });
  expect(synth).toThrow('prod/inside: cidr 10.0.1.0/24 overlaps cidr 10.0.0.0/16 of prod/pool');
});

test('a pool beside the default one is told of defaultPools', () => {
  expect(() => withPool({ cidr: '10.0.0.0/16' }, { defaultPools: true })).toThrow(
    'overlaps default-ipv4-ippool 10.0.0.0/10 of prod/calico; set defaultPools',
  );
});

test('a family with no pool for pods, or none for its tunnels, is refused', () => {
  expect(withPool({ cidr: '10.0.0.0/16', disabled: true }).synth).toThrow(
    'no enabled, automatic pool gives pods an IPv4 address',
  );
  expect(withPool({ cidr: '10.0.0.0/16', assignmentMode: IpPoolAssignmentMode.MANUAL }).synth).toThrow(
    'no enabled, automatic pool gives pods',
  );
  expect(withPool({ cidr: '10.0.0.0/16', namespaceSelector: 'has(a)' }).synth).toThrow(
    "no enabled pool gives the nodes' tunnels an IPv4 address",
  );
});

test('pools for some nodes are warned of, until one takes the rest', () => {
  const { chart, calico, warningIds } = withPool({ cidr: '10.0.0.0/16', nodeSelector: "zone == 'a'" });
  expect(warningIds()).toEqual(['calico-pools-incomplete']);
  new CalicoIpPool(chart, 'rest', { calico, cidr: '10.1.0.0/16', nodeSelector: "zone != 'a'" });
  expect(warningIds()).toEqual([]);
});

test('a LoadBalancer pool that nothing advertises is warned of', () => {
  const pool = { cidr: '172.16.0.0/24', allowedUses: [LOAD_BALANCER] };
  expect([withPool(pool).warningIds(), withPool(pool, { bgp: {} }).warningIds()]).toEqual([
    ['calico-pool-unadvertised'],
    [],
  ]);
});

test('a pool whose tunnel does not fit the MTU, or that hides its only routes, is refused', () => {
  const plain = { encapsulation: Encapsulation.NONE };
  expect(() => withPool({ cidr: '10.0.0.0/16', encapsulation: Encapsulation.VXLAN }, plain)).toThrow(
    'does not fit the pod MTU 1500',
  );
  expect(() => withPool({ cidr: '10.0.0.0/16', disableBgpExport: true }, plain)).toThrow(
    'would leave other nodes with no route',
  );
});

test("a pool for an existing install must state its encapsulation, and may lie in the nodes' range", () => {
  const { chart, calico, synth } = existingCalico({}, { podCidrs: ['10.0.0.0/16'], nodeCidrs: ['10.0.0.0/16'] });
  new CalicoIpPool(chart, 'a', { calico, cidr: '10.0.0.0/20', encapsulation: Encapsulation.IPIP });
  expect(synth().map(({ kind }) => kind)).toEqual(['IPPool']);
  expect(() => new CalicoIpPool(chart, 'b', { calico, cidr: '10.0.16.0/20' })).toThrow(
    'prod/b: encapsulation is required',
  );
});

test('a reservation must take some, but not all, of a pool', () => {
  const reserve = (reservedCidrs: string[]) => {
    const { chart, calico, find } = testCalico();
    new CalicoIpReservation(chart, 'kept', { calico, reservedCidrs });
    return find('IPReservation').spec;
  };
  expect(reserve(['10.244.0.5', '10.244.1.0/28'])).toEqual({ reservedCIDRs: ['10.244.0.5/32', '10.244.1.0/28'] });
  expect(() => reserve(['10.245.0.5'])).toThrow('prod/kept: reservedCidrs[0] 10.245.0.5/32 lies in no pool');
  expect(() => reserve(['10.0.0.0/8'])).toThrow('leaves default-ipv4-ippool no address');
});
