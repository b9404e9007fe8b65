import { join } from 'path';
import { Cluster } from './cluster';
import { Result, RunOptions } from './process';
import { KubernetesVersion } from './tools';

/** etcd and kube-apiserver on loopback, with RBAC and no controllers. */
export class ApiServer extends Cluster {
  /** Runs `body` with an empty server of its own. */
  public static async with<T>(version: KubernetesVersion, body: (server: ApiServer) => Promise<T>): Promise<T> {
    const server = new ApiServer(version);
    try {
      await server.up();
      return await body(server);
    } finally {
      await server.down();
    }
  }

  /** @param flags for kube-apiserver */
  constructor(
    version: KubernetesVersion,
    private readonly flags: readonly string[] = [],
  ) {
    super('apiserver', version);
  }

  public get kubeconfig(): string {
    return join(this.dir, 'kubeconfig');
  }

  public async up(): Promise<void> {
    await this.exclusively('up', ['--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112', ...this.flags]);
  }

  public async stopApiServer(): Promise<void> {
    await this.exclusively('stop');
  }

  public async startApiServer(): Promise<void> {
    await this.exclusively('start');
  }

  protected async asAdmin(command: readonly string[], options: RunOptions = {}): Promise<Result> {
    return this.attempt(command, {
      ...options,
      env: { KUBECONFIG: this.kubeconfig, KUBECACHEDIR: join(this.dir, 'cache'), ...options.env },
    });
  }
}

/** An API server that is up for the tests of the enclosing file or `describe`. */
export function useApiServer(version: KubernetesVersion, flags?: readonly string[]): ApiServer {
  const server = new ApiServer(version, flags);
  beforeAll(() => server.up());
  afterAll(() => server.down());
  return server;
}
