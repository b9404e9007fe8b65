import { CniBinary } from './cni-binary';

/** What every chained plugin takes. */
export interface CniPluginOptions {
  /**
   * Where the binary comes from. Required for a plugin that the pod network does not bring.
   *
   * @default - Calico brings `portmap` and `tuning`; Flannel expects `portmap` on the hosts
   */
  readonly binary?: CniBinary;
  /**
   * Whether nodes labelled `node-role.kubernetes.io/control-plane` chain it too. If not, they get a DaemonSet of their own.
   *
   * @default - true, but false for istio-cni
   */
  readonly onControlPlanes?: boolean;
}

/** Options of `CniPlugin.portmap`. */
export interface PortmapPluginOptions extends CniPluginOptions {
  /**
   * Masquerades a pod's and the node's own connections to a host port.
   *
   * @default true
   */
  readonly snat?: boolean;
}

/** Options of `CniPlugin.tuning`. */
export interface TuningPluginOptions extends CniPluginOptions {
  /** The `net.*` sysctls to set in every pod. */
  readonly sysctls: Record<string, string>;
}

/** Options of `CniPlugin.istio`. */
export interface IstioPluginOptions extends CniPluginOptions {
  /**
   * Namespaces whose pods it leaves alone.
   *
   * @default ["istio-system", "kube-system"]
   */
  readonly excludeNamespaces?: string[];
  /**
   * The nodes' directory in which it finds `istio-cni-kubeconfig`, which you put there, and writes its log.
   *
   * @default - the CNI configuration directory
   */
  readonly runDir?: string;
  /**
   * `debug`, `info`, `warn` or `error`.
   *
   * @default "info"
   */
  readonly logLevel?: string;
}

/** Options of `CniPlugin.custom`. */
export interface CustomPluginOptions extends CniPluginOptions {
  /**
   * The other fields of its entry in the conflist.
   *
   * @default - none
   */
  readonly config?: Record<string, any>;
}
