import { typescript } from 'projen';

const REACHABILITY = 'ts-node --transpile-only bench/reachability.ts';

/** `npm run bench`, the figures of docs/performance.md. */
export function addBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench', {
    description: "Measure synthesis beside Calico's own: npm run bench -- HELM_CHART MANIFEST",
  });
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/synthesis.ts', { receiveArgs: true });
  bench.exec(REACHABILITY);
  project.package.setScript('prebench', 'scripts/install-packages.sh');
  addLimitsBench(project);
  addReachabilityBench(project);
  addPlanBench(project);
}

/** `npm run bench:plan`, which needs the API server of `npm run test:api`. */
function addPlanBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench:plan', {
    description: 'Measure plan on a cluster of 5,000 pods and 1,000 policies',
  });
  bench.exec('scripts/install-tools.sh');
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/plan.ts');
  project.package.setScript('prebench:plan', 'scripts/install-packages.sh');
}

/** `npm run bench:reachability`, the part of `npm run bench` that needs nothing of Calico's. */
function addReachabilityBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench:reachability', {
    description: 'Measure the command cdk8s-netfabric on clusters of up to 10,000 workloads, beside NCA',
  });
  bench.spawn(project.compileTask);
  bench.exec(REACHABILITY);
  project.package.setScript('prebench:reachability', 'scripts/install-packages.sh');
}

/** `npm run bench:limits`, the figures of docs/limits.md. */
function addLimitsBench(project: typescript.TypeScriptProject): void {
  const bench = project.addTask('bench:limits', { description: 'Measure what oversized inputs cost' });
  bench.spawn(project.compileTask);
  bench.exec('ts-node --transpile-only bench/limits.ts');
  project.package.setScript('prebench:limits', 'scripts/install-packages.sh');
}
