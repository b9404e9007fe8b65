import { existsSync, readdirSync, readFileSync } from 'fs';
import { dirname, join } from 'path';
import { preProcessFile } from 'typescript';

const SRC = join(__dirname, '../src');

/** From the bottom up. A folder may import from the rows above it here, and not from its own row. */
const LAYERS = [
  ['values'],
  ['model'],
  ['kube'],
  ['analysis'],
  ['views'],
  ['network'],
  ['wireguard', 'cni'],
  ['calico', 'flannel', 'openvpn', 'check', 'monitoring', 'reachability'],
  ['canal'],
  ['live'],
  ['index.ts', 'cli'],
];

const files = readdirSync(SRC, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));

/** What a file imports or exports from, type-only imports and `require` included. */
function modulesOf(file: string) {
  const { importedFiles } = preProcessFile(readFileSync(join(SRC, file), 'utf8'), true, true);
  return importedFiles.map(({ fileName }) => fileName);
}

function sourceFilesOf(file: string) {
  const paths = modulesOf(file)
    .filter((name) => name.startsWith('.'))
    .map((name) => join(dirname(file), name));
  return paths
    .filter((path) => !path.startsWith('..'))
    .map((path) => (existsSync(join(SRC, `${path}.ts`)) ? `${path}.ts` : `${path}/index.ts`));
}

const graph = new Map(files.map((file) => [file, sourceFilesOf(file)]));
const edges = [...graph].flatMap(([from, targets]) => targets.map((to) => ({ from, to })));
const folderOf = (file: string) => file.split('/')[0];
const layerOf = (file: string) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));

/** One cycle for each import that leads back to a file on the way there. */
function cyclesIn(imports: Map<string, string[]>) {
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) {
      cycles.push([...trail.slice(trail.indexOf(file)), file].join(' -> '));
    } else if (!done.has(file)) {
      imports.get(file)!.forEach((next) => visit(next, [...trail, file]));
      done.add(file);
    }
  };
  for (const file of imports.keys()) visit(file, []);
  return cycles;
}

test('every folder has a layer, and every layer has files', () => {
  expect([...new Set(files.map(folderOf))].sort()).toEqual(LAYERS.flat().sort());
});

test('imports point down the layers only', () => {
  const across = edges.filter(({ from, to }) => folderOf(from) !== folderOf(to));
  expect(across.length).toBeGreaterThan(100);
  expect(across.filter(({ from, to }) => layerOf(to) >= layerOf(from))).toEqual([]);
});

test('no files import each other in a cycle, not even for types', () => {
  expect(
    cyclesIn(
      new Map([
        ['a', ['b']],
        ['b', ['c']],
        ['c', ['b']],
      ]),
    ),
  ).toEqual(['b -> c -> b']);
  expect(cyclesIn(graph)).toEqual([]);
});

test("Calico's add-ons ask its capabilities, and never look into an install", () => {
  const fromAddOns = edges.filter(({ from }) => /^calico\/(pools|bgp|felix|policy|firewall|wireguard)\//.test(from));
  expect(fromAddOns.map(({ to }) => to)).toContain('calico/capabilities.ts');
  expect(fromAddOns.filter(({ to }) => /^calico\/(install|routing|calico-props)/.test(to))).toEqual([]);
});

test('the guards know nothing of the mesh', () => {
  expect(
    edges.filter(({ from, to }) => from.startsWith('wireguard/guards/') && to.startsWith('wireguard/mesh/')),
  ).toEqual([]);
});

test('values and the model know nothing of cdk8s', () => {
  const plain = files.filter((file) => ['values', 'model'].includes(folderOf(file)));
  expect(plain.filter((file) => modulesOf(file).some((name) => /cdk8s|constructs|imports/.test(name)))).toEqual([]);
});

test('the command and the analysis load nothing of cdk8s', () => {
  const loaded = new Set(['cli/main.ts', ...files.filter((file) => folderOf(file) === 'analysis')]);
  for (const file of loaded) graph.get(file)!.forEach((next) => loaded.add(next));
  expect(loaded).toContain('views/report/flowchart.ts');
  expect([...loaded].filter((file) => modulesOf(file).some((name) => /cdk8s|constructs|imports/.test(name)))).toEqual(
    [],
  );
});

test("the tests' model of Felix shares no code with the source that it judges", () => {
  const modules = ['cluster', 'model', 'selector'].flatMap((part) =>
    modulesOf(`../test/calico/policy/felix-${part}.ts`),
  );
  expect(new Set(modules)).toEqual(new Set(['net', './felix-model', './felix-selector']));
});
