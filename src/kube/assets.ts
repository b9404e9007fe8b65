import { readdirSync, readFileSync } from 'fs';
import { join } from 'path';

const ASSETS = join(__dirname, '..', '..', 'assets');

/** The text of a file in `assets/`, such as a script that runs in a pod. */
export function asset(name: string): string {
  // A checkout made on Windows may have CRLF line endings, which break shell scripts.
  return readFileSync(join(ASSETS, name), 'utf8').replace(/\r\n/g, '\n');
}

/** The text of each file with this extension in a folder of `assets/`, by file name. */
export function assetFolder(folder: string, extension: string): Record<string, string> {
  const names = readdirSync(join(ASSETS, folder))
    .filter((name) => name.endsWith(extension))
    .sort();
  return Object.fromEntries(names.map((name) => [name, asset(`${folder}/${name}`)]));
}
