import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { delimiter, join, resolve } from 'path';
import { attempt, outputOf, Result } from '../lab/process';
import { GO_BIN } from '../lab/tools';

export const CHECKOUT = resolve(__dirname, '../..');

/** For an install with cold caches on a busy machine. */
export const INSTALL_TIMEOUT_MS = 900_000;

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })), 120_000);

/** A folder outside the checkout, whose commands see nothing of what `npm run` put in the environment. */
export class UserFolder {
  public readonly path = mkdtempSync(join(tmpdir(), 'netfabric-user-'));

  /** @param template a folder of the checkout to start from */
  constructor(
    template?: string,
    private readonly env: NodeJS.ProcessEnv = {},
  ) {
    folders.push(this.path);
    if (template) cpSync(join(CHECKOUT, template), this.path, { recursive: true });
  }

  /** The trimmed output of shell commands that all have to succeed. */
  public async sh(script: string): Promise<string> {
    return outputOf([script], await this.trySh(script));
  }

  public async trySh(script: string): Promise<Result> {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_(PATH|ENV)$)/.test(name),
    );
    const PATH = process.env
      .PATH!.split(delimiter)
      .filter((folder) => !folder.includes('node_modules'))
      .concat(GO_BIN)
      .join(delimiter);
    const env = { ...Object.fromEntries(inherited), PATH, NETFABRIC: CHECKOUT, ...this.env };
    return attempt(['sh', '-ec', script], { cwd: this.path, env, timeoutMs: INSTALL_TIMEOUT_MS });
  }

  /** The text of every file below a subfolder, by its path there. */
  public files(subfolder: string): Record<string, string> {
    const root = join(this.path, subfolder);
    const paths = readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(paths.map((path) => [path.slice(root.length + 1), readFileSync(path, 'utf8')]));
  }
}
