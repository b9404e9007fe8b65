import { ApiObject } from 'cdk8s';
import { ObjectSink } from './manifest';
import { dnsSubdomain } from '../values/names';
import { matching, Parser, struct, withDefault } from '../values/parse';

const API_GROUP = 'cert-manager.io';

/** A cert-manager issuer that you run yourself. */
export interface IssuerRef {
  /** The issuer's name. */
  readonly name: string;
  /**
   * `Issuer`, which must be in the construct's namespace, `ClusterIssuer`, or an external issuer's kind.
   *
   * @default "Issuer"
   */
  readonly kind?: string;
  /**
   * The API group of an external issuer.
   *
   * @default "cert-manager.io"
   */
  readonly group?: string;
}

export const issuerRef: Parser<Required<IssuerRef>> = struct<IssuerRef>()({
  name: dnsSubdomain,
  kind: withDefault(matching(/^[A-Z][A-Za-z\d]*$/, 'is not a kind; write it like "ClusterIssuer"'), 'Issuer'),
  group: withDefault(dnsSubdomain, API_GROUP),
});

/** The fields of cert-manager's Certificate that the library writes. */
interface CertificateSpec {
  readonly secretName: string;
  readonly commonName: string;
  readonly issuerRef: IssuerRef;
  readonly privateKey: { readonly algorithm: 'ECDSA'; readonly size: 256; readonly rotationPolicy: 'Never' | 'Always' };
  readonly isCA?: boolean;
  readonly duration?: string;
  readonly dnsNames?: string[];
  readonly usages?: string[];
}

/** One end's certificate. Its Secret has the same name, and the keys `tls.crt`, `tls.key` and `ca.crt`. */
export interface LeafCertificate {
  readonly name: string;
  readonly namespace: string;
  readonly commonName: string;
  readonly usage: 'server auth' | 'client auth';
  readonly issuer: IssuerRef;
  readonly dnsNames?: string[];
  /** In Go's notation, such as `2160h`. */
  readonly duration?: string;
}

function add(sink: ObjectSink, kind: string, name: string, namespace: string, spec: object): ApiObject {
  return sink.addObject({ apiVersion: `${API_GROUP}/v1`, kind, metadata: { name, namespace }, spec });
}

/** Adds a self-signed CA for one purpose, and returns the issuer that signs with it. */
export function addCertificateAuthority(sink: ObjectSink, name: string, namespace: string): IssuerRef {
  const issuer = (issuerName: string): IssuerRef => ({ name: issuerName, kind: 'Issuer', group: API_GROUP });
  add(sink, 'Issuer', `${name}-self-signed`, namespace, { selfSigned: {} });
  add(sink, 'Certificate', name, namespace, {
    isCA: true,
    secretName: name,
    commonName: name.slice(0, 64),
    duration: '87600h',
    // A new CA key would void every certificate that was handed out.
    privateKey: { algorithm: 'ECDSA', size: 256, rotationPolicy: 'Never' },
    issuerRef: issuer(`${name}-self-signed`),
  } satisfies CertificateSpec);
  add(sink, 'Issuer', name, namespace, { ca: { secretName: name } });
  return issuer(name);
}

export function addCertificate(sink: ObjectSink, leaf: LeafCertificate): ApiObject {
  return add(sink, 'Certificate', leaf.name, leaf.namespace, {
    secretName: leaf.name,
    commonName: leaf.commonName,
    dnsNames: leaf.dnsNames,
    duration: leaf.duration,
    usages: ['digital signature', leaf.usage],
    privateKey: { algorithm: 'ECDSA', size: 256, rotationPolicy: 'Always' },
    issuerRef: leaf.issuer,
  } satisfies CertificateSpec);
}
