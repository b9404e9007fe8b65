export { CalicoDefaultDeny, type CalicoDefaultDenyProps } from './default-deny';
export { CalicoHostEndpoint, type CalicoHostEndpointProps } from './host-endpoint';
export { CalicoGlobalNetworkPolicy, CalicoNetworkPolicy } from './network-policy';
export {
  CalicoGlobalNetworkSet,
  type CalicoGlobalNetworkSetProps,
  CalicoNetworkSet,
  type CalicoNetworkSetProps,
} from './network-set';
export * from './policy-props';
export { CalicoRule } from './rule';
export * from './rule-options';
export { CalicoSelector } from './selector-builder';
export { CalicoTier, type CalicoTierProps, type ICalicoTier } from './tier';
export { CalicoTierAction } from './tier-config';
