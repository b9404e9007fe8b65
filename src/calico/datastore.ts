import { formatHostAndPort, hostAndPort } from '../values/host-and-port';
import { instanceOf } from '../values/instance';
import { dataKey, dnsSubdomain } from '../values/names';
import { distinct, nonEmptyListOf, optional, Parser, struct, text, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Options of `CalicoDatastore.etcd`. */
export interface EtcdDatastoreOptions {
  /** The client URLs, such as `https://192.168.0.10:2379`. */
  readonly endpoints: string[];
  /**
   * The name of a Secret in Calico's namespace that holds etcd's CA and a client certificate. Required for `https`.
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
  const match = /^(?<scheme>https?):\/\/(?<authority>.*?)\/*$/i.exec(text(value, propPath));
  if (!match) return propPath.invalid(value, `is not a URL; ${fix}`);
  const { scheme, authority } = match.groups!;
  const address = hostAndPort(authority, propPath);
  if (address.port === undefined) propPath.invalid(value, `has no port; ${fix}`);
  return `${scheme.toLowerCase()}://${formatHostAndPort(address)}`;
};

const parseEtcd = struct<EtcdDatastoreOptions>()({
  endpoints: distinct(nonEmptyListOf(clientUrl)),
  secretName: optional(dnsSubdomain),
  caKey: withDefault(dataKey, 'etcd-ca'),
  certificateKey: withDefault(dataKey, 'etcd-cert'),
  privateKeyKey: withDefault(dataKey, 'etcd-key'),
});

export type EtcdConfig = ReturnType<typeof parseEtcd>;

/** Where Calico keeps its data. A running install cannot switch to the other datastore. */
export class CalicoDatastore {
  /** Keeps Calico's data in Kubernetes custom resources. */
  public static kubernetes(): CalicoDatastore {
    return new CalicoDatastore();
  }

  /**
   * Keeps Calico's data in etcd. Pools, BGP peers and Calico policies are then not Kubernetes objects; write them with
   * calicoctl.
   */
  public static etcd(options: EtcdDatastoreOptions): CalicoDatastore {
    const propPath = new PropPath('CalicoDatastore.etcd');
    const etcd = parseEtcd(options, propPath);
    checkEndpointSchemes(etcd, propPath.at('endpoints'));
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

/** An `https` endpoint needs the Secret, and an `http` endpoint would ignore it. */
function checkEndpointSchemes({ endpoints, secretName }: EtcdConfig, propPath: PropPath): void {
  endpoints.forEach((url, index) => {
    const usesTls = url.startsWith('https');
    if (usesTls && !secretName) {
      propPath.at(index).invalid(url, "needs etcd's CA and a client certificate; give secretName");
    }
    if (!usesTls && secretName) {
      propPath.at(index).invalid(url, 'would not use the certificates of secretName; write it with "https://"');
    }
  });
}
