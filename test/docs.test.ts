import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { dirname, join } from 'path';
import * as ts from 'typescript';
import { FINDINGS } from '../src/analysis/finding';
import { ADVICE, REFUSALS } from '../src/live/notices';

const ROOT = join(__dirname, '..');
const DOCS = readdirSync(join(ROOT, 'docs'))
  .filter((file) => file.endsWith('.md'))
  .map((file) => `docs/${file}`);
const PAGES = ['README.md', 'CONTRIBUTING.md', ...DOCS];
/** These list, need no app, or are for maintainers. */
const WITHOUT_APP = [
  'CONTRIBUTING.md',
  'docs/limits.md',
  'docs/command.md',
  'docs/performance.md',
  'docs/releasing.md',
  'docs/support.md',
  'docs/testing.md',
  'docs/warnings.md',
];

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');

/** Each block fenced as plain `ts` is a whole app; one fenced as `ts fragment` is not. */
const APPS = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```ts\n(.*?)^```/gms)].map(([, source], index) => ({
    page,
    title: `${page}, app ${index + 1}`,
    file: join(ROOT, 'examples', `${page.replace(/\W/g, '-')}-${index}.ts`),
    source,
  })),
);

test('every page has a complete app', () => {
  expect(PAGES.filter((page) => !WITHOUT_APP.includes(page) && !APPS.some((app) => app.page === page))).toEqual([]);
});

test('the apps compile', () => {
  const config = ts.getParsedCommandLineOfConfigFile(
    join(ROOT, 'examples/tsconfig.json'),
    { noUnusedLocals: false },
    ts.sys as any,
  )!;
  const sources = new Map(APPS.map(({ file, source }) => [file, source]));
  const host = ts.createCompilerHost(config.options);
  host.readFile = (file) => sources.get(file) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...sources.keys()], config.options, host);
  const problems = APPS.flatMap(({ file }) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)!));
  expect(ts.formatDiagnostics(problems, host)).toBe('');
}, 240_000);

test.each(APPS)(
  '$title writes YAML and warns of nothing',
  ({ source }) => {
    const outdir = mkdtempSync(join(tmpdir(), 'netfabric-docs-'));
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    for (const method of ['info', 'log'] as const) jest.spyOn(console, method).mockImplementation(() => {});
    jest.replaceProperty(process, 'env', { ...process.env, CDK8S_OUTDIR: outdir });
    // Files that an app writes beside its manifests, such as a report, are not kept.
    const load = (name: string) =>
      /^(node:)?fs$/.test(name)
        ? { ...jest.requireActual<object>(name), writeFileSync: () => {} }
        : jest.requireActual(name);
    try {
      new Function(
        'require',
        'exports',
        ts.transpile(source, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 }),
      )(load, {});
      const files = readdirSync(outdir, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.yaml'));
      expect(files.map((file) => readFileSync(join(outdir, file), 'utf8')).join('')).toContain('apiVersion:');
      expect(warn.mock.calls).toEqual([]);
    } finally {
      rmSync(outdir, { recursive: true });
    }
  },
  60_000,
);

test('every relative link leads to a file, and to a heading if it names one', () => {
  const anchors = (page: string) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replace(/ /g, '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  expect(DOCS.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('every source path that a page names exists', () => {
  const paths = PAGES.flatMap((page) =>
    [...read(page).matchAll(/`((?:src|test|assets|scripts|projenrc)\/[\w./-]+)`/g)].map(([, path]) => path),
  );
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((path) => !path.includes('NAME') && !existsSync(join(ROOT, path)))).toEqual([]);
});

test("the README's unit test is the example's", () => {
  const [, fragment] = /^```ts fragment\n(.*?)^```/ms.exec(read('README.md'))!;
  expect(read('examples/shop/shop.test.ts')).toContain(fragment);
});

test('every finding is in the docs', () => {
  const rows = Object.entries(FINDINGS).map(([id, meaning]) => `| \`${id}\` | ${meaning} |`);
  expect(read('docs/reachability.md')).toContain(rows.join('\n'));
});

test('every refusal and warning of a plan is in the docs', () => {
  for (const meanings of [REFUSALS, ADVICE]) {
    const rows = Object.entries(meanings).map(([id, meaning]) => `| \`${id}\` | ${meaning} |`);
    expect(read('docs/plan-and-apply.md')).toContain(rows.join('\n'));
  }
});
