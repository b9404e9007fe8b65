import { Cidr } from '../../values/address';
import { RangeRole } from '../claims';
import { ClusterFacts } from '../facts';
import { Ledger } from '../ledger';

/** The network that a report is about. */
export interface Subject {
  readonly path: string;
  readonly facts: ClusterFacts;
  readonly ledger: Ledger;
}

export function rangesOf({ ledger }: Subject, role: RangeRole): Cidr[] {
  return ledger.list('ranges').filter((range) => range.role === role).map(({ cidr }) => cidr);
}

/** Whether the app makes the pod network itself, and so knows how it carries packets. */
export function installsPodNetwork({ ledger }: Subject): boolean {
  return ledger.list('cni')[0]?.mtuLayers.length > 0;
}
