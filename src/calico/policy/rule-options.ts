import { Port } from '../../values/port';

// No list here holds structs: from Python, a misspelt key of a dict inside a list is dropped unseen.

/** What a rule matches. A packet must meet every field that is given, and one item of each list. */
export interface CalicoRuleOptions {
  /**
   * Where the packet comes from.
   *
   * @default - anywhere
   */
  readonly source?: CalicoEntityRule;
  /**
   * Where the packet goes. Policy sees a Service's pods, never its cluster IP.
   *
   * @default - anywhere
   */
  readonly destination?: CalicoEntityRule;
  /**
   * The destination's ports, of any mix of protocols. Short for `destination.ports`.
   *
   * @default - every port and protocol
   */
  readonly ports?: Port[];
  /**
   * `TCP`, `UDP`, `SCTP`, `UDPLite`, `ICMP` (IPv4 only), `ICMPv6`, or a number from `1` to `255`.
   *
   * @default - those of the ports, or else every protocol
   */
  readonly protocol?: string;
  /**
   * A protocol that the packet must not have.
   *
   * @default - none
   */
  readonly notProtocol?: string;
  /**
   * 4 or 6.
   *
   * @default - both
   */
  readonly ipVersion?: number;
  /**
   * The ICMP message, with protocol `ICMP` or `ICMPv6`.
   *
   * @default - every message
   */
  readonly icmp?: CalicoIcmpMatch;
  /**
   * An ICMP message that the packet must not be, with protocol `ICMP` or `ICMPv6`.
   *
   * @default - none
   */
  readonly notIcmp?: CalicoIcmpMatch;
  /**
   * The HTTP requests that an ingress Allow admits. Only Calico's Dikastes sidecar enforces it.
   *
   * @default - every request
   */
  readonly http?: CalicoHttpMatch;
  /**
   * Notes on the rule, which Felix copies into its iptables comments.
   *
   * @default - none
   */
  readonly annotations?: { [key: string]: string };
}

/** One end of a connection. At least one field is needed. */
export interface CalicoEntityRule {
  /**
   * Address ranges, of either family.
   *
   * @default - every address
   */
  readonly nets?: string[];
  /**
   * Ranges that the address must lie outside. An address of the other family does.
   *
   * @default - none
   */
  readonly notNets?: string[];
  /**
   * Pods, host endpoints and network sets by their labels. In a namespaced policy it stays in that namespace, unless
   * `namespaceSelector` is given.
   *
   * @default - every address
   */
  readonly selector?: string;
  /**
   * Endpoints that it must not be. In a namespaced policy this too keeps the rule to that namespace.
   *
   * @default - none
   */
  readonly notSelector?: string;
  /**
   * The namespaces in which to look: `all()` for any, or `global()` for host endpoints and global network sets.
   *
   * @default - a namespaced policy's own; for a global policy, everywhere
   */
  readonly namespaceSelector?: string;
  /**
   * Ports, of any mix of protocols.
   *
   * @default - every port and protocol
   */
  readonly ports?: Port[];
  /**
   * Ports that it must not use. A packet of another protocol does not.
   *
   * @default - none
   */
  readonly notPorts?: Port[];
  /**
   * Ports by the name that a container or host endpoint gives them. They add to `ports`.
   *
   * @default - none
   */
  readonly namedPorts?: string[];
  /**
   * Named ports that it must not use.
   *
   * @default - none
   */
  readonly notNamedPorts?: string[];
  /**
   * Pods by their ServiceAccount.
   *
   * @default - any
   */
  readonly serviceAccounts?: CalicoServiceAccountMatch;
  /**
   * The endpoints of a Service, as an ingress source or an egress destination; as a destination, on its ports alone.
   *
   * @default - none
   */
  readonly services?: CalicoServiceMatch;
}

/** ServiceAccounts by name, by label, or by both. */
export interface CalicoServiceAccountMatch {
  /**
   * Their names.
   *
   * @default - any name
   */
  readonly names?: string[];
  /**
   * A selector of their labels.
   *
   * @default - any labels
   */
  readonly selector?: string;
}

/** A Kubernetes Service. */
export interface CalicoServiceMatch {
  /** Its name. */
  readonly name: string;
  /**
   * Its namespace.
   *
   * @default - the policy's; required in a global policy
   */
  readonly namespace?: string;
}

/** An ICMP message. */
export interface CalicoIcmpMatch {
  /** Its type, from 0 to 254. */
  readonly type: number;
  /**
   * Its code, from 0 to 255.
   *
   * @default - every code
   */
  readonly code?: number;
}

/** HTTP requests. At least one field is needed. */
export interface CalicoHttpMatch {
  /**
   * Methods, such as `GET`.
   *
   * @default - every method
   */
  readonly methods?: string[];
  /**
   * Whole paths.
   *
   * @default - those of `pathPrefixes`, or else every path
   */
  readonly exactPaths?: string[];
  /**
   * Beginnings of paths.
   *
   * @default - those of `exactPaths`, or else every path
   */
  readonly pathPrefixes?: string[];
}
