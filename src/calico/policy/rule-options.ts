import { IConstruct } from 'constructs';
import { Port } from '../../values/port';

// No list here holds structs: from Python, a misspelt key of a dict inside a list is silently dropped.

/** What a rule matches. A packet must match every field that is given, and one item of each list. */
export interface CalicoRuleOptions {
  /**
   * Where the packet comes from.
   *
   * @default - anywhere
   */
  readonly source?: CalicoEntityRule;
  /**
   * Where the packet goes. For traffic to a Service, policy sees the pod's address, never the cluster IP.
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
   * The IP protocol: `TCP`, `UDP`, `SCTP`, `UDPLite`, `ICMP` (IPv4 only), `ICMPv6`, or a number from `1` to `255`.
   *
   * @default - the protocols of the ports, or else every protocol
   */
  readonly protocol?: string;
  /**
   * Matches packets of every protocol except this one.
   *
   * @default - none
   */
  readonly notProtocol?: string;
  /**
   * The IP version: 4 or 6.
   *
   * @default - IPv4 and IPv6
   */
  readonly ipVersion?: number;
  /**
   * Matches this ICMP type and code. Requires protocol `ICMP` or `ICMPv6`.
   *
   * @default - every message
   */
  readonly icmp?: CalicoIcmpMatch;
  /**
   * Matches every ICMP message except this type and code. Requires protocol `ICMP` or `ICMPv6`.
   *
   * @default - none
   */
  readonly notIcmp?: CalicoIcmpMatch;
  /**
   * The HTTP requests that an ingress Allow rule accepts. Only Calico's Dikastes sidecar enforces this field.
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

/** The source or destination of a rule. At least one field is required. */
export interface CalicoEntityRule {
  /**
   * Matches the pods of a workload, in its own namespace: a cdk8s-plus Deployment or the like, or any construct with
   * exactly one workload under it. It takes the place of `selector` and `namespaceSelector`.
   *
   * @default - what the other fields match
   */
  readonly workload?: IConstruct;
  /**
   * Matches addresses in these CIDRs, IPv4 or IPv6.
   *
   * @default - every address
   */
  readonly nets?: string[];
  /**
   * Matches addresses outside these CIDRs. With IPv4 CIDRs only, an Allow or Pass matches no IPv6 address unless `nets`
   * has one, and a Deny or Log matches all of IPv6. The same holds the other way round.
   *
   * @default - none
   */
  readonly notNets?: string[];
  /**
   * Matches pods, host endpoints and network sets by their labels. In a namespaced policy, the selector matches only
   * in the policy's namespace, unless `namespaceSelector` is given.
   *
   * @default - every address
   */
  readonly selector?: string;
  /**
   * Excludes the endpoints that this selector matches. In a namespaced policy, this field also limits the rule to the
   * policy's namespace, as `selector` does.
   *
   * @default - none
   */
  readonly notSelector?: string;
  /**
   * Selects the namespaces in which endpoints are matched. Use `all()` for every namespace, or `global()` for host
   * endpoints and global network sets.
   *
   * @default - the namespace of a namespaced policy; for a global policy, everywhere
   */
  readonly namespaceSelector?: string;
  /**
   * Matches these ports, of any mix of protocols.
   *
   * @default - every port and protocol
   */
  readonly ports?: Port[];
  /**
   * Excludes these ports. With TCP ports only, an Allow or Pass matches no other protocol unless `ports` has one, and a
   * Deny or Log matches every other protocol, such as UDP and ICMP.
   *
   * @default - none
   */
  readonly notPorts?: Port[];
  /**
   * Matches ports by the name that a container or host endpoint gives them, in addition to `ports`.
   *
   * @default - none
   */
  readonly namedPorts?: string[];
  /**
   * Excludes these named ports. An Allow or Pass must also give `protocol` or ports.
   *
   * @default - none
   */
  readonly notNamedPorts?: string[];
  /**
   * Matches pods by their ServiceAccount.
   *
   * @default - any ServiceAccount
   */
  readonly serviceAccounts?: CalicoServiceAccountMatch;
  /**
   * Matches the endpoints of a Service, as an ingress source or an egress destination. As a destination, only the
   * Service's ports match.
   *
   * @default - none
   */
  readonly services?: CalicoServiceMatch;
}

/** Matches ServiceAccounts by name, by label, or by both. */
export interface CalicoServiceAccountMatch {
  /**
   * The names of the ServiceAccounts.
   *
   * @default - any name
   */
  readonly names?: string[];
  /**
   * A selector for the labels of the ServiceAccounts.
   *
   * @default - any labels
   */
  readonly selector?: string;
}

/** A Kubernetes Service. */
export interface CalicoServiceMatch {
  /** The name of the Service. */
  readonly name: string;
  /**
   * The namespace of the Service.
   *
   * @default - the policy's namespace; required in a global policy
   */
  readonly namespace?: string;
}

/** An ICMP message. */
export interface CalicoIcmpMatch {
  /** The ICMP type, from 0 to 254. */
  readonly type: number;
  /**
   * The ICMP code, from 0 to 255.
   *
   * @default - every code
   */
  readonly code?: number;
}

/** Matches HTTP requests. At least one field is required. */
export interface CalicoHttpMatch {
  /**
   * The HTTP methods, such as `GET`.
   *
   * @default - every method
   */
  readonly methods?: string[];
  /**
   * Matches requests whose path equals one of these.
   *
   * @default - the paths that `pathPrefixes` matches, or else every path
   */
  readonly exactPaths?: string[];
  /**
   * Matches requests whose path starts with one of these.
   *
   * @default - the paths in `exactPaths`, or else every path
   */
  readonly pathPrefixes?: string[];
}
