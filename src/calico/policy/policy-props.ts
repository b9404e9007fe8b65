import { IConstruct } from 'constructs';
import { CalicoRule } from './rule';
import { ICalicoTier } from './tier';
import { ICalico } from '../calico-base';

/** A direction of traffic, seen from the selected endpoint. */
export enum CalicoPolicyType {
  /** Connections to the endpoint. */
  INGRESS = 'Ingress',
  /** Connections from the endpoint. */
  EGRESS = 'Egress',
}

/** The change that a staged policy previews. */
export enum CalicoStagedAction {
  /** Previews creating or changing the policy of the same name. */
  SET = 'Set',
  /** Previews deleting the policy of the same name. Only the name and tier are written. */
  DELETE = 'Delete',
  /** Like `SET`, for a policy that is still being learnt. */
  LEARN = 'Learn',
  /** Previews nothing: Calico ignores the staged policy. */
  IGNORE = 'Ignore',
}

/** The props that namespaced and global policies share. */
export interface CalicoPolicyProps {
  /** The Calico that enforces the policy. */
  readonly calico: ICalico;
  /**
   * The object's name, with at most one dot.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * Applies the policy to the pods of a workload: a cdk8s-plus Deployment or the like, or any construct with exactly
   * one workload under it. It gives the namespace and the selector.
   *
   * @default - the endpoints that the selectors match
   */
  readonly workload?: IConstruct;
  /**
   * Selects the endpoints that the policy applies to, such as `app == 'db'` or `all()`.
   *
   * @default - the pods that the policy's other selectors match; required if there is no other, and no `workload`
   */
  readonly selector?: string;
  /**
   * Applies the policy only to pods whose ServiceAccount matches this selector.
   *
   * @default - any ServiceAccount
   */
  readonly serviceAccountSelector?: string;
  /**
   * The rules for connections to the endpoints, in order. `addIngressRule` adds more.
   *
   * @default - none
   */
  readonly ingress?: CalicoRule[];
  /**
   * The rules for connections from the endpoints, in order. `addEgressRule` adds more.
   *
   * @default - none
   */
  readonly egress?: CalicoRule[];
  /**
   * The directions that the policy applies to. In a direction without rules, traffic that no other policy decides on
   * gets the tier's default action.
   *
   * @default - the directions that have rules
   */
  readonly types?: CalicoPolicyType[];
  /**
   * The tier that the policy belongs to.
   *
   * @default - `default`, where Kubernetes' own NetworkPolicies have order 1000
   */
  readonly tier?: ICalicoTier;
  /**
   * The policy's position in its tier. Policies with a lower order are evaluated first.
   *
   * @default - after every policy that has an order
   */
  readonly order?: number;
  /**
   * Emits a staged policy, which enforces nothing and shows only in Calico's flow logs.
   *
   * @default - true if `stagedAction` is given
   */
  readonly staged?: boolean;
  /**
   * The change that a staged policy previews.
   *
   * @default CalicoStagedAction.SET
   */
  readonly stagedAction?: CalicoStagedAction;
  /**
   * Makes every node load the policy before any endpoint on the node needs it. This sets Calico's performance hint
   * `AssumeNeededOnEveryNode`.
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
   * @default - the namespace of `workload`, or else the chart's; required if there is neither
   */
  readonly namespace?: string;
}

/** Props of `CalicoGlobalNetworkPolicy`. */
export interface CalicoGlobalNetworkPolicyProps extends CalicoPolicyProps {
  /**
   * Applies the policy only to pods whose namespace matches this selector. `all()` matches every pod and no host.
   *
   * @default - pods of every namespace, kube-system included, and host endpoints
   */
  readonly namespaceSelector?: string;
  /**
   * On a host endpoint, also applies the policy to the traffic that the host forwards.
   *
   * @default - true if `preDnat` or `doNotTrack` is set, as both require it
   */
  readonly applyOnForward?: boolean;
  /**
   * On a host endpoint, applies the policy before DNAT translates a node port or Service address. For ingress only.
   *
   * @default false
   */
  readonly preDnat?: boolean;
  /**
   * On a host endpoint, applies the policy before connection tracking, so replies need rules of their own.
   *
   * @default false
   */
  readonly doNotTrack?: boolean;
}
