import { typescript } from 'projen';

/** `npm run bench:policies`, the figures of docs/policy.md. */
export function addPolicyBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench:policies', {
    description: 'Measure the synthesis of 1,000 and 10,000 policies',
  });
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/policies.ts');
  project.package.setScript('prebench:policies', 'scripts/install-packages.sh');
}
