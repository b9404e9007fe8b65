import { typescript } from 'projen';

/** As deep as `lib/src/kube`, from where the source finds `lib/assets`. */
export const BUNDLE = 'lib/src/bundle/index.js';

/** Joins the compiled library into one file. Loading its modules one by one would take a fifth of a small synth. */
export function addBundle(project: typescript.TypeScriptProject): void {
  project.addDevDeps('esbuild@^0.25');
  const flags = '--bundle --platform=node --packages=external --log-level=warning';
  project.compileTask.exec(`esbuild lib/src/index.js ${flags} --outfile=${BUNDLE}`);
  project.addPackageIgnore('/lib/**/*.js');
  project.addPackageIgnore(`!/${BUNDLE}`);
  project.addPackageIgnore('!/lib/assets/**');
}
