import { CalicoRule } from './rule';
import { ICalicoTier } from './tier';
import { ICalico } from '../calico-base';

/** A direction of traffic, seen from the selected endpoint. */
export enum CalicoPolicyType {
  /** Connections to it. */
  INGRESS = 'Ingress',
  /** Connections from it. */
  EGRESS = 'Egress',
}

/** The change that a staged policy previews. */
export enum CalicoStagedAction {
  /** Creating or changing the policy of its name. */
  SET = 'Set',
  /** Deleting the policy of its name. Only its name and tier are written. */
  DELETE = 'Delete',
  /** As `SET`, for a policy that is still being learnt. */
  LEARN = 'Learn',
  /** None: Calico ignores it. */
  IGNORE = 'Ignore',
}

/** What namespaced and global policies share. */
export interface CalicoPolicyProps {
  /** The Calico that enforces it. */
  readonly calico: ICalico;
  /**
   * The object's name, with at most one dot.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The endpoints that it applies to, such as `app == 'db'` or `all()`.
   *
   * @default - the pods that the policy's other selectors choose; required without one of those
   */
  readonly selector?: string;
  /**
   * Keeps it to the pods whose ServiceAccount has these labels.
   *
   * @default - any
   */
  readonly serviceAccountSelector?: string;
  /**
   * The rules for connections to the endpoints, in order.
   *
   * @default - none
   */
  readonly ingress?: CalicoRule[];
  /**
   * The rules for connections from the endpoints, in order.
   *
   * @default - none
   */
  readonly egress?: CalicoRule[];
  /**
   * The directions that it governs. In one with no rules, the tier's default action takes what no other policy decides on.
   *
   * @default - those that have rules
   */
  readonly types?: CalicoPolicyType[];
  /**
   * The tier that it stands in.
   *
   * @default - `default`, where Kubernetes' own NetworkPolicies stand at order 1000
   */
  readonly tier?: ICalicoTier;
  /**
   * A tier's policies run from the lowest order up.
   *
   * @default - after every policy that has one
   */
  readonly order?: number;
  /**
   * Emits the staged kind, which enforces nothing and shows only in Calico's flow logs.
   *
   * @default - whether `stagedAction` is given
   */
  readonly staged?: boolean;
  /**
   * The change that a staged policy previews.
   *
   * @default CalicoStagedAction.SET
   */
  readonly stagedAction?: CalicoStagedAction;
  /**
   * Has every node load it before one of its endpoints needs it: Calico's performance hint of that name.
   *
   * @default false
   */
  readonly assumeNeededOnEveryNode?: boolean;
}

/** Props of `CalicoNetworkPolicy`. */
export interface CalicoNetworkPolicyProps extends CalicoPolicyProps {
  /**
   * The namespace of the policy and its pods.
   *
   * @default - the chart's; required if it has none
   */
  readonly namespace?: string;
}

/** Props of `CalicoGlobalNetworkPolicy`. */
export interface CalicoGlobalNetworkPolicyProps extends CalicoPolicyProps {
  /**
   * Keeps it to the pods of these namespaces; `all()` is every pod and no host.
   *
   * @default - pods of every namespace, kube-system included, and host endpoints
   */
  readonly namespaceSelector?: string;
  /**
   * On a host endpoint, also governs the traffic that the host forwards.
   *
   * @default - whether `preDnat` or `doNotTrack` is set, which need it
   */
  readonly applyOnForward?: boolean;
  /**
   * On a host endpoint, runs before a node port or Service address is translated. For ingress only.
   *
   * @default false
   */
  readonly preDnat?: boolean;
  /**
   * On a host endpoint, runs before connection tracking, so that replies need rules of their own.
   *
   * @default false
   */
  readonly doNotTrack?: boolean;
}
