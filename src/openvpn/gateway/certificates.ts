import { createHash } from 'crypto';
import { ApiObject } from 'cdk8s';
import { GatewayConfig } from './gateway-config';
import { addCertificate, addCertificateAuthority } from '../../kube/certificates';
import { ConstructContext } from '../../network/construct-context';

/**
 * The name of a client's or site's Secret. A common name that is not a valid Secret name is simplified, and gets a hash
 * so that similar names stay distinct.
 */
export function peerSecretName(gatewayName: string, peerName: string): string {
  const simplified = peerName
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-|-$/g, '');
  if (simplified === peerName) return `${gatewayName}-client-${peerName}`;
  const hash = createHash('sha256').update(peerName).digest('hex').slice(0, 8);
  return `${gatewayName}-client-${simplified}-${hash}`;
}

/**
 * Adds the cert-manager Certificate of a client or site. Returns undefined if the gateway does not use cert-manager.
 */
export type AddPeerCertificate = (peerName: string) => ApiObject | undefined;

/** With cert-manager, adds the server's Certificate and, unless the user named an issuer, a CA. */
export function addGatewayCertificates(context: ConstructContext, config: GatewayConfig): AddPeerCertificate {
  const { pki, name, namespace } = config;
  if (pki.kind === 'secrets') return () => undefined;
  if (pki.issuer?.kind.includes('Cluster')) {
    context.warn(
      'openvpn-shared-issuer',
      `any namespace can ask ${pki.issuer.kind} "${pki.issuer.name}" for a certificate with a client's name; ` +
        'use an Issuer, or the default CA',
    );
  }
  const issuer = pki.issuer ?? addCertificateAuthority(context, `${name}-ca`, namespace);
  addCertificate(context, {
    name: config.credentials.secretName,
    namespace,
    issuer,
    commonName: config.remote.serverCommonName,
    usage: 'server auth',
    duration: pki.serverDuration,
  });
  return (peerName) =>
    addCertificate(context, {
      name: peerSecretName(name, peerName),
      namespace,
      issuer,
      commonName: peerName,
      usage: 'client auth',
      duration: pki.clientDuration,
    });
}
