import { execFile, ExecFileException } from 'child_process';
import { isSecret, KubeObject, titleOf } from './objects';
import { itemsOf } from '../analysis/manifest-reader';
import { shorten } from '../values/prop-path';

/** V8 holds no longer string. */
const MAX_OUTPUT_MEBIBYTES = 500;
const MAX_ERROR_LENGTH = 4000;
/** For all requests of one call. A credential plugin that waits for a login must not hang a pipeline. */
const CALL_LIMIT_MINUTES = 15;

export interface KubectlOptions {
  readonly context?: string;
  readonly kubeconfig?: string;
}

/** kubectl ran, and failed. */
export class KubectlError extends Error {
  /**
   * @param detail what kubectl wrote to standard error
   * @param stdout never to be shown: after a template has failed, it holds the object's data, also a Secret's
   */
  constructor(
    verb: string,
    public readonly detail: string,
    public readonly stdout: string,
  ) {
    super(`kubectl ${verb} failed: ${detail}`);
  }

  /** Whether someone else wrote the object first, so that reading it again and retrying may succeed. */
  public get isConflict(): boolean {
    return /\((Conflict|AlreadyExists)\)/.test(this.detail);
  }
}

/** The only way to the cluster: the `kubectl` on the PATH. */
export class Kubectl {
  /** Fixes the context, so that a `kubectl config use-context` in another terminal cannot move a run. */
  public static async connect({ context, kubeconfig }: KubectlOptions): Promise<Kubectl> {
    const fileFlags = kubeconfig === undefined ? [] : [`--kubeconfig=${kubeconfig}`];
    const config = await new Kubectl(fileFlags).json(['config', 'view', '--output=json']);
    const name: string = context ?? config['current-context'];
    // In a pod, kubectl uses the ServiceAccount, but only if it is given no flag about the connection.
    if (!name && process.env.KUBERNETES_SERVICE_HOST) return new Kubectl(fileFlags);

    const contexts: any[] = config.contexts ?? [];
    const chosen = contexts.find((each) => each.name === name);
    if (!chosen) {
      const problem = name ? `kubectl has no context "${name}"` : 'kubectl has no current context';
      throw new Error(`${problem}; give --kubeconfig, or a --context that "kubectl config get-contexts" lists`);
    }
    return new Kubectl([...fileFlags, `--context=${name}`, '--request-timeout=2m'], name, chosen.context?.namespace);
  }

  /** @param defaultNamespace that of an object which names none */
  private constructor(
    private readonly flags: readonly string[],
    public readonly context: string = 'in-cluster',
    public readonly defaultNamespace: string = 'default',
  ) {}

  public inNamespace(namespace: string): Kubectl {
    return new Kubectl([...this.flags, `--namespace=${namespace}`], this.context, namespace);
  }

  public run(args: readonly string[], input: string = ''): Promise<string> {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const argsWithFlags = [...args.slice(0, end), ...this.flags, ...args.slice(end)];
    const options = {
      env: process.env,
      maxBuffer: MAX_OUTPUT_MEBIBYTES * 2 ** 20,
      timeout: CALL_LIMIT_MINUTES * 60_000,
      killSignal: 'SIGKILL',
    } as const;
    return new Promise((resolve, reject) => {
      const child = execFile('kubectl', argsWithFlags, options, (error, stdout, stderr) => {
        if (error) reject(describeFailure(args[0], error, stdout, stderr));
        else resolve(stdout);
      });
      // A kubectl that fails early reads no input, and its own error says more than the broken pipe.
      child.stdin!.on('error', () => undefined).end(input);
    });
  }

  public async json(args: readonly string[]): Promise<any> {
    return JSON.parse(await this.run(args));
  }

  /** The objects that `kubectl get ARGS` finds. */
  public async get(args: readonly string[]): Promise<KubeObject[]> {
    return objectsIn(await this.run(['get', ...args, '--output=json', '--show-managed-fields']));
  }

  /** The live versions of those of the objects that exist. */
  public reread(objects: readonly KubeObject[]): Promise<KubeObject[]> {
    const args = ['get', '--ignore-not-found', '--output=json', '--show-managed-fields', '--filename=-'];
    return objects.length === 0 ? Promise.resolve([]) : this.run(args, namesOf(objects)).then(objectsIn);
  }

  /** Runs `apply`, `replace` or `create` on objects, in their order, and returns what the server made of them. */
  public async write(args: readonly string[], objects: readonly KubeObject[]): Promise<KubeObject[]> {
    const send = async (items: readonly KubeObject[]): Promise<KubeObject[]> =>
      items.length === 0 ? [] : objectsIn(await this.run([...args, '--output=json', '--filename=-'], listOf(items)));
    const secrets = objects.filter(isSecret);
    const writtenSecrets = await send(secrets).catch((error) => withoutValues(error, args[0], secrets));
    return [...writtenSecrets, ...(await send(objects.filter((object) => !isSecret(object))))];
  }

  /** Does not wait for the objects' pods or finalizers. */
  public async delete(objects: readonly KubeObject[]): Promise<void> {
    await this.run(['delete', '--ignore-not-found', '--wait=false', '--filename=-'], namesOf(objects));
  }
}

function listOf(items: readonly object[]): string {
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}

function namesOf(objects: readonly KubeObject[]): string {
  return listOf(
    objects.map(({ apiVersion, kind, metadata: { namespace, name } }) => ({
      apiVersion,
      kind,
      metadata: { namespace, name },
    })),
  );
}

/** `get` and `apply` print one List, but `replace` prints one indented object after another. */
function objectsIn(output: string): KubeObject[] {
  const documents = output.split(/\n(?=\{\r?\n)/).filter((text) => text.trim() !== '');
  return documents.flatMap((text) => itemsOf(JSON.parse(text)));
}

function describeFailure(verb: string, error: ExecFileException, stdout: string, stderr: string): Error {
  if (error.code === 'ENOENT') return new Error('kubectl is not on the PATH; install it, in version 1.25 or later');
  if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') {
    return new Error(`kubectl ${verb} printed more than the limit of ${MAX_OUTPUT_MEBIBYTES} MiB`);
  }
  if (error.killed) return new Error(`kubectl ${verb} did not end within ${CALL_LIMIT_MINUTES} minutes`);
  // Leaves out client-go's log lines, such as `E0102 15:04:05.000000`, which only repeat the error.
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !/^([IWE]\d{4} |Warning:)/.test(line));
  const detail = lines.join(' ') || `it ended with ${error.signal ?? error.code}`;
  return new KubectlError(verb, shorten(detail, MAX_ERROR_LENGTH), stdout);
}

/** An error about a Secret may quote its values, so only the reason's name is passed on. */
function withoutValues(error: unknown, verb: string, secrets: readonly KubeObject[]): never {
  if (!(error instanceof KubectlError)) throw error;
  const reason = /Error from server (\(\w+\))/.exec(error.detail)?.[1] ?? '(no reason given)';
  const subject = secrets.map(titleOf).join(' or ');
  const fix = 'the message may quote a value, so see it with "kubectl apply --server-side --dry-run=server"';
  throw new KubectlError(verb, `${subject} was not accepted ${reason}; ${fix}`, '');
}
