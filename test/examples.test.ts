import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { exampleNames, synthExample, SynthesizedExample } from './support/examples';

// Plain YAML files, one for each example, so that a reviewer reads a change as a diff of the manifests.
const SNAPSHOTS = join(__dirname, 'example-snapshots');

function yamlOf({ clusters }: SynthesizedExample): string {
  const files = clusters.flatMap((cluster) =>
    Object.entries(cluster.files).map(([file, text]) => ({ path: join(cluster.name, file), text })),
  );
  // A change to the CRDs shows in imports/calico and src/calico/crds/rules.ts.
  const shown = files.filter(({ path }) => !path.includes('-crds'));
  return shown.map(({ path, text }) => `--- # ${path}\n${text}`).join('');
}

describe.each(exampleNames())('%s', (name) => {
  let example: SynthesizedExample;
  beforeAll(() => {
    example = synthExample(name);
  }, 60_000);

  test('matches its snapshot, and warns of nothing', () => {
    const text = yamlOf(example);
    const file = join(SNAPSHOTS, `${name}.yaml`);
    if (expect.getState().snapshotState._updateSnapshot === 'all') {
      mkdirSync(SNAPSHOTS, { recursive: true });
      writeFileSync(file, text);
    }
    expect(text).toBe(existsSync(file) ? readFileSync(file, 'utf8') : 'no snapshot yet; run npm run test:update');
    expect(example.warnings).toEqual([]);
  });

  test('pins every image, holds no Secret, and puts no namespace on a cluster-scoped object', () => {
    const objects = example.clusters.flatMap((cluster) => cluster.objects);
    const pods = objects.map((object) => object.spec?.template?.spec).filter(Boolean);
    const images = pods.flatMap((pod) => [...(pod.initContainers ?? []), ...pod.containers]).map(({ image }) => image);
    expect(objects.length).toBeGreaterThan(0);
    expect(images.filter((image) => !/:(?!latest)[^/]+$/.test(image))).toEqual([]);
    expect(objects.filter(({ kind }) => kind === 'Secret')).toEqual([]);
    expect(
      objects.filter(
        ({ kind, metadata }) => /^(Cluster|Global|Namespace$|IPPool|CustomResource)/.test(kind) && metadata.namespace,
      ),
    ).toEqual([]);
  });
});

test('every snapshot has its example', () => {
  expect(
    readdirSync(SNAPSHOTS)
      .map((file) => file.replace(/\.yaml$/, ''))
      .sort(),
  ).toEqual(exampleNames());
});
