import { KubeObject, ObjectSet } from '../objects';
import { Snapshot } from '../snapshot';

/** What each check is given: the snapshot, and what the apply would make of it. */
export interface Situation extends Snapshot {
  /** The inventory's name. */
  readonly name: string;
  /** The inventory's field manager. */
  readonly manager: string;
  readonly after: ObjectSet;
  readonly removed: readonly KubeObject[];
}
