import { typescript } from 'projen';

const BUILDER = 'scripts/build-check-program.ts';

/** Compiles NetworkCheck's program anew before each compile and each test run, so that no stale copy can be shipped. */
export function addCheckProgram(project: typescript.TypeScriptProject): void {
  project.addGitIgnore('/assets/check/');
  project.compileTask.prependExec(`ts-node --transpile-only ${BUILDER}`);
  project.jest!.config.globalSetup = `<rootDir>/${BUILDER}`;
}
