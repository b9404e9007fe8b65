/** The names in which upstream's manifests for Calico and for Canal differ. */
export interface InstallNames {
  /** The name of the DaemonSet and of its ServiceAccount. */
  readonly node: string;
  /** The name of the ClusterRoleBinding of that ServiceAccount. */
  readonly nodeBinding: string;
  /** The default name of the CNI plugin's ServiceAccount. */
  readonly cniAccount: string;
  /** As in `<variant>-config` and `10-<variant>.conflist`. */
  readonly variant: string;
}

export const CALICO_NAMES: InstallNames = {
  node: 'calico-node',
  nodeBinding: 'calico-node',
  cniAccount: 'calico-cni-plugin',
  variant: 'calico',
};

export const TYPHA = 'calico-typha';
export const KUBE_CONTROLLERS = 'calico-kube-controllers';
