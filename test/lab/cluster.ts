import { cpSync, mkdtempSync, readdirSync } from 'fs';
import { join } from 'path';
import { commandBundle } from './command-bundle';
import { eventually } from './eventually';
import { attempt, outputOf, Result, run, RunOptions } from './process';
import { stateFolder } from './run-folder';
import { KubernetesVersion, toolEnv } from './tools';
import { commandsUnder } from '../support/doc-commands';

/** The docs' commands for applying `dist/` with kubectl alone. An app with no CRD file needs only the last. */
function kubectlApplyCommands(hasCrds: boolean): string {
  const commands = commandsUnder('gitops.md', 'A file for each chart').trim().split('\n');
  return commands.slice(hasCrds ? 0 : -1).join(' && ');
}

/** What a lone API server and a lab have in common: a script that starts them, and kubectl as the cluster's admin. */
export abstract class Cluster {
  private folder?: string;

  protected constructor(
    private readonly script: 'lab' | 'apiserver',
    public readonly version: KubernetesVersion,
  ) {}

  /** Holds its state and logs until the run ends. Tests may put files there: every lab host sees them. */
  public get dir(): string {
    return (this.folder ??= stateFolder(this.script));
  }

  /** Runs a command on the machine, or the lab's control host, where `kubectl` reaches this cluster. */
  protected abstract asAdmin(command: readonly string[], options?: RunOptions): Promise<Result>;

  public async down(): Promise<void> {
    if (this.folder) await this.exclusively('down');
  }

  /** Kills the API server. etcd keeps its data. */
  public abstract stopApiServer(): Promise<void>;

  public abstract startApiServer(): Promise<void>;

  /** The trimmed output of kubectl, which has to succeed. */
  public async kubectl(args: readonly string[], options?: RunOptions): Promise<string> {
    return outputOf(['kubectl', ...args], await this.tryKubectl(args, options));
  }

  public async tryKubectl(args: readonly string[], options?: RunOptions): Promise<Result> {
    return this.asAdmin(['kubectl', ...args], options);
  }

  /** Runs the command `cdk8s-netfabric` as the cluster's admin. */
  public async netfabric(args: readonly string[], options?: RunOptions): Promise<Result> {
    return this.asAdmin([process.execPath, commandBundle(), ...args], options);
  }

  /** `kubectl get ARGS -o json`, parsed. */
  public async get<T = any>(...args: string[]): Promise<T> {
    return JSON.parse(await this.kubectl(['get', ...args, '--output=json']));
  }

  /** Applies YAML text, or objects, unchanged. */
  public async apply(manifest: string | readonly object[]): Promise<string> {
    const input =
      typeof manifest === 'string' ? manifest : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifest });
    return this.kubectl(['apply', '--validate=strict', '--filename=-'], { input });
  }

  /** Applies a cdk8s output folder, unchanged, with the docs' kubectl commands or with others that apply `dist/`. */
  public async applyFolder(folder: string, commands?: string): Promise<string> {
    return outputOf(['applying', folder], await this.tryApplyFolder(folder, commands));
  }

  public async tryApplyFolder(folder: string, commands?: string): Promise<Result> {
    const cwd = mkdtempSync(join(this.dir, 'app-'));
    cpSync(folder, join(cwd, 'dist'), { recursive: true });
    const hasCrds = readdirSync(folder).some((file) => file.includes('crds'));
    return this.asAdmin(['sh', '-ec', commands ?? kubectlApplyCommands(hasCrds)], { cwd });
  }

  /** Applies a file of another project's CRDs and waits until they are served. */
  public async installCrds(file: string): Promise<void> {
    await this.kubectl(['apply', '--server-side', '--filename', file]);
    await this.awaitCrds();
  }

  /** Waits until every CRD is served. Unlike `kubectl wait`, it takes one request for all of them. */
  public async awaitCrds(): Promise<void> {
    const states =
      '{range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Established")].status}{"\\n"}{end}';
    await eventually(async () => {
      const waiting = (await this.kubectl(['get', 'crds', `--output=jsonpath=${states}`]))
        .split('\n')
        .filter((line) => !line.endsWith('=True'));
      if (waiting.length > 0) throw new Error(`CRDs are not established: ${waiting.join(', ')}`);
    });
  }

  protected command(verb: string, ...args: string[]): string[] {
    return [join(__dirname, 'bin', this.script), verb, this.dir, ...args];
  }

  protected withTools(options: RunOptions = {}): RunOptions {
    return { ...options, env: { ...toolEnv(this.version), ...options.env } };
  }

  protected async attempt(command: readonly string[], options?: RunOptions): Promise<Result> {
    return attempt(command, this.withTools(options));
  }

  /**
   * Runs the script under the folder's lock, so that a `down` waits for an `up` that a timeout or Ctrl-C left running.
   */
  protected async exclusively(verb: string, args: readonly string[] = [], env?: NodeJS.ProcessEnv): Promise<string> {
    return run(
      ['flock', '--close', this.dir, ...this.command(verb, ...args)],
      this.withTools({ env, timeoutMs: 600_000 }),
    );
  }
}
