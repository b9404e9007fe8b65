export { FlannelBackend } from './backend';
export * from './backend-options';
export { Flannel } from './flannel';
export type { FlannelNetworkPolicyOptions, FlannelProps } from './flannel-props';
export type { FlanneldProps } from './flanneld-props';
