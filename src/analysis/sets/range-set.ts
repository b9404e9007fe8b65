/** From `start` up to, but not including, `end`. */
export type Range<T> = readonly [start: T, end: T];

/** An immutable set of integers, kept as the points at which it starts and stops. */
export class RangeSet<T extends number | bigint> {
  /** The ranges may overlap, and come in any order. */
  public static of<T extends number | bigint>(ranges: readonly Range<T>[]): RangeSet<T> {
    const sorted = [...ranges].sort(([a], [b]) => Number(a > b) - Number(a < b));
    const cuts: T[] = [];
    for (const [start, end] of sorted) {
      if (start >= end) continue;
      const last = cuts.length - 1;
      if (last < 0 || start > cuts[last]) cuts.push(start, end);
      else if (end > cuts[last]) cuts[last] = end;
    }
    return new RangeSet(cuts);
  }

  public static union<T extends number | bigint>(sets: readonly RangeSet<T>[]): RangeSet<T> {
    return sets.length === 1 ? sets[0] : RangeSet.of(sets.flatMap((set) => set.ranges));
  }

  private cachedKey?: string;

  private constructor(private readonly cuts: readonly T[]) {}

  public get isEmpty(): boolean {
    return this.cuts.length === 0;
  }

  /** In ascending order, with gaps between them. */
  public get ranges(): Range<T>[] {
    const ranges: Range<T>[] = [];
    for (let index = 0; index < this.cuts.length; index += 2) ranges.push([this.cuts[index], this.cuts[index + 1]]);
    return ranges;
  }

  /** Equal for equal sets. */
  public get key(): string {
    return (this.cachedKey ??= this.cuts.join());
  }

  public toJSON(): string {
    return this.key;
  }

  public and(other: RangeSet<T>): RangeSet<T> {
    if (other.contains(this)) return this;
    if (this.contains(other)) return other;
    return this.combine(other, (inThis, inOther) => inThis && inOther);
  }

  public or(other: RangeSet<T>): RangeSet<T> {
    if (this.contains(other)) return this;
    if (other.contains(this)) return other;
    return this.combine(other, (inThis, inOther) => inThis || inOther);
  }

  public minus(other: RangeSet<T>): RangeSet<T> {
    return this.overlaps(other) ? this.combine(other, (inThis, inOther) => inThis && !inOther) : this;
  }

  public equals(other: RangeSet<T>): boolean {
    return this.cuts.length === other.cuts.length && this.cuts.every((cut, index) => cut === other.cuts[index]);
  }

  public contains(other: RangeSet<T>): boolean {
    if (other === this) return true;
    for (let index = 0; index < other.cuts.length; index += 2) {
      const next = this.cutsUpTo(other.cuts[index]);
      const startsInside = next % 2 === 1;
      if (!startsInside || this.cuts[next] < other.cuts[index + 1]) return false;
    }
    return true;
  }

  public overlaps(other: RangeSet<T>): boolean {
    if (other.cuts.length > this.cuts.length) return other.overlaps(this);
    for (let index = 0; index < other.cuts.length; index += 2) {
      const next = this.cutsUpTo(other.cuts[index]);
      const startsInside = next % 2 === 1;
      if (startsInside || (next < this.cuts.length && this.cuts[next] < other.cuts[index + 1])) return true;
    }
    return false;
  }

  /** The number of cuts at or below `point`, which is odd if the set holds the point. */
  private cutsUpTo(point: T): number {
    let low = 0;
    let high = this.cuts.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.cuts[middle] <= point) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private combine(other: RangeSet<T>, keeps: (inThis: boolean, inOther: boolean) => boolean): RangeSet<T> {
    const mine = this.cuts;
    const theirs = other.cuts;
    const cuts: T[] = [];
    let i = 0;
    let j = 0;
    while (i < mine.length || j < theirs.length) {
      const mineIsNext = j === theirs.length || (i < mine.length && mine[i] <= theirs[j]);
      const point = mineIsNext ? mine[i++] : theirs[j++];
      if (mineIsNext && j < theirs.length && theirs[j] === point) j++;
      const wasInside = cuts.length % 2 === 1;
      if (keeps(i % 2 === 1, j % 2 === 1) !== wasInside) cuts.push(point);
    }
    return new RangeSet(cuts);
  }
}
