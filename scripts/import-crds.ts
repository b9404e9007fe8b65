// Regenerates imports/ from one Calico line's manifests/crds.yaml: npm run import -- LINE PATH_OR_URL
import { mkdirSync, readdirSync, writeFileSync } from 'fs';
import { basename, join } from 'path';
import { Yaml } from 'cdk8s';
import { kindDefinitionsJson } from './import/kind-definitions';
import { writeFelixFields, writeTypes } from './import/types';

const [line, source] = process.argv.slice(2);
if (!/^\d+\.\d+$/.test(line ?? '') || !source) {
  throw new Error('Give a Calico line and its manifests/crds.yaml: npm run import -- 3.32 PATH_OR_URL');
}
const crds = Yaml.load(source).filter((object) => object.kind === 'CustomResourceDefinition');
if (crds.length === 0) throw new Error(`${source} holds no CustomResourceDefinition`);

const output = join(__dirname, '..', 'imports');
const linesFolder = join(output, 'calico');
mkdirSync(linesFolder, { recursive: true });
writeFileSync(join(linesFolder, `${line}.json`), kindDefinitionsJson(crds));

// The types are those of the newest line.
const importedLines = readdirSync(linesFolder).map((file) => basename(file, '.json'));
if (importedLines.every((other) => other.localeCompare(line, 'en', { numeric: true }) <= 0)) {
  writeTypes(crds, output);
  writeFelixFields(crds, output);
}
