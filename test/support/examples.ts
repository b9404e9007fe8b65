import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { basename, dirname, join, resolve } from 'path';
import { format } from 'util';
import { parseAllDocuments } from 'yaml';

const EXAMPLES = join(__dirname, '../../examples');

/** The output folder of one App. */
export interface SynthesizedCluster {
  /** Its folder below the example's output folder; empty in an example with one cluster. */
  readonly name: string;
  readonly dir: string;
  /** Text by file name, in the order that kubectl applies them. */
  readonly files: Record<string, string>;
  readonly objects: any[];
}

export interface SynthesizedExample {
  readonly clusters: SynthesizedCluster[];
  /** One entry for each call of console.warn. */
  readonly warnings: string[];
}

const outdirs: string[] = [];
afterAll(() => outdirs.forEach((outdir) => rmSync(outdir, { recursive: true, force: true })));

export function exampleNames(): string[] {
  return readdirSync(EXAMPLES)
    .filter((file) => file.endsWith('.ts'))
    .map((file) => basename(file, '.ts'))
    .sort();
}

/**
 * Runs examples/NAME.ts, or an absolute NAME.ts, in this process.
 * Its output stays on disk until the test file ends.
 */
export function synthExample(name: string): SynthesizedExample {
  const outdir = mkdtempSync(join(process.env.NETFABRIC_RUN_DIR ?? tmpdir(), 'netfabric-example-'));
  outdirs.push(outdir);
  const warnings: string[] = [];
  const warn = jest.spyOn(console, 'warn').mockImplementation((...args) => warnings.push(format(...args)));
  const info = jest.spyOn(console, 'info').mockImplementation(() => {});
  const env = jest.replaceProperty(process, 'env', { ...process.env, CDK8S_OUTDIR: outdir });
  try {
    jest.isolateModules(() => jest.requireActual(resolve(EXAMPLES, `${name}.ts`)));
  } finally {
    env.restore();
    warn.mockRestore();
    info.mockRestore();
  }
  const clusters = readClusters(outdir);
  if (clusters.length === 0) throw new Error(`examples/${name}.ts wrote no YAML to CDK8S_OUTDIR`);
  return { clusters, warnings };
}

function readClusters(outdir: string): SynthesizedCluster[] {
  const paths = readdirSync(outdir, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.yaml'))
    .sort();
  return [...new Set(paths.map(dirname))].map((folder) => {
    const own = paths.filter((path) => dirname(path) === folder);
    const files = Object.fromEntries(own.map((path) => [basename(path), readFileSync(join(outdir, path), 'utf8')]));
    return {
      name: folder === '.' ? '' : folder,
      dir: join(outdir, folder),
      files,
      objects: Object.values(files).flatMap(parseObjects),
    };
  });
}

/** As YAML 1.1, which is what kubectl reads. */
function parseObjects(text: string): any[] {
  return parseAllDocuments(text, { version: '1.1' })
    .map((document) => document.toJS())
    .filter(Boolean);
}
