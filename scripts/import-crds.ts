// Regenerates imports/ from upstream's CRDs:
//   npm run import -- LINE PATH_OR_URL                    a Calico line's manifests/crds.yaml
//   npm run import -- prometheus-operator PATH_OR_URL...  the operator's CRDs of PodMonitor and PrometheusRule
import { mkdirSync, readdirSync, writeFileSync } from 'fs';
import { basename, join } from 'path';
import { Yaml } from 'cdk8s';
import { kindDefinitionsJson } from './import/kind-definitions';
import { writeCalicoTypes, writeFelixFields, writeTypes } from './import/types';
import { Upstream } from './import/upstream-schema';

const OUTPUT = join(__dirname, '..', 'imports');
const OPERATOR = 'prometheus-operator';
const OPERATOR_KINDS = ['PodMonitor', 'PrometheusRule'];

function importCalico(line: string, crds: readonly Upstream[]): void {
  const linesFolder = join(OUTPUT, 'calico');
  mkdirSync(linesFolder, { recursive: true });
  writeFileSync(join(linesFolder, `${line}.json`), kindDefinitionsJson(crds));

  // The types are those of the newest line.
  const importedLines = readdirSync(linesFolder).map((file) => basename(file, '.json'));
  if (importedLines.every((other) => other.localeCompare(line, 'en', { numeric: true }) <= 0)) {
    writeCalicoTypes(crds, OUTPUT);
    writeFelixFields(crds, OUTPUT);
  }
}

/** The library takes only the types. The schemas are for the tests' API servers. */
function importOperator(crds: readonly Upstream[]): void {
  const usedCrds = OPERATOR_KINDS.map((kind) => {
    const crd = crds.find(({ spec }) => spec.group === 'monitoring.coreos.com' && spec.names.kind === kind);
    if (!crd) throw new Error(`No file defines ${kind} in monitoring.coreos.com`);
    return crd;
  });
  writeFileSync(join(OUTPUT, `${OPERATOR}.json`), kindDefinitionsJson(usedCrds));
  writeTypes(usedCrds, OUTPUT);
}

const [upstream = '', ...sources] = process.argv.slice(2);
if (!(upstream === OPERATOR || /^\d+\.\d+$/.test(upstream)) || sources.length === 0) {
  throw new Error(`Give a Calico line or "${OPERATOR}", and its CRDs: npm run import -- 3.32 PATH_OR_URL`);
}
const crds = sources
  .flatMap((source) => Yaml.load(source))
  .filter((object) => object.kind === 'CustomResourceDefinition');
if (crds.length === 0) throw new Error(`No CustomResourceDefinition is in ${sources.join(', ')}`);
if (upstream === OPERATOR) importOperator(crds);
else importCalico(upstream, crds);
