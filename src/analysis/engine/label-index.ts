import { SelectorTree } from '../../values/selector-tree';
import { CONTROLLER_LABELS } from '../controller-labels';
import { isInherited, knownLabels, Labelled, labelOf, matches, requirementsOf } from '../labels';

const BROAD = 32;

export function addTo<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Finds what a selector matches without testing everything. It is for pods and network sets, not for nodes. */
export class LabelIndex<T extends Labelled> {
  private readonly byLabel = new Map<string, T[]>();
  private readonly byUnknownLabel = new Map<string, T[]>();
  private readonly bySelector = new Map<SelectorTree, readonly T[]>();
  private readonly byBroadSelector = new Map<string, readonly T[]>();

  constructor(public readonly all: readonly T[]) {
    for (const subject of all) {
      for (const [key, value] of knownLabels(subject)) addTo(this.byLabel, `${key}=${value}`, subject);
    }
  }

  /** What the selector matches, or may match. */
  public select(selector: SelectorTree): readonly T[] {
    if (this.all.length === 0) return this.all;
    let selected = this.bySelector.get(selector);
    if (!selected) this.bySelector.set(selector, (selected = this.search(selector)));
    return selected;
  }

  private search(selector: SelectorTree): readonly T[] {
    let shortest: (readonly T[])[] = [this.all];
    const lengthOf = (lists: readonly (readonly T[])[]): number => lists.reduce((sum, list) => sum + list.length, 0);
    for (const { label, values } of requirementsOf(selector)) {
      const lists = [this.withUnknown(label), ...values.map((value) => this.byLabel.get(`${label}=${value}`) ?? [])];
      if (lengthOf(lists) < lengthOf(shortest)) shortest = lists;
    }
    const test = (): T[] => [...new Set(shortest.flat())].filter((subject) => matches(selector, subject) !== false);
    if (lengthOf(shortest) <= BROAD) return test();

    // Many policies repeat the same broad selector.
    const key = JSON.stringify(selector);
    if (!this.byBroadSelector.has(key)) this.byBroadSelector.set(key, test());
    return this.byBroadSelector.get(key)!;
  }

  private withUnknown(label: string): readonly T[] {
    if (!isInherited(label) && !CONTROLLER_LABELS.has(label)) return [];
    if (!this.byUnknownLabel.has(label)) {
      const isUnknown = (subject: T): boolean => typeof labelOf(subject, label) === 'object';
      this.byUnknownLabel.set(label, this.all.filter(isUnknown));
    }
    return this.byUnknownLabel.get(label)!;
  }
}
