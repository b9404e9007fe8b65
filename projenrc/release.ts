import { cdk, Component, github, javascript, release } from 'projen';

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
  for (const task of ['compat', 'upgrade-check']) {
    project.package.setScript(`pre${task}`, 'scripts/install-packages.sh && projen compile');
  }

  new PublishFromArtifacts(project);

  // projen's own build runs only the unit tests.
  project.buildWorkflow!.addPostBuildSteps({
    name: 'Install the packages as a user does',
    run: 'npm run test:package && npm run test:bindings',
  });
  project.tasks.tryFind('lint')!.exec('scripts/actionlint.sh');
}

/**
 * projen's publishing jobs download to `dist/` but unpack from the artifacts folder, and publib publishes from `dist/`.
 */
class PublishFromArtifacts extends Component {
  constructor(private readonly library: javascript.NodeProject) {
    super(library);
  }

  // The jobs exist only from here on.
  public preSynthesize(): void {
    const folder = this.library.artifactsDirectory;
    const workflow = this.library.github!.tryFindWorkflow('release')!;
    for (const job of Object.keys(workflow.jobs).filter((id) => id.startsWith('release_'))) {
      const download = workflow.getStep(job, 'download_build_artifacts');
      workflow.patchStep(job, 'download_build_artifacts', { with: { ...download.with, path: folder } });
      workflow.patchStep(job, 'restore_build_artifact_permissions', {
        run: `cd ${folder} && setfacl --restore=permissions-backup.acl`,
      });
      const collect = (workflow.getJob(job) as github.workflows.Job).steps.find(({ name }) =>
        name?.startsWith('Collect'),
      );
      if (collect) workflow.patchStep(job, collect.id!, { run: `mv .repo/${folder} dist` });
    }
    // publib's default is the same registry, and the project's files name none.
    delete workflow.getStep('release_npm', 'release').env!.NPM_REGISTRY;
  }
}
