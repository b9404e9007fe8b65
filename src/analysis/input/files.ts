import { readdirSync, readFileSync, realpathSync, statSync } from 'fs';
import { basename, dirname, join } from 'path';
import { InputObject } from './objects';
import { parseManifests, readManifestFile, SourcedObject } from '../manifest-reader';

export const STANDARD_INPUT = '-';

const MANIFEST_FILE = /\.(ya?ml|json)$/i;
const KUSTOMIZATION = /^(kustomization\.ya?ml|Kustomization)$/;
const HELM_CHART = 'Chart.yaml';

/**
 * The objects of some files, of the manifests in and below some folders, and for `-` of standard input.
 *
 * @param onEmpty is told of each file without objects, and of each of `paths` without files
 */
export function readPaths(paths: readonly string[], onEmpty?: (path: string) => void): InputObject[] {
  const visited = new Set<string>();
  const readFile = (file: string): SourcedObject[] => {
    const objects = file === STANDARD_INPUT ? readStandardInput() : readManifestFile(file);
    if (objects.length === 0) onEmpty?.(file);
    return objects;
  };
  const read = (path: string): SourcedObject[] => {
    if (path === STANDARD_INPUT) return readFile(path);
    if (onEmpty && filesAt(path, new Set()).length === 0) onEmpty(path);
    return filesAt(path, visited).flatMap(readFile);
  };
  return paths.flatMap(read).map(({ object, file, line }) => ({ manifest: object, location: `${file}:${line}` }));
}

/** Refuses input without a Kubernetes object, as a command that failed leaves in a pipe. */
export function requireObjects(objects: readonly InputObject[], paths: readonly string[]): void {
  if (objects.some(({ manifest }) => manifest.kind !== undefined)) return;
  const names = paths.map((path) => (path === STANDARD_INPUT ? 'standard input' : path)).join(', ');
  throw new Error(`${names}: has no Kubernetes objects; give YAML or JSON manifests, or a folder of them`);
}

function readStandardInput(): SourcedObject[] {
  return parseManifests(readFileSync(0, 'utf8'), 'stdin');
}

/** @param visited the real paths seen so far, so that a link counts once and never leads in a circle */
function filesAt(path: string, visited: Set<string>): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path}: there is no such file or folder`);
  // A pipe, as `<(helm template .)` gives, has no real path.
  if (!stats.isFile() && !stats.isDirectory()) return [path];
  const realPath = realpathSync(path);
  if (visited.has(realPath)) return [];
  visited.add(realPath);

  if (stats.isFile()) {
    refuseUnrendered(dirname(path), [basename(path)]);
    return [path];
  }
  const names = readdirSync(path).filter((name) => !name.startsWith('.') && name !== 'node_modules');
  refuseUnrendered(path, names);
  return names
    .sort()
    .map((name) => join(path, name))
    .filter((child) => MANIFEST_FILE.test(child) || statSync(child, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((child) => filesAt(child, visited));
}

/** A kustomization's patches look like workloads, and it may set the namespace. A chart's files are templates. */
function refuseUnrendered(folder: string, names: readonly string[]): void {
  const fix = (command: string): string => `render it with \`${command} ${folder}\`, and give the result`;
  if (names.some((name) => KUSTOMIZATION.test(name))) {
    throw new Error(`${folder}: is a kustomization; ${fix('kubectl kustomize')}`);
  }
  if (names.includes(HELM_CHART)) throw new Error(`${folder}: is a Helm chart; ${fix('helm template')}`);
}
