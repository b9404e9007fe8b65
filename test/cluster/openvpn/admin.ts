import { mkdtempSync, readFileSync } from 'fs';
import { join } from 'path';
import { Lab } from '../../lab/lab';

const PAGE = readFileSync(join(__dirname, '../../../docs/openvpn-certificates.md'), 'utf8');

/** The first shell block below a heading of the page on certificates. */
export function documented(heading: string): string {
  const block = new RegExp(`^#+ ${heading}\\n.*?^\`\`\`sh\\n(.*?)^\`\`\``, 'ms').exec(PAGE);
  if (!block) throw new Error(`docs/openvpn-certificates.md has no commands below "${heading}"`);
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
    const env = { KUBECONFIG: join(this.lab.dir, 'api/kubeconfig'), KUBECACHEDIR: join(this.lab.dir, 'api/cache') };
    return this.lab.exec('control', script.replace(/-n openvpn-vpn\b/g, `-n ${this.namespace}`), {
      cwd: this.dir,
      env,
    });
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
