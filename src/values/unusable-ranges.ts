import { Cidr } from './address';
import { PropPath } from './prop-path';

const UNUSABLE_RANGES = [
  { cidr: Cidr.of('0.0.0.0/8'), use: 'reserved' },
  { cidr: Cidr.of('127.0.0.0/8'), use: 'loopback' },
  { cidr: Cidr.of('169.254.0.0/16'), use: 'link-local' },
  { cidr: Cidr.of('224.0.0.0/4'), use: 'multicast' },
  { cidr: Cidr.of('::/127'), use: 'loopback' },
  { cidr: Cidr.of('fe80::/10'), use: 'link-local' },
  { cidr: Cidr.of('ff00::/8'), use: 'multicast' },
];

/** Refuses a CIDR whose addresses cannot be assigned to pods, Services or tunnels. */
export function refuseUnusableRange(range: Cidr, propPath: PropPath): void {
  const unusable = UNUSABLE_RANGES.find(({ cidr }) => cidr.overlaps(range));
  if (unusable) {
    propPath.invalid(String(range), `overlaps the ${unusable.use} range ${unusable.cidr}; pick a range outside it`);
  }
}
