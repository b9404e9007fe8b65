import { typescript } from 'projen';

/** `npm run bench`, the figures of docs/performance.md. */
export function addBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench', {
    description: "Measure synthesis beside Calico's own: npm run bench -- HELM_CHART MANIFEST",
  });
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/synthesis.ts', { receiveArgs: true });
  project.package.setScript('prebench', 'scripts/install-packages.sh');
  addLimitsBench(project);
}

/** `npm run bench:limits`, the figures of docs/limits.md. */
function addLimitsBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench:limits', { description: 'Measure what oversized inputs cost' });
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/limits.ts');
  project.package.setScript('prebench:limits', 'scripts/install-packages.sh');
}
