import { typescript } from 'projen';

/** `npm run bench:scale`, the figures of docs/wireguard-mesh.md and docs/network-check.md. */
export function addScaleBench(project: typescript.TypeScriptProject): void {
  const task = project.addTask('bench:scale', {
    description: "Measure the mesh's agent and NetworkCheck's Job among 5,000 Nodes (needs root)",
  });
  task.exec('scripts/install-tools.sh');
  task.exec('ts-node --transpile-only scripts/build-check-program.ts');
  task.exec('ts-node --transpile-only bench/scale.ts', { receiveArgs: true });
  project.package.setScript('prebench:scale', 'scripts/install-packages.sh');
}
