import { unique } from '../../values/lists';
import { Outcome } from '../engine/worlds';
import { Addresses } from '../sets/addresses';
import { Traffic } from '../sets/traffic';

/** All that passes between two peers, or between one and some outside addresses. */
export interface Reach {
  /** Set if one end is outside. */
  readonly addresses?: Addresses;
  readonly allowed: Traffic;
  readonly depends: Traffic;
  readonly unknowns: readonly string[];
}

export function toReach({ allowed, denied }: Outcome, unknowns: readonly string[], addresses?: Addresses): Reach {
  const depends = allowed.and(denied);
  return { addresses, allowed: allowed.minus(denied), depends, unknowns: depends.isEmpty ? [] : unknowns };
}

/** Adds what passes by another way. A reach of outside addresses is cut in two if that way leads only to some. */
export function widen(reach: Reach, other: Reach): Reach[] {
  const allowed = reach.allowed.or(other.allowed);
  const depends = reach.depends.or(other.depends).minus(allowed);
  const wider = { allowed, depends, unknowns: depends.isEmpty ? [] : unique([...reach.unknowns, ...other.unknowns]) };
  if (!reach.addresses) return [wider];
  return [
    { ...wider, addresses: reach.addresses.and(other.addresses!) },
    { ...reach, addresses: reach.addresses.minus(other.addresses!) },
  ].filter(({ addresses }) => !addresses.isEmpty);
}
