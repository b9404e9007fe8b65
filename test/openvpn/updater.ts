import { spawnSync } from 'child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';

const SCRIPTS = join(__dirname, '../../assets/openvpn/gateway');

export const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true })));

/** A folder with these files, which is removed after the tests. */
export function folderWith(files: Record<string, string>, ...subfolders: string[]): string {
  const folder = mkdtempSync(join(tmpdir(), 'openvpn-'));
  folders.push(folder);
  for (const subfolder of subfolders) mkdirSync(join(folder, subfolder));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/** Runs one of the updater's awk programs, and returns what it logs. */
export function runAwk(program: string, variables: Record<string, string | number>): string {
  const assignments = Object.entries(variables).flatMap(([name, value]) => ['-v', `${name}=${value}`]);
  const { status, stdout, stderr } = spawnSync('awk', [...assignments, '-f', join(SCRIPTS, program)], {
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout;
}

/** What the gateway's updater makes of the clients' ConfigMap. */
export class Version {
  private readonly folder: string;

  /** @param services the cluster IP of each Service that exists, by its name in the DNS */
  constructor(data: Record<string, string>, previous?: Version, services: Record<string, string> = {}) {
    const input = Object.entries(data).map(([name, text]) => [`input/${name}`, text]);
    const addresses = Object.entries(services).map(([name, address]) => `${name} ${address}\n`);
    this.folder = folderWith(
      { ...Object.fromEntries(input), 'service-addresses': addresses.join('') },
      'input',
      'clients',
    );
    runAwk('render.awk', { new: this.folder, old: previous?.folder ?? join(this.folder, 'none'), mark: 7 });
  }

  public lines(file: string): string[] {
    return linesOf(readFileSync(join(this.folder, file), 'utf8'));
  }

  public get rules(): string[] {
    return this.lines('iptables.rules');
  }

  /** The address in the tunnel of each common name that has one. */
  public get addresses(): Record<string, string> {
    const sources = this.lines('sources').map((line) => line.split(' '));
    return Object.fromEntries(
      sources.filter(([, cidr]) => cidr.endsWith('/32')).map(([name, cidr]) => [name, cidr.slice(0, -3)]),
    );
  }

  /** Does the part of disconnect.sh that follows once the stale sessions have ended. */
  public settled(): this {
    for (const file of ['stale', 'held']) writeFileSync(join(this.folder, file), '');
    return this;
  }
}
