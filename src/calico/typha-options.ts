import { IssuerRef, issuerRef } from '../kube/certificates';
import { WORKLOAD_FIELDS, WorkloadOptions } from '../kube/workload-options';
import { instanceOf } from '../values/instance';
import { dnsSubdomain } from '../values/names';
import { integer, matching, optional, Parser, refine, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Options of `TyphaTls.certManager`. */
export interface TyphaCertManagerOptions {
  /**
   * A CA issuer for Typha alone: whoever gets a certificate from it can read all of Calico's data.
   *
   * @default - a self-signed CA of its own
   */
  readonly issuer?: IssuerRef;
}

/** Options of `TyphaTls.fromSecrets`. Each Secret is in Calico's namespace, with the keys `tls.crt`, `tls.key` and `ca.crt`. */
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

export interface TyphaTlsConfig extends Required<TyphaSecretsOptions> {
  /** Set where cert-manager fills the Secrets. */
  readonly certManager?: TyphaCertManagerOptions;
}

/** Where the certificates for mutual TLS between calico-node and Typha come from. */
export class TyphaTls {
  /** From cert-manager, which on a new cluster must run on the host network: there is no pod network until it has issued them. */
  public static certManager(options: TyphaCertManagerOptions = {}): TyphaTls {
    const propPath = new PropPath('TyphaTls.certManager');
    const certManager = struct<TyphaCertManagerOptions>()({ issuer: optional(issuerRef) })(options, propPath);
    return new TyphaTls({
      ...parseSecrets({ serverSecretName: 'calico-typha-tls', clientSecretName: 'calico-node-tls' }, propPath),
      certManager,
    });
  }

  /** From Secrets that you create. */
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

/** Typha, which shields the API server from one watch per node. Upstream advises it above 50 nodes. */
export interface TyphaOptions extends WorkloadOptions {
  /**
   * How many to run; at most one fits on a node.
   *
   * @default - from `nodeCount`, which is then required
   */
  readonly replicas?: number;
  /**
   * How many nodes the cluster is expected to have.
   *
   * @default - unknown
   */
  readonly nodeCount?: number;
  /**
   * Mutual TLS. Without it, whoever reaches port 5473 of a node can read all of Calico's data.
   *
   * @default - none, with a warning
   */
  readonly tls?: TyphaTls;
}

/** The number that Calico's operator would run. */
function replicasFor(nodeCount: number): number {
  if (nodeCount <= 4) return nodeCount <= 2 ? 1 : 2;
  return Math.max(3, Math.floor(nodeCount / 200) + 2);
}

const typhaTls: Parser<TyphaTls> = instanceOf(
  () => TyphaTls,
  'TyphaTls.certManager() or TyphaTls.fromSecrets(options)',
);

export const typhaOptions = refine(
  struct<TyphaOptions>()({
    ...WORKLOAD_FIELDS,
    replicas: optional(integer(1, 1000)),
    nodeCount: optional(integer(1, 100_000)),
    tls: optional(typhaTls),
  }),
  (parsed, propPath) => ({
    ...parsed,
    replicas:
      parsed.replicas ?? replicasFor(parsed.nodeCount ?? propPath.error('has no size; give replicas or nodeCount')),
    tls: parsed.tls?._config,
  }),
);

export type TyphaConfig = ReturnType<typeof typhaOptions>;
