import { TYPHA } from './names';
import { GROUP_READABLE, PodParts } from './shared';
import { addCertificate, addCertificateAuthority } from '../../kube/certificates';
import { envVars } from '../../kube/pod';
import { ConstructContext } from '../../network/construct-context';
import { TyphaTlsConfig } from '../typha-options';

const TLS_DIR = '/typha-tls';
const CA_FILE = `${TLS_DIR}/ca.crt`;
const CERT_FILE = `${TLS_DIR}/tls.crt`;
const KEY_FILE = `${TLS_DIR}/tls.key`;

/** Five years. Typha reads its certificate only at startup, so a renewed one may go unused for a long time. */
const CERTIFICATE_DURATION = '43800h';

const NO_TLS: PodParts = { env: [], volumes: [], mounts: [] };

/** Typha's end of the mutual TLS. */
export function serverTls(tls: TyphaTlsConfig | undefined): PodParts {
  if (!tls) return NO_TLS;
  return mountSecret(tls.serverSecretName, {
    TYPHA_CAFILE: CA_FILE,
    TYPHA_SERVERCERTFILE: CERT_FILE,
    TYPHA_SERVERKEYFILE: KEY_FILE,
    TYPHA_CLIENTCN: tls.clientCommonName,
  });
}

/** calico-node's end of the mutual TLS. */
export function clientTls(tls: TyphaTlsConfig | undefined): PodParts {
  if (!tls) return NO_TLS;
  return mountSecret(tls.clientSecretName, {
    FELIX_TYPHACAFILE: CA_FILE,
    FELIX_TYPHACERTFILE: CERT_FILE,
    FELIX_TYPHAKEYFILE: KEY_FILE,
    FELIX_TYPHACN: tls.serverCommonName,
  });
}

function mountSecret(secretName: string, env: Record<string, string>): PodParts {
  return {
    env: envVars(env),
    volumes: [{ name: 'typha-tls', secret: { secretName, defaultMode: GROUP_READABLE } }],
    mounts: [{ name: 'typha-tls', mountPath: TLS_DIR, readOnly: true }],
  };
}

/** Adds the cert-manager Certificates of both ends, and a CA unless the user gave an issuer. */
export function addCertificates(context: ConstructContext, namespace: string, tls: TyphaTlsConfig): void {
  context.warn(
    'typha-cert-manager-bootstrap',
    'calico-node waits for cert-manager, which on a new cluster waits for a pod network; ' +
      'run cert-manager with hostNetwork, or use TyphaTls.fromSecrets',
  );
  warnOfSharedIssuer(context, tls);
  const issuer = tls.certManager?.issuer ?? addCertificateAuthority(context, `${TYPHA}-ca`, namespace);
  const shared = { namespace, duration: CERTIFICATE_DURATION, issuer };
  addCertificate(context, {
    ...shared,
    name: tls.serverSecretName,
    commonName: tls.serverCommonName,
    usage: 'server auth',
  });
  addCertificate(context, {
    ...shared,
    name: tls.clientSecretName,
    commonName: tls.clientCommonName,
    usage: 'client auth',
  });
}

function warnOfSharedIssuer(context: ConstructContext, { certManager }: TyphaTlsConfig): void {
  const issuer = certManager?.issuer;
  if (!issuer?.kind?.endsWith('ClusterIssuer')) return;
  context.warn(
    'typha-shared-issuer',
    `any namespace can ask ${issuer.kind} "${issuer.name}" for a certificate with calico-node's name, ` +
      "and then read all of Calico's data; use an Issuer, or the default CA",
  );
}
