export { OpenVpnCaller } from './callers';
export { ExternalTrafficPolicy, OpenVpnExposure } from './gateway/exposure';
export type {
  OpenVpnClusterIpOptions,
  OpenVpnExternalServiceOptions,
  OpenVpnLoadBalancerOptions,
  OpenVpnNodePortOptions,
  OpenVpnServiceOptions,
} from './gateway/exposure';
export type { OpenVpnForwardedPortOptions } from './forwarded-ports';
export { OpenVpnGateway } from './gateway/gateway';
export * from './gateway/gateway-props';
export * from './gateway/peer-options';
export { OpenVpnAccess, OpenVpnClient, OpenVpnGroup, OpenVpnPeer, OpenVpnSite } from './gateway/peers';
export { OpenVpnPki } from './pki';
export type { OpenVpnCertManagerOptions, OpenVpnCredentials, OpenVpnSecretsOptions } from './pki';
export type { OpenVpnExporterOptions, OpenVpnPodOptions } from './pod-options';
export type { IOpenVpnSite, OpenVpnSiteAttributes } from './site-attributes';
export { OpenVpnSiteClient } from './site/site-client';
export type { OpenVpnSiteClientProps } from './site/site-config';
