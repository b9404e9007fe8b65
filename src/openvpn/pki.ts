import { Duration } from 'cdk8s';
import { serverCommonName } from './values';
import { IssuerRef, issuerRef } from '../kube/certificates';
import { SecretKeyRef, secretKeyRef } from '../kube/secret-key-ref';
import { instanceOf } from '../values/instance';
import { dataKey, dnsSubdomain } from '../values/names';
import { optional, Parsed, Parser, refine, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Options of `OpenVpnPki.certManager`. */
export interface OpenVpnCertManagerOptions {
  /**
   * An existing cert-manager issuer. Anyone who gets a certificate with a client's name from this issuer, or from any
   * other under the same root CA, can connect as that client. So use that root for this gateway only.
   *
   * @default - a self-signed CA for this gateway alone, valid for ten years
   */
  readonly issuer?: IssuerRef;
  /**
   * The CA certificate, for an `issuer` that writes no `ca.crt`.
   *
   * @default - `ca.crt` of each certificate's own Secret
   */
  readonly ca?: SecretKeyRef;
  /**
   * The lifetime of the server's certificate, which the gateway reloads when it is renewed.
   *
   * @default Duration.days(90)
   */
  readonly serverDuration?: Duration;
  /**
   * The lifetime of each client's and site's certificate. A profile that was handed out does not renew itself.
   *
   * @default Duration.days(365)
   */
  readonly clientDuration?: Duration;
}

/** Where one end of a tunnel finds its certificate, its private key and the CA. */
export interface OpenVpnCredentials {
  /** The Secret with the certificate and its private key, in the construct's namespace. */
  readonly secretName: string;
  /**
   * The key of that Secret that holds the certificate.
   *
   * @default "tls.crt"
   */
  readonly certificateKey?: string;
  /**
   * The key of that Secret that holds the private key.
   *
   * @default "tls.key"
   */
  readonly privateKeyKey?: string;
  /**
   * The CA certificate. Only the named key of the Secret is mounted.
   *
   * @default - `ca.crt` of the Secret `secretName`
   */
  readonly ca?: SecretKeyRef;
}

/** Options of `OpenVpnPki.fromSecrets`. */
export interface OpenVpnSecretsOptions extends OpenVpnCredentials {
  /**
   * The common name in the server's certificate. Clients accept no other name.
   *
   * @default - the gateway's name
   */
  readonly serverCommonName?: string;
}

export const CREDENTIAL_FIELDS = {
  secretName: dnsSubdomain,
  certificateKey: withDefault(dataKey, 'tls.crt'),
  privateKeyKey: withDefault(dataKey, 'tls.key'),
  ca: optional(secretKeyRef),
};

export type Credentials = Parsed<typeof CREDENTIAL_FIELDS>;

/** Parses a certificate's lifetime into minutes. */
const lifetime: Parser<number> = refine(
  instanceOf(() => Duration, 'a Duration of cdk8s, such as Duration.days(90)'),
  (duration, propPath) => {
    const minutes = Math.floor(duration.toMinutes({ integral: false }));
    if (minutes < 60) {
      propPath.invalid(duration.toHumanString(), 'is shorter than cert-manager allows; give at least an hour');
    }
    return minutes;
  },
);

const parseCertManagerOptions = struct<OpenVpnCertManagerOptions>()({
  issuer: optional(issuerRef),
  ca: optional(secretKeyRef),
  serverDuration: withDefault(lifetime, Duration.days(90)),
  clientDuration: withDefault(lifetime, Duration.days(365)),
});

const parseSecretsOptions = struct<OpenVpnSecretsOptions>()({
  ...CREDENTIAL_FIELDS,
  serverCommonName: optional(serverCommonName),
});

export type Pki =
  | (ReturnType<typeof parseCertManagerOptions> & { readonly kind: 'certManager' })
  | (ReturnType<typeof parseSecretsOptions> & { readonly kind: 'secrets' });

/** Where a gateway's certificates come from. */
export class OpenVpnPki {
  /** cert-manager issues and renews a certificate for the server and for each client and site. */
  public static certManager(options: OpenVpnCertManagerOptions = {}): OpenVpnPki {
    const propPath = new PropPath('OpenVpnPki.certManager');
    const parsed = parseCertManagerOptions(options, propPath);
    if (parsed.ca && !parsed.issuer) {
      const problem = "would not match the gateway's own CA; give the issuer that signs with it, or remove it";
      propPath.at('ca').invalid(parsed.ca, problem);
    }
    return new OpenVpnPki({ ...parsed, kind: 'certManager' });
  }

  /** You issue the certificates, and keep the server's certificate in a Secret. */
  public static fromSecrets(options: OpenVpnSecretsOptions): OpenVpnPki {
    const parsed = parseSecretsOptions(options, new PropPath('OpenVpnPki.fromSecrets'));
    return new OpenVpnPki({ ...parsed, kind: 'secrets' });
  }

  /** @internal */
  public readonly _pki: Pki;

  private constructor(pki: Pki) {
    this._pki = pki;
  }
}

export const openVpnPki: Parser<OpenVpnPki> = instanceOf(
  () => OpenVpnPki,
  'OpenVpnPki.certManager() or OpenVpnPki.fromSecrets()',
);
