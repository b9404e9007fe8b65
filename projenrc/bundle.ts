import { typescript } from 'projen';

/** As deep as `lib/src/kube`, from where the source finds `lib/assets`. */
export const BUNDLE = 'lib/src/bundle/index.js';

/** The command. It is a bundle of its own, so that it starts without loading cdk8s. */
const COMMAND_BUNDLE = 'lib/src/bundle/cli.js';

/** Joins the compiled library into one file. Loading its modules one by one would take a fifth of a small synth. */
export function addBundle(project: typescript.TypeScriptProject): void {
  project.addDevDeps('esbuild@^0.25');
  project.compileTask.exec(`ts-node --transpile-only scripts/bundle.ts ${BUNDLE} ${COMMAND_BUNDLE}`);
  project.addBins({ 'cdk8s-netfabric': COMMAND_BUNDLE });
  project.addPackageIgnore('/lib/**/*.js');
  project.addPackageIgnore(`!/${COMMAND_BUNDLE}`);
  project.addPackageIgnore(`!/${BUNDLE}`);
  project.addPackageIgnore('!/lib/assets/**');
}
