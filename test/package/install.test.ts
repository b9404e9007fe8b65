import { execFileSync } from 'child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { parseAllDocuments } from 'yaml';
import { blockUnder, commandsUnder } from '../support/doc-commands';
import { synthExample } from '../support/examples';
import { CHECKOUT, INSTALL_TIMEOUT_MS, UserFolder } from '../support/user-folder';

const APP = 'test/package/app';
const PAGE = 'getting-started.md';
const INSTALL =
  'npm init --yes && npm install --no-audit --no-fund ' +
  '--prefer-offline cdk8s cdk8s-cli constructs ts-node typescript@5 @types/node@20';
const SYNTH = 'npx cdk8s synth --no-check-upgrade';

jest.setTimeout(INSTALL_TIMEOUT_MS);

/**
 * A repository of its own with the checkout's files as they are now, so the checkout may be a worktree, shallow,
 * detached or dirty.
 */
async function repositoryOfCheckout(): Promise<string> {
  const repository = new UserFolder();
  const listed = execFileSync('git', ['ls-files', '--cached', '--others', '--exclude-standard', '-z'], {
    cwd: CHECKOUT,
    encoding: 'utf8',
  });
  for (const file of listed.split('\0').filter((path) => path && existsSync(join(CHECKOUT, path)))) {
    cpSync(join(CHECKOUT, file), join(repository.path, file));
  }
  await repository.sh(
    'git init -q && git add --all ' +
      '&& git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test',
  );
  return repository.path;
}

const fromTarball = new UserFolder(undefined, { npm_config_audit: 'false', npm_config_prefer_offline: 'true' });
const fromGit = new UserFolder(APP);
const installs = new Map<UserFolder, Promise<unknown>>();

// Both start at once, since each spends much of its time waiting for the registry.
beforeAll(() => {
  installs.set(
    fromTarball,
    fromTarball.sh(`${commandsUnder(PAGE, 'Install')} npm install cdk8s-plus-33; cp -n "$NETFABRIC"/${APP}/* .`),
  );
  installs.set(
    fromGit,
    repositoryOfCheckout().then((path) => fromGit.sh(`${INSTALL} "git+file://${path}"`)),
  );
  return Promise.allSettled(installs.values());
});

describe.each([
  ['the tarball', fromTarball],
  ['a git+file URL', fromGit],
])('installed from %s', (_, user) => {
  beforeAll(() => installs.get(user));

  test('cdk8s synth type-checks an app and writes what the source does', async () => {
    await user.sh(SYNTH);
    const files = user.files('dist');
    expect(Object.keys(files).sort()).toEqual(['core-crds.k8s.yaml', 'core.k8s.yaml', 'edge.k8s.yaml']);
    expect(files).toEqual(synthExample(join(CHECKOUT, APP, 'main')).clusters[0].files);
  });

  test('an ES module imports its names', async () => {
    const program = "import { crd, Port } from 'cdk8s-netfabric'; console.log(typeof Port.tcp, typeof crd.IpPool)";
    expect(await user.sh(`node --input-type=module --eval "${program}"`)).toBe('function function');
  });

  test('the command reads a pipe, and answers through its exit status', async () => {
    const policy = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: closed }';
    const reach = (to: string) =>
      user.trySh(`echo '${policy}' | npx --no cdk8s-netfabric reach - --from pod:shop --to pod:${to} --port 80`);
    expect(await reach('blog')).toMatchObject({ status: 0, stdout: expect.stringContaining(': allowed') });
    expect(await reach('default')).toMatchObject({ status: 1, stdout: expect.stringContaining('(stdin:1)') });
    expect(await user.sh('node_modules/.bin/cdk8s-netfabric --version')).toMatch(/^\d+\.\d+\.\d+/);
  });

  test('the package holds every asset, and no source, test or build output', () => {
    const installed = user.files('node_modules/cdk8s-netfabric');
    for (const entry of readdirSync(join(CHECKOUT, 'assets'), { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    )) {
      const path = join(entry.parentPath, entry.name);
      expect(installed[join('lib', path.slice(CHECKOUT.length))]).toBe(readFileSync(path, 'utf8'));
    }
    expect(
      [...new Set(Object.keys(installed).map((path) => path.split('/')[0]))]
        .filter((name) => !name.endsWith('.md'))
        .sort(),
    ).toEqual(['.jsii', 'LICENSE', 'lib', 'node_modules', 'package.json']);
  });
});

test('a chart holds constructs of cdk8s-plus-33 beside those of the library', async () => {
  await installs.get(fromTarball);
  const yaml = await fromTarball.sh(`${SYNTH} --app 'npx ts-node beside-plus-33.ts' --stdout`);
  expect(
    parseAllDocuments(yaml)
      .map((document) => document.toJS())
      .filter(Boolean),
  ).toMatchObject([
    {
      kind: 'Deployment',
      metadata: { namespace: 'shop' },
      spec: { template: { metadata: { labels: { app: 'db' } } } },
    },
    { kind: 'NetworkPolicy', metadata: { namespace: 'shop' }, spec: { ingress: [{ destination: { ports: [5432] } }] } },
  ]);
});

test("the getting-started page's app synthesizes, and its test passes until the selector is mistyped", async () => {
  await installs.get(fromTarball);
  const folder = join(fromTarball.path, 'page');
  mkdirSync(folder);
  writeFileSync(join(folder, 'network.test.ts'), blockUnder(PAGE, 'Test the policy', 'ts fragment'));
  const synthAndTest = (main: string) => {
    writeFileSync(join(folder, 'main.ts'), main);
    return fromTarball.trySh(`cd page; ${commandsUnder(PAGE, 'Synthesize')} ${commandsUnder(PAGE, 'Test the policy')}`);
  };

  const main = blockUnder(PAGE, 'Describe the network', 'ts');
  expect(await synthAndTest(main)).toMatchObject({ status: 0, stdout: expect.stringContaining('pass 1') });
  expect(await synthAndTest(main.replace("== 'db'", "== 'bd'"))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('no policy selects it'),
  });
});
