import { readdirSync } from 'fs';
import { resolve } from 'path';
import { run } from './process';

const FOLDER = process.env.UPSTREAM_IMAGES;

/** Docker leaves its own registry out of the tags that it saves. */
function shortName(reference: string): string {
  return reference.replace(/^docker\.io\/(library\/)?/, '');
}

/** The archives that hold these images, by the tags inside them. Throws if one is missing. */
export async function findArchives(references: readonly string[], folder = FOLDER): Promise<string[]> {
  if (!folder) throw new Error('UPSTREAM_IMAGES is not set; put this test inside describeWithUpstreamImages');
  const archives = new Map<string, string>();
  for (const name of readdirSync(folder).filter((file) => file.endsWith('.tar'))) {
    const archive = resolve(folder, name);
    const manifest: { RepoTags?: string[] }[] = JSON.parse(await run(['tar', '-xOf', archive, 'manifest.json']));
    for (const tag of manifest.flatMap((image) => image.RepoTags ?? [])) archives.set(shortName(tag), archive);
  }
  const missing = references.filter((reference) => !archives.has(shortName(reference)));
  if (missing.length > 0) {
    throw new Error(
      `no archive in ${folder} holds ${missing.join(', ')}; they hold: ${[...archives.keys()].join(', ')}`,
    );
  }
  return [...new Set(references.map((reference) => archives.get(shortName(reference))!))];
}
