import { BgpFilterRule, CalicoBgpPeer } from '../../../src';
import { testCalico } from '../support';

// Typha drops an object that Calico's validator refuses.

test.each(['no_export', 'NoExport'])('the community name %s is refused', (name) => {
  const bgp = {
    communities: { [name]: '65000:100' },
    prefixAdvertisements: [{ cidr: '10.0.0.0/8', communities: [name] }],
  };
  expect(() => testCalico({ bgp })).toThrow(/bgp.communities key .* is not a valid name; .* such as "no-export"/);
});

test('a rule prepends at most ten AS numbers', () => {
  expect(BgpFilterRule.accept({ prependAsPath: Array(10).fill(65000) })).toBeDefined();
  expect(() => BgpFilterRule.accept({ prependAsPath: Array(11).fill(65000) })).toThrow('give at most 10 numbers');
});

test.each(['peerSelector', 'nodeSelector'])('a %s has at most 4096 characters', (prop) => {
  const { chart, calico } = testCalico({ bgp: {} });
  const racks = Array.from({ length: 400 }, (_, index) => `'rack-number-${index}'`);
  const props = { calico, peerSelector: 'all()', [prop]: `rack in {${racks}}` };
  expect(() => new CalicoBgpPeer(chart, 'peer', props)).toThrow(
    new RegExp(`prod/peer: ${prop} .* is too long for Calico; use at most 4096 characters`),
  );
});

test('ignoredInterfaces cannot be every interface', () => {
  expect(() => testCalico({ bgp: { ignoredInterfaces: ['*'] } })).toThrow(
    'ignoredInterfaces[0] "*" is every interface',
  );
});
