import { javascript, typescript } from 'projen';

interface Suite {
  readonly description: string;
  /** Starts API servers or labs, and so needs their programs, and a sweep when it ends. */
  readonly usesHarness?: boolean;
  /** The argument of scripts/install-tools.sh for what only this suite needs. */
  readonly moreTools?: string;
  /** Reads the compiled library, not the source. */
  readonly needsLib?: boolean;
  readonly jestFlags?: string;
}

/** Suites that need more than Node, by their folder in `test/`. */
const SUITES: Record<string, Suite> = {
  api: {
    description: 'Apply every example to real API servers',
    usesHarness: true,
    jestFlags: '--maxWorkers=2',
  },
  cluster: {
    description: 'Send packets between real kubelets (needs root)',
    usesHarness: true,
    // Labs mostly wait, so two fit on two cores.
    jestFlags: '--maxWorkers=2',
  },
  kernel: {
    description: 'Send packets between nodes that boot a kernel with WireGuard under qemu (needs root)',
    usesHarness: true,
    moreTools: 'kernel',
    // Each emulated node keeps a core busy.
    jestFlags: '--runInBand',
  },
  package: { description: 'Install the packaged library outside the checkout and synthesize with it' },
  bindings: {
    description: 'Install the Python, Java and Go packages outside the checkout and synthesize with them',
    needsLib: true,
    // Packaging rewrites lib/, which the other file reads.
    jestFlags: '--runInBand',
  },
  upgrade: { description: 'The tests behind upgrade-check, which names the release to start from', usesHarness: true },
};

const HARNESS = {
  globalSetup: '<rootDir>/test/lab/jest/global-setup.ts',
  globalTeardown: '<rootDir>/test/lab/jest/global-teardown.ts',
  testEnvironment: '<rootDir>/test/lab/jest/environment.ts',
  setupFilesAfterEnv: ['<rootDir>/test/lab/jest/timeout.ts'],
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
      ...Object.entries(SUITES).map(([suite, { usesHarness }]) => ({
        ...SHARED,
        ...(usesHarness && HARNESS),
        displayName: suite,
        testMatch: [`<rootDir>/test/${suite}/**/*.test.ts`],
      })),
    ],
  },
};

/** `npm test` needs Node alone; each other suite has a task of its own, which installs what it needs. */
export function addTestSuites(project: typescript.TypeScriptProject): void {
  project.testTask.reset('jest --selectProjects unit --ci', { receiveArgs: true });
  project.tasks.tryFind('test:update')!.reset('jest --selectProjects unit --updateSnapshot', { receiveArgs: true });
  project.package.setScript('pretest', 'scripts/install-packages.sh');

  project.addDevDeps('jest-environment-node@^30');
  for (const [suite, { description, usesHarness, moreTools, needsLib, jestFlags }] of Object.entries(SUITES)) {
    const task = project.addTask(`test:${suite}`, { description });
    if (usesHarness) task.exec(['scripts/install-tools.sh', moreTools].filter(Boolean).join(' '));
    if (needsLib) task.spawn(project.compileTask);
    task.exec(['jest --selectProjects', suite, jestFlags, '--ci'].filter(Boolean).join(' '), { receiveArgs: true });
    project.package.setScript(`pretest:${suite}`, 'scripts/install-packages.sh');
  }
}
