import { Port } from '../../values/port';
import { ICalico } from '../calico-base';
import { CalicoRule } from '../policy/rule';

/** Props of `HostFirewall`. */
export interface HostFirewallProps {
  /** The Calico that enforces it. Its network needs `nodeCidrs`. */
  readonly calico: ICalico;
  /**
   * The name of its tier and first policy.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * Ranges of routers that may speak BGP to the nodes, beside the declared peers.
   *
   * @default - none
   */
  readonly infrastructureCidrs?: string[];
  /**
   * Single routers that may speak BGP to the nodes.
   *
   * @default - none
   */
  readonly gatewayIps?: string[];
  /**
   * Denies all other inbound traffic too.
   *
   * @default - only the ports of the app's constructs, BGP and Typha are limited
   */
  readonly lockdown?: HostLockdownOptions;
  /**
   * What else may reach the nodes and their node ports. Only Allow and Log rules fit here; they run before anything is denied.
   *
   * @default - none
   */
  readonly ingress?: CalicoRule[];
  /**
   * Writes what it would deny to each node's kernel log, and denies nothing.
   *
   * @default false
   */
  readonly logOnly?: boolean;
  /**
   * The order of its tier.
   *
   * @default 100
   */
  readonly tierOrder?: number;
  /**
   * Consents to setting fields of the `default` FelixConfiguration and KubeControllersConfiguration of a Calico that was
   * installed elsewhere: the inbound failsafes, automatic host endpoints, the leak grace period and the metrics port.
   *
   * @default false
   */
  readonly overwriteDefaults?: boolean;
}

/** Who keeps access to nodes that deny all other inbound traffic. The network needs its `apiServer`. */
export interface HostLockdownOptions {
  /** Who may reach the API server, beside nodes and pods: administrators, CI and its load balancer. */
  readonly apiServerCidrs: string[];
  /**
   * Who may use SSH.
   *
   * @default - required, unless `denySsh` is set
   */
  readonly sshCidrs?: string[];
  /**
   * Says outright that nobody may use SSH.
   *
   * @default false
   */
  readonly denySsh?: boolean;
  /**
   * The port of SSH.
   *
   * @default 22
   */
  readonly sshPort?: number;
  /**
   * The addresses of the API servers and etcd members, which may reach kubelets and etcd.
   *
   * @default - `nodeCidrs`, if the network's `apiServer` is an address in them; otherwise required
   */
  readonly controlPlaneCidrs?: string[];
  /**
   * The port on which the API servers themselves listen. That of the network's `apiServer` is opened too.
   *
   * @default 6443
   */
  readonly apiServerPort?: number;
  /**
   * The cluster's node ports. They are closed to all but nodes and pods, except for those that a construct or `ingress` opens.
   *
   * @default - TCP and UDP 30000-32767
   */
  readonly nodePorts?: Port[];
}
