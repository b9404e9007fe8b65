import { string } from './fields';
import { Cidr } from '../../values/address';
import { Parser } from '../../values/parse';
import { RuleEnd } from '../policy';
import { addressesOf, ALL_ADDRESSES, FAMILY_ADDRESSES, tryParseNet } from '../sets/addresses';

/** A CIDR or an address. */
export const net: Parser<Cidr> = (value, path) =>
  tryParseNet(string(value, path)) ?? path.invalid(value, 'is not a CIDR; write it like "10.0.0.0/8" or "fd00::/8"');

/** Felix leaves a rule out of an IP family for which one of its lists, even a negated one, has no entry. */
export function netsEnd(nets: readonly Cidr[], notNets: readonly Cidr[]): Pick<RuleEnd, 'nets' | 'addresses'> {
  if (nets.length === 0 && notNets.length === 0) return {};
  const included = nets.length > 0 ? addressesOf(nets) : ALL_ADDRESSES;
  if (notNets.length === 0) return { nets, addresses: included };
  const families = notNets.map(({ family }) => FAMILY_ADDRESSES[family]).reduce((all, next) => all.or(next));
  return { nets, addresses: included.and(families).minus(addressesOf(notNets)) };
}
