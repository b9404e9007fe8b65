import { formatHostAndPort, hostAndPort } from '../values/host-and-port';
import { instanceOf } from '../values/instance';
import { dataKey, dnsSubdomain } from '../values/names';
import { distinct, nonEmptyListOf, optional, Parser, rawText, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Options of `CalicoDatastore.etcd`. */
export interface EtcdDatastoreOptions {
  /** The client URLs, such as `https://192.168.0.10:2379`. */
  readonly endpoints: string[];
  /**
   * The Secret in Calico's namespace with etcd's CA and a client certificate. Required for `https`.
   *
   * @default - no TLS
   */
  readonly secretName?: string;
  /**
   * The Secret's key that holds the CA.
   *
   * @default "etcd-ca"
   */
  readonly caKey?: string;
  /**
   * The Secret's key that holds the client certificate.
   *
   * @default "etcd-cert"
   */
  readonly certificateKey?: string;
  /**
   * The Secret's key that holds the private key.
   *
   * @default "etcd-key"
   */
  readonly privateKeyKey?: string;
}

const clientUrl: Parser<string> = (value, propPath) => {
  const fix = 'write it like "https://192.168.0.10:2379"';
  const [, scheme, rest] =
    /^(https?):\/\/(.*?)\/*$/i.exec(rawText(value, propPath)) ?? propPath.invalid(value, `is not a URL; ${fix}`);
  const address = hostAndPort(rest, propPath);
  return address.port === undefined
    ? propPath.invalid(value, `has no port; ${fix}`)
    : `${scheme.toLowerCase()}://${formatHostAndPort(address)}`;
};

const parseEtcd = struct<EtcdDatastoreOptions>()({
  endpoints: distinct(nonEmptyListOf(clientUrl)),
  secretName: optional(dnsSubdomain),
  caKey: withDefault(dataKey, 'etcd-ca'),
  certificateKey: withDefault(dataKey, 'etcd-cert'),
  privateKeyKey: withDefault(dataKey, 'etcd-key'),
});

export type EtcdConfig = ReturnType<typeof parseEtcd>;

/** Where Calico keeps its data. An install cannot change from one to the other. */
export class CalicoDatastore {
  /** In custom resources. */
  public static kubernetes(): CalicoDatastore {
    return new CalicoDatastore();
  }

  /** In etcd. Pools, peers and Calico's policies are then no Kubernetes objects, and are written with calicoctl. */
  public static etcd(options: EtcdDatastoreOptions): CalicoDatastore {
    const propPath = new PropPath('CalicoDatastore.etcd');
    const etcd = parseEtcd(options, propPath);
    etcd.endpoints.forEach((url, index) => {
      const at = propPath.at('endpoints').at(index);
      if (url.startsWith('https') && !etcd.secretName) {
        at.invalid(url, "needs etcd's CA and a client certificate; give secretName");
      }
      if (!url.startsWith('https') && etcd.secretName) {
        at.invalid(url, 'would not use the certificates of secretName; write it with "https://"');
      }
    });
    return new CalicoDatastore(etcd);
  }

  /** @internal */
  public readonly _etcd?: EtcdConfig;

  private constructor(etcd?: EtcdConfig) {
    this._etcd = etcd;
  }
}

export const calicoDatastore: Parser<CalicoDatastore> = instanceOf(
  () => CalicoDatastore,
  'CalicoDatastore.kubernetes() or CalicoDatastore.etcd(options)',
);
