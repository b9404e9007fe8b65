export { ExternalTrafficPolicy, OpenVpnExposure } from './exposure';
export type {
  OpenVpnClusterIpOptions,
  OpenVpnExternalServiceOptions,
  OpenVpnLoadBalancerOptions,
  OpenVpnNodePortOptions,
  OpenVpnServiceOptions,
} from './exposure';
export type { OpenVpnForwardedPortOptions } from './forwarded-ports';
export { OpenVpnGateway } from './gateway';
export * from './gateway-props';
export * from './peer-options';
export { OpenVpnAccess, OpenVpnClient, OpenVpnPeer, OpenVpnSite } from './peers';
export { OpenVpnPki } from './pki';
export type { OpenVpnCertManagerOptions, OpenVpnCredentials, OpenVpnSecretsOptions } from './pki';
export type { OpenVpnExporterOptions, OpenVpnPodOptions } from './pod-options';
export type { IOpenVpnSite, OpenVpnSiteAttributes } from './site-attributes';
export { OpenVpnSiteClient } from './site-client';
export type { OpenVpnSiteClientProps } from './site-config';
