import { javascript, typescript } from 'projen';

/** Suites that need more than Node, by their folder in `test/`. */
const SUITES: Record<string, string> = {
  api: 'Apply every example to real API servers',
  cluster: 'Send packets between real kubelets (needs root)',
  package: 'Install the packaged library outside the checkout and synthesize with it',
};

const SHARED = {
  restoreMocks: true,
  transform: { '\\.ts$': ['ts-jest', { tsconfig: 'test/tsconfig.json' }] },
  moduleNameMapper: { '^cdk8s-netfabric$': '<rootDir>/src' },
  modulePathIgnorePatterns: ['<rootDir>/(artifacts|lib|\\.tools)/'],
};

export const JEST_OPTIONS: javascript.JestOptions = {
  updateSnapshot: javascript.UpdateSnapshot.NEVER, // a build must not rewrite snapshots
  junitReporting: false,
  jestConfig: {
    collectCoverage: false,
    projects: [
      {
        ...SHARED,
        displayName: 'unit',
        testMatch: ['<rootDir>/test/**/*.test.ts'],
        testPathIgnorePatterns: Object.keys(SUITES).map((suite) => `<rootDir>/test/${suite}/`),
      },
      ...Object.keys(SUITES).map((suite) => ({ ...SHARED, displayName: suite, testMatch: [`<rootDir>/test/${suite}/**/*.test.ts`] })),
    ],
  },
};

/** `npm test` needs Node alone; each other suite has a task of its own, which installs what it needs. */
export function addTestSuites(project: typescript.TypeScriptProject): void {
  project.testTask.reset('jest --selectProjects unit --ci', { receiveArgs: true });
  project.tasks.tryFind('test:update')!.reset('jest --selectProjects unit --updateSnapshot', { receiveArgs: true });
  project.package.setScript('pretest', 'scripts/install-packages.sh');

  for (const [suite, description] of Object.entries(SUITES)) {
    project.addTask(`test:${suite}`, { description }).exec(`jest --selectProjects ${suite} --ci`, { receiveArgs: true });
    project.package.setScript(`pretest:${suite}`, 'scripts/install-packages.sh');
  }
}
