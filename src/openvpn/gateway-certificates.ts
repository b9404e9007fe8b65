import { createHash } from 'crypto';
import { ApiObject } from 'cdk8s';
import { GatewayConfig } from './gateway-config';
import { addCertificate, addCertificateAuthority } from '../kube/certificates';
import { ConstructContext } from '../network/construct-context';

/** The name of a client's or site's Secret. A common name that no Secret could have gets a hash of itself, to stay apart from its like. */
export function peerSecretName(gateway: string, peer: string): string {
  const plain = peer
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-|-$/g, '');
  return `${gateway}-client-${plain === peer ? peer : `${plain}-${createHash('sha256').update(peer).digest('hex').slice(0, 8)}`}`;
}

/** Asks cert-manager for the server's certificate, if it is in use, and returns the function that does so for a client. */
export function addGatewayCertificates(
  context: ConstructContext,
  config: GatewayConfig,
): (peer: string) => ApiObject | undefined {
  const { pki, name, namespace } = config;
  if (pki.kind === 'secrets') return () => undefined;
  if (pki.issuer?.kind.endsWith('ClusterIssuer')) {
    context.warn(
      'openvpn-shared-issuer',
      `any namespace can ask ${pki.issuer.kind} "${pki.issuer.name}" for a certificate with a client's name; use an Issuer, or the default CA`,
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
  return (peer) =>
    addCertificate(context, {
      name: peerSecretName(name, peer),
      namespace,
      issuer,
      commonName: peer,
      usage: 'client auth',
      duration: pki.clientDuration,
    });
}
