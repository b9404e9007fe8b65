import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'fs';
import { basename, dirname, join } from 'path';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';
import { prepare, setupOf } from '../api/setup';
import { ApiServer, run } from '../lab';
import { CHECKOUT } from '../support/user-folder';

const RELEASE = process.env.UPGRADE_FROM;
if (!RELEASE) throw new Error('name the release to start from: npm run upgrade-check -- REF');

/**
 * Runs a program on the compiled library in `root`, which it imports by name.
 * Gives the output folder of each cluster.
 */
async function synth(program: string, root: string): Promise<Map<string, string>> {
  const outdir = mkdtempSync(join(process.env.NETFABRIC_RUN_DIR!, 'upgrade-'));
  const input = transpile(program, { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022 });
  await run([process.execPath, '-'], { input, cwd: root, env: { CDK8S_OUTDIR: outdir } });
  const folders = readdirSync(outdir, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.yaml'))
    .map(dirname);
  return new Map(folders.map((folder) => [folder === '.' ? '' : folder, join(outdir, folder)]));
}

/**
 * The stored objects that a folder describes.
 * A Job is a run, which a changed network starts again under a new name.
 */
async function stored(server: ApiServer, folder: string): Promise<string[]> {
  const found = await server.get('--filename', folder);
  return (found.items ?? [found])
    .filter(({ kind }: any) => kind !== 'Job')
    .map(({ kind, metadata }: any) => `${kind} ${metadata.namespace ?? ''}/${metadata.name} ${metadata.uid}`);
}

async function takeOver(server: ApiServer, folder: string): Promise<void> {
  await server.applyFolder(folder);
  expect(await server.tryKubectl(['diff', '--filename', folder])).toMatchObject({ status: 0, stdout: '' });
}

/** The upgrade steps of CHANGELOG.md, for those of the release's examples that need one. */
const UPGRADE_STEPS: Record<string, (program: string) => string> = {
  'calico-existing.ts': (program) =>
    program
      .replace("serviceCidrs: ['10.96.0.0/12']", "$&, nodeCidrs: ['192.168.0.0/22']")
      .replace('app.synth();', "calico.acknowledge('bgp-password-unchecked', chart); $&"),
  'policy-app-team.ts': (program) => program.replace('apiGroup: CalicoApiGroup.CRD_V1', "$&, version: '3.32'"),
};

const examples = readdirSync(join(RELEASE, 'examples')).filter((file) => file.endsWith('.ts'));

test.each(examples)("a plain apply takes over what the release's %s stored", async (file) => {
  const program = readFileSync(join(RELEASE, 'examples', file), 'utf8');
  const path = join(CHECKOUT, 'examples', file);
  const edited = existsSync(path) && readFileSync(path, 'utf8') !== program;
  const before = await synth(program, RELEASE);
  const after = await synth(UPGRADE_STEPS[file]?.(program) ?? program, CHECKOUT);
  const todays = edited ? await synth(readFileSync(path, 'utf8'), CHECKOUT) : undefined;
  expect(before.size).toBeGreaterThan(0);

  for (const [cluster, old] of before) {
    const current = after.get(cluster)!;
    expect(readdirSync(current)).toEqual(expect.arrayContaining(readdirSync(old)));
    await ApiServer.with('1.34', async (server) => {
      await prepare(server, setupOf(basename(file, '.ts')), cluster);
      await server.applyFolder(old);
      const held = await stored(server, old);
      await takeOver(server, current);
      const kept = await stored(server, current);
      expect({ leftBehind: held.filter((object) => !kept.includes(object)) }).toEqual({ leftBehind: [] });
      // An edit may drop a construct on purpose, so the edited example only has to apply.
      if (todays?.has(cluster)) await takeOver(server, todays.get(cluster)!);
    });
  }
});
