import { readFileSync } from 'fs';
import { join } from 'path';
import { loadAll } from 'js-yaml';
import { CalicoRelease, RELEASES } from '../../src/calico/releases';

/** A folder with upstream's `manifests` folder for each pinned tag, which the project holds no copy of. */
const FOLDER = process.env.CALICO_RELEASES!;

export const LINES = RELEASES.map(({ line }) => line);

/** `describe` for tests that need it: they are reported as skipped unless CALICO_RELEASES is set. */
export const describeWithUpstreamReleases = FOLDER ? describe : describe.skip;

export function upstreamPath(line: string, file: string): string {
  const { pinnedTag } = RELEASES.find((release) => release.line === line) as CalicoRelease;
  return join(FOLDER, pinnedTag, file);
}

/** The objects in one of upstream's manifests, such as `canal.yaml`. */
export function upstreamObjects(line: string, file: string): any[] {
  return loadAll(readFileSync(upstreamPath(line, file), 'utf8')).filter(Boolean);
}
