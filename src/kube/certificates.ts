import { ApiObject } from 'cdk8s';
import { Manifest, ObjectSink } from './manifest';
import { dnsSubdomain } from '../values/names';
import { matching, Parser, struct, withDefault } from '../values/parse';

const API_GROUP = 'cert-manager.io';
const MAX_COMMON_NAME_LENGTH = 64;
const TEN_YEARS = '87600h';

/** A cert-manager issuer that you run yourself. */
export interface IssuerRef {
  /** The issuer's name. */
  readonly name: string;
  /**
   * The issuer's kind: `Issuer`, `ClusterIssuer`, or the kind of an external issuer.
   *
   * An `Issuer` must be in the construct's namespace.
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

/** A server or client certificate. Its Secret has the same name, and the keys `tls.crt`, `tls.key` and `ca.crt`. */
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

/** Adds a self-signed CA for one purpose, and returns the issuer that signs with that CA. */
export function addCertificateAuthority(sink: ObjectSink, name: string, namespace: string): IssuerRef {
  const selfSignedIssuer = addIssuer(sink, `${name}-self-signed`, namespace, { selfSigned: {} });
  sink.addObject(caCertificate(name, namespace, selfSignedIssuer));
  return addIssuer(sink, name, namespace, { ca: { secretName: name } });
}

export function addCertificate(sink: ObjectSink, leaf: LeafCertificate): ApiObject {
  return sink.addObject(leafCertificate(leaf));
}

function addIssuer(sink: ObjectSink, name: string, namespace: string, spec: object): IssuerRef {
  sink.addObject({ apiVersion: `${API_GROUP}/v1`, kind: 'Issuer', metadata: { name, namespace }, spec });
  return { name, kind: 'Issuer', group: API_GROUP };
}

function caCertificate(name: string, namespace: string, issuer: IssuerRef): Manifest {
  return certificate(name, namespace, {
    isCA: true,
    secretName: name,
    commonName: name.slice(0, MAX_COMMON_NAME_LENGTH),
    duration: TEN_YEARS,
    // A new CA key would invalidate every certificate that was issued.
    privateKey: { algorithm: 'ECDSA', size: 256, rotationPolicy: 'Never' },
    issuerRef: issuer,
  });
}

function leafCertificate(leaf: LeafCertificate): Manifest {
  return certificate(leaf.name, leaf.namespace, {
    secretName: leaf.name,
    commonName: leaf.commonName,
    dnsNames: leaf.dnsNames,
    duration: leaf.duration,
    usages: ['digital signature', leaf.usage],
    privateKey: { algorithm: 'ECDSA', size: 256, rotationPolicy: 'Always' },
    issuerRef: leaf.issuer,
  });
}

function certificate(name: string, namespace: string, spec: CertificateSpec): Manifest {
  return { apiVersion: `${API_GROUP}/v1`, kind: 'Certificate', metadata: { name, namespace }, spec };
}
