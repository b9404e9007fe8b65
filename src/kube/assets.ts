import { readdirSync, readFileSync } from 'fs';
import { join } from 'path';

const ASSETS = join(__dirname, '..', '..', 'assets');

/** The text of a file in `assets/`, such as a script that runs in a pod. */
export function asset(name: string): string {
  // A checkout made on Windows may have turned the line ends into ones that no shell takes.
  return readFileSync(join(ASSETS, name), 'utf8').replace(/\r\n/g, '\n');
}

/** The files of one folder in `assets/` that have this ending, by name. */
export function assetFolder(folder: string, ending: string): Record<string, string> {
  const names = readdirSync(join(ASSETS, folder))
    .filter((name) => name.endsWith(ending))
    .sort();
  return Object.fromEntries(names.map((name) => [name, asset(`${folder}/${name}`)]));
}
