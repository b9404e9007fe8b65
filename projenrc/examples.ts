import { typescript } from 'projen';

/** `npm start [example]`, which also works as the first command on a fresh clone. */
export function addExamples(project: typescript.TypeScriptProject): void {
  const start = project.addTask('start', { description: 'Run cdk8s synth on an example: npm start [name]' });
  start.spawn(project.compileTask);
  start.exec('scripts/synth-example.sh', { receiveArgs: true });
  project.package.setScript('prestart', 'scripts/install-packages.sh');
}
