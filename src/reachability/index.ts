export { NetworkPeer } from './network-peer';
export type { NodePeerOptions, PodPeerOptions } from './network-peer';
export type { AppReachabilityOptions, ReachabilityOptions } from './options';
export { Reachability } from './reachability';
export * from './results';
