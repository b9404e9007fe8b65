/** A copy of the list, or undefined so that an empty one is left out of the YAML. */
export function unlessEmpty<T>(list: readonly T[] = []): T[] | undefined {
  return list.length > 0 ? [...list] : undefined;
}

export function unique<T>(items: readonly T[]): T[] {
  return [...new Set(items)];
}

/** Groups the items that share a key, in the order of first appearance. */
export function grouped<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** A stable sort by code unit, which no locale changes. */
export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort((a, b) => compareCodeUnits(a.key, b.key));
  return keyed.map(({ item }) => item);
}

function compareCodeUnits(a: string, b: string): number {
  if (a < b) return -1;
  return a > b ? 1 : 0;
}

/** Pairs each item that repeats a key with the first item that had the key. */
export function repeats<T>(items: readonly T[], keyOf: (item: T) => string): [repeat: T, first: T][] {
  const firstByKey = new Map<string, T>();
  const pairs: [T, T][] = [];
  for (const item of items) {
    const key = keyOf(item);
    if (firstByKey.has(key)) pairs.push([item, firstByKey.get(key)!]);
    else firstByKey.set(key, item);
  }
  return pairs;
}

/** Such as `a, b, c and 4 more`. */
export function someOf(texts: readonly string[], maxListed: number = 3): string {
  const others = texts.length - maxListed;
  return texts.slice(0, maxListed).join(', ') + (others > 0 ? ` and ${others} more` : '');
}
