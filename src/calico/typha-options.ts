import { IssuerRef, issuerRef } from '../kube/certificates';
import { WORKLOAD_FIELDS, WorkloadOptions } from '../kube/workload-options';
import { instanceOf } from '../values/instance';
import { dnsSubdomain } from '../values/names';
import { integer, matching, optional, Parser, refine, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Options of `TyphaTls.certManager`. */
export interface TyphaCertManagerOptions {
  /**
   * A CA issuer used only for Typha. Anyone who gets a certificate from this issuer can read all of Calico's data.
   *
   * @default - a new self-signed CA
   */
  readonly issuer?: IssuerRef;
}

/**
 * Options of `TyphaTls.fromSecrets`. Each Secret is in Calico's namespace, with the keys `tls.crt`, `tls.key` and
 * `ca.crt`.
 */
export interface TyphaSecretsOptions {
  /** The Secret with Typha's certificate, which needs the usage `serverAuth`. */
  readonly serverSecretName: string;
  /** The Secret with calico-node's certificate, which needs the usage `clientAuth`. */
  readonly clientSecretName: string;
  /**
   * The common name in Typha's certificate.
   *
   * @default "calico-typha"
   */
  readonly serverCommonName?: string;
  /**
   * The common name in calico-node's certificate.
   *
   * @default "calico-node"
   */
  readonly clientCommonName?: string;
}

const commonName = matching(/^[ -~]{1,64}$/, 'is not a common name; use at most 64 plain characters');

const parseSecrets = struct<TyphaSecretsOptions>()({
  serverSecretName: dnsSubdomain,
  clientSecretName: dnsSubdomain,
  serverCommonName: withDefault(commonName, 'calico-typha'),
  clientCommonName: withDefault(commonName, 'calico-node'),
});

const parseCertManager = struct<TyphaCertManagerOptions>()({ issuer: optional(issuerRef) });

const CERT_MANAGER_SECRETS = { serverSecretName: 'calico-typha-tls', clientSecretName: 'calico-node-tls' };

export interface TyphaTlsConfig extends Required<TyphaSecretsOptions> {
  /** Set if cert-manager fills the Secrets. */
  readonly certManager?: TyphaCertManagerOptions;
}

/** Where the certificates for mutual TLS between calico-node and Typha come from. */
export class TyphaTls {
  /**
   * Has cert-manager issue the certificates. On a new cluster, cert-manager must run on the host network, because there
   * is no pod network until the certificates exist.
   */
  public static certManager(options: TyphaCertManagerOptions = {}): TyphaTls {
    const propPath = new PropPath('TyphaTls.certManager');
    const certManager = parseCertManager(options, propPath);
    const secrets = parseSecrets(CERT_MANAGER_SECRETS, propPath);
    return new TyphaTls({ ...secrets, certManager });
  }

  /** Reads the certificates from Secrets that you create. */
  public static fromSecrets(options: TyphaSecretsOptions): TyphaTls {
    const propPath = new PropPath('TyphaTls.fromSecrets');
    const config = parseSecrets(options, propPath);
    if (config.clientSecretName === config.serverSecretName) {
      propPath
        .at('clientSecretName')
        .invalid(config.clientSecretName, "is Typha's own, so any node could pose as Typha; use a Secret for each end");
    }
    return new TyphaTls(config);
  }

  /** @internal */
  public readonly _config: TyphaTlsConfig;

  private constructor(config: TyphaTlsConfig) {
    this._config = config;
  }
}

/** Options of Typha, which saves the API server one watch per node. Calico recommends Typha above 50 nodes. */
export interface TyphaOptions extends WorkloadOptions {
  /**
   * The number of Typha pods. At most one fits on a node.
   *
   * @default - computed from `nodeCount`, which is then required
   */
  readonly replicas?: number;
  /**
   * How many nodes the cluster is expected to have.
   *
   * @default - unknown
   */
  readonly nodeCount?: number;
  /**
   * Mutual TLS between calico-node and Typha. Without TLS, anyone who reaches port 5473 of a node can read all of
   * Calico's data.
   *
   * @default - none, which is a hazard
   */
  readonly tls?: TyphaTls;
}

/** The number of Typha pods that Calico's operator would run. */
function replicasFor(nodeCount: number): number {
  if (nodeCount <= 2) return 1;
  if (nodeCount <= 4) return 2;
  return Math.max(3, Math.floor(nodeCount / 200) + 2);
}

const typhaTls: Parser<TyphaTls> = instanceOf(
  () => TyphaTls,
  'TyphaTls.certManager() or TyphaTls.fromSecrets(options)',
);

const parseOptions = struct<TyphaOptions>()({
  ...WORKLOAD_FIELDS,
  replicas: optional(integer(1, 1000)),
  nodeCount: optional(integer(1, 100_000)),
  tls: optional(typhaTls),
});

function resolveReplicas({ replicas, nodeCount }: ReturnType<typeof parseOptions>, propPath: PropPath): number {
  if (replicas !== undefined) return replicas;
  if (nodeCount !== undefined) return replicasFor(nodeCount);
  return propPath.error('has no size; give replicas or nodeCount');
}

export const typhaOptions = refine(parseOptions, (parsed, propPath) => ({
  ...parsed,
  replicas: resolveReplicas(parsed, propPath),
  tls: parsed.tls?._config,
}));

export type TyphaConfig = ReturnType<typeof typhaOptions>;
