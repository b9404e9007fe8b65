import { ChildProcessWithoutNullStreams, spawn } from 'child_process';

export interface RunOptions {
  /** Text for standard input. */
  readonly input?: string;
  readonly cwd?: string;
  /** Added to the harness's own environment. */
  readonly env?: NodeJS.ProcessEnv;
  /** @default 120000 */
  readonly timeoutMs?: number;
}

export interface Result {
  readonly ok: boolean;
  /** Null if a signal ended the command. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** A command and its children, in a process group of their own. */
export class Process {
  public stdout = '';
  public stderr = '';
  public running = true;
  public readonly ended: Promise<Result>;
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(command: readonly string[], options: Omit<RunOptions, 'timeoutMs'> = {}) {
    this.child = spawn(command[0], command.slice(1), { cwd: options.cwd, env: options.env, detached: true });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.on('error', (error) => (this.stderr += error.message));
    this.child.stdin.on('error', () => {}).end(options.input); // a command need not read its input
    this.ended = new Promise((resolve) =>
      this.child.on('close', (status) => {
        this.running = false;
        resolve({ ok: status === 0, status, stdout: this.stdout, stderr: this.stderr });
      }),
    );
  }

  /** Standard output, then standard error, so far. */
  public get output(): string {
    return this.stdout + this.stderr;
  }

  /** Sends `signal`, and kills what is left five seconds later. */
  public async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Result> {
    this.signal(signal);
    const timer = setTimeout(() => {
      this.signal('SIGKILL');
      // A daemon that left the group may still hold the pipes.
      this.child.stdout.destroy();
      this.child.stderr.destroy();
    }, 5000);
    return this.ended.finally(() => clearTimeout(timer));
  }

  public signal(signal: NodeJS.Signals): void {
    if (!this.running || this.child.pid === undefined) return;
    try {
      process.kill(-this.child.pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}

/** Runs a command to its end, whatever its status. A timeout throws, so that a hang is never taken for a refusal. */
export async function attempt(command: readonly string[], options: RunOptions = {}): Promise<Result> {
  const { timeoutMs = 120_000 } = options;
  const child = new Process(command, options);
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    void child.stop();
  }, timeoutMs);
  const result = await child.ended;
  clearTimeout(timer);
  if (late) throw new Error(`${command.join(' ')} did not end within ${timeoutMs} ms\n${child.output}`);
  return result;
}

/** The trimmed output of a command that has to succeed. */
export function outputOf(what: readonly string[], result: Result): string {
  if (!result.ok) {
    throw new Error(`${what.join(' ')} ended with status ${result.status}\n${result.stdout}${result.stderr}`);
  }
  return result.stdout.trim();
}

export async function run(command: readonly string[], options?: RunOptions): Promise<string> {
  return outputOf(command, await attempt(command, options));
}
