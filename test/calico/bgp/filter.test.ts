import { BgpFilterRule, BgpMatchOperator, CalicoBgpFilter, CalicoBgpFilterProps, CalicoBgpPeer } from '../../../src';
import { testCalico } from '../support';

function withFilter(props: Partial<CalicoBgpFilterProps>) {
  const cluster = testCalico({ bgp: {} });
  return { ...cluster, filter: new CalicoBgpFilter(cluster.chart, 'edge', { calico: cluster.calico, ...props }) };
}

test("each rule goes into its family's list, and one with no range into both", () => {
  const { find, chart, calico, filter } = withFilter({
    exportRules: [
      BgpFilterRule.accept({
        cidr: '10.244.0.0/16',
        maxPrefixLength: 26,
        addCommunities: ['65000:1'],
        prependAsPath: [65001, 65001],
      }),
      BgpFilterRule.reject({ cidr: 'fd00::/8', matchOperator: BgpMatchOperator.NOT_IN }),
      BgpFilterRule.rejectAll(),
    ],
  });
  new CalicoBgpPeer(chart, 'tor', { calico, peerIp: '192.0.2.1', asNumber: 65001, filters: [filter] });
  expect(find('BGPPeer').spec.filters).toEqual(['edge']);
  expect(find('BGPFilter').spec).toEqual({
    exportV4: [
      {
        action: 'Accept',
        cidr: '10.244.0.0/16',
        matchOperator: 'In',
        prefixLength: { max: 26 },
        operations: [{ addCommunity: { value: '65000:1' } }, { prependASPath: { prefix: [65001, 65001] } }],
      },
      { action: 'Reject' },
    ],
    exportV6: [{ action: 'Reject', cidr: 'fd00::/8', matchOperator: 'NotIn' }, { action: 'Reject' }],
  });
});

test('an allow-list with no final reject is warned of', () => {
  const accept = BgpFilterRule.accept({ cidr: '10.0.0.0/8' });
  expect(withFilter({ importRules: [accept] }).warningIds()).toEqual(['bgp-filter-rejects-nothing']);
  expect(withFilter({ importRules: [accept, BgpFilterRule.rejectAll()] }).warningIds()).toEqual([]);
});

test.each<[() => unknown, string]>([
  [() => BgpFilterRule.accept({}), 'say BgpFilterRule.acceptAll()'],
  [() => BgpFilterRule.reject({}), 'say BgpFilterRule.rejectAll()'],
  [() => BgpFilterRule.accept({ cidr: '10.0.0.1/8' }), 'has host bits set'],
  [() => BgpFilterRule.reject({ maxPrefixLength: 24 }), 'maxPrefixLength 24 applies to a range; give cidr too'],
  [() => BgpFilterRule.reject({ cidr: '10.0.0.0/8', maxPrefixLength: 33 }), 'give a whole number from 8 to 32'],
  [
    () => BgpFilterRule.reject({ cidr: '10.0.0.0/8', minPrefixLength: 24, maxPrefixLength: 16 }),
    'is below minPrefixLength 24',
  ],
  [
    () => BgpFilterRule.reject({ cidr: '10.0.0.0/8', addCommunities: ['1:1'] } as any),
    'addCommunities is not a known prop',
  ],
  [() => withFilter({}), 'prod/edge: props have no rules'],
  [
    () => withFilter({ importRules: [BgpFilterRule.rejectAll(), BgpFilterRule.acceptAll()] }),
    'importRules[1] comes after a rule for all routes',
  ],
  [() => withFilter({ importRules: [{ action: 'Accept' } as any] }), 'give a BgpFilterRule'],
])('filter %# is refused', (attempt, message) => {
  expect(attempt).toThrow(message);
});
