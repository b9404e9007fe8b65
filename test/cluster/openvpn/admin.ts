import { mkdtempSync, readFileSync } from 'fs';
import { join } from 'path';
import { Lab } from '../../lab/lab';
import { Result, RunOptions } from '../../lab/process';

const ROOT = join(__dirname, '../../..');

/** The first shell block below a heading of a page in docs/. */
export function documented(heading: string, page: string = 'openvpn-certificates.md'): string {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  const block = new RegExp(`^#+ ${heading}\\n.*?^\`\`\`sh\\n(.*?)^\`\`\``, 'ms').exec(text);
  if (!block) throw new Error(`docs/${page} has no commands below "${heading}"`);
  return block[1];
}

/** Someone who runs the docs' commands for one namespace, in a folder of their own. */
export class Admin {
  public readonly dir: string;

  constructor(
    private readonly lab: Lab,
    private readonly namespace: string,
  ) {
    this.dir = mkdtempSync(join(lab.dir, 'admin-'));
  }

  public async run(script: string): Promise<string> {
    return this.lab.exec('control', script.replace(/-n openvpn-vpn\b/g, `-n ${this.namespace}`), this.options);
  }

  /** Runs `cdk8s-netfabric` from its source. */
  public async cli(...args: string[]): Promise<Result> {
    const command = [
      join(ROOT, 'node_modules/.bin/ts-node'),
      '--transpile-only',
      join(ROOT, 'src/cli/main.ts'),
      ...args,
    ];
    return this.lab.tryExec('control', command, this.options);
  }

  private get options(): RunOptions {
    const env = { KUBECONFIG: join(this.lab.dir, 'api/kubeconfig'), KUBECACHEDIR: join(this.lab.dir, 'api/cache') };
    return { cwd: this.dir, env };
  }

  /** Each is the arguments of the docs' `issue`. */
  public async issue(...certificates: string[]): Promise<void> {
    const definition = documented('Issue a certificate').replace(/^issue .*\n/gm, '');
    await this.run(definition + certificates.map((each) => `issue ${each}\n`).join(''));
  }

  public read(file: string): string {
    return readFileSync(join(this.dir, file), 'utf8');
  }

  /** Runs a command that writes NAME.ovpn, and returns that profile. */
  public async profile(
    name: string,
    command: string = documented('Write a profile').replace(/\bann\b/g, name),
  ): Promise<string> {
    await this.run(command);
    return this.read(`${name}.ovpn`);
  }
}
