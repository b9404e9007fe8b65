import { cdk8s, javascript } from 'projen';
import { addBench } from './projenrc/bench';
import { addPackaging, bindingTargets } from './projenrc/bindings';
import { addBundle, BUNDLE } from './projenrc/bundle';
import { addCheckProgram } from './projenrc/check-program';
import { addExamples } from './projenrc/examples';
import { addLinters, ESLINT_OPTIONS, PRETTIER_OPTIONS } from './projenrc/linters';
import { addOpenVpnBench } from './projenrc/openvpn-bench';
import { addReleasing, RELEASE_OPTIONS } from './projenrc/release';
import { addScaleBench } from './projenrc/scale-bench';
import { addTestSuites, JEST_OPTIONS } from './projenrc/tests';

/**
 * A placeholder until the project has a home: jsii needs an address, and the Go module and the Maven group are named
 * after it.
 */
const REPOSITORY = 'example.com/netfabric/cdk8s-netfabric';

const project = new cdk8s.ConstructLibraryCdk8s({
  name: 'cdk8s-netfabric',
  description: "A Kubernetes cluster's network as cdk8s constructs: Calico, Flannel, WireGuard and OpenVPN",
  keywords: ['kubernetes', 'calico', 'flannel', 'wireguard', 'openvpn', 'cni'],
  author: 'The cdk8s-netfabric authors',
  authorAddress: `https://${REPOSITORY}`,
  authorOrganization: true,
  repositoryUrl: `https://${REPOSITORY}.git`,
  license: 'Apache-2.0',
  defaultReleaseBranch: 'main',

  projenrcTs: true,
  projenVersion: '0.104.9', // later versions need Node 22
  packageManager: javascript.NodePackageManager.NPM,
  minNodeVersion: '20.19.0',
  jsiiVersion: '~5.9.0',
  typescriptVersion: '~5.9.0',
  cdk8sVersion: '2.70.106',
  constructsVersion: '10.8.1',
  peerDeps: ['cdk8s-plus-25@^2.22.79'],
  bundledDeps: ['fastest-levenshtein@^1.0.16', 'ip-address@^10.7.8', 'js-yaml@^4.3.3', 're2js@^2.12.0'],
  devDeps: ['cdk8s-cli@^2.207.60', 'fast-check@^4', 'yaml@^2'],

  entrypoint: BUNDLE,
  entrypointTypes: 'lib/src/index.d.ts', // rootDir '.' emits lib/src and lib/imports
  tsconfig: {
    include: ['imports/**/*.ts'],
    // Inline maps would embed the generated sources in the package.
    compilerOptions: { rootDir: '.', inlineSourceMap: false, inlineSources: false },
  },
  artifactsDirectory: 'artifacts', // dist/ is where cdk8s writes
  eslintOptions: ESLINT_OPTIONS,
  prettier: true,
  prettierOptions: PRETTIER_OPTIONS,
  jestOptions: JEST_OPTIONS,
  ...bindingTargets(REPOSITORY),
  ...RELEASE_OPTIONS,
  depsUpgrade: false,
  sampleCode: false,
});

project.npmrc.addConfig('omit-lockfile-registry-resolved', 'true');
// The lockfile pins every version, so an install in a clone need not ask the registry for anything that npm has cached.
for (const [name, value] of Object.entries({ 'prefer-offline': 'true', 'audit': 'false', 'fund': 'false' })) {
  project.npmrc.addConfig(name, value);
}
project.tasks.addEnvironment('CDK8S_CHECK_UPGRADE', 'false');
project.tasks.addEnvironment('JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION', '20');

// Lets the examples import the library by its name, as a user does.
project.package.addField('exports', {
  '.': { types: './lib/src/index.d.ts', default: `./${BUNDLE}` },
  './package.json': './package.json',
  './.jsii': './.jsii',
});
for (const folder of ['.ci', '.tools', 'assets', 'bench', 'docs', 'examples', 'imports', 'scripts']) {
  project.addPackageIgnore(`/${folder}/`);
}
project.addPackageIgnore('/.compatignore');
project.addGitIgnore('/.tools/');
project.addGitIgnore('/artifacts/');
project.addGitIgnore('/dist/');

// Pod scripts sit beside `src` in the checkout, and so beside `lib/src` in the package.
project.compileTask.exec('rm -rf lib/assets && cp -R assets lib/assets');
// Each Calico line's schemas are a file of their own, so that a synth reads only the line in use.
project.compileTask.exec('rm -rf lib/imports/calico && cp -R imports/calico lib/imports/calico');
project.package.setScript('prepare', 'projen compile'); // an install from git has no lib/ otherwise
project.packageTask.reset();
project.packageTask.spawn(project.tasks.tryFind('package:js')!);

const docgen = project.tasks.tryFind('docgen')!;
docgen.reset('jsii-docgen -o API.md --submodule root');
docgen.exec('ts-node --transpile-only scripts/document-felix.ts');
docgen.exec('ts-node --transpile-only scripts/document-warnings.ts');

project.addTask('import', {
  description: 'Regenerate imports/ from the CRDs of a Calico line, or of prometheus-operator',
  exec: 'ts-node --transpile-only scripts/import-crds.ts',
  receiveArgs: true,
});

addBundle(project);
addCheckProgram(project);
addExamples(project);
addLinters(project);
addTestSuites(project);
addBench(project);
addPackaging(project);
addReleasing(project);
addOpenVpnBench(project);
addScaleBench(project);

project.synth();
