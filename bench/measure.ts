import { spawnSync } from 'child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'fs';
import { join } from 'path';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';

/** Inside the checkout, so that the apps import the compiled library by its name. */
export const WORK = join(__dirname, '../.tools/bench');
const OUTDIR = join(WORK, 'dist');

/** What one run of a command cost. */
export interface Cost {
  /** User and system time of the process, its threads and its children. */
  readonly cpuMs: number;
  /** Peak resident memory; NaN for a command that is not one of the apps. */
  readonly memoryMb: number;
  readonly yamlBytes: number;
}

export type Command = readonly string[];

/** Compiles bench/apps ahead of the runs, which then load no compiler. */
export function compileApps(): void {
  mkdirSync(WORK, { recursive: true });
  for (const file of readdirSync(join(__dirname, 'apps'))) {
    const code = transpile(readFileSync(join(__dirname, 'apps', file), 'utf8'), {
      module: ModuleKind.CommonJS,
      target: ScriptTarget.ES2022,
    });
    writeFileSync(
      join(WORK, file.replace(/\.ts$/, '.js')),
      `${code}\nconsole.error('maxRSS', process.resourceUsage().maxRSS);\n`,
    );
  }
}

/** The command that runs bench/apps/NAME.ts. */
export function app(name: string, ...args: (string | number)[]): Command {
  return [process.execPath, join(WORK, `${name}.js`), ...args.map(String)];
}

function runOnce(command: Command, times: number): Cost {
  rmSync(OUTDIR, { recursive: true, force: true });
  mkdirSync(OUTDIR);
  // The second line of `times` is the user and system time of the shell's children.
  const script = `for ((i = 0; i < ${times}; i++)); do "$@" >"$CDK8S_OUTDIR/stdout$i" || exit; done; times`;
  const env = { PATH: process.env.PATH, HOME: WORK, LC_ALL: 'C', CDK8S_OUTDIR: OUTDIR };
  const { status, stdout, stderr } = spawnSync('bash', ['-c', script, 'bash', ...command], {
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`${command.join(' ')} failed\n${stderr}`);
  const seconds = [...stdout.split('\n')[1].matchAll(/(\d+)m([\d.]+)s/g)].map(
    ([, minutes, rest]) => Number(minutes) * 60 + Number(rest),
  );
  const files = readdirSync(OUTDIR, { recursive: true, encoding: 'utf8' }).map((path) => statSync(join(OUTDIR, path)));
  return {
    cpuMs: (seconds[0] + seconds[1]) * 1000,
    memoryMb: Number([...stderr.matchAll(/^maxRSS (\d+)$/gm)].at(-1)?.[1]) / 1024,
    yamlBytes: files.filter((file) => file.isFile()).reduce((sum, { size }) => sum + size, 0),
  };
}

/** A command, or one that is run several times over for each sample. */
export type Contender = Command | { readonly command: Command; readonly times: number };

/**
 * The median cost of each contender. Each round runs all of them, so that a change in the machine's load hits all
 * alike.
 */
export function sideBySide<K extends string>(rounds: number, contenders: Record<K, Contender>): Record<K, Cost> {
  const entries = Object.entries<Contender>(contenders);
  const samples = Array.from({ length: rounds }, () =>
    entries.map(([, each]) => ('command' in each ? runOnce(each.command, each.times) : runOnce(each, 1))),
  );
  return Object.fromEntries(
    entries.map(([name], index) => {
      const median = (field: keyof Cost) =>
        samples.map((round) => round[index][field]).sort((a, b) => a - b)[Math.floor(rounds / 2)];
      return [name, { cpuMs: median('cpuMs'), memoryMb: median('memoryMb'), yamlBytes: median('yamlBytes') }];
    }),
  ) as Record<K, Cost>;
}
