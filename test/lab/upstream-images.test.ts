import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { run } from './process';
import { findArchives } from './upstream-images';

const folder = mkdtempSync(join(tmpdir(), 'netfabric-archives-'));
afterAll(() => rmSync(folder, { recursive: true }));

beforeAll(async () => {
  for (const [file, tag] of [
    ['a.tar', 'vendor.example/net:v1'],
    ['net.tar', 'vendor/tools:v2'],
  ]) {
    writeFileSync(join(folder, 'manifest.json'), JSON.stringify([{ RepoTags: [tag] }]));
    await run(['tar', '-cf', file, 'manifest.json'], { cwd: folder });
  }
});

test('archives are found by the tags inside them', async () => {
  expect(await findArchives(['vendor.example/net:v1', 'docker.io/vendor/tools:v2'], folder)).toEqual([
    join(folder, 'a.tar'),
    join(folder, 'net.tar'),
  ]);
});

test('a missing image is an error that names it', async () => {
  await expect(findArchives(['vendor.example/net:v2'], folder)).rejects.toThrow('holds vendor.example/net:v2;');
});
