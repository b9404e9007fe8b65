import { Port } from '../../values/port';
import { ICalico } from '../calico-base';
import { CalicoRule } from '../policy/rule';

/** Props of `HostFirewall`. */
export interface HostFirewallProps {
  /** The Calico that enforces the firewall. Its network must have `nodeCidrs`. */
  readonly calico: ICalico;
  /**
   * The name of the firewall's tier and of its first policy.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The CIDRs of routers that may open BGP sessions to the nodes, in addition to the declared BGP peers.
   *
   * @default - none
   */
  readonly infrastructureCidrs?: string[];
  /**
   * The IP addresses of single routers that may open BGP sessions to the nodes.
   *
   * @default - none
   */
  readonly gatewayIps?: string[];
  /**
   * Also denies all other inbound traffic to the nodes.
   *
   * @default - only the ports of the app's constructs, BGP and Typha are restricted
   */
  readonly lockdown?: HostLockdownOptions;
  /**
   * Rules for additional traffic to the nodes and their node ports. Only Allow and Log rules are accepted. They are
   * evaluated before anything is denied.
   *
   * @default - none
   */
  readonly ingress?: CalicoRule[];
  /**
   * Denies nothing, and writes the packets that the firewall would deny to each node's kernel log.
   *
   * @default false
   */
  readonly logOnly?: boolean;
  /**
   * The order of the firewall's tier.
   *
   * @default 100
   */
  readonly tierOrder?: number;
  /**
   * Lets the firewall set fields of the `default` FelixConfiguration and KubeControllersConfiguration of a Calico that
   * was installed elsewhere. The fields are the inbound failsafes, automatic host endpoints, the leak grace period and
   * the metrics port.
   *
   * @default false
   */
  readonly overwriteDefaults?: boolean;
}

/** Who keeps access to nodes that deny all other inbound traffic. The network must have `apiServer`. */
export interface HostLockdownOptions {
  /** The CIDRs that may reach the API server, in addition to nodes and pods: administrators, CI, its load balancer. */
  readonly apiServerCidrs: string[];
  /**
   * The CIDRs that may reach the nodes over SSH.
   *
   * @default - required, unless `denySsh` is set
   */
  readonly sshCidrs?: string[];
  /**
   * Confirms that nobody may reach the nodes over SSH.
   *
   * @default false
   */
  readonly denySsh?: boolean;
  /**
   * The port on which the nodes' SSH servers listen.
   *
   * @default 22
   */
  readonly sshPort?: number;
  /**
   * The addresses of the API servers and etcd members, which may reach kubelets and etcd.
   *
   * @default - `nodeCidrs`, if the network's `apiServer` is an address in those CIDRs; otherwise required
   */
  readonly controlPlaneCidrs?: string[];
  /**
   * The port on which the API servers themselves listen. The port of the network's `apiServer` is opened too.
   *
   * @default 6443
   */
  readonly apiServerPort?: number;
  /**
   * The cluster's node port ranges. Only nodes and pods may reach these ports, unless a construct or an `ingress` rule
   * opens one.
   *
   * @default - TCP and UDP 30000-32767
   */
  readonly nodePorts?: Port[];
}
