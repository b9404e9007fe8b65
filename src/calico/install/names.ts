/** The names in which upstream's manifests for Calico and for Canal differ. */
export interface InstallNames {
  /** Of the DaemonSet and its ServiceAccount. */
  readonly node: string;
  readonly nodeBinding: string;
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
