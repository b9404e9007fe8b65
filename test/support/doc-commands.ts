import { readFileSync } from 'fs';
import { join } from 'path';

/** The first sh block below a heading of a page in docs/, so that a test runs what a reader types. */
export function commandsUnder(page: string, heading: string): string {
  const text = readFileSync(join(__dirname, '../../docs', page), 'utf8');
  const section = text.split(/^#{2,} /m).find((each) => each.startsWith(`${heading}\n`));
  const block = section?.match(/^```sh\n(.*?)^```/ms)?.[1];
  if (!block) throw new Error(`docs/${page} has no sh block under "${heading}"`);
  return block;
}
