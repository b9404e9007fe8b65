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
  /** The chained istio-cni plugin, on each node that has it. */
  ISTIO_CNI = 'istio-cni',
}

/** Options of `CalicoIdentity.serviceAccount`. The paths are those that its kubeconfig names. */
export interface ServiceAccountIdentityOptions {
  /**
   * The ServiceAccount's name, in Calico's namespace.
   *
   * @default - `calico-cni-plugin` (under Canal, `canal`), `calicoctl` or `istio-cni`
   */
  readonly name?: string;
  /**
   * The file with its token.
   *
   * @default - where a pod has it
   */
  readonly tokenFile?: string;
  /**
   * The file with the cluster's CA.
   *
   * @default - where a pod has it
   */
  readonly caFile?: string;
}

/** Options of `CalicoIdentity.user`. The paths are those that its kubeconfig names. */
export interface UserIdentityOptions {
  /**
   * The user's name, which is the common name of its certificate.
   *
   * @default - `calico-cni`, `calicoctl` or `istio-cni`
   */
  readonly name?: string;
  /** The file with its client certificate. */
  readonly certFile: string;
  /** The file with its private key. */
  readonly keyFile: string;
  /** The file with the cluster's CA. */
  readonly caFile: string;
}

export interface IdentityConfig {
  readonly kind: 'ServiceAccount' | 'User';
  readonly name?: string;
  readonly caFile: string;
  /** The `user` entry of its kubeconfig. */
  readonly credentials: Readonly<Record<string, string>>;
}

const IN_POD = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Who a client is to the API server. Either way it gets only the rights that it needs. */
export class CalicoIdentity {
  /** A ServiceAccount, which the install creates. */
  public static serviceAccount(options: ServiceAccountIdentityOptions = {}): CalicoIdentity {
    const { name, tokenFile, caFile } = struct<ServiceAccountIdentityOptions>()({
      name: optional(dnsSubdomain),
      tokenFile: withDefault(absolutePath, `${IN_POD}/token`),
      caFile: withDefault(absolutePath, `${IN_POD}/ca.crt`),
    })(options, new PropPath('CalicoIdentity.serviceAccount'));
    return new CalicoIdentity({ kind: 'ServiceAccount', name, caFile, credentials: { tokenFile } });
  }

  /** A user with a client certificate, which you issue. */
  public static user(options: UserIdentityOptions): CalicoIdentity {
    const { name, certFile, keyFile, caFile } = struct<UserIdentityOptions>()({
      name: optional(
        matching(
          /^(?!system:)[!-~]{1,64}$/,
          'is not a name for a user of its own; use at most 64 plain characters, not starting with "system:"',
        ),
      ),
      certFile: absolutePath,
      keyFile: absolutePath,
      caFile: absolutePath,
    })(options, new PropPath('CalicoIdentity.user'));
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
   * The CNI plugin. As a user, it reads `calico-cni.kubeconfig` in the CNI configuration directory, which you put on each node.
   *
   * @default - a ServiceAccount, whose kubeconfig Calico writes and renews itself
   */
  readonly cni?: CalicoIdentity;
  /**
   * calicoctl.
   *
   * @default - none
   */
  readonly calicoctl?: CalicoIdentity;
  /**
   * The istio-cni plugin.
   *
   * @default - a ServiceAccount where `cniPlugins` has that plugin, else none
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
