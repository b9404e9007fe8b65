import { PolicyOrdering } from '../../model/policy-order';
import { FindingId } from '../finding';

/** What compiling one policy needs besides its manifest. */
export interface PolicyContext {
  readonly ordering: PolicyOrdering;
  /** Whether the user or the input said which Calico runs. */
  readonly isVersionKnown: boolean;
  /** Records a finding about the policy. */
  readonly report: (id: FindingId, message: string, isHazard?: boolean) => void;
}

/** Thrown for a policy that the API server would refuse or Felix would ignore. The cluster then runs without it. */
export class RejectedPolicy extends Error {}
