import { instanceOf } from '../values/instance';
import { absolutePath, dnsSubdomain } from '../values/names';
import { matching, optional, Parser, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A program outside Calico's pods that talks to the API server. */
export enum CalicoClient {
  /** Calico's CNI plugin, on each node. */
  CNI = 'calico-cni',
  /** The command line tool. */
  CALICOCTL = 'calicoctl',
  /** The chained istio-cni plugin, on each node where it is installed. */
  ISTIO_CNI = 'istio-cni',
}

/** Options of `CalicoIdentity.serviceAccount`. The file paths are written into the client's kubeconfig. */
export interface ServiceAccountIdentityOptions {
  /**
   * The ServiceAccount's name, in Calico's namespace.
   *
   * @default - `calico-cni-plugin` (under Canal, `canal`), `calicoctl` or `istio-cni`
   */
  readonly name?: string;
  /**
   * The file with the ServiceAccount's token.
   *
   * @default - the path at which Kubernetes mounts the file in a pod
   */
  readonly tokenFile?: string;
  /**
   * The file with the cluster's CA.
   *
   * @default - the path at which Kubernetes mounts the file in a pod
   */
  readonly caFile?: string;
}

/** Options of `CalicoIdentity.user`. The file paths are written into the client's kubeconfig. */
export interface UserIdentityOptions {
  /**
   * The user's name, which is the common name of its certificate.
   *
   * @default - `calico-cni`, `calicoctl` or `istio-cni`
   */
  readonly name?: string;
  /** The file with the user's client certificate. */
  readonly certFile: string;
  /** The file with the user's private key. */
  readonly keyFile: string;
  /** The file with the cluster's CA. */
  readonly caFile: string;
}

export interface IdentityConfig {
  readonly kind: 'ServiceAccount' | 'User';
  readonly name?: string;
  readonly caFile: string;
  /** The `user` entry of the kubeconfig. */
  readonly credentials: Readonly<Record<string, string>>;
}

const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

const parseServiceAccount = struct<ServiceAccountIdentityOptions>()({
  name: optional(dnsSubdomain),
  tokenFile: withDefault(absolutePath, `${SERVICE_ACCOUNT_DIR}/token`),
  caFile: withDefault(absolutePath, `${SERVICE_ACCOUNT_DIR}/ca.crt`),
});

const userName = matching(
  /^(?!system:)[!-~]{1,64}$/,
  'is not a name for a user of its own; use at most 64 plain characters, not starting with "system:"',
);

const parseUser = struct<UserIdentityOptions>()({
  name: optional(userName),
  certFile: absolutePath,
  keyFile: absolutePath,
  caFile: absolutePath,
});

/** How a client authenticates to the API server. With either kind, the client gets only the permissions it needs. */
export class CalicoIdentity {
  /** A ServiceAccount, which the install creates. */
  public static serviceAccount(options: ServiceAccountIdentityOptions = {}): CalicoIdentity {
    const { name, tokenFile, caFile } = parseServiceAccount(options, new PropPath('CalicoIdentity.serviceAccount'));
    return new CalicoIdentity({ kind: 'ServiceAccount', name, caFile, credentials: { tokenFile } });
  }

  /** A user with a client certificate, which you issue. */
  public static user(options: UserIdentityOptions): CalicoIdentity {
    const { name, certFile, keyFile, caFile } = parseUser(options, new PropPath('CalicoIdentity.user'));
    return new CalicoIdentity({
      kind: 'User',
      name,
      caFile,
      credentials: { 'client-certificate': certFile, 'client-key': keyFile },
    });
  }

  /** @internal */
  public readonly _config: IdentityConfig;

  private constructor(config: IdentityConfig) {
    this._config = config;
  }
}

/** The identities of the programs that run outside Calico's pods. */
export interface CalicoIdentities {
  /**
   * The identity of the CNI plugin. With `CalicoIdentity.user`, put its kubeconfig on each node, as
   * `calico-cni.kubeconfig` in the CNI configuration directory.
   *
   * @default - a ServiceAccount, whose kubeconfig Calico writes and renews itself
   */
  readonly cni?: CalicoIdentity;
  /**
   * The identity of calicoctl.
   *
   * @default - none
   */
  readonly calicoctl?: CalicoIdentity;
  /**
   * The identity of the istio-cni plugin.
   *
   * @default - a ServiceAccount if `cniPlugins` has that plugin, else none
   */
  readonly istioCni?: CalicoIdentity;
}

const identity: Parser<CalicoIdentity | undefined> = optional(
  instanceOf(() => CalicoIdentity, 'CalicoIdentity.serviceAccount() or CalicoIdentity.user(options)'),
);

export const calicoIdentities: Parser<CalicoIdentities> = struct<CalicoIdentities>()({
  cni: identity,
  calicoctl: identity,
  istioCni: identity,
});
