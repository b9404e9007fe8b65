import { readFileSync } from 'fs';
import { join } from 'path';

/** The first block with that fence below a heading of a page in docs/, so that a test runs what a reader types. */
export function blockUnder(page: string, heading: string, fence: string): string {
  const text = readFileSync(join(__dirname, '../../docs', page), 'utf8');
  const section = text.split(/^#{2,} /m).find((each) => each.startsWith(`${heading}\n`));
  const block = section?.match(new RegExp(`^\`\`\`${fence}\n(.*?)^\`\`\``, 'ms'))?.[1];
  if (!block) throw new Error(`docs/${page} has no ${fence} block under "${heading}"`);
  return block;
}

/** The shell commands below a heading, without the line in which a reader names the clone. */
export function commandsUnder(page: string, heading: string): string {
  return blockUnder(page, heading, 'sh').replace(/^export NETFABRIC=.*\n/m, '');
}
