import { readFileSync } from 'fs';
import { join } from 'path';

const cache = new Map<string, string>();

/** The text of a file in `assets/`, such as a script that runs in a pod. */
export function asset(name: string): string {
  // A checkout made on Windows may have turned the line ends into ones that no shell takes.
  if (!cache.has(name)) cache.set(name, readFileSync(join(__dirname, '..', '..', 'assets', name), 'utf8').replace(/\r\n/g, '\n'));
  return cache.get(name)!;
}
