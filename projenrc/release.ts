import { cdk, javascript, release } from 'projen';

export const RELEASE_OPTIONS: Partial<cdk.JsiiProjectOptions> = {
  githubOptions: { mergify: false, pullRequestLint: false },
  pullRequestTemplate: false,
  workflowNodeVersion: '24', // its npm is new enough for trusted publishing
  buildWorkflowOptions: { mutableBuild: false },
  releaseTrigger: release.ReleaseTrigger.workflowDispatch(),
  majorVersion: 1,
  npmProvenance: true,
};

/** The checks of a release's two promises, each against any git ref, and of the workflows themselves. */
export function addReleasing(project: javascript.NodeProject): void {
  // Only a release needs it, and projen then fetches it; every install from git would otherwise pay for it.
  project.deps.removeDependency('commit-and-tag-version');

  const compat = project.tasks.tryFind('compat')!;
  compat.description = 'Compare the API with that of a git ref: npm run compat -- REF';
  compat.reset('scripts/compat.sh', { receiveArgs: true });

  project.addTask('upgrade-check', {
    description: "Apply a git ref's examples and then today's to one API server: npm run upgrade-check -- REF",
    exec: 'scripts/upgrade-check.sh',
    receiveArgs: true,
  });
  for (const task of ['compat', 'upgrade-check']) project.package.setScript(`pre${task}`, 'scripts/install-packages.sh && projen compile');

  // projen's own build runs only the unit tests.
  project.buildWorkflow!.addPostBuildSteps({ name: 'Install the packages as a user does', run: 'npm run test:package && npm run test:bindings' });
  project.tasks.tryFind('lint')!.exec('scripts/actionlint.sh');
}
