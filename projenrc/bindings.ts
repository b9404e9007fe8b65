import { cdk, typescript } from 'projen';

type Targets = Pick<cdk.JsiiProjectOptions, 'publishToPypi' | 'publishToMaven' | 'publishToGo' | 'publishToNuget'>;

/** The package's name in each language. What a program imports is free of the repository's address, except in Go. */
export function bindingTargets(repository: string): Targets {
  return {
    publishToPypi: { distName: 'cdk8s-netfabric', module: 'cdk8s_netfabric', trustedPublishing: true },
    publishToMaven: {
      javaPackage: 'cdk8s.netfabric',
      mavenGroupId: mavenGroupOf(repository),
      mavenArtifactId: 'cdk8s-netfabric',
    },
    publishToGo: { moduleName: `${repository}-go`, packageName: 'netfabric' },
    publishToNuget: { dotNetNamespace: 'Cdk8s.Netfabric', packageId: 'Cdk8s.Netfabric' },
  };
}

/**
 * Maven Central takes only a group whose domain the publisher can prove: `github.com/owner/x` gives `io.github.owner`.
 */
function mavenGroupOf(repository: string): string {
  const [host, owner] = repository.toLowerCase().split('/');
  return [
    ...host
      .replace(/^(github|gitlab)\.com$/, '$1.io')
      .split('.')
      .reverse(),
    owner,
  ].join('.');
}

/**
 * `npm run package-all` and `npm run package:LANGUAGE`, each of which also works as the first command on a fresh clone.
 */
export function addPackaging(project: typescript.TypeScriptProject): void {
  const all = project.tasks.tryFind('package-all')!;
  all.description = 'Build the npm tarball, the wheel, the jar and the Go module, and generate the .NET sources';
  // A Go module is its sources. The jar comes last, so that a machine without Maven still gets the rest.
  all.reset('jsii-pacmak --code-only --targets go,dotnet');
  all.exec('jsii-pacmak --targets js,python');
  all.exec('jsii-pacmak --targets java');

  project.addTask('package:go-modules', {
    description: 'Generate the Go module, and those of cdk8s and cdk8s-plus for a Go proxy that lacks them',
    exec:
      `jsii-pacmak --code-only --targets go --no-npmignore --outdir "$PWD/${project.artifactsDirectory}/modules" ` +
      '. node_modules/cdk8s node_modules/cdk8s-plus-25',
  });

  // jsii-pacmak would add this very line to the generated file.
  project.addPackageIgnore(project.artifactsDirectory);

  for (const task of project.tasks.all.filter(({ name }) => /^package[-:]/.test(name))) {
    // jsii-pacmak calls npm pack, whose `prepare` would compile once more each time.
    task.env('npm_config_ignore_scripts', 'true');
    project.package.setScript(`pre${task.name}`, 'scripts/install-packages.sh && projen compile');
  }
}
