import { ApiObject } from 'cdk8s';
import { Manifest, ObjectSink, SYNC_WAVE } from './manifest';
import { dnsSubdomain } from '../values/names';
import { matching, Parser, refine, struct, withDefault } from '../values/parse';

const API_GROUP = 'cert-manager.io';
const MAX_COMMON_NAME_LENGTH = 64;
const TEN_YEARS = '87600h';

/**
 * Argo CD fails a sync in which an Issuer is Degraded, as it is until its CA exists. So each object of a CA comes one
 * wave after the one that it needs, and all come before wave 0, which has the pods and their certificates.
 */
const CA_WAVES = { selfSignedIssuer: -3, certificate: -2, issuer: -1 };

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

const issuerFields = struct<IssuerRef>()({
  name: dnsSubdomain,
  kind: withDefault(matching(/^[A-Z][A-Za-z\d]*$/, 'is not a kind; write it like "ClusterIssuer"'), 'Issuer'),
  group: withDefault(dnsSubdomain, API_GROUP),
});

export const issuerRef: Parser<Required<IssuerRef>> = refine(issuerFields, (issuer, propPath) => {
  if (issuer.group === API_GROUP && !['Issuer', 'ClusterIssuer'].includes(issuer.kind)) {
    const fix = "use Issuer or ClusterIssuer, or give the external issuer's group";
    propPath.at('kind').invalid(issuer.kind, `is no kind of ${API_GROUP}, so nothing would sign; ${fix}`);
  }
  return issuer;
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
  const selfSignedName = `${name}-self-signed`;
  sink.addObject(inWave(CA_WAVES.selfSignedIssuer, issuerManifest(selfSignedName, namespace, { selfSigned: {} })));
  sink.addObject(inWave(CA_WAVES.certificate, caCertificate(name, namespace, refToIssuer(selfSignedName))));
  sink.addObject(inWave(CA_WAVES.issuer, issuerManifest(name, namespace, { ca: { secretName: name } })));
  return refToIssuer(name);
}

export function addCertificate(sink: ObjectSink, leaf: LeafCertificate): ApiObject {
  return sink.addObject(leafCertificate(leaf));
}

function inWave(wave: number, manifest: Manifest): Manifest {
  return { ...manifest, metadata: { ...manifest.metadata, annotations: { [SYNC_WAVE]: String(wave) } } };
}

function issuerManifest(name: string, namespace: string, spec: object): Manifest {
  return { apiVersion: `${API_GROUP}/v1`, kind: 'Issuer', metadata: { name, namespace }, spec };
}

function refToIssuer(name: string): IssuerRef {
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
