import { CniBinary } from './cni-binary';

/** Options that every chained CNI plugin has. */
export interface CniPluginOptions {
  /**
   * Where the plugin's binary comes from. Required for a plugin that the pod network does not install.
   *
   * @default - Calico installs `portmap` and `tuning`; Flannel expects `portmap` on the hosts
   */
  readonly binary?: CniBinary;
  /**
   * Whether the plugin also runs on nodes labelled `node-role.kubernetes.io/control-plane`.
   *
   * If false, those nodes get a separate DaemonSet.
   *
   * @default - true, but false for istio-cni
   */
  readonly onControlPlanes?: boolean;
}

/** Options of `CniPlugin.portmap`. */
export interface PortmapPluginOptions extends CniPluginOptions {
  /**
   * Masquerades the connections that a pod, or the node itself, makes to a host port.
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
   * Namespaces whose pods the plugin ignores.
   *
   * @default ["istio-system", "kube-system"]
   */
  readonly excludeNamespaces?: string[];
  /**
   * The directory on the nodes where the plugin reads `istio-cni-kubeconfig` and writes its log.
   *
   * You put the kubeconfig there yourself.
   *
   * @default - the CNI configuration directory
   */
  readonly runDir?: string;
  /**
   * The plugin's log level: `debug`, `info`, `warn` or `error`.
   *
   * @default "info"
   */
  readonly logLevel?: string;
}

/** Options of `CniPlugin.custom`. */
export interface CustomPluginOptions extends CniPluginOptions {
  /**
   * The fields of the plugin's entry in the conflist, other than `type`.
   *
   * @default - none
   */
  readonly config?: Record<string, any>;
}
