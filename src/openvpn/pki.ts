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
   * An issuer of yours. Whoever gets a certificate from it with a client's name becomes that client, so keep it for this gateway.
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
   * The life of the server's certificate, which the gateway reloads by itself.
   *
   * @default Duration.days(90)
   */
  readonly serverDuration?: Duration;
  /**
   * The life of each client's and site's certificate. A profile that was handed out does not renew itself.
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
   * The CA certificate. Only this key of its Secret is mounted.
   *
   * @default - `ca.crt` of the Secret `secretName`
   */
  readonly ca?: SecretKeyRef;
}

/** Options of `OpenVpnPki.fromSecrets`. */
export interface OpenVpnSecretsOptions extends OpenVpnCredentials {
  /**
   * The common name in the server's certificate. Clients accept no other.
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

/** A life in Go's notation. */
const life: Parser<string> = refine(
  instanceOf(() => Duration, 'a Duration of cdk8s, such as Duration.days(90)'),
  (duration, propPath) => {
    const minutes = Math.floor(duration.toMinutes({ integral: false }));
    if (minutes < 60) {
      propPath.invalid(duration.toHumanString(), 'is shorter than cert-manager allows; give at least an hour');
    }
    return minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
  },
);

const certManagerOptions = struct<OpenVpnCertManagerOptions>()({
  issuer: optional(issuerRef),
  ca: optional(secretKeyRef),
  serverDuration: withDefault(life, Duration.days(90)),
  clientDuration: withDefault(life, Duration.days(365)),
});

const secretsOptions = struct<OpenVpnSecretsOptions>()({
  ...CREDENTIAL_FIELDS,
  serverCommonName: optional(serverCommonName),
});

export type Pki =
  | (ReturnType<typeof certManagerOptions> & { readonly kind: 'certManager' })
  | (ReturnType<typeof secretsOptions> & { readonly kind: 'secrets' });

/** Where a gateway's certificates come from. */
export class OpenVpnPki {
  /** cert-manager issues and renews a certificate for the server and for each client and site. */
  public static certManager(options: OpenVpnCertManagerOptions = {}): OpenVpnPki {
    const propPath = new PropPath('OpenVpnPki.certManager');
    const parsed = certManagerOptions(options, propPath);
    if (parsed.ca && !parsed.issuer) {
      propPath
        .at('ca')
        .invalid(parsed.ca, "would not match the gateway's own CA; give the issuer that signs with it, or remove it");
    }
    return new OpenVpnPki({ ...parsed, kind: 'certManager' });
  }

  /** You issue the certificates, and keep the server's in a Secret. */
  public static fromSecrets(options: OpenVpnSecretsOptions): OpenVpnPki {
    return new OpenVpnPki({ ...secretsOptions(options, new PropPath('OpenVpnPki.fromSecrets')), kind: 'secrets' });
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
