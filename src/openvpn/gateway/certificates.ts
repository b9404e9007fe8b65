import { ApiObject } from 'cdk8s';
import { GatewayConfig } from './gateway-config';
import { Peer } from './peer-config';
import { addCertificate, addCertificateAuthority } from '../../kube/certificates';
import { ConstructContext } from '../../network/construct-context';
import { peerSecretName } from '../../values/vpn-names';
import { Pki } from '../pki';

/**
 * cert-manager renews the gateway's own CA when a third of its ten years is left, so a profile holds a CA certificate
 * that may expire little more than three years later.
 */
const LONGEST_CLIENT_MINUTES = 1096 * 24 * 60;

/**
 * Adds the cert-manager Certificate of a client or site. Returns undefined if the gateway does not use cert-manager.
 */
export type AddPeerCertificate = (peer: Peer) => ApiObject | undefined;

/** With cert-manager, adds the server's Certificate and, unless the user named an issuer, a CA. */
export function addGatewayCertificates(context: ConstructContext, config: GatewayConfig): AddPeerCertificate {
  const { pki, name, namespace } = config;
  if (pki.kind === 'secrets') return () => undefined;
  warnOfIssuer(context, pki);
  const issuer = pki.issuer ?? addCertificateAuthority(context, `${name}-ca`, namespace);
  addCertificate(context, {
    name: config.credentials.secretName,
    namespace,
    issuer,
    commonName: config.remote.serverCommonName,
    usage: 'server auth',
    duration: goDuration(pki.serverDuration),
  });
  return (peer) =>
    addCertificate(context, {
      name: peerSecretName(name, peer.name),
      namespace,
      issuer,
      commonName: peer.commonName,
      usage: 'client auth',
      duration: goDuration(pki.clientDuration),
    });
}

function goDuration(minutes: number): string {
  return minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
}

function warnOfIssuer(context: ConstructContext, { issuer, clientDuration }: Pki & { kind: 'certManager' }): void {
  if (!issuer) {
    if (clientDuration <= LONGEST_CLIENT_MINUTES) return;
    context.warn(
      'openvpn-client-outlives-ca',
      `clientDuration ${goDuration(clientDuration)} is more than three years, and a profile stops working when the ` +
        'CA certificate in it expires, which can be that soon; give at most Duration.days(1095)',
    );
    return;
  }
  if (issuer.kind.includes('Cluster')) {
    context.warn(
      'openvpn-shared-issuer',
      `any namespace can ask ${issuer.kind} "${issuer.name}" for a certificate with a client's name; ` +
        'use an Issuer, or the default CA',
    );
  }
  context.warn(
    'openvpn-issuer-root',
    `the gateway trusts the root CA of ${issuer.kind} "${issuer.name}", so any other CA under that root can issue a ` +
      "certificate with a client's name; use the default CA, or acknowledge this if the root serves nothing else",
  );
}
