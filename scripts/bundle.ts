// Joins the compiled library into one file, and the command into another: scripts/bundle.ts LIBRARY_FILE COMMAND_FILE
import { createRequire } from 'module';
import { join, relative } from 'path';
import { BuildOptions, buildSync } from 'esbuild';

const COMPILED = join(__dirname, '..', 'lib', 'src');
const OPTIONS: BuildOptions = { bundle: true, platform: 'node', packages: 'external', logLevel: 'warning' };

const load = createRequire(__filename);
const library: Record<string, unknown> = load(join(COMPILED, 'index.js'));
const modules = Object.values(load.cache) as NodeJS.Module[];

/** An expression that loads one export from the file that defines it, and not through the files that pass it on. */
function loaderOf(name: string): string {
  const value = library[name];
  const requireOf = ({ filename }: NodeJS.Module): string =>
    `require(${JSON.stringify(`./${relative(COMPILED, filename)}`)})`;
  const namespace = name === 'crd' && load.cache[join(COMPILED, '..', 'imports', 'crd.projectcalico.org.js')];
  if (namespace) return requireOf(namespace);
  const source = modules.find(({ exports }) => Object.getOwnPropertyDescriptor(exports ?? {}, name)?.value === value);
  if (!source) throw new Error(`No compiled file defines ${name}`);
  return `${requireOf(source)}.${name}`;
}

const names = Object.keys(library);
// An app runs only the files behind the names that it uses.
const getters = names.map((name) => `${name}: { enumerable: true, get: () => ${loaderOf(name)} }`);
const entry = `Object.defineProperties(exports, { __esModule: { value: true }, ${getters.join(', ')} });`;
const [libraryFile, commandFile] = process.argv.slice(2);
buildSync({
  ...OPTIONS,
  stdin: { contents: entry, resolveDir: COMPILED },
  // Never run. Node reads from it the names that an ES module may import.
  footer: { js: `0 && (module.exports = { ${names.join(', ')} });` },
  outfile: libraryFile,
});
buildSync({ ...OPTIONS, entryPoints: [join(COMPILED, 'cli', 'main.js')], outfile: commandFile });
