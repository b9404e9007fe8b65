/** Whether a connection gets through. */
export enum Verdict {
  /** It gets through, whatever the unknowns. */
  ALLOWED = 'allowed',
  /** It is stopped, whatever the unknowns. */
  DENIED = 'denied',
  /** It turns on something that the input does not say. */
  DEPENDS = 'depends',
}

/** The answer to one question. */
export interface ReachabilityResult {
  /** For a range of ports, `ALLOWED` and `DENIED` hold for each of them. */
  readonly verdict: Verdict;
  /** Lines of text that name the tier, policy and rule that decided at each end, and where they were written. */
  readonly explanation: string;
  /** What a verdict of `DEPENDS` turns on, such as `the address of shop/api`. */
  readonly unknowns: string[];
}

/** Traffic that one peer can, or may, send to another. */
export interface NetworkConnection {
  /** A workload such as `shop/api`, outside addresses such as `203.0.113.0/24`, `nodes`, or a VPN client. */
  readonly source: string;
  /** Named like `source`. */
  readonly destination: string;
  /** The ports of the destination's pods, such as `TCP 5432` or `all UDP`. */
  readonly ports: string[];
  /** `ALLOWED` or `DEPENDS`. */
  readonly verdict: Verdict;
  /** What a verdict of `DEPENDS` turns on. */
  readonly unknowns: string[];
}

/** Traffic between two peers whose verdict has changed. */
export interface ConnectionChange {
  /** Named as in a `NetworkConnection`. */
  readonly source: string;
  /** Named as in a `NetworkConnection`. */
  readonly destination: string;
  /** The ports whose verdict has changed. */
  readonly ports: string[];
  /** `DENIED` also if one of the two peers did not exist. */
  readonly before: Verdict;
  /** `DENIED` also if one of the two peers no longer exists. */
  readonly after: Verdict;
  /** What the side that is `DEPENDS` turns on. */
  readonly unknowns: string[];
}

/** A likely mistake in the policies. */
export interface NetworkFinding {
  /** Such as `selector-matches-nothing`. It never changes. */
  readonly id: string;
  /** The object to change, such as `NetworkPolicy shop/db`. */
  readonly resource: string;
  /** The object's construct path, or its `file:line`. */
  readonly location: string;
  /** What is wrong, and the fix. */
  readonly message: string;
  /** Whether the cluster would protect less than it seems to, or lock people out of the nodes. */
  readonly hazard: boolean;
}
