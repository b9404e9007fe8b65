// Compiles NetworkCheck's program into assets/check/, from where synth puts it in a ConfigMap.
// The compile task and jest both run this first, so the package and the tests ship the same bytes.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'fs';
import { join } from 'path';
import { ModuleKind, NewLineKind, ScriptTarget, transpileModule } from 'typescript';

const ROOT = join(__dirname, '..');

// Without comments, rewording one does not restart every cluster's agents. jsii checks the types.
const compilerOptions = {
  module: ModuleKind.CommonJS,
  target: ScriptTarget.ES2022,
  newLine: NewLineKind.LineFeed,
  removeComments: true,
};

export default function buildCheckProgram(): void {
  const [sources, output] = [join(ROOT, 'src/check/program'), join(ROOT, 'assets/check')];
  const files = new Map(
    readdirSync(sources)
      .filter((name) => name.endsWith('.ts'))
      .map((name) => [
        name.replace(/ts$/, 'js'),
        transpileModule(readFileSync(join(sources, name), 'utf8'), { compilerOptions }).outputText,
      ]),
  );
  mkdirSync(output, { recursive: true });
  for (const [name, text] of files) {
    // Another test run may be reading it.
    const draft = join(output, `${name}.${process.pid}`);
    writeFileSync(draft, text);
    renameSync(draft, join(output, name));
  }
  for (const name of readdirSync(output)) {
    if (name.endsWith('.js') && !files.has(name)) rmSync(join(output, name), { force: true });
  }
}

if (require.main === module) buildCheckProgram();
