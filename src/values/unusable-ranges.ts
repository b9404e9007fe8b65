import { Cidr } from './address';
import { PropPath } from './prop-path';

const UNUSABLE = Object.entries({
  '0.0.0.0/8': 'reserved',
  '127.0.0.0/8': 'loopback',
  '169.254.0.0/16': 'link-local',
  '224.0.0.0/4': 'multicast',
  '::/127': 'loopback',
  'fe80::/10': 'link-local',
  'ff00::/8': 'multicast',
}).map(([range, use]) => ({ range: Cidr.of(range), use }));

/** Refuses a range whose addresses cannot be handed to pods, Services or tunnels. */
export function refuseUnusableRange(range: Cidr, propPath: PropPath): void {
  const hit = UNUSABLE.find((each) => each.range.overlaps(range));
  if (hit) propPath.invalid(String(range), `overlaps the ${hit.use} range ${hit.range}; pick a range outside it`);
}
