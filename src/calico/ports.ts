// Calico's default ports.

export const BGP_PORT = 179;
export const VXLAN_PORT = 4789;
export const TYPHA_PORT = 5473;
export const FELIX_HEALTH_PORT = 9099;
export const KUBE_CONTROLLERS_METRICS_PORT = 9094;
