import { typescript } from 'projen';

/** `npm run bench`, the figures of docs/performance.md. */
export function addBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench', {
    description: "Measure synthesis beside Calico's own: npm run bench -- HELM_CHART MANIFEST",
  });
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/synthesis.ts', { receiveArgs: true });
  project.package.setScript('prebench', 'scripts/install-packages.sh');
}
