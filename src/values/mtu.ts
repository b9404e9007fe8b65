import { IpFamily } from './address';
import { integer, Parser } from './parse';
import { PropPath } from './prop-path';

/** The minimum MTU of each IP family. */
export const MIN_MTU: Readonly<Record<IpFamily, number>> = { 4: 576, 6: 1280 };

export const mtu: Parser<number> = integer(MIN_MTU[4], 65535);

/**
 * The pods' MTU: the `podMtu` prop if it is given and fits, and else `derived`.
 *
 * @param derived the most that the link and the tunnel leave; undefined if the link's MTU is not known
 */
export function choosePodMtu(
  given: number | undefined,
  derived: number | undefined,
  families: readonly IpFamily[],
  propPath: PropPath,
): number | undefined {
  if (given === undefined) return derived;
  if (derived !== undefined && given > derived) {
    propPath.invalid(given, `is above the ${derived} that the link and the tunnel leave; lower it, or leave it out`);
  }
  if (families.includes(6) && given < MIN_MTU[6]) {
    propPath.invalid(given, `is below the ${MIN_MTU[6]} that IPv6 needs; raise it`);
  }
  return given;
}
