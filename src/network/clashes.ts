import { Entry } from './claims';
import { compareCidrs } from '../values/address';

type Range = Entry<'ranges'>;

const CLUSTER_ROLES = ['pods', 'services', 'nodes'];

/** Ranges that overlap where both are in use. Sorting keeps this near linear, as ranges either nest or stand apart. */
export function rangeClashes(ranges: readonly Range[], permits: readonly Entry<'overlapPermits'>[]): string[] {
  const permitted = (a: Range, b: Range): boolean =>
    a.mayOverlap?.includes(b.role) || permits.some(({ roles }) => roles[0] === a.role && roles[1] === b.role);
  const problems: string[] = [];
  let enclosing: Range[] = [];
  for (const inner of [...ranges].sort((a, b) => compareCidrs(a.cidr, b.cidr))) {
    enclosing = enclosing.filter((outer) => outer.cidr.contains(inner.cidr));
    for (const outer of enclosing) {
      const apart = inner.reach && outer.reach && inner.reach !== outer.reach;
      if (apart || permitted(inner, outer) || permitted(outer, inner)) continue;
      // The cluster's own ranges are facts, so the other one has to move.
      const [moved, fixed] = CLUSTER_ROLES.includes(inner.role) && !CLUSTER_ROLES.includes(outer.role) ? [outer, inner] : [inner, outer];
      problems.push(`${moved.owner}: ${moved.prop} ${moved.cidr} overlaps ${fixed.prop} ${fixed.cidr} of ${fixed.owner}; pick a range outside it`);
    }
    enclosing.push(inner);
  }
  return problems;
}

/** Each entry that has the key of an earlier one, with that earlier one. */
export function repeats<T>(entries: readonly T[], keyOf: (entry: T) => string): [T, T][] {
  const firsts = new Map<string, T>();
  return entries.flatMap((entry): [T, T][] => {
    const first = firsts.get(keyOf(entry));
    if (first !== undefined) return [[entry, first]];
    firsts.set(keyOf(entry), entry);
    return [];
  });
}

export function hostPortClashes(ports: readonly Entry<'hostPorts'>[]): string[] {
  return repeats(ports, ({ protocol, port }) => `${protocol} ${port}`).map((pair) => {
    const [moved, fixed] = pair[0].prop ? pair : [pair[1], pair[0]];
    const fix = moved.prop ? `set ${moved.prop} to another port` : 'keep one of the two';
    return `${moved.owner}: host port ${moved.protocol} ${moved.port} (${moved.purpose}) is also taken by ${fixed.owner} (${fixed.purpose}); ${fix}`;
  });
}

export function cniClashes(claims: readonly Entry<'cni'>[]): string[] {
  return repeats(claims, () => 'cni').map(([second, first]) =>
    `${second.owner}: ${second.name} is a second pod network beside ${first.name} of ${first.owner}; keep one, or use Canal for Calico's policy on Flannel`);
}
