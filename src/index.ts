export * as crd from '../imports/crd.projectcalico.org';

export { Port, Protocol } from './values/port';

export type { IssuerRef } from './kube/certificates';
export { Component } from './kube/component';
export type { NodeRequirement } from './kube/node-affinity';
export type { RolloutOptions } from './kube/rollout';
export type { SecretKeyRef } from './kube/secret-key-ref';
export type { ContainerResources, Toleration, WorkloadOptions } from './kube/workload-options';

export type { ImageOverride, ImageOverrides } from './model/catalogue';
export { ClusterNetwork } from './network/cluster-network';
export * from './network/cluster-network-props';
export type { HostFlow } from './views/host-flows';
export type { NftablesOptions } from './views/nftables';
export type { NetworkWarning } from './model/warnings';

export { CniBinary } from './cni/cni-binary';
export type { CniOptions, CniProps } from './cni/cni-options';
export { CniPlugin } from './cni/cni-plugin';
export * from './cni/cni-plugin-options';

export * from './wireguard';
export * from './calico';
export * from './calico/policy';
export * from './calico/firewall';
export * from './flannel';
export * from './canal/canal';
export * from './openvpn';
export * from './check';
export * from './monitoring';
export * from './reachability';
